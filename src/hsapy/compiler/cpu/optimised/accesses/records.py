"""Arithmetic on records, such as float4, done as they lie in memory rather than field by field."""

from collections.abc import Sequence

from hsapy.compiler.cpu.optimised.forms import Aspect, Form
from hsapy.compiler.cpu.optimised.values import Values, apply
from hsapy.compiler.ir import Value
from hsapy.compiler.section import Section

_DEEPEST = 8


class Records:
    """A vector of records has the first lane's fields, then the second's, and so on."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.loaded: dict[
            Value, tuple[Value, Sequence[Value]]
        ] = {}  # For a field: who holds the records, and all fields.

    def note_load(self, holder: Value, fields: Sequence[Value]) -> None:
        self.values.record_fields[holder] = len(fields)
        self.loaded |= dict.fromkeys(fields, (holder, fields))

    def field(self, code: Section, load: Value) -> str:
        """In pieces of a register, which LLVM shuffles better."""
        holder, fields = self.loaded[load]
        form, count, lanes = Form(holder, Aspect.RECORDS), len(fields), min(self.values.lanes, 8)
        records, pieces = self.values.forms.use(code, form), []
        for start in range(0, self.values.lanes, lanes):
            part = code.shuffle(self.values.type_of(form), records, range(start * count, (start + lanes) * count))
            pieces.append(
                code.shuffle(f"<{lanes * count} x i{load.bits}>", part, range(fields.index(load), lanes * count, count))
            )
        return code.join(load.bits, pieces, lanes)

    def of(self, code: Section, fields: Sequence[Value]) -> str:
        if self._is_plain(fields, _DEEPEST):
            return self._compute(code, fields)
        bits, lanes, count = fields[0].bits, self.values.lanes, len(fields)
        vectors = [self.values.vector(code, field) for field in fields] + ["poison"] * (count == 3)
        order = [field * lanes + lane for lane in range(lanes) for field in range(count)]
        return code.shuffle(f"<{len(vectors) * lanes} x i{bits}>", code.join(bits, vectors, lanes), order)

    def _is_plain(self, fields: Sequence[Value], depth: int) -> bool:
        """Whether all fields come by the same steps from loaded records and from scalars."""
        first = fields[0]
        if all(map(self.values.strides.uniform, fields)):
            return first.bits > 1
        if first in self.loaded:
            return list(self.loaded[first][1]) == list(fields)
        steps = {
            (field.operation, field.bits, field.args[-1].bits) for field in fields if field.operation.kind == "pure"
        }
        alike = len(steps) == 1 and all(field.operation.kind == "pure" for field in fields) and first.bits > 1
        return (
            alike
            and depth > 0
            and all(self._is_plain(args, depth - 1) for args in zip(*(field.args for field in fields), strict=True))
        )

    def _compute(self, code: Section, fields: Sequence[Value]) -> str:
        first, count, values = fields[0], len(fields), self.values
        if all(map(values.strides.uniform, fields)):
            kind, record = f"<{count} x i{first.bits}>", "poison"
            for number, field in enumerate(fields):
                record = code.let(
                    f"insertelement {kind} {record}, i{first.bits} {values.first(code, field)}, i32 {number}"
                )
            return code.shuffle(kind, record, [*range(count)] * values.lanes)
        if first in self.loaded:
            return values.forms.use(code, Form(self.loaded[first][0], Aspect.RECORDS))
        if (key := tuple(fields)) not in code.memo:
            operands = [self._compute(code, args) for args in zip(*(field.args for field in fields), strict=True)]
            code.memo[key] = apply(
                code, first.operation, first.args[-1].bits, first.bits, values.lanes * count, operands
            )
        return code.memo[key]
