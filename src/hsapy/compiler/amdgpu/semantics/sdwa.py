"""Sub-dword addressing: CDNA's way to take and give bytes and halves."""

from hsapy.compiler.amdgpu.isa.instruction import Sdwa
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value

_EXTEND_SIGN, _PRESERVE = 1, 2  # Of the rest of the destination; otherwise it is cleared.


def _place(selector: int) -> tuple[int, int]:
    """The offset and width of a byte, a half or the whole."""
    return (8 * selector, 8) if selector < 4 else (16 * (selector - 4), 16) if selector < 6 else (0, 32)


def take(w: Wave, sdwa: Sdwa, index: int, word: Value) -> Value:
    return w.field(word, *_place(sdwa.sources[index]), signed=bool(sdwa.signed >> index & 1))


def give(w: Wave, sdwa: Sdwa, value: Value, old: Value) -> Value:
    offset, width = _place(sdwa.destination)
    part = w.field(w.resize(value, 32), 0, width, signed=sdwa.rest == _EXTEND_SIGN)
    part = w.shl(part, offset) if offset else part
    return w.or_(part, w.and_(old, ~((1 << width) - 1 << offset))) if sdwa.rest == _PRESERVE else part
