"""Recognises what compilers spell in several instructions and a CPU does in one.

This follows values, not the order of instructions, and sees only what one block computes.
"""

import math

from hsapy.compiler.amdgpu.semantics.registry import Compute
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.numbers import signed, to_float
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.routines import floats


def remembered(step: str, compute: Compute) -> Compute:
    """Note the sources of each result, for `sources_of`."""

    def remembering(w: Wave, *sources: Value) -> Value:
        result = compute(w, *sources)
        w.origins[step, _plain(result)] = sources
        return result

    return remembering


def sources_of(w: Wave, step: str, value: Value) -> tuple[Value, ...]:
    """Nothing unless that step made the value."""
    return w.origins.get((step, _plain(value)), ())


def _plain(value: Value) -> Value:
    return _plain(value.args[0]) if value.operation is ar.FLUSH else value


def _operands(value: Value, operation: Operation) -> tuple[Value, ...]:
    return tuple(map(_plain, _plain(value).args)) if _plain(value).operation is operation else ()


def is_refined_quotient(w: Wave, quotient: Value, denominator: Value, numerator: Value) -> bool:
    """Whether it is fmas(fma(-scaled denominator, q, scaled numerator), refined reciprocal, q)."""
    match sources_of(w, "fmas", quotient):
        case residual, reciprocal, estimate if _operands(residual, ar.FMA) and _operands(reciprocal, ar.FMA):
            negated, factor, addend = _operands(residual, ar.FMA)
            scaled = [sources_of(w, "scale", each) for each in (*_operands(negated, ar.FNEG), addend)]
            return factor is _plain(estimate) and scaled == [
                (each, denominator, numerator) for each in (denominator, numerator)
            ]
    return False


def refined_root(w: Wave, residual: Value, half: Value, root: Value) -> Value | None:
    """x, if `residual * half + root` is the last step of LLVM's correctly rounded square root of an f64."""
    last = _operands(residual, ar.FMA)
    if not last or len(_operands(root, ar.FMA)) != 3 or len(halves := _operands(half, ar.FMA)) != 3:
        return None
    x, point_five = last[2], w.constant(64, 0.5)
    estimate = next((arg for arg in _operands(halves[2], ar.FMUL) if sources_of(w, "rsq", arg) == (x,)), None)
    if not estimate:
        return None

    def is_step(value: Value, a: Value, b: Value, addend: Value) -> bool:
        return _operands(value, ar.FMA) in ((a, b, addend), (b, a, addend))

    def is_residual(value: Value, a: Value, b: Value, wanted: Value) -> bool:
        negated = [arg for arg in _operands(value, ar.FMA)[:2] if _operands(arg, ar.FNEG) == (a,)]
        return bool(negated) and is_step(value, negated[0], b, wanted)

    first_half, (*factors, second_root) = halves[2], _operands(root, ar.FMA)
    first_root = (_operands(second_root, ar.FMA) or (x,))[-1]
    error = halves[halves[0] is first_half]
    first_residual = factors[factors[0] is half]
    fits = (
        set(_operands(first_half, ar.FMUL)) == {estimate, point_five}
        and set(_operands(first_root, ar.FMUL)) == {estimate, x}
        and is_residual(error, first_half, first_root, point_five)
        and is_step(second_root, first_root, error, first_root)
        and is_step(half, first_half, error, first_half)
        and is_residual(first_residual, second_root, second_root, x)
        and is_step(root, first_residual, half, second_root)
        and is_residual(residual, root, root, x)
    )
    return x if fits else None


def estimated_quotient(w: Wave, fraction: Value, exponent: Value) -> tuple[Value, Value] | None:
    """a and b, if these are frexp_mant(a) * rcp(frexp_mant(b)) and frexp_exp(a) - frexp_exp(b)."""
    if exponent.operation is not ar.SUB:
        return None
    above, below = exponent.args
    factors = _operands(fraction, ar.FMUL) or (w.constant(fraction.bits, 1.0), fraction)
    for leading, reciprocal in (factors, factors[::-1]):
        for inverted in sources_of(w, "rcp", reciprocal):
            denominator, numerator = _taken_apart(w, inverted, below), _taken_apart(w, leading, above)
            if denominator and numerator:
                return numerator, denominator
    return None


def scaled_product(w: Wave, fraction: Value, exponent: Value) -> tuple[Value, float] | None:
    """a and c * 2**k, if these are frexp_mant(a) * c and frexp_exp(a) + k: an estimated division by a constant."""
    factors = sorted(_operands(fraction, ar.FMUL), key=lambda factor: factor.operation is CONSTANT)
    terms = sorted(_operands(exponent, ar.ADD) or _operands(exponent, ar.SUB), key=lambda term: term.uniform)
    if not factors or not terms or not factors[1].operation is terms[1].operation is CONSTANT or fraction.bits != 32:
        return None
    power, number = signed(terms[1].attribute, 32), to_float(factors[1].attribute, 32)
    if exponent.operation is ar.SUB:
        power = -power if exponent.args[1] is terms[1] else 1 << 31
    whole = _taken_apart(w, factors[0], terms[0])
    return (whole, math.ldexp(number, power)) if whole and abs(power) < 64 and 0.5 <= abs(number) <= 2 else None


def _taken_apart(w: Wave, fraction: Value, exponent: Value) -> Value | None:
    """The number of which these are the parts."""
    if fraction.operation is CONSTANT and exponent.operation is CONSTANT:
        power = signed(exponent.attribute, 32)
        fits = (
            abs(power) < floats.bias(fraction.bits) - 1 and 0.5 <= abs(to_float(fraction.attribute, fraction.bits)) <= 1
        )
        return w.fmul(fraction, 2.0**power) if fits else None
    whole = sources_of(w, "fraction", fraction)
    return whole[0] if whole and whole == sources_of(w, "exponent", exponent) else None


def power_of_two(w: Wave, exponent: Value, bits: int, shift: int = 0) -> Value | None:
    """Two to the `exponent`, if that is a choice among small constants."""
    if exponent.operation is CONSTANT:
        power = signed(exponent.attribute << shift, 32)
        return w.constant(bits, math.ldexp(1, power)) if abs(power) < floats.bias(bits) else None
    if exponent.operation is ar.SHL and exponent.args[1].operation is CONSTANT:
        return power_of_two(w, exponent.args[0], bits, shift + exponent.args[1].attribute % 32)
    if exponent.operation is ar.SELECT and all(each.operation is CONSTANT for each in exponent.args[1:]):
        chosen, other = (power_of_two(w, each, bits, shift) for each in exponent.args[1:])
        return chosen and other and w.select(exponent.args[0], chosen, other)
    return None


def is_scaled_up(w: Wave, a: Value) -> bool:
    """Whether an f32 is x * (x < least normal ? large : 1), and so no denormal."""
    factors = _operands(a, ar.FMUL)
    for x, factor in (factors, factors[::-1]) if factors else ():
        match _operands(factor, ar.SELECT):
            case tiny, large, one if one is w.constant(32, 1.0) and large.operation is CONSTANT:
                tests_x = _operands(tiny, ar.FLT) == (x, w.constant(32, floats.least_normal(32)))
                if tests_x and to_float(large.attribute, 32) >= 2.0**24:
                    return True
    return False
