"""`hsapy asm`"""

import os
from pathlib import Path

import click

from ..compiler.hsail.brig.errors import HsailError
from ..compiler.hsail.load import assemble


@click.command("asm")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="By default, FILE with .brig.")
def command(file: Path, output: Path | None) -> None:
    """Assemble HSAIL text to BRIG."""
    output = output or file.with_suffix(".brig")
    try:
        if output.exists() and output.samefile(file):
            raise click.UsageError("The output would replace the input; name another with -o.")
        _write(output, assemble(file.read_bytes(), click.format_filename(file)))
    except (HsailError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _write(output: Path, data: bytes) -> None:
    """An existing file is replaced only by a whole new one."""
    if output.exists() and not output.is_file():  # a device or a pipe
        output.write_bytes(data)
        return
    target = output.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None
    finally:
        partial.unlink(missing_ok=True)
