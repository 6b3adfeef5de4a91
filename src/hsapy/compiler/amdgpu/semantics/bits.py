"""Integer steps that scalar and vector instructions share."""

from hsapy.compiler.amdgpu.registers import Later
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Operand, Value
from hsapy.compiler.ir.operations import CONSTANT


def add_with_carry(w: Wave, a: Value, b: Value, carry: Value | None = None) -> tuple[Value, Later]:
    partial = w.add(a, b)
    if carry is None:
        return partial, lambda: w.carry(a, b)
    one = w.resize(carry, 32)
    return w.add(partial, one), lambda: w.or_(w.carry(a, b), w.carry(partial, one))


def subtract_with_borrow(w: Wave, a: Value, b: Value, borrow: Value | None = None) -> tuple[Value, Later]:
    partial = w.sub(a, b)
    if borrow is None:
        return partial, lambda: w.ult(a, b)
    one = w.resize(borrow, 32)
    return w.sub(partial, one), lambda: w.or_(w.ult(a, b), w.ult(partial, one))


def _position(w: Wave, count: Value, bits: int) -> Value:
    """A count of zeros as 32 bits, or -1 if all were zero."""
    count = w.resize(count, 32)
    return w.select(w.eq(count, bits), -1, count)


def leading_zeros(w: Wave, a: Value) -> Value:
    return _position(w, w.clz(a), a.bits)


def trailing_zeros(w: Wave, a: Value) -> Value:
    return _position(w, w.ctz(a), a.bits)


def leading_signs(w: Wave, a: Value) -> Value:
    return leading_zeros(w, w.xor(a, w.ashr(a, a.bits - 1)))


def low_ones(w: Wave, count: Value, bits: int) -> Value:
    return w.sub(w.shl(w.constant(bits, 1), count), 1)


def extract(w: Wave, a: Value, offset: Value, width: Value, *, signed: bool) -> Value:
    """`width` bits, fewer than `a` has, from `offset` on."""
    fixed = offset.operation is CONSTANT and width.operation is CONSTANT
    if fixed and width.attribute and offset.attribute % a.bits + width.attribute <= a.bits:
        return w.field(a, offset.attribute % a.bits, width.attribute, signed=signed)
    if not signed:
        return w.and_(w.lshr(a, offset), low_ones(w, width, a.bits))
    unused = w.sub(a.bits, width)
    return w.select(w.eq(width, 0), 0, w.ashr(w.shl(w.ashr(a, offset), unused), unused))


def absolute(w: Wave, a: Value) -> Value:
    return w.smax(a, w.neg(a))


def bounded(w: Wave, a: Value, low: Operand, high: Operand) -> Value:
    return w.smin(w.smax(a, low), high)


def saturated(w: Wave, a: Value, bits: int, *, signed: bool) -> Value:
    """A signed value cut to fewer bits."""
    most = (1 << bits - signed) - 1
    return w.resize(bounded(w, a, ~most if signed else 0, most), bits)
