"""`hsapy compile`"""

import math
import re
from pathlib import Path

import click

from ..compiler import pipeline
from ..compiler.cpu.host import CPUS, Cpu, host_cpu
from ..compiler.ir import Kernel
from ..compiler.ir.text import to_text
from ..compiler.jobs import CompileError, Shape
from ..control.agents.targets import TARGETS, KernelTarget, Nvidia
from ._sources import read_sources

_GPU_PRIVATE_BYTES = 16384  # A dispatch gives the real size.


def _group_size(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, ...]:
    sizes = [int(size) for size in text.split(",")] if re.fullmatch(r"\d{1,4}(,\d{1,4}){0,2}", text) else [0]
    if not 1 <= math.prod(sizes) <= KernelTarget.group_limit:
        raise click.BadParameter(f"expected X[,Y[,Z]], with 1 to {KernelTarget.group_limit} work-items in all")
    return (*sizes, 1, 1)[:3]


@click.command("compile")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--agent", type=click.Choice(list(TARGETS)), help="By default, one that suits the file.")
@click.option("--emit", type=click.Choice(["ir", "llvm", "asm"]), help="Print this form of each kernel.")
@click.option("--kernel", "wanted", metavar="NAME", help="Only this kernel.")
@click.option("--group", default="64", callback=_group_size, metavar="X[,Y[,Z]]", help="The work-group size. [64]")
@click.option("--cpu", type=click.Choice(CPUS), help="By default, this machine's.")
def command(
    file: Path, agent: str | None, emit: str | None, wanted: str | None, group: tuple[int, int, int], cpu: Cpu | None
) -> None:
    """Compile the kernels of an HSAIL, BRIG, AMD GPU or .ir file, without running them."""
    try:
        sources = read_sources(file, agent)
        chosen = [source for source in sources if wanted is None or _plain(source.kernel) == _plain(wanted)]
        if not chosen:
            others = f" named {wanted!r}; it has {[source.kernel for source in sources]}" if sources else ""
            raise CompileError(f"{click.format_filename(file)} has no kernel{others}")
        for source in chosen:
            kernel, shape = pipeline.translate(source), Shape(group, ragged=False)
            if agent == "nvidia" and emit != "ir":
                click.echo(_for_gpu(kernel, emit, shape))
            else:
                click.echo(_compiled(kernel, emit, shape, cpu or host_cpu()))
    except CompileError as error:
        raise click.ClickException(str(error)) from None


def _plain(name: str) -> str:
    return name.removeprefix("&").removesuffix(".kd")


def _for_gpu(kernel: Kernel, emit: str | None, shape: Shape) -> str:
    from ..compiler import nvidia

    name = ascii(kernel.name)
    shape = shape._replace(private_bytes=_GPU_PRIVATE_BYTES, architecture=Nvidia.architecture)
    if emit == "llvm":
        return f"; kernel {name}\n{nvidia.llvm_text(kernel, shape)}"
    ptx = nvidia.compile_kernel(kernel, shape).image.decode()
    return f"// kernel {name}\n{ptx}" if emit else f"{name}: {len(ptx)} bytes of PTX for {shape.architecture}"


def _compiled(kernel: Kernel, emit: str | None, shape: Shape, cpu: Cpu) -> str:
    if emit == "ir":
        return to_text(kernel)
    from ..compiler import llvm
    from ..compiler.cpu import optimised

    name = ascii(kernel.name)
    if emit is None:
        binary = optimised.compile_kernel(kernel, shape, cpu)
        return f"{name}: {binary.operations} operations, {len(binary.image)} bytes for {cpu}, {binary.wave_lanes} lanes"
    text = optimised.llvm_text(kernel, shape, cpu)
    if emit == "llvm":
        return f"; kernel {name}\n{text}"
    return f"{'//' if cpu == 'aarch64' else '#'} kernel {name}\n{llvm.assembly(text, cpu)}"
