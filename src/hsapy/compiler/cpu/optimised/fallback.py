"""Does an operation lane by lane, by passing its vectors through memory to a routine."""

from collections.abc import Sequence

from hsapy.abi.launch import Trap
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.addresses import find_index
from hsapy.compiler.cpu.optimised.bundles import MOST_FIELDS, Bundle
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.cpu.optimised.gathers import ARRAY_BYTES, Gather
from hsapy.compiler.cpu.optimised.section import Section
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed

SCRATCH = f"%scratch = alloca [{ARRAY_BYTES * (1 + MOST_FIELDS)} x i8], align 64"


class Fallback:
    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.values = checks.values
        self.routines: dict[Gather, str] = {}

    def note_site(self, code: Section, value: Value, base: str | None = None) -> None:
        fields.set_slice(code, "site", str(value.site))
        if base:
            fields.set_slice(code, "base", base)

    def _array(self, code: Section, number: int) -> str:
        return code.let(f"getelementptr i8, ptr %scratch, i64 {ARRAY_BYTES * number}")

    def _put(self, code: Section, number: int, value: Value, rare: bool) -> None:
        vector = self.values.rare_vector(code, value) if rare else self.values.vector(code, value)
        code.do(f"store {self.values.vector_type(value.bits)} {vector}, ptr {self._array(code, number)}, align 64")

    def _take(self, code: Section, number: int, bits: int) -> str:
        return code.let(f"load {self.values.vector_type(bits)}, ptr {self._array(code, number)}, align 64")

    def access(self, code: Section, bundle: Bundle, *, rare: bool) -> list[str]:
        first, values = bundle.members[0], self.values
        stores, mask = first.operation is op.STORE, first.args[-1]
        terms, index, scale, is_signed = find_index(bundle.root, values.strides)
        base = str(bundle.displacement)
        for term, factor in terms:
            base = code.let(f"add i64 {code.let(f'mul i64 {values.first(code, term)}, {signed(factor, 64)}')}, {base}")
        self._put(code, 0, index, rare)
        for number, member in enumerate(bundle.members if stores else (), 1):
            self._put(code, number, member.args[1], False)
        gather = Gather(stores, bundle.space == "group", bundle.fields, index.bits, is_signed, scale, values.lanes)
        name = self.routines.setdefault(gather, f"@gather{len(self.routines)}")
        bits = self.checks.rare_bits(code, mask) if rare else self.checks.bits(code, mask)
        self.note_site(code, first)
        code.do(f"call preserve_allcc void {name}(ptr %slice, i64 {base}, i64 {bits}, ptr %scratch, ptr %group_memory)")
        return [] if stores else [self._take(code, number, bundle.bits) for number in range(1, len(bundle.members) + 1)]

    def trap(self, code: Section, site: int, kind: Trap, lanes: str, details: Sequence[Value]) -> None:
        lane = code.let(f"trunc i64 {code.let(f'call i64 @llvm.cttz(i64 {lanes}, i1 true)')} to i32")
        for number, detail in enumerate(details):
            element = code.let(
                f"extractelement {self.values.vector_type(64)} {self.values.rare_vector(code, detail)}, i32 {lane}"
            )
            fields.set_slice(code, "details", element, number)
        fields.set_slice(code, "item", code.let(f"or i32 {fields.slice_(code, 'item')}, {lane}"))
        for name, number in (("site", site), ("trap", kind.value), ("base", 0)):
            fields.set_slice(code, name, str(number))
        code.do("br label %trapped")
        code.label(code.name())
