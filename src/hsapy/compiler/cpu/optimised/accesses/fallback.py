"""Does an operation lane by lane, by passing its vectors through memory to a routine."""

from typing import Protocol

from hsapy.compiler.cpu.lanewise import Lanewise
from hsapy.compiler.cpu.optimised.accesses.addresses import find_index, scalar_part
from hsapy.compiler.cpu.optimised.accesses.bundles import MOST_FIELDS, Bundle
from hsapy.compiler.cpu.optimised.accesses.gathers import ARRAY_BYTES, Gather
from hsapy.compiler.cpu.optimised.accesses.notes import Notes
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section

SCRATCH = f"%scratch = alloca [{ARRAY_BYTES * (1 + MOST_FIELDS)} x i8], align 64"


class Routine(Protocol):
    def define(self, name: str, convention: str, attributes: str) -> str: ...


class Fallback:
    def __init__(self, checks: Checks, prefix: str) -> None:
        self.checks = checks
        self.values = checks.values
        self.convention = checks.values.machine.convention
        self.routines: dict[Routine, str] = {}
        self.prefix = prefix
        self.notes = Notes()

    def _array(self, code: Section, number: int) -> str:
        return code.let(f"getelementptr i8, ptr %scratch, i64 {ARRAY_BYTES * number}")

    def put(self, code: Section, number: int, value: Value, rare: bool) -> None:
        vector = self.values.rare_vector(code, value) if rare else self.values.vector(code, value)
        code.do(f"store {self.values.vector_type(value.bits)} {vector}, ptr {self._array(code, number)}, align 64")

    def _take(self, code: Section, number: int, bits: int) -> str:
        return code.let(f"load {self.values.vector_type(bits)}, ptr {self._array(code, number)}, align 64")

    def access(self, code: Section, bundle: Bundle, *, rare: bool, records: str | None = None) -> list[str]:
        """With `records`, the data are one vector of records: that one, if it is a store."""
        first, values = bundle.members[0], self.values
        if bundle.space == "private" or first.attribute.coherent:
            return [self.in_turn(code, first, rare=rare)][: first.operation is op.LOAD]
        stores, mask, indexed = first.operation is op.STORE, first.args[-1], find_index(bundle.root, values.strides)
        base, records_type = scalar_part(code, values, indexed, bundle.displacement), bundle.records_type(values.lanes)
        self.put(code, 0, indexed.varying, rare)
        if stores and records:
            code.store(records_type, records, self._array(code, 1))
        elif stores:
            for number, member in enumerate(bundle.members, 1):
                self.put(code, number, member.args[1], False)
        where = indexed.varying.bits, indexed.signed, indexed.scale
        # A partial mask alone sends only global accesses this way, and those share its bits.
        bits = self.checks.rare_bits(code, mask) if rare and bundle.space == "group" else self.checks.bits(code, mask)
        gather = Gather(stores, bundle.space == "group", bundle.fields, records is not None, *where, values.lanes)
        self.call(
            code,
            first,
            gather,
            "void",
            f"i64 {base}, i64 {bits}, ptr %scratch, ptr %group_memory",
        )
        if stores:
            return []
        if records is not None:
            return [code.load(records_type, self._array(code, 1))]
        return [self._take(code, number, bundle.bits) for number in range(1, len(bundle.members) + 1)]

    def in_turn(self, code: Section, value: Value, *, rare: bool) -> str:
        """Any masked operation."""
        *operands, mask = value.args
        bits = self.checks.rare_bits(code, mask) if rare else self.checks.bits(code, mask)
        with code.unless(code.let(f"icmp eq i64 {bits}, 0"), likely=False):
            for number, operand in enumerate(operands):
                self.put(code, number, operand, rare)
            self.notes.access(code, value)
            memory = "%private_memory" if getattr(value.attribute, "space", "") == "private" else "%group_memory"
            arrays = ", ".join(f"ptr {self._array(code, number)}" for number in range(4))
            name = self._routine(Lanewise.of(value, self.values.lanes))
            trapped = code.let(
                f"call {self.convention} i1 {name}(ptr %launch, ptr %slice, ptr {memory}, i64 {bits}, {arrays})"
            )
            if value.operation is op.TRAP or memory == "%private_memory":
                code.do(f"br i1 {trapped}, label %trapped, label {(onward := code.name())}")
                code.label(onward)
        return self._take(code, 3, value.bits) if value.bits else ""

    def call(self, code: Section, access: Value, routine: Routine, result: str, arguments: str) -> str:
        """The routine takes the slice first."""
        self.notes.access(code, access)
        name = code.name()
        call = f"call {self.convention} {result} {self._routine(routine)}(ptr %slice, {arguments})"
        code.do(call if result == "void" else f"{name} = {call}")
        return name

    def _routine(self, routine: Routine) -> str:
        self.notes.forget_base()
        return self.routines.setdefault(routine, f"@{self.prefix}{len(self.routines)}")
