"""What is known of the bits of a value, in every lane of the wave form."""

import math
from typing import NamedTuple

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones

WIDEST_WAVE = 64


class Fact(NamedTuple):
    possible: int  # The bits that may be set.
    most: int  # Unsigned.

    @property
    def trailing_zeros(self) -> int:
        return (self.possible & -self.possible).bit_length() - 1 if self.possible else 64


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
        return self._known.get(value) or Fact(ones(value.bits), ones(value.bits))

    def learn(self, value: Value) -> None:
        if value.bits > 1 and (fact := self._derive(value)):
            self._known[value] = fact

    def never_negative(self, value: Value) -> bool:
        return self[value].most <= ones(value.bits - 1)

    def disjoint(self, a: Value, b: Value) -> bool:
        return not self[a].possible & self[b].possible

    def _derive(self, value: Value) -> Fact | None:
        bits = value.bits
        match value:
            case Value(op.LOCAL_ID, _, dimension) if self.group_size:
                return _at_most(self._last_local_id(self.group_size, dimension), bits)
            case Value(op.GROUP_ID, _, dimension) if self.group_size:
                return _at_most(ones(32) // self.group_size[dimension], bits)
            case Value(op.LAUNCH, _, ("kernarg" | "packet" | "queue", _)):
                return _at_most(ones(bits), bits, trailing_zeros=2)  # HSA asks for more.
            case Value(op.LANE_ID):
                return _at_most(self.wave_size - 1, bits)
            case Value(op.WAVE_ID) if self.group_size:
                return _at_most((math.prod(self.group_size) - 1) // self.wave_size, bits)
            case Value(op.PHI, choices) | Value(ar.SELECT, (_, *choices)) if choices:
                possible = 0
                for choice in choices:
                    possible |= self[choice].possible
                return Fact(possible, max(self[choice].most for choice in choices))
            case Value(ar.ZEXT, (a,)):
                return self[a]
            case Value(ar.SEXT, (a,)):
                return _at_most(ones(bits), bits, self[a].trailing_zeros)
            case Value(ar.TRUNC, (a,)):
                return _within(self[a].possible & ones(bits), self[a].most)
            case Value(ar.HIGH, (a,)):
                return Fact(self[a].possible >> bits, self[a].most >> bits)
            case Value(ar.POPCOUNT | ar.CLZ | ar.CTZ):
                return _at_most(bits, bits)
            case Value(ar.SHL, (a, Value(op.CONSTANT, _, count))):
                return _within(self[a].possible << count % bits & ones(bits), self[a].most << count % bits)
            case Value(ar.LSHR, (a, Value(op.CONSTANT, _, count))):
                return Fact(self[a].possible >> count % bits, self[a].most >> count % bits)
            case Value(operation, (a, b)) if operation.kind == "pure":
                return _combine(value, self[a], self[b])
        return None

    @staticmethod
    def _last_local_id(size: tuple[int, int, int], dimension: int) -> int:
        """The lanes that fill up a group's last wave count on in its last dimension."""
        if math.prod(size[dimension + 1 :]) > 1:
            return size[dimension] - 1
        return (math.prod(size) - 1 | WIDEST_WAVE - 1) // math.prod(size[:dimension])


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
