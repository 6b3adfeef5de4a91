"""`hsapy config`"""

import shlex

import click

from ..paths import INCLUDE, LIBRARY


@click.command("config")
@click.option("--cflags", is_flag=True, help='The compiler flags that find "hsa.h" and <hsa/hsa.h>.')
@click.option("--libs", is_flag=True, help="The linker flags.")
@click.option("--libdir", is_flag=True, help="The folder that holds the library.")
def command(cflags: bool, libs: bool, libdir: bool) -> None:
    """Print what a build needs to use hsapy."""
    if libdir == (cflags or libs):
        raise click.UsageError("Give --libdir, or one or both of --cflags and --libs.")
    flags = [f"-I{INCLUDE}", f"-I{INCLUDE / 'hsa'}"] if cflags else []
    if libs:
        flags += [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lhsa-runtime64"]
    click.echo(LIBRARY.parent if libdir else shlex.join(flags))
