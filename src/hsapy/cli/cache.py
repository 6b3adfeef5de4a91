"""`hsapy cache`"""

import click

from ..compiler import cache

_MIB = 2**20


@click.command("cache")
@click.argument("action", type=click.Choice(["clear"]), required=False)
def command(action: str | None) -> None:
    """Show where compiled kernels are kept and how much room they take, or clear them."""
    sizes = list(cache.sizes())
    if action:
        cache.clear()
    folder = click.format_filename(cache.folder())
    held = f"{len(sizes)} {'kernel' if len(sizes) == 1 else 'kernels'}, {sum(sizes) / _MIB:.1f} MiB"
    click.echo(f"{folder}: removed {held}" if action else f"{folder}: {held} of {cache.LIMIT_BYTES // _MIB} MiB")
