"""Finds the arguments through which a checked kernel writes. Reads elsewhere cannot race."""

from hsapy.abi.checks import USE_MASK, Trait, Use
from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.rewriter import is_argument_load
from hsapy.compiler.passes.rules.sums import split_constant

_OFFSETS = (op.CONSTANT, op.UNDEFINED, ar.ZEXT, ar.SEXT, ar.SHL, ar.MUL, ar.ASHR, ar.LSHR)
_POINTER_BYTES = 8


def written_arguments(blocks: list[Block]) -> int:
    """A bit for each word of the arguments, or 0 if it may write through others. The kernel has been optimised."""
    found = 0
    for value in (value for block in blocks for value in block.values if value.operation is op.OBSERVE):
        word = value.attribute
        if word & USE_MASK != Use.READ and word & Trait.MAY_RACE and not word & Trait.GROUP:
            if not (origins := _origins(value.args[0])):
                return 0
            found |= origins
    return found


def _origins(address: Value) -> int:
    found, seen, pending = 0, {address}, [address]
    while pending:
        value = pending.pop()
        if (word := _argument_word(value)) is not None:
            found |= 1 << word
        elif value.operation in (ar.ADD, ar.SUB, ar.SELECT, op.PHI):
            fresh = [arg for arg in value.args if arg.bits == 64 and arg not in seen]
            seen.update(fresh)
            pending += fresh
        elif value.operation not in _OFFSETS:
            return 0
    return found


def _argument_word(value: Value) -> int | None:
    """Of a 64-bit value that is loaded from the arguments, whole or in halves."""
    offsets = [_argument_offset(part) for part in (value.args if value.operation is ar.PACK else [value])]
    first = offsets[0]
    if first is None or offsets not in ([first], [first, first + 4]):
        return None
    word, rest = divmod(first, _POINTER_BYTES)
    return word if not rest and word < 64 else None


def _argument_offset(value: Value) -> int | None:
    if not is_argument_load(value):
        return None
    root, offset = split_constant(value.args[0])
    return offset if root.attribute == ("kernarg", 0) else None
