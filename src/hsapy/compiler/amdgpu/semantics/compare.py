"""Comparisons, scalar and vector."""

from functools import partial, reduce

from hsapy.compiler.amdgpu.semantics.registry import Compute
from hsapy.compiler.amdgpu.semantics.scalar import condition
from hsapy.compiler.amdgpu.semantics.vector import lanewise
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.routines import floats


def _negated(test: Compute) -> Compute:
    return lambda w, a, b: w.not_(test(w, a, b))


def _less_or_greater(w: Wave, a: Value, b: Value) -> Value:
    return w.or_(w.flt(a, b), w.fgt(a, b))


_ALWAYS: dict[str, Compute] = {"f": lambda w, a, b: w.false, "t": lambda w, a, b: w.true}
_EQUALITY: dict[str, Compute] = {**_ALWAYS, "eq": Wave.eq, "ne": Wave.ne, "lg": Wave.ne}
_ORDERED: dict[str, Compute] = {"lt": Wave.flt, "le": Wave.fle, "gt": Wave.fgt, "ge": Wave.fge, "lg": _less_or_greater}
TESTS: dict[str, dict[str, Compute]] = {
    "i": {**_EQUALITY, "lt": Wave.slt, "le": Wave.sle, "gt": Wave.sgt, "ge": Wave.sge},
    "u": {**_EQUALITY, "lt": Wave.ult, "le": Wave.ule, "gt": Wave.ugt, "ge": Wave.uge},
    "f": {
        **_ALWAYS,
        **_ORDERED,
        **{f"n{name}": _negated(test) for name, test in _ORDERED.items()},
        **{"eq": Wave.feq, "neq": Wave.fne, "u": Wave.unordered, "o": _negated(Wave.unordered)},
    },
}


def _in_classes(w: Wave, a: Value, classes: Value) -> Value:
    """Bits 0 and 1 of `classes` are the NaNs; then come -infinity, -normal, -denormal, -0, and up to +infinity."""
    if classes.operation is not CONSTANT:
        return floats.has_class(w, a, w.resize(classes, 32))
    normal, infinity, sign = floats.least_normal(a.bits), floats.infinity(a.bits), 1 << a.bits - 1
    quiet = infinity + floats.quiet_bit(a.bits)
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    nans = [(infinity + 1, quiet), (quiet, sign)]
    magnitude = w.fabs(a)

    # Each class is a range of bit patterns, and neighbours join.
    def chosen(ranges: list[tuple[int, int]], positions: range) -> set[tuple[int, int]]:
        return {each for each, position in zip(ranges, positions, strict=True) if classes.attribute >> position & 1}

    above, below = chosen(positive, range(6, 10)), chosen(positive, range(5, 1, -1))
    either = above & below | chosen(nans, range(2))
    signed = above - either | {(low + sign, high + sign) for low, high in below - either}
    tests = [*map(partial(_within, w, magnitude), _joined(either)), *map(partial(_within, w, a), _joined(signed))]
    return reduce(w.or_, tests) if tests else w.false


def _joined(ranges: set[tuple[int, int]]) -> list[tuple[int, int]]:
    lows, highs = {low for low, _ in ranges}, {high for _, high in ranges}
    return list(zip(sorted(lows - highs), sorted(highs - lows), strict=True))


def _within(w: Wave, a: Value, bounds: tuple[int, int]) -> Value:
    low, high = bounds
    return w.eq(a, low) if high == low + 1 else w.ult(w.plus(a, -low), high - low)


lanewise("v_cmp{,x}_class_f{16,32,64}", _in_classes)
for _kind, _tests in TESTS.items():
    for _name, _test in _tests.items():
        lanewise(f"v_cmp{{,x}}_{_name}_{_kind}{{16,32,64}}", _test)
        if _kind != "f":
            condition(f"s_cmp{{,k}}_{_name}_{_kind}{{32,64}}", _test)
