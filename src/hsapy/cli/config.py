"""`hsapy config`"""

import shlex

import click

from ..paths import BUILT, INCLUDE, LIBRARY


@click.command("config")
@click.option("--cflags", is_flag=True, help='The compiler flags that find "hsa.h" and <hsa/hsa.h>.')
@click.option("--libs", is_flag=True, help="The linker flags.")
@click.option("--libdir", is_flag=True, help="The folder that holds the library.")
@click.option("--prefix", is_flag=True, help="The folder that holds `include` and `lib`, for CMAKE_PREFIX_PATH.")
def command(cflags: bool, libs: bool, libdir: bool, prefix: bool) -> None:
    """Print what a build needs to use hsapy."""
    if libdir + prefix + (cflags or libs) != 1:
        raise click.UsageError("Give --libdir, --prefix, or one or both of --cflags and --libs.")
    flags = [f"-I{INCLUDE}", f"-I{INCLUDE / 'hsa'}"] if cflags else []
    if libs:
        flags += [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lhsa-runtime64"]
    click.echo(BUILT if prefix else LIBRARY.parent if libdir else shlex.join(flags))
