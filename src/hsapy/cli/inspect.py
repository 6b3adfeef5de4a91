"""`hsapy inspect`"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from ..tools.core_files import CoreFile, CoreFileError
from ._output import output_path, writing


def _number(text: str) -> int:
    if (number := int(text, 0)) < 0:
        raise ValueError(f"{text} is negative.")
    return number


@click.command("inspect")
@click.argument("core", type=click.File("rb"))
@click.option("--memory", nargs=2, type=_number, metavar="ADDRESS BYTES", help="Show this device memory instead.")
@click.option("--code", type=output_path, metavar="FILE", help="Save the kernel's code object, for `hsapy dis`.")
def command(core: BinaryIO, memory: tuple[int, int] | None, code: Path | None) -> None:
    """Show what a GPU core file holds."""
    try:
        contents = CoreFile(core)
        if code:
            with writing(code, "wb") as file:
                file.write(contents.code)
        for line in _dump(contents, *memory) if memory else _summary(contents):
            click.echo(line if line.isprintable() else repr(line))
    except CoreFileError as error:
        raise click.ClickException(f"{core.name!r}: {error}") from None


def _summary(core: CoreFile) -> Iterator[str]:
    packet = core.packet
    yield from core.message.split("\n")
    yield f"dispatch on {core.target}"
    yield f"  grid {packet.grid_size_x} x {packet.grid_size_y} x {packet.grid_size_z}"
    yield f"  group {packet.workgroup_size_x} x {packet.workgroup_size_y} x {packet.workgroup_size_z}"
    yield f"  {packet.group_segment_size} bytes of group memory, {packet.private_segment_size} of private memory"
    with contextlib.suppress(CoreFileError):  # They may have been in the host's own memory.
        yield from ["arguments", *_dump(core, packet.kernarg_address, core.kernarg_bytes)]
    yield "allocations"
    yield from (f"  {start:#x}  {size} bytes" for start, size in core.allocations())


def _dump(core: CoreFile, address: int, size: int) -> Iterator[str]:
    data = core.read(address, size)
    for offset in range(0, size, 16):
        yield f"  {address + offset:#x}  {data[offset : offset + 16].hex(' ')}"
