"""Moves together the bytes of a word that was put together byte by byte, as by AMD's `v_perm_b32`."""

import functools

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


@SHUFFLES.on(ar.OR)
def moved_alike(r: Rewriter, value: Value) -> Value | None:
    """The bytes that come from one word by one distance need one shift and one mask."""
    if value.bits != 32 or ar.OR not in (value.args[0].operation, value.args[1].operation):
        return None
    masks: dict[tuple[Value, int], int] = {}
    for place, byte in enumerate(_bytes(r, value, _DEEPEST)):
        if byte:
            move = byte[0], 8 * (place - byte[1])
            masks[move] = masks.get(move, 0) | 255 << 8 * place
    if not masks or len(masks) >= _count_terms(value, _DEEPEST) or any(word is value for word, _ in masks):
        return None
    moved = (r.shl(word, count) if count >= 0 else r.lshr(word, -count) for word, count in masks)
    return functools.reduce(r.or_, map(r.and_, moved, masks.values(), strict=True))


def _count_terms(value: Value, depth: int) -> int:
    return sum(_count_terms(arg, depth - 1) for arg in value.args) if value.operation is ar.OR and depth else 1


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
