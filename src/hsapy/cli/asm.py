"""`hsapy asm`"""

from pathlib import Path

import click

from ..compiler.files import write_whole
from ..compiler.hsail.brig.errors import HsailError
from ..compiler.hsail.load import assemble


@click.command("asm")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="By default, FILE with .brig.")
@click.option("-g", "with_lines", is_flag=True, help="Keep line numbers, for reports of faults and findings.")
def command(file: Path, output: Path | None, with_lines: bool) -> None:
    """Assemble HSAIL text to BRIG."""
    output = output or file.with_suffix(".brig")
    try:
        if output.exists() and output.samefile(file):
            raise click.UsageError("The output would replace the input; name another with -o.")
        _write(output, assemble(file.read_bytes(), click.format_filename(file), with_lines=with_lines))
    except (HsailError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _write(output: Path, data: bytes) -> None:
    if output.exists() and not output.is_file():  # A device or a pipe, which must not be replaced.
        output.write_bytes(data)
    else:
        write_whole(str(output.resolve()), data)
