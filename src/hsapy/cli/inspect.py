"""`hsapy inspect`"""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from ..tools.core_files import CoreFile, CoreFileError, Register
from ._output import output_path, writing


def _number(text: str) -> int:
    if (number := int(text, 0)) < 0:
        raise ValueError(f"{text} is negative.")
    return number


@click.command("inspect")
@click.argument("core", type=click.File("rb"))
@click.option("--memory", nargs=2, type=_number, metavar="ADDRESS BYTES", help="Show this device memory instead.")
@click.option("--group-memory", is_flag=True, help="Show the work-group's memory instead.")
@click.option("--registers", is_flag=True, help="Show the registers of every lane of the wave instead.")
@click.option("--code", type=output_path, metavar="FILE", help="Save the kernel's code object, for `hsapy dis`.")
def command(
    core: BinaryIO, memory: tuple[int, int] | None, group_memory: bool, registers: bool, code: Path | None
) -> None:
    """Show what a GPU core file holds."""
    try:
        contents = CoreFile(core)
        if code:
            with writing(code, "wb") as file:
                file.write(_code_object(contents.code))
        parts = [_dump(memory[0], contents.read(*memory))] if memory else []
        parts += [_group_memory(contents)] * group_memory + [_all_lanes(contents)] * registers
        for line in itertools.chain(*parts or [_summary(contents)]):
            click.echo(line if line.isprintable() else repr(line))
    except CoreFileError as error:
        raise click.ClickException(f"{core.name!r}: {error}") from None


def _code_object(code: bytes) -> bytes:
    from ..compiler.hsail.link.serialized import is_serialized
    from ..control.code.formats import wrap

    return wrap("hsail", code) if is_serialized(code) else code


def _summary(core: CoreFile) -> Iterator[str]:
    packet = core.packet
    yield from core.message.split("\n")
    yield f"dispatch on {core.target}"
    yield f"  grid {packet.grid_size_x} x {packet.grid_size_y} x {packet.grid_size_z}"
    yield f"  group {packet.workgroup_size_x} x {packet.workgroup_size_y} x {packet.workgroup_size_z}"
    yield f"  {packet.group_segment_size} bytes of group memory, {packet.private_segment_size} of private memory"
    with contextlib.suppress(CoreFileError):  # They may have been in the host's own memory.
        yield from ["arguments", *_dump(packet.kernarg_address, core.read(packet.kernarg_address, core.kernarg_bytes))]
    if core.wave:
        yield f"registers of lane {core.wave.lane} of wave {core.wave.number}"
        yield from _in_rows(
            [f"{each.name:>7} {_hexadecimal(each, core.wave.lane):16}" for each in core.wave.registers], 4
        )
    yield "allocations"
    yield from (f"  {start:#x}  {size} bytes" for start, size in core.allocations())


def _group_memory(core: CoreFile) -> Iterator[str]:
    if core.group_memory is None:
        raise CoreFileError("it holds no group memory")
    yield from _dump(0, core.group_memory)


def _all_lanes(core: CoreFile) -> Iterator[str]:
    if not core.wave:
        raise CoreFileError("it holds no registers")
    for register in core.wave.registers:
        yield register.name
        yield from _in_rows([_hexadecimal(register, lane) for lane in range(len(register.values))], 8)


def _hexadecimal(register: Register, lane: int) -> str:
    return f"{register.values[lane % len(register.values)]:0{-(-register.bits // 4)}x}"


def _in_rows(cells: list[str], length: int) -> Iterator[str]:
    for start in range(0, len(cells), length):
        yield "  " + " ".join(cells[start : start + length]).rstrip()


def _dump(address: int, data: bytes) -> Iterator[str]:
    for offset in range(0, len(data), 16):
        yield f"  {address + offset:#x}  {data[offset : offset + 16].hex(' ')}"
