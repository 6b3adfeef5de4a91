"""The steps of a correctly rounded division.

Compilers scale both operands, refine a reciprocal, and finish with v_div_fmas and v_div_fixup. Each step is here as
the manual has it. Where they come together in that way, the last one simply divides, which gives the same result.
"""

from hsapy.compiler.amdgpu.isa.instruction import VCC
from hsapy.compiler.amdgpu.registers import Later
from hsapy.compiler.amdgpu.semantics import idioms
from hsapy.compiler.amdgpu.semantics.floating import fma, narrow
from hsapy.compiler.amdgpu.semantics.vector import carrying, lanewise
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.numbers import FRACTION_BITS
from hsapy.compiler.routines import floats

_SCALE = {32: 2.0**64, 64: 2.0**128}
_FAR_APART = {32: 96, 64: 768}  # The difference of exponents from which a quotient is near the end of the range.


def _exponent(w: Wave, a: Value) -> Value:
    return w.resize(w.lshr(w.fabs(a), FRACTION_BITS[a.bits]), 32)


def _scale(w: Wave, a: Value, denominator: Value, numerator: Value) -> tuple[Value, Later]:
    """`a` is one of the other two. The flag says that only one is scaled, which v_div_fmas must undo."""
    bits, up = a.bits, _SCALE[a.bits]
    above, below = _exponent(w, numerator), _exponent(w, denominator)
    gap = w.sub(above, below)
    huge, tiny = w.sge(gap, _FAR_APART[bits]), w.sle(gap, -_FAR_APART[bits])
    vast_denominator = w.uge(below, 2 * floats.bias(bits) - 1)  # Its reciprocal is denormal.
    is_denominator = w.true if a is denominator else w.eq(a, denominator)

    def choose(condition: Value, chosen: Value | float, other: Value | float) -> Value:
        return w.select(condition, w.sized(chosen, bits), other)

    factor = choose(w.or_(w.eq(below, 0), w.ule(above, FRACTION_BITS[bits] + 1)), up, 1.0)
    factor = choose(vast_denominator, 1 / up, factor)
    of_tiny = choose(is_denominator, choose(vast_denominator, 1 / up, 1.0), choose(vast_denominator, 1.0, up))
    factor = choose(huge, choose(is_denominator, up, 1.0), choose(tiny, of_tiny, factor))
    zero = w.or_(w.feq(numerator, 0.0), w.feq(denominator, 0.0))
    result = w.select(zero, _default_nan(bits), w.fmul(a, factor))
    w.origins["scale", result] = (a, denominator, numerator)
    return result, lambda: w.or_(huge, tiny)


def _default_nan(bits: int) -> int:
    return 1 << bits - 1 | floats.infinity(bits) | floats.quiet_bit(bits)


def _scaled_fma(w: Wave, a: Value, b: Value, c: Value) -> Value:
    """`c` is nearly the quotient, so its size tells which way it was scaled."""
    up = w.constant(64, _SCALE[c.bits])
    factor = w.select(w.mask(VCC), w.select(w.fge(w.fabs(c), 2.0), up, w.fdiv(1.0, up)), 1.0)
    if c.bits == 32:  # In doubles, so that a denormal result is rounded once.
        return narrow(w, w.fmul(w.fma(*(w.fconvert(each, 64) for each in (a, b, c))), factor), 32)
    return w.fmul(fma(w, a, b, c), factor)


def _fix_up(w: Wave, quotient: Value, denominator: Value, numerator: Value) -> Value:
    if not w.rounding(quotient.bits) and idioms.is_refined_quotient(w, quotient, denominator, numerator):
        return w.fdiv(numerator, denominator)
    bits, infinity = quotient.bits, floats.infinity(quotient.bits)
    vanishes = w.or_(floats.is_infinite(w, denominator), floats.is_zero(w, numerator))
    explodes = w.or_(floats.is_zero(w, denominator), floats.is_infinite(w, numerator))
    magnitude = w.fabs(quotient)
    if bits != 16:
        gap = w.sub(_exponent(w, numerator), _exponent(w, denominator))
        magnitude = w.select(floats.is_nan(w, quotient), infinity, magnitude)  # The steps before overflowed.
        magnitude = w.select(w.slt(gap, -floats.bias(bits) - FRACTION_BITS[bits]), 0, magnitude)
    magnitude = w.select(explodes, infinity, w.select(vanishes, 0, magnitude))
    result = w.select(
        w.and_(explodes, vanishes), _default_nan(bits), w.copysign(magnitude, w.xor(numerator, denominator))
    )
    for source in (denominator, numerator):
        result = w.select(floats.is_nan(w, source), w.or_(source, floats.quiet_bit(bits)), result)
    return result


carrying("v_div_scale_f{32,64}", _scale)
lanewise("v_div_fmas_f{32,64}", idioms.remembered("fmas", _scaled_fma))
lanewise("v_div_fixup_f{16,32,64}", _fix_up)
