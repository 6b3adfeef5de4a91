"""How a value differs from lane to lane.

A value with a `Pattern` needs no vector: its operation is done once, on the first lane, and the other lanes are
at known distances. An exact pattern always holds. A guessed one holds if its `Guess` checks out at run time.
"""

from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones, signed
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.layout import Layout

_LARGEST_SPAN = 1 << 30
_DEEPEST_GUESS = 40
_LARGEST_PLACE = 2048
_LONG_ROW = 4  # In waves.


class Pattern(NamedTuple):
    offsets: tuple[int, ...]  # Of each lane from the first, or with `by_rows` from the first of its row.
    by_rows: bool
    alignment: int  # The trailing zeros of those first lanes.

    @property
    def flat(self) -> bool:
        return not any(self.offsets)

    @property
    def uniform(self) -> bool:
        return not self.by_rows and self.flat

    @property
    def span_bits(self) -> int:
        """The low bits that hold the offsets, if the first lane has none of them set."""
        return max(self.offsets).bit_length() if min(self.offsets) == 0 else 65


class Guess(Enum):
    """What a guessed pattern assumes, besides its operands' patterns."""

    NOTHING = auto()
    NO_WRAP = auto()  # The lanes of an operand that is being extended lie on one side of its wrap-around.
    SAME_TOP = auto()  # The lanes agree in the upper bits, which a mask takes off or a shift keeps.
    SAME_QUOTIENT = auto()  # The dividends lie between two multiples of the divisor.
    POSITIVE = auto()  # No lane of a value whose magnitude is taken is negative.
    NO_SIGN = auto()  # The sign by which a value is to be flipped is clear.
    ALIGNED = auto()  # The operands' first lanes have no bits in common with the offsets.
    SAME_CHOICE = auto()  # All lanes of a select choose alike.
    FIRST_CHOICE = auto()  # All lanes of a select, min or max choose its first alternative,
    SECOND_CHOICE = auto()  # or its second.


