"""Integer and bit instructions, plain and packed (PRM 5.2 to 5.7)."""

from collections.abc import Callable
from functools import partial

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.ir.numbers import ones

Function = Callable[..., Value]  # Of a builder and the sources.


def _signed_saturating_product(b: Builder, x: Value, y: Value) -> Value:
    product, top = b.mul(x, y), x.bits - 1
    return b.select(b.eq(b.smulh(x, y), b.ashr(product, top)), product, b.xor(b.ashr(b.xor(x, y), top), ones(top)))


# A 24-bit instruction is undefined for wider sources, so its 32-bit sibling does its work.
_UNSIGNED: dict[str, Function] = {
    "add": Builder.add,
    "sub": Builder.sub,
    "mul": Builder.mul,
    "mul24": Builder.mul,
    "mulhi": Builder.umulh,
    "mul24hi": Builder.umulh,
    "mad": lambda b, x, y, z: b.add(b.mul(x, y), z),
    "mad24": lambda b, x, y, z: b.add(b.mul(x, y), z),
    "mad24hi": lambda b, x, y, z: b.add(b.umulh(x, y), z),
    "div": Builder.udiv,
    "rem": Builder.urem,
    "min": Builder.umin,
    "max": Builder.umax,
    "carry": Builder.carry,
    "borrow": Builder.ult,
    "and": Builder.and_,
    "or": Builder.or_,
    "xor": Builder.xor,
    "not": Builder.not_,
    "bitrev": Builder.reverse,
    "bitselect": lambda b, mask, x, y: b.xor(y, b.and_(b.xor(x, y), mask)),
    "add_sat": Builder.uadd_sat,
    "sub_sat": Builder.usub_sat,
    "mul_sat": lambda b, x, y: b.select(b.eq(b.umulh(x, y), 0), b.mul(x, y), -1),
}
_SIGNED: dict[str, Function] = _UNSIGNED | {
    "mulhi": Builder.smulh,
    "mul24hi": Builder.smulh,
    "mad24hi": lambda b, x, y, z: b.add(b.smulh(x, y), z),
    "div": Builder.sdiv,
    "rem": Builder.srem,
    "min": Builder.smin,
    "max": Builder.smax,
    "neg": Builder.neg,
    "abs": lambda b, x: b.smax(x, b.neg(x)),
    "add_sat": Builder.sadd_sat,
    "sub_sat": Builder.ssub_sat,
    "mul_sat": _signed_saturating_product,
}


@translates(*(name for name in _SIGNED if not name.endswith("_sat")))
def _elementwise(t: Context, i: Instruction) -> None:
    table = _SIGNED if i.type.kind == "s" else _UNSIGNED
    t.apply(i, partial(table[f"{i.opcode}_sat" if i.pack.endswith("_sat") else i.opcode], t.b))


@translates("shl", "shr")
def _shift(t: Context, i: Instruction) -> None:
    destination, source, count = i.operands
    shift = t.b.shl if i.opcode == "shl" else t.b.ashr if i.type.kind == "s" else t.b.lshr
    t.write_parts(destination, [shift(x, t.read(count, 32)) for x in t.read_elements(source, i.type)])


@translates("popcount")
def _population_count(t: Context, i: Instruction) -> None:
    t.apply(i, t.b.popcount, i.source_type)


@translates("firstbit", "lastbit")
def _find_bit(t: Context, i: Instruction) -> None:
    b, (x,) = t.b, t.sources(i, i.source_type.bits)
    if i.opcode == "firstbit" and i.source_type.kind == "s":
        x = b.xor(x, b.ashr(x, x.bits - 1))
    t.write(i.operands[0], b.select(b.eq(x, 0), -1, b.clz(x) if i.opcode == "firstbit" else b.ctz(x)))


def _low_ones(b: Builder, bits: int, count: Value) -> Value:
    return b.sub(b.shl(b.constant(bits, 1), count), 1)


@translates("bitextract")
def _extract(t: Context, i: Instruction) -> None:
    b, (x, offset, width) = t.b, t.sources(i, i.type.bits, 32)
    field = b.and_(b.lshr(x, offset), _low_ones(b, x.bits, width))
    if i.type.kind == "s":
        field = b.ashr(b.shl(field, b.neg(width)), b.neg(width))
    t.write(i.operands[0], field)


@translates("bitinsert")
def _insert(t: Context, i: Instruction) -> None:
    b, (x, field, offset, width) = t.b, t.sources(i, i.type.bits, i.type.bits, 32)
    mask = b.shl(_low_ones(b, x.bits, width), offset)
    t.write(i.operands[0], _UNSIGNED["bitselect"](b, mask, b.shl(field, offset), x))


@translates("bitmask")
def _mask(t: Context, i: Instruction) -> None:
    offset, width = t.sources(i, 32)
    t.write(i.operands[0], t.b.shl(_low_ones(t.b, i.type.bits, width), offset))
