"""`hsapy asm`"""

from pathlib import Path

import click

from ..compiler.hsail.brig.errors import HsailError
from ..compiler.hsail.load import assemble
from ._output import output_path, writing


@click.command("asm")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=output_path, metavar="FILE", help="By default, FILE with .brig.")
@click.option("-g", "with_lines", is_flag=True, help="Keep line numbers, for reports of faults and findings.")
def command(file: Path, output: Path | None, with_lines: bool) -> None:
    """Assemble HSAIL text to BRIG."""
    output = output or file.with_suffix(".brig")
    if output.exists() and output.samefile(file):
        raise click.UsageError("The output would replace the input; name another with -o.")
    try:
        brig = assemble(file.read_bytes(), click.format_filename(file), with_lines=with_lines)
    except HsailError as error:
        raise click.ClickException(str(error)) from None
    with writing(output, "wb") as written:
        written.write(brig)
