"""One locked instruction for a whole wave, where its lanes update one word and do not look at the old value."""

from hsapy.compiler.cpu.lanewise import NATIVE_ATOMICS
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section

_IDEMPOTENT = ("and", "or", "smin", "smax", "umin", "umax")
_SUMS = {"add": "add", "sub": "add", "xor": "xor"}


def combine_atomic(code: Section, fallback: Fallback, atomic: Value) -> bool:
    """Whether it could."""
    values, checks = fallback.values, fallback.checks
    if atomic.operation is not op.ATOMIC or atomic.attribute.space != "global":
        return False
    kind, (address, operand, mask) = atomic.attribute.atomic, atomic.args
    if not values.strides.uniform(address) or kind not in (*_IDEMPOTENT, *_SUMS):
        return False
    bits, vector, element = checks.bits(code, mask), values.vector_type(atomic.bits), f"i{atomic.bits}"
    with code.unless(code.let(f"icmp eq i64 {bits}, 0"), likely=False):
        operands, filler = values.vector(code, operand), "zeroinitializer"
        if kind in _IDEMPOTENT:
            lane = code.let(f"call i64 @llvm.cttz(i64 {bits}, i1 true)")
            filler = code.repeat(
                atomic.bits, [code.let(f"extractelement {vector} {operands}, i64 {lane}")], values.lanes
            )
        chosen = values.booleans(code, values.vector(code, mask))
        filled = code.let(f"select <{values.lanes} x i1> {chosen}, {vector} {operands}, {vector} {filler}")
        total = code.let(f"call {element} @llvm.vector.reduce.{_SUMS.get(kind, kind)}({vector} {filled})")
        fallback.notes.access(code, atomic, "0")
        pointer = code.let(f"inttoptr i64 {values.first(code, address)} to ptr")
        code.let(f"atomicrmw volatile {NATIVE_ATOMICS[kind]} ptr {pointer}, {element} {total} monotonic")
    return True
