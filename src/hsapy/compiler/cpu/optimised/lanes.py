"""Operations across lanes, but for permutes."""

from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.section import Section, literal


class Lanes:
    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.values = checks.values
        self.count = checks.values.lanes

    def scalar(self, code: Section, value: Value) -> str:
        match value:
            case Value(op.LANE_ID):
                return "0"
            case Value(op.ANY | op.OCCUPIED, (mask,)):
                return self.checks.any(code, mask)
            case Value(op.BALLOT, (mask,)):
                bits = self.checks.bits(code, mask)
                return bits if value.bits == 64 else code.let(f"trunc i64 {bits} to i{value.bits}")
            case Value(op.FIRST_LANE, (source, mask)):
                lowest = code.let(f"call i64 @llvm.cttz(i64 {self.checks.bits(code, mask)}, i1 false)")
                return self._read(code, source, code.let(f"trunc i64 {lowest} to i32"))
        source, lane = value.args
        return self._read(code, source, self.values.first(code, lane))

    def _wrapped(self, code: Section, lane: str) -> str:
        return code.let(f"and i32 {lane}, {self.count - 1}")

    def _read(self, code: Section, source: Value, lane: str) -> str:
        kind, vector = self.values.vector_type(source.bits), self.values.vector(code, source)
        element = code.let(f"extractelement {kind} {vector}, i32 {self._wrapped(code, lane)}")
        return code.let(f"icmp ne i{self.values.mask_bits} {element}, 0") if source.bits == 1 else element

    def vector(self, code: Section, value: Value) -> str:
        values, kind = self.values, self.values.vector_type(value.bits)
        if value.operation is op.LANE_BIT:
            return self._lane_bits(code, values.first(code, value.args[0]))
        old, lane, new = value.args
        wanted = code.repeat(32, [self._wrapped(code, values.first(code, lane))], self.count)
        here = code.let(f"icmp eq {values.vector_type(32)} {wanted}, {literal(32, range(self.count))}")
        written, kept = values.vector(code, new), values.vector(code, old)
        return code.let(f"select <{self.count} x i1> {here}, {kind} {written}, {kind} {kept}")

    def _lane_bits(self, code: Section, bits: str) -> str:
        count, words = self.count, self.values.vector_type(32)
        if self.values.mask_bits == 1:
            return code.let(f"bitcast i{count} {bits} to <{count} x i1>")
        halves = f"<{count // 32} x i32>"
        spread = code.shuffle(
            halves, code.let(f"bitcast i{count} {bits} to {halves}"), [lane // 32 for lane in range(count)]
        )
        own = literal(32, [signed(1 << lane % 32, 32) for lane in range(count)])
        return self.values.from_booleans(
            code, code.let(f"icmp eq {words} {code.let(f'and {words} {spread}, {own}')}, {own}")
        )
