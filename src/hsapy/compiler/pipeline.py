"""From a job to a binary, in this process. Each stage is imported when it is first needed: most are slow to load."""

from collections.abc import Callable
from importlib import import_module

from hsapy.compiler.cpu.host import host_cpu
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import Binary, CompileError, Job, Shape, Source, Tier


def translate(source: Source) -> Kernel:
    if source.language == "ir":
        from hsapy.compiler.ir.text import parse

        return parse(source.code.decode(errors="replace"))
    front_end: Callable[[Source], Kernel] = import_module(f"hsapy.compiler.{source.language}.translate").translate
    return front_end(source)


def compile_kernel(kernel: Kernel, tier: Tier, shape: Shape | None = None) -> Binary:
    """The kernel is used up."""
    if tier == "quick":
        from hsapy.compiler.cpu.quick import encoder
        from hsapy.compiler.passes import to_waves

        return encoder.compile_kernel(to_waves(kernel))
    if shape is None:
        raise CompileError(f"kernel {kernel.name!r} cannot be optimised without the shape of its groups")
    if tier == "nvidia":
        from hsapy.compiler import nvidia

        return nvidia.compile_kernel(kernel, shape)
    from hsapy.compiler.cpu import optimised

    return optimised.compile_kernel(kernel, shape, host_cpu())


def run(job: Job) -> Binary:
    kernel = translate(job.source)
    if not kernel.registers:
        return _compile(kernel, job)
    from hsapy.compiler.checks.registers import copy_registers

    registers = copy_registers(kernel)
    return _compile(kernel, job)._replace(registers=registers)


def _compile(kernel: Kernel, job: Job) -> Binary:
    if job.source.checked:
        from hsapy.compiler.checks import instrument

        kernel = instrument(kernel, from_machine_code=job.source.language == "amdgpu")
    if job.source.counted:
        from hsapy.compiler.passes.counting import count_work

        kernel = count_work(kernel, from_machine_code=job.source.language == "amdgpu")
    if job.source.described and job.tier == "optimised" and job.shape:
        return _compile_described(kernel, job.source, job.shape)
    return compile_kernel(kernel, job.tier, job.shape)


def _compile_described(kernel: Kernel, source: Source, shape: Shape) -> Binary:
    from hsapy.compiler.cpu import optimised

    if source.language == "amdgpu":
        from hsapy.compiler.amdgpu.objects.lines import with_source_lines

        kernel.sites = with_source_lines(source.code, kernel.sites)
    return optimised.compile_kernel(kernel, shape, host_cpu(), described=True)
