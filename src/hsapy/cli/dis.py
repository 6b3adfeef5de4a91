"""`hsapy dis`"""

import sys
from pathlib import Path

import click

from ..compiler.hsail.brig.container import is_brig
from ..compiler.hsail.brig.errors import HsailError


@click.command("dis")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Disassemble BRIG, an AMD GPU code object, an offload bundle or a HIP program."""
    data = file.read_bytes()
    (_show_hsail if is_brig(data) else _show_machine_code)(data, click.format_filename(file))


def _show_hsail(data: bytes, name: str) -> None:
    from ..compiler.hsail.load import load_module
    from ..compiler.hsail.text.disassembler import disassemble

    try:
        click.echo(disassemble(load_module(data, name)), nl=False)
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
