"""From a kernel of a finalized HSAIL program to the IR's lane form."""

from functools import lru_cache

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Instruction, Label, Loc
from hsapy.compiler.hsail.brig.reader import read_module
from hsapy.compiler.hsail.link.finalized import Finalized
from hsapy.compiler.hsail.link.serialized import deserialize
from hsapy.compiler.hsail.lower import calls, exceptions
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import handler_for
from hsapy.compiler.hsail.text.disassembler import spell_instruction
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import CompileError, Site, Source

_NOWHERE = Loc(line=0, column=0)
_MAY_FAULT = ("mem", "atomic", "signal", "queue", "image")  # Only these are worth the time to spell out.


def translate(source: Source) -> Kernel:
    try:
        return translate_kernel(_open(source.code), source.kernel, keeps_registers=source.keeps_registers)
    except HsailError as error:
        raise CompileError(f"{source.kernel}: {error}") from None


def translate_kernel(finalized: Finalized, name: str, *, keeps_registers: bool = False) -> Kernel:
    if name not in finalized.kernels:
        raise HsailError("the program has no such kernel")
    t = Context(finalized, name)
    exceptions.start_detecting(t)
    calls.start_kernel(t)
    for frame in t.frames:  # Each call adds to the list.
        t.frame = frame
        with calls.function_body(t):
            _translate_body(t, keeps_registers)
        if keeps_registers:
            t.b.kernel.registers |= t.named_registers()
    for region in t.regions:
        region.finish()
    return t.b.kernel


@lru_cache(maxsize=4)  # A program's kernels are compiled one at a time.
def _open(code: bytes) -> Finalized:
    return deserialize(code, read_module)


def _translate_body(t: Context, keeps_registers: bool) -> None:
    b, loc = t.b, _NOWHERE
    for entry in t.frame.function.body:
        if isinstance(entry, Instruction):
            if keeps_registers and (entry.format in _MAY_FAULT or entry.opcode in ("debugtrap", "alloca")):
                b.jump(following := b.new_block())
                b.start(following)
            text = spell_instruction(entry, "large") if entry.format in _MAY_FAULT else entry.opcode
            b.locate(Site(text, entry.position, loc.filename, loc.line, loc.column))
            handler_for(entry)(t, entry)
        elif isinstance(entry, Label):
            block = t.block_at(entry)
            b.jump(block)
            b.start(block)
        elif isinstance(entry, Loc):
            loc = entry