class Strides:
    def __init__(
        self, kernel: Kernel, layout: Layout, facts: Facts, trusted: Container[Value] = (), *, long_rows: bool = True
    ) -> None:
        """A guess about a trusted value counts as exact. It is filed under `assumed`, and has to be checked."""
        self.trusted = trusted
        self.long_rows = long_rows  # Whether to guess that a wave stays in one row of an array.
        self.assumed: dict[Value, Guess] = {}
        self.layout = layout
        self.facts = facts
        self.zeros = (0,) * layout.lanes
        self._exact: dict[Value, Pattern | None] = {}  # A phi that is not in it yet may still be anything.
        self._guessed: dict[Value, Pattern] = {}
        self.guesses: dict[Value, Guess] = {}
        values = list(kernel.values())
        for value in values:
            facts.learn(value)
        while sum(map(self._update, values)):
            pass
        depth: dict[Value, int] = {}
        for value in values:
            if not self.exact(value) and value.operation.kind == "pure" and value.bits >= 32:
                depth[value] = 1 + max(depth.get(arg, 0) for arg in value.args)
                if depth[value] < _DEEPEST_GUESS and (found := self._guess(value)):
                    self._guessed[value], self.guesses[value] = found

    def exact(self, value: Value) -> Pattern | None:
        if value.operation in (op.CONSTANT, op.UNDEFINED):
            return Pattern(self.zeros, False, self.facts[value].trailing_zeros if value.attribute else 64)
        return self._exact.get(value)

    def likely(self, value: Value) -> Pattern | None:
        return self.exact(value) or self._guessed.get(value)

    def uniform(self, value: Value) -> bool:
        pattern = self.exact(value)
        return pattern is not None and pattern.uniform

    def in_rows(self, pattern: Pattern) -> Pattern:
        if pattern.by_rows:
            return pattern
        columns = self.layout.columns
        starts = [pattern.offsets[lane - lane % columns] for lane in range(self.layout.lanes)]
        alignment = min(pattern.alignment, *(_trailing_zeros(start) for start in starts))
        return Pattern(
            tuple(offset - start for offset, start in zip(pattern.offsets, starts, strict=True)), True, alignment
        )

    def _update(self, value: Value) -> bool:
        """Whether a phi has changed, so that another round is needed."""
        before = self._exact.get(value)
        if value.operation is not op.PHI:
            self._exact[value] = self._derive(value)
            self.assumed.pop(value, None)
            if not self._exact[value] and value in self.trusted and (found := self._guess(value)):
                self._exact[value], self.assumed[value] = found
            return False
        is_new = value not in self._exact
        arriving = [
            self.exact(arg) for arg in (value, *value.args) if arg in self._exact or arg.operation is op.CONSTANT
        ]
        self._exact[value] = self._join(arriving) if arriving else Pattern(self.zeros, False, 64)
        return is_new or self._exact[value] != before

    def _join(self, choices: list[Pattern | None]) -> Pattern | None:
        patterns = [pattern for pattern in choices if pattern]
        if len(patterns) < len(choices):
            return None
        if len({pattern[:2] for pattern in patterns}) > 1 and self.layout.rows > 1:
            patterns = [self.in_rows(pattern) for pattern in patterns]
        return min(patterns) if len({pattern[:2] for pattern in patterns}) == 1 else None

    def _derive(self, value: Value) -> Pattern | None:
        operation = value.operation
        if operation is op.LANE_ID:
            return Pattern(tuple(range(self.layout.lanes)), False, 64)
        if operation is op.LOCAL_ID:  # Only seen while a width is being chosen.
            columns = self.layout.columns if value.attribute == 0 else 1
            return Pattern(
                tuple(lane % columns for lane in range(self.layout.lanes)),
                self.layout.rows > 1,
                _trailing_zeros(columns),
            )
        if operation.kind != "pure":
            is_load = operation is op.LOAD and value.attribute.space != "private"
            uniform = self.uniform(value.args[0]) if is_load else value.uniform
            return Pattern(self.zeros, False, 0) if uniform else None
        operands = [pattern for arg in value.args if (pattern := self.exact(arg))]
        return self._apply(value, operands) if len(operands) == operation.arity else None

    def _apply(self, value: Value, operands: list[Pattern]) -> Pattern | None:
        """Over the whole wave if that works, or else row by row."""
        for by_rows in (False, True)[: 1 + (self.layout.rows > 1)]:
            if by_rows:
                operands = [self.in_rows(operand) for operand in operands]
            elif any(operand.by_rows for operand in operands):
                continue
            offsets = self.zeros if all(operand.flat for operand in operands) else self._offsets(value, operands)
            if offsets and (value.bits > 1 or not any(offsets)):
                mask, bits = ones(value.bits), value.bits
                offsets = tuple([signed(offset & mask, bits) for offset in offsets]) if any(offsets) else self.zeros
                if max(offsets) - min(offsets) < min(_LARGEST_SPAN, 1 << (bits - 1)):
                    return Pattern(offsets, by_rows, self._alignment(value, operands))
        return None

    def _offsets(self, value: Value, operands: list[Pattern]) -> tuple[int, ...] | None:
        operation, args = value.operation, value.args
        a, b = operands[0], operands[-1]
        number = args[-1].attribute if args[-1].operation is op.CONSTANT else None
        if operation is ar.ADD or (operation in (ar.OR, ar.XOR) and self.facts.disjoint(*args)):
            return tuple(x + y for x, y in zip(a.offsets, b.offsets, strict=True))
        if operation is ar.SUB:
            return tuple(x - y for x, y in zip(a.offsets, b.offsets, strict=True))
        if operation in (ar.MUL, ar.SHL) and number is not None:
            return tuple(operation.evaluate(value.bits, value.bits, x, number) for x in a.offsets)
        if operation is ar.TRUNC or (operation is ar.ZEXT and self.facts.never_negative(args[0])):
            return a.offsets
        if operation is ar.SELECT:
            return b.offsets if a.flat and operands[1].offsets == b.offsets else None
        return self._low_bit_offsets(value, operands, number)

    def _low_bit_offsets(self, value: Value, operands: list[Pattern], number: int | None) -> tuple[int, ...] | None:
        """If the offsets have the low bits to themselves, many operations treat the two parts separately."""
        operation, a, b = value.operation, operands[0], operands[-1]
        span = max(operand.span_bits for operand in operands)
        if span > a.alignment or span >= value.args[0].bits:
            return None
        if operation in (ar.ZEXT, ar.SEXT):
            return a.offsets
        if operation in (ar.LSHR, ar.ASHR) and number is not None:
            return tuple(x >> number % value.bits for x in a.offsets)
        if operation in (ar.AND, ar.OR, ar.XOR) and (number is not None or span <= b.alignment):
            others = b.offsets if number is None else (number & ones(span),) * len(a.offsets)
            low = [operation.evaluate(0, 0, x, y) for x, y in zip(a.offsets, others, strict=True)]
            return tuple(x - low[0] for x in low)
        if b.flat and span <= b.alignment:
            if operation is ar.UREM and number:
                return a.offsets
            if operation in (ar.ULT, ar.SLT) or (operation is ar.UDIV and number):
                return self.zeros
        return None

    def _alignment(self, value: Value, operands: list[Pattern]) -> int:
        a, b = operands[0].alignment, operands[-1].alignment
        count = value.args[-1].attribute % value.args[0].bits if value.args[-1].operation is op.CONSTANT else None
        match value.operation:
            case ar.ADD | ar.SUB | ar.OR | ar.XOR | ar.UREM | ar.UMIN | ar.UMAX | ar.SMIN | ar.SMAX:
                found = min(a, b)
            case ar.SELECT:
                found = min(operands[1].alignment, b)
            case ar.AND | ar.ZEXT | ar.SEXT | ar.TRUNC:
                found = max(a, b)
            case ar.MUL:
                found = a + b
            case ar.SHL:
                found = a + (count or 0)
            case ar.LSHR | ar.ASHR if count is not None:
                found = a if a >= value.bits else a - count
            case _:
                found = 0
        return min(max(found, self.facts[value].trailing_zeros), 64)

    def _guess(self, value: Value) -> tuple[Pattern, Guess] | None:
        if value.operation is ar.SELECT:
            return self._guess_choice(value) if self.is_predictable(value.args[0]) else None
        operands = [pattern for arg in value.args if (pattern := self.likely(arg))]
        if len(operands) < len(value.args) or value.operation.reads_floats or value.operation.makes_float:
            return None
        if pattern := self._apply(value, operands):
            return pattern, Guess.NOTHING
        if value.operation in (ar.ZEXT, ar.SEXT):
            return operands[0]._replace(alignment=min(operands[0].alignment, 32)), Guess.NO_WRAP
        if value.operation is ar.SMAX and (magnitude := magnitude_of(value)):
            return operands[value.args.index(magnitude)], Guess.POSITIVE
        if value.operation in (ar.UMIN, ar.UMAX, ar.SMIN, ar.SMAX):
            return self._guess_choice(value) if any(operand.flat for operand in operands) else None
        if value.operation is ar.XOR and (sign := sign_among(value)) and operands[value.args.index(sign)].flat:
            return operands[sign is value.args[0]], Guess.NO_SIGN
        if len(operands) == 2 and operands[1].uniform and (found := self._guess_period(value, operands[0])):
            return found
        if value.operation in (ar.AND, ar.XOR, ar.LSHR, ar.ASHR) and value.args[1].operation is op.CONSTANT:
            aligned = operands[0]._replace(alignment=operands[0].span_bits)
            if aligned.alignment < value.bits and (pattern := self._apply(value, [aligned, operands[1]])):
                return pattern, Guess.ALIGNED
        return None

    def _guess_period(self, value: Value, a: Pattern) -> tuple[Pattern, Guess] | None:
        """Of an index that is cut into a row and a column. Few waves straddle two rows, if those are long."""
        operation, b = value.operation, value.args[1]
        if operation in (ar.UDIV, ar.SDIV, ar.UREM, ar.SREM):
            period, guess = b.attribute if b.operation is op.CONSTANT else None, Guess.SAME_QUOTIENT
        elif operation in (ar.LSHR, ar.ASHR) and b.operation is op.CONSTANT:
            period, guess = 1 << b.attribute % value.bits, Guess.SAME_TOP
        elif operation is ar.AND and b.operation is op.CONSTANT and not b.attribute & b.attribute + 1:
            period, guess = b.attribute + 1, Guess.SAME_TOP
        elif operation is ar.AND and b.operation is ar.ADD and b.args[1].attribute == ones(value.bits):
            period, guess = None, Guess.SAME_TOP
        else:
            return None
        if period is None and not self.long_rows:
            return None
        if period is not None and period < _LONG_ROW * (max(a.offsets) - min(a.offsets)):
            return None
        offsets = a.offsets if operation in (ar.AND, ar.UREM, ar.SREM) else self.zeros
        return Pattern(offsets, a.by_rows, a.alignment if operation is ar.AND else 0), guess

    def _guess_choice(self, value: Value) -> tuple[Pattern, Guess] | None:
        first, second = (self.likely(arg) for arg in value.args[-2:])
        if not first or not second:
            return None
        if value.operation is ar.SELECT and value.args[0].operation is ar.RARE:
            return second, Guess.SECOND_CHOICE
        if value.operation is ar.SELECT and (both := self._join([first, second])):
            return both, Guess.SAME_CHOICE
        # A value that is the same in all lanes is a limit or a default, and so the rare case.
        return (second, Guess.SECOND_CHOICE) if first.flat else (first, Guess.FIRST_CHOICE)

    def is_predictable(self, mask: Value, depth: int = 6) -> bool:
        """Whether scalar code can tell, for most waves, that all lanes of a mask agree."""
        if self.exact(mask):
            return True
        if mask.operation in (ar.AND, ar.OR, ar.XOR):
            plain = mask.operation is not ar.XOR or mask.args[1].operation is op.CONSTANT
            return plain and depth > 0 and all(self.is_predictable(arg, depth - 1) for arg in mask.args)
        if mask.operation not in (ar.EQ, ar.NE, ar.ULT, ar.ULE, ar.SLT, ar.SLE):
            return False
        a, b = map(self.likely, mask.args)
        return bool(a and b and (self.in_rows(a).flat or self.in_rows(b).flat))

    def is_often_partial(self, mask: Value) -> bool:
        return not self.uniform(mask) and (not self.is_predictable(mask) or self._goes_by_place(mask))

    def _goes_by_place(self, mask: Value, depth: int = 6) -> bool:
        """In the group, as at the rim of a tile."""
        if mask.operation in (ar.AND, ar.OR, ar.XOR):
            return depth > 0 and any(self._goes_by_place(arg, depth - 1) for arg in mask.args)
        return any(arg.bits > 1 and not arg.uniform and self.facts[arg].most < _LARGEST_PLACE for arg in mask.args)


def magnitude_of(greater: Value) -> Value | None:
    """The x of `smax(x, -x)`."""
    for x, negated in (greater.args, greater.args[::-1]):
        if (
            negated.operation is ar.SUB
            and negated.args[0].attribute == 0
            and negated.args[0].operation is op.CONSTANT
            and negated.args[1] is x
        ):
            return x
    return None


def sign_among(value: Value) -> Value | None:
    """An operand whose bits are all copies of some sign."""
    for arg in value.args:
        if arg.operation is ar.ASHR and arg.args[1].operation is op.CONSTANT and arg.args[1].attribute == arg.bits - 1:
            return arg
        if arg.operation is ar.XOR and sign_among(arg) and all(part.operation is ar.ASHR for part in arg.args):
            return arg
    return None


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 64
