"""`hsapy dis`"""

import sys
from pathlib import Path

import click

from ..compiler.hsail.brig.container import is_brig
from ..compiler.hsail.brig.errors import HsailError
from ..control.code import formats
from ..control.errors import HsaError


@click.command("dis")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Disassemble BRIG, a code object, an offload bundle or a HIP program."""
    data, name = file.read_bytes(), click.format_filename(file)
    if formats.is_machine_code(data):
        _show_machine_code(data, name)
    elif data.startswith(formats.MAGIC):
        _show_hsail(_stored_modules(data, name), name)
    elif is_brig(data):
        _show_hsail([data], name)
    else:
        raise click.ClickException(f"{name}: not BRIG, a code object or an offload bundle")


def _stored_modules(data: bytes, name: str) -> list[bytes]:
    from ..compiler.hsail.link.serialized import stored_modules

    try:
        return stored_modules(formats.unwrap(data)[1])
    except (HsailError, HsaError) as error:
        raise click.ClickException(f"{name}: {error}") from None


def _show_hsail(modules: list[bytes], name: str) -> None:
    from ..compiler.hsail.load import load_module
    from ..compiler.hsail.text.disassembler import disassemble

    try:
        click.echo("\n".join(disassemble(load_module(module, name)) for module in modules), nl=False)
    except HsailError as error:
        raise click.ClickException(str(error)) from None


def _show_machine_code(data: bytes, name: str) -> None:
    from ..compiler.amdgpu.disassemble import disassemble
    from ..compiler.amdgpu.objects.code_object import CodeObjectError

    try:
        sys.stdout.writelines(f"{line}\n" for line in disassemble(data))
        sys.stdout.flush()
    except CodeObjectError as error:
        raise click.ClickException(f"{name}: {error}") from None
