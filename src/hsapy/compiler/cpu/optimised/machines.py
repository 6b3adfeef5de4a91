"""What the optimising tier needs to know of each kind of CPU."""

from typing import NamedTuple

from hsapy.compiler.cpu.host import Cpu


class Machine(NamedTuple):
    vector_words: int  # In a register.
    registers: int
    mask_bits: int  # For each lane.
    gathers: bool
    features: str
    convention: str  # Of routines, so that a call on a rare path costs the usual path no registers.
    before_return: str


# LLVM would clear the upper halves of registers that a routine has to preserve; the entry does it instead.
_X86 = "-vzeroupper,+fast-gather"
_CLEAR = "call void @llvm.x86.avx.vzeroupper()"

MACHINES: dict[Cpu, Machine] = {
    "x86-64-v3": Machine(8, 16, 32, True, _X86, "preserve_allcc", _CLEAR),
    "x86-64-v4": Machine(16, 32, 1, True, f"{_X86},-prefer-256-bit", "preserve_allcc", _CLEAR),
    # There LLVM aborts on some functions that keep all registers.
    "aarch64": Machine(4, 32, 32, False, "+neon", "preserve_mostcc", ""),
}
