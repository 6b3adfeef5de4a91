"""What is known of the bits of a value, in every lane of the wave form."""

import functools
import math
import operator
from typing import NamedTuple

from hsapy.compiler.ir import Value, numbers
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones

WIDEST_WAVE = 64


class Fact(NamedTuple):
    possible: int  # The bits that may be set.
    most: int  # Unsigned.

    @property
    def trailing_zeros(self) -> int:
        return numbers.trailing_zeros(self.possible)


_NOTHING = {bits: Fact(ones(bits), ones(bits)) for bits in (0, 1, 8, 16, 32, 64)}


def _at_most(most: int, bits: int, trailing_zeros: int = 0) -> Fact:
    most = min(most, ones(bits))
    return _within(ones(most.bit_length()) >> trailing_zeros << trailing_zeros, most)


def _within(possible: int, most: int) -> Fact:
    return Fact(possible & ones(most.bit_length()), min(most, possible))


class Facts:
    """Learns of values in an order in which operands come first. Of the others it knows nothing."""

    def __init__(self, wave_size: int, group_size: tuple[int, int, int] | None) -> None:
        self.wave_size = wave_size
        self.group_size = group_size
        self._known: dict[Value, Fact] = {}

    def __getitem__(self, value: Value) -> Fact:
        if value.operation is op.CONSTANT:
            return Fact(value.attribute, value.attribute)
        return self._known.get(value) or _NOTHING[value.bits]

    def learn(self, value: Value) -> None:
        if value.bits > 1 and (fact := self._derive(value)):
            self._known[value] = fact

    def never_negative(self, value: Value) -> bool:
        return self[value].most <= ones(value.bits - 1)

    def disjoint(self, a: Value, b: Value) -> bool:
        return not self[a].possible & self[b].possible

    def _derive(self, value: Value) -> Fact | None:
        operation, args, bits = value.operation, value.args, value.bits
        if operation.makes_float or operation.masked:
            return None
        if not args:
            return self._of_place(value)
        if operation is op.PHI or operation is ar.SELECT:
            choices = [self[choice] for choice in args[operation is ar.SELECT :]]
            return Fact(
                functools.reduce(operator.or_, [fact.possible for fact in choices]), max(fact.most for fact in choices)
            )
        if len(args) == 1:
            return _transform(value, self[args[0]])
        if operation in (ar.SHL, ar.LSHR) and args[1].operation is op.CONSTANT:
            (possible, most), count = self[args[0]], args[1].attribute % bits
            if operation is ar.LSHR:
                return Fact(possible >> count, most >> count)
            return _within(possible << count & ones(bits), most << count)
        return _combine(value, self[args[0]], self[args[1]])

    def _of_place(self, value: Value) -> Fact | None:
        bits, size = value.bits, self.group_size
        match value.operation:
            case op.LAUNCH if value.attribute[0] in ("kernarg", "packet", "queue"):
                return _at_most(ones(bits), bits, trailing_zeros=2)  # HSA asks for more.
            case op.LANE_ID:
                return _at_most(self.wave_size - 1, bits)
            case op.LOCAL_ID if size:
                return _at_most(self._last_local_id(size, value.attribute), bits)
            case op.GROUP_ID if size:
                return _at_most(ones(32) // size[value.attribute], bits)
            case op.WAVE_ID if size:
                return _at_most((math.prod(size) - 1) // self.wave_size, bits)
        return None

    @staticmethod
    def _last_local_id(size: tuple[int, int, int], dimension: int) -> int:
        """The lanes that fill up a group's last wave count on in its last dimension."""
        if math.prod(size[dimension + 1 :]) > 1:
            return size[dimension] - 1
        return (math.prod(size) - 1 | WIDEST_WAVE - 1) // math.prod(size[:dimension])


def _transform(value: Value, a: Fact) -> Fact | None:
    bits = value.bits
    match value.operation:
        case ar.ZEXT:
            return a
        case ar.SEXT:
            return _at_most(ones(bits), bits, a.trailing_zeros)
        case ar.TRUNC:
            return _within(a.possible & ones(bits), a.most)
        case ar.HIGH:
            return Fact(a.possible >> bits, a.most >> bits)
        case ar.POPCOUNT | ar.CLZ | ar.CTZ:
            return _at_most(bits, bits)
    return None


def _combine(value: Value, a: Fact, b: Fact) -> Fact | None:
    bits = value.bits
    match value.operation:
        case ar.AND:
            return _within(a.possible & b.possible, min(a.most, b.most))
        case ar.OR | ar.XOR:
            return _within(a.possible | b.possible, a.most + b.most)
        case ar.ADD if not a.possible & b.possible:
            return _within(a.possible | b.possible, a.most + b.most)
        case ar.ADD:
            return _at_most(a.most + b.most, bits, min(a.trailing_zeros, b.trailing_zeros))
        case ar.SUB:
            return _at_most(ones(bits), bits, min(a.trailing_zeros, b.trailing_zeros))
        case ar.MUL:
            return _at_most(a.most * b.most, bits, a.trailing_zeros + b.trailing_zeros)
        case ar.UMIN:
            return _within(a.possible | b.possible, min(a.most, b.most))
        case ar.UMAX | ar.SMIN | ar.SMAX:
            return _within(a.possible | b.possible, max(a.most, b.most))
        case ar.LSHR | ar.UDIV:
            return _at_most(a.most, bits)
        case ar.UREM:
            return _at_most(min(a.most, max(b.most - 1, 0)), bits)
    return None
