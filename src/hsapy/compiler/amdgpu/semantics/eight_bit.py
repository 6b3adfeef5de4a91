"""CDNA 3's floats of 8 bits. They have no infinity and no -0, and the pattern 0x80 is their NaN."""

from functools import partial
from typing import NamedTuple

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.semantics.vector import lanewise, read_sources
from hsapy.compiler.amdgpu.wave import F16_OVERFLOW, Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.routines import floats

_NAN, _LARGEST = 0x80, 0x7F


class Format(NamedTuple):
    fraction_bits: int
    bias: int

    @property
    def dropped(self) -> int:
        """How many more digits an f32 has."""
        return 23 - self.fraction_bits

    @property
    def rebias(self) -> int:
        return 127 - self.bias << 23

    @property
    def least(self) -> float:
        return 2.0 ** (1 - self.bias - self.fraction_bits)


FORMATS = {"fp8": Format(3, 8), "bf8": Format(2, 16)}


def widen(w: Wave, byte: Value, form: Format) -> Value:
    """From the low 8 of 32 bits to f32."""
    magnitude = w.and_(byte, _LARGEST)
    normal = w.add(w.shl(magnitude, form.dropped), form.rebias)
    denormal = w.fmul(w.to_float(magnitude, 32, signed=True), form.least)
    value = w.copysign(w.select(w.ult(magnitude, 1 << form.fraction_bits), denormal, normal), w.shl(byte, 24))
    return w.select(w.eq(w.and_(byte, 0xFF), _NAN), 0xFFC00000, value)


def _narrow(w: Wave, a: Value, form: Format, noise: Value | None = None) -> Value:
    """To the nearest, or with `noise` up or down at random."""
    magnitude = w.fabs(a)
    steps = w.fmul(magnitude, 1 / form.least)
    if noise:
        chance = w.lshr(noise, 32 - form.dropped)
        steps = w.fadd(w.fconvert(steps, 64), w.fmul(w.to_float(chance, 64, signed=True), 2.0**-form.dropped))
    else:
        chance = w.add(w.field(magnitude, form.dropped, 1), (1 << form.dropped - 1) - 1)
        steps = w.rint(steps)
    normal = w.lshr(w.add(w.sub(magnitude, form.rebias), chance), form.dropped)
    code = w.select(w.ult(magnitude, form.rebias + (1 << 23)), w.to_integer(steps, 32, signed=True), normal)
    if w.mode & F16_OVERFLOW:
        code = w.select(floats.is_finite(w, a), w.umin(code, _LARGEST), code)
    signed = w.select(w.eq(code, 0), 0, w.or_(code, w.and_(w.lshr(a, 24), 0x80)))
    return w.resize(w.select(w.ugt(code, _LARGEST), _NAN, signed), 8)


def _widen_pair(form: Format, w: Wave, pair: Value) -> Value:
    return w.pack(widen(w, pair, form), widen(w, w.lshr(pair, 8), form))


def _narrow_pair(form: Format, w: Wave, a: Value, b: Value) -> Value:
    return w.pack(_narrow(w, a, form), _narrow(w, b, form))


def _narrow_at_random(form: Format, w: Wave, instruction: Instruction) -> None:
    (a, noise), _ = read_sources(w, instruction)
    shift, register = 8 * (instruction.op_sel >> 2), instruction.destination
    byte = w.shl(w.resize(_narrow(w, a, form, noise), 32), shift)
    w.set_vector(register, w.or_(w.and_(w.vector(register), ~(0xFF << shift)), byte))


for _name, _form in FORMATS.items():
    lanewise(f"v_cvt_f32_{_name}", partial(widen, form=_form))
    lanewise(f"v_cvt_pk_f32_{_name}", partial(_widen_pair, _form))
    lanewise(f"v_cvt_pk_{_name}_f32", partial(_narrow_pair, _form))
    handles(f"v_cvt_sr_{_name}_f32")(partial(_narrow_at_random, _form))
