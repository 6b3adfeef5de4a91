"""Floats with operators, so that numerical routines read as formulas. Nothing is fused unless `fma` says so."""

from collections.abc import Callable, Sequence

from hsapy.compiler.ir import Builder, Operand, Value, Variable
from hsapy.compiler.ir.numbers import from_ratio, to_float
from hsapy.compiler.routines import floats
from hsapy.compiler.routines.constants import ONE
from hsapy.compiler.routines.elementary import polynomial


class Test:
    def __init__(self, b: Builder, value: Value) -> None:
        self.b = b
        self.value = value

    def __and__(self, other: Test) -> Test:
        return Test(self.b, self.b.and_(self.value, other.value))

    def __or__(self, other: Test) -> Test:
        return Test(self.b, self.b.or_(self.value, other.value))

    def __xor__(self, other: Test) -> Test:
        return Test(self.b, self.b.xor(self.value, other.value))

    def __invert__(self) -> Test:
        return Test(self.b, self.b.not_(self.value))

    def pick(self, if_true: Real | float, if_false: Real | float) -> Real:
        """One of the two must be a `Real`."""
        return Real(self.b, self.b.select(self.value, _operand(if_true), _operand(if_false)))

    def rarely(self, compute: Callable[[], Sequence[Value]], usual: Sequence[Value]) -> list[Value]:
        """As `pick`, but by a branch, for a long computation that is seldom needed."""
        variables = [Variable(value.bits) for value in usual]
        for variable, value in zip(variables, usual, strict=True):
            self.b.set(variable, value)
        with self.b.when(self.value):
            for variable, value in zip(variables, compute(), strict=True):
                self.b.set(variable, value)
        return [self.b.get(variable) for variable in variables]


def _operand(x: Real | float) -> Operand:
    return x.value if isinstance(x, Real) else float(x)


def _arithmetic(method: Callable[..., Value], swap: bool = False) -> Callable[[Real, Real | float], Real]:
    def apply(self: Real, other: Real | float) -> Real:
        operands = self.value, _operand(other)
        return Real(self.b, method(self.b, *(reversed(operands) if swap else operands)))

    return apply


def _comparison(method: Callable[..., Value]) -> Callable[[Real, Real | float], Test]:
    return lambda self, other: Test(self.b, method(self.b, self.value, _operand(other)))


def _function(method: Callable[[Builder, Value], Value]) -> Callable[[Real], Real]:
    return lambda self: Real(self.b, method(self.b, self.value))


def _predicate(method: Callable[[Builder, Value], Value]) -> Callable[[Real], Test]:
    return lambda self: Test(self.b, method(self.b, self.value))


class Real:
    def __init__(self, b: Builder, value: Value) -> None:
        self.b = b
        self.value = value
        self.bits = value.bits

    __add__, __radd__ = _arithmetic(Builder.fadd), _arithmetic(Builder.fadd)
    __sub__, __rsub__ = _arithmetic(Builder.fsub), _arithmetic(Builder.fsub, swap=True)
    __mul__, __rmul__ = _arithmetic(Builder.fmul), _arithmetic(Builder.fmul)
    __truediv__, __rtruediv__ = _arithmetic(Builder.fdiv), _arithmetic(Builder.fdiv, swap=True)
    __lt__, __le__ = _comparison(Builder.flt), _comparison(Builder.fle)
    __gt__, __ge__ = _comparison(Builder.fgt), _comparison(Builder.fge)
    equals, differs = _comparison(Builder.feq), _comparison(Builder.fne)
    __neg__, __abs__, sqrt = _function(Builder.fneg), _function(Builder.fabs), _function(Builder.fsqrt)
    floor, trunc, rint = _function(Builder.floor), _function(Builder.ftrunc), _function(Builder.rint)
    is_finite, is_infinite = _predicate(floats.is_finite), _predicate(floats.is_infinite)
    is_negative = _predicate(floats.is_negative)

    def is_nan(self) -> Test:
        return self.differs(self)

    def constant(self, number: float) -> Real:
        return Real(self.b, self.b.constant(self.bits, float(number)))

    def fma(self, factor: Real | float, addend: Real | float) -> Real:
        return Real(self.b, self.b.fma(self.value, _operand(factor), _operand(addend)))

    def with_sign_of(self, other: Real) -> Real:
        return Real(self.b, self.b.copysign(self.value, other.value))

    def to(self, bits: int) -> Real:
        return Real(self.b, self.b.fconvert(self.value, bits))

    def clamp(self, least: float, most: float) -> Real:
        """A NaN stays."""
        return (self < least).pick(least, (self > most).pick(most, self))

    def series(self, term: Callable[[int], float], single: int, double: int) -> Real:
        """The sum of `term(n) * self**n`, with so many terms for each precision."""
        return self.polynomial([term(n) for n in range(single if self.bits == 32 else double)])

    def polynomial(self, coefficients: Sequence[float]) -> Real:
        return Real(self.b, polynomial(self.b, self.value, coefficients))

    def pieces(self, fixed_point: int, count: int = 2) -> list[float]:
        """Floats of this width that add up to a number from `constants`."""
        pieces = []
        for _ in range(count):
            pieces.append(to_float(from_ratio(fixed_point, ONE, self.bits), self.bits))
            numerator, denominator = pieces[-1].as_integer_ratio()
            fixed_point -= numerator * ONE // denominator
        return pieces

    def pair(self, fixed_point: int) -> Pair:
        return Pair(*map(self.constant, self.pieces(fixed_point)))

    def nearest_whole(self) -> tuple[Real, Value]:
        """As a float and as a 32-bit integer, for magnitudes below 2**22 (or for a double's low bits, 2**51)."""
        shifter = self.constant(1.5 * floats.least_normal(self.bits))
        shifted = self + shifter
        return shifted - shifter, self.b.resize(self.b.sub(shifted.value, shifter.value), 32)


class Pair:
    """A sum of two finite floats, with about twice the digits of one."""

    def __init__(self, high: Real, low: Real | None = None) -> None:
        self.high = high
        self.low = low or high.constant(0)

    @staticmethod
    def sum(x: Real, y: Real | float) -> Pair:
        total = x + y
        y_part = total - x
        return Pair(total, (x - (total - y_part)) + (y - y_part))

    @staticmethod
    def ordered_sum(larger: Real, smaller: Real) -> Pair:
        total = larger + smaller
        return Pair(total, smaller - (total - larger))

    @staticmethod
    def product(x: Real, y: Real | float) -> Pair:
        product = x * y
        return Pair(product, x.fma(y, -product))

    @staticmethod
    def pick(test: Test, if_true: Pair, if_false: Pair) -> Pair:
        return Pair(test.pick(if_true.high, if_false.high), test.pick(if_true.low, if_false.low))

    def __add__(self, other: Pair) -> Pair:
        total = Pair.sum(self.high, other.high)
        return Pair.ordered_sum(total.high, total.low + (self.low + other.low))

    def __sub__(self, other: Pair) -> Pair:
        return self + Pair(-other.high, -other.low)

    def __mul__(self, other: Pair) -> Pair:
        product = Pair.product(self.high, other.high)
        return Pair.ordered_sum(product.high, self.high.fma(other.low, self.low.fma(other.high, product.low)))


def in_doubles(routine: Callable[..., Real]) -> Callable[..., Real]:
    """Let a routine that is written for doubles take floats too."""
    return lambda *operands: routine(*(x.to(64) for x in operands)).to(operands[0].bits)
