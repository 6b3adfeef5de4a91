"""Times hsapy beside its peers, checks every result, and prints the ratios.

    python -m benchmarks [PART]...

Each part is also a command with options of its own, such as `python -m benchmarks.kernels saxpy`.
"""

import subprocess
import sys

import click

USUAL = ("kernels", "matrix", "runtime", "finalizer", "tiers", "python_launch")
ON_REQUEST = (
    "hip",
    "emulator",
    "nvidia",
    "scaling",
    "targets",
    "checks",
    "growth",
    "soak",
)  # Long, or need rare tools.


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(USUAL + ON_REQUEST))
def main(parts):
    failed = []
    for part in parts or USUAL:
        print(f"\n# {part}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{part}"]).returncode:
            failed.append(part)
    if failed:
        raise click.ClickException(f"failed: {', '.join(failed)}")


main()
