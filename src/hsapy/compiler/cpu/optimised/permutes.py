"""Values that move between lanes: by a shuffle, or through the stack.

Matrix products spread each element of a vector over many lanes, which a load does in one step and a shuffle in two.
"""

from collections import Counter
from collections.abc import Sequence

from hsapy.compiler.cpu.optimised.accesses import pieces
from hsapy.compiler.cpu.optimised.accesses.pieces import Piece
from hsapy.compiler.cpu.optimised.accesses.scattered import Fields
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section

_MOST_SHUFFLES = 3  # Of one value.


class Permutes:
    """Those of a block must be written in order."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.count = values.lanes
        self.slots: list[str] = []
        self._constants: dict[Value, Sequence[int] | None] = {}
        self._uses: Counter[Value] = Counter()
        self._stored: dict[Value, str] = {}

    def start(self, block: Block) -> None:
        self._uses = Counter(value.args[0] for value in block.values if value.operation is op.PERMUTE)
        self._stored = {}

    def vector(self, code: Section, permute: Value) -> str:
        values, (source, lanes), bits = self.values, permute.args, self.values.element_bits(permute.bits)
        kind, known = values.vector_type(permute.bits), self._lane_constants(lanes)
        if known and (self._uses[source] <= _MOST_SHUFFLES or bits == 1):
            return code.shuffle(kind, values.vector(code, source), [lane % self.count for lane in known])
        if bits == 1:
            kind = values.vector_type(8)
            moved = self._pick(
                code,
                self._store(
                    code, kind, code.let(f"sext {values.vector_type(1)} {values.vector(code, source)} to {kind}")
                ),
                8,
                lanes,
            )
            return code.let(f"trunc {kind} {moved} to {values.vector_type(1)}")
        if source not in self._stored:
            self._stored[source] = self._store(code, kind, values.vector(code, source))
        if known:
            offsets = [lane % self.count * bits // 8 for lane in known]
            return pieces.read(code, [Piece(self._stored[source], offsets)], Fields(bits, 1, ""))[0]
        return self._pick(code, self._stored[source], bits, lanes)

    def _store(self, code: Section, kind: str, vector: str) -> str:
        """Volatile, or LLVM would bring the shuffles back."""
        slot = f"%permuted{len(self.slots)}"
        self.slots.append(f"{slot} = alloca {kind}, align 64")
        code.store(kind, vector, slot, "volatile")
        return slot

    def _pick(self, code: Section, slot: str, bits: int, lanes: Value) -> str:
        words, kind = self.values.vector_type(32), f"<{self.count} x i{bits}>"
        wrapped = code.let(f"and {words} {self.values.vector(code, lanes)}, splat (i32 {self.count - 1})")
        pointers = code.let(f"getelementptr i{bits}, ptr {slot}, {words} {wrapped}")
        where = f"<{self.count} x ptr> align 1 {pointers}, <{self.count} x i1> splat (i1 true)"
        return code.let(f"call {kind} @llvm.masked.gather({where}, {kind} poison)")

    def _lane_constants(self, value: Value, depth: int = 32) -> Sequence[int] | None:
        """Each lane's value, if that depends on nothing but the lane's number."""
        if value.operation is op.CONSTANT:
            return [value.attribute] * self.count
        if value.operation is op.LANE_ID:
            return range(self.count)
        if value not in self._constants and value.operation.kind == "pure" and depth:
            self._constants[value] = None
            operands = [lanes for arg in value.args if (lanes := self._lane_constants(arg, depth - 1))]
            if len(operands) == len(value.args):
                evaluate, widths = value.operation.evaluate, (value.args[-1].bits, value.bits)
                self._constants[value] = [
                    evaluate(*widths, *lane) & ones(value.bits) for lane in zip(*operands, strict=True)
                ]
        return self._constants.get(value)
