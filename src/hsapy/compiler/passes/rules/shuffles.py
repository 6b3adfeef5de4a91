"""Finds the halves in a word that was put together byte by byte, as by AMD's `v_perm_b32`."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.rewriter import Rewriter, Rules

SHUFFLES = Rules()

_DEEPEST = 8
Byte = tuple[Value, int] | None  # Whose it is and which; None is zero.


@SHUFFLES.on(ar.OR)
def whole_halves(r: Rewriter, value: Value) -> Value | None:
    if value.bits != 32 or ar.OR not in (value.args[0].operation, value.args[1].operation):
        return None
    found, halves = _bytes(r, value, _DEEPEST), []
    for low, high in (found[:2], found[2:]):
        if not low or low[0] is value or low[1] % 2 or high != (low[0], low[1] + 1):
            return None
        halves.append(low)
    return r.pack(*(r.high(word) if byte else r.low(word) for word, byte in halves))


def _bytes(r: Rewriter, word: Value, depth: int) -> list[Byte]:
    match word if depth else None:
        case Value(ar.OR, (a, b)):
            pairs = list(zip(_bytes(r, a, depth - 1), _bytes(r, b, depth - 1), strict=True))
            if not any(x and y for x, y in pairs):
                return [x or y for x, y in pairs]
        case Value(ar.AND, (a, Value(op.CONSTANT, _, number))) if set(kept := number.to_bytes(4, "little")) <= {0, 255}:
            return [byte if keep else None for byte, keep in zip(_bytes(r, a, depth - 1), kept, strict=True)]
        case Value(ar.SHL | ar.LSHR as shift, (a, Value(op.CONSTANT, _, count))) if count % 8 == 0:
            moved, step = _bytes(r, a, depth - 1), count % 32 // 8 * (-1 if shift is ar.SHL else 1)
            return [moved[index + step] if 0 <= index + step < 4 else None for index in range(4)]
    return [(word, index) if r.facts[word].possible >> 8 * index & 255 else None for index in range(4)]
