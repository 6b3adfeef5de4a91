"""What each instruction does, by `Opcode.meaning`. Branches, calls and traps are the translator's own."""

from hsapy.compiler.amdgpu.semantics import (  # noqa: F401  Each registers its instructions.
    buffer,
    compare,
    conversion,
    division,
    floating,
    formatted,
    group,
    integer,
    lanes,
    matrix,
    memory,
    packed,
    scalar,
)
from hsapy.compiler.amdgpu.semantics.registry import handler_of
from hsapy.compiler.amdgpu.semantics.system import IGNORED

__all__ = ["IGNORED", "handler_of"]
