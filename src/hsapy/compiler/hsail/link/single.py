"""A program that is one file."""

from hsapy.compiler.hsail.brig.container import is_brig
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.writer import write_module
from hsapy.compiler.hsail.link.finalized import Finalized, Options
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.link.serialized import serialize
from hsapy.compiler.hsail.load import load_module
from hsapy.compiler.jobs import CompileError


def finalize_file(data: bytes, filename: str, isa: str, wave_size: int) -> tuple[Finalized, bytes]:
    """From HSAIL text or BRIG, the finalized program and its serialized form."""
    try:
        module = load_module(data, filename, with_lines=True)
        program = Program(module.profile)
        program.add(module)
        options = Options(isa, wave_size, module.profile)
        finalized = Finalized(program, options)
        for kernel in finalized.kernels.values():
            finalized.plan(kernel)
        return finalized, serialize([data if is_brig(data) else write_module(module)], options)
    except HsailError as error:
        raise CompileError(str(error)) from None
