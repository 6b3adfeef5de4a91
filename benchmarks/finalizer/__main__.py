import click

from benchmarks.finalizer import front_end_seconds, new_kernels


@click.command()
@click.option("--kernels", default=1000, show_default=True, help="How many new kernels to run.")
def main(kernels):
    for done, seconds, resident in new_kernels(kernels):
        click.echo(
            f"{done:8} kernels: {seconds * 1e3:6.2f} ms from BRIG to result, {resident / 2**20:6.1f} MiB resident"
        )
    small, large = (min(front_end_seconds(steps) for _ in range(3)) for steps in (400, 4000))
    click.echo(f"2,000 instructions: {small * 1e3:.0f} ms; ten times as many take {large / small:.1f} times as long")


main()
