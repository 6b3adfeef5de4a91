"""What each instruction does, by `Opcode.meaning`. Branches, calls and traps are the translator's own."""

from hsapy.compiler.amdgpu.semantics import (  # noqa: F401  Each registers its instructions.
    buffer,
    compare,
    conversion,
    division,
    eight_bit,
    floating,
    formatted,
    group,
    integer,
    lanes,
    memory,
    mfma,
    packed,
    scalar,
    scalar_float,
    wmma,
)
from hsapy.compiler.amdgpu.semantics.registry import handler_of
from hsapy.compiler.amdgpu.semantics.system import IGNORED

__all__ = ["IGNORED", "handler_of"]
