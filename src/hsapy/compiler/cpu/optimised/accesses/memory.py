"""Memory operations: whole-wave accesses where the addresses' pattern allows, and lane by lane otherwise."""

from collections.abc import Callable

from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.cpu.optimised.accesses import pieces
from hsapy.compiler.cpu.optimised.accesses.bundles import Bundle
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.cpu.optimised.accesses.indexed import IndexedLoads
from hsapy.compiler.cpu.optimised.accesses.masked import MaskedRuns
from hsapy.compiler.cpu.optimised.accesses.pieces import Piece
from hsapy.compiler.cpu.optimised.accesses.prefetch import Prefetcher
from hsapy.compiler.cpu.optimised.accesses.records import Records
from hsapy.compiler.cpu.optimised.accesses.rims import find_rim, write_rim
from hsapy.compiler.cpu.optimised.accesses.windows import Windows
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.cpu.optimised.forms import Aspect, Form
from hsapy.compiler.cpu.optimised.hoping import Role
from hsapy.compiler.cpu.optimised.strides import Pattern
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section

ZEROS = "@zeros = internal constant [128 x i8] zeroinitializer"  # What a load reads when it must not read memory.


class Memory:
    def __init__(
        self, checks: Checks, fallback: Fallback, prefetcher: Prefetcher, windows: Windows, role: Role
    ) -> None:
        self.checks = checks
        self.values = checks.values
        self.strides = checks.strides
        self.fallback = fallback
        self.prefetcher = prefetcher
        self.windows = windows
        self.indexed = IndexedLoads(fallback)
        self.runs = MaskedRuns(checks, at_edges=role == "careful")
        self.records = Records(checks.values)
        self.spreads: list[tuple[int, int, tuple[int, ...]]] = []  # See `Binary`.

    def access(self, code: Section, holder: Value, bundle: Bundle) -> None:
        """The holder is the member at whose place this happens."""
        first, forms = bundle.members[0], self.values.forms
        pattern = self.strides.likely(bundle.root)
        if bundle.root.bits == 64:
            known = pattern.offsets[: self.values.lanes // len(self.values.rows_of(pattern))] if pattern else ()
            self.spreads.append((first.site, bundle.size, tuple([offset + bundle.displacement for offset in known])))
        if first.operation is op.LOAD and self.strides.uniform(first):
            forms.define(code, Form(first, Aspect.FIRST), self._load_scalar(code, bundle))
        elif self.windows.suits(bundle):
            forms.define(code, Form(first, Aspect.VECTOR), self.windows.load(code, bundle))
        elif pattern and self._is_records(bundle, pattern):
            self._records(code, holder, bundle)
        else:
            for member, result in zip(bundle.members, self._fields(code, bundle, pattern), strict=False):
                forms.define(code, Form(member, Aspect.VECTOR), result)
        self.windows.after_store(code, bundle)

    def _fields(self, code: Section, bundle: Bundle, pattern: Pattern | None) -> list[str]:
        if bundle.space == "private":
            if pattern and pattern.uniform and bundle.bits >= 32:
                return self._private(code, bundle)
        elif pattern and (bundle.space == "group" or not bundle.fields.volatile):  # Lanes may not be torn.
            return self._whole(code, bundle, pattern)
        elif self.indexed.suits(bundle):
            return self.indexed.load(code, bundle)
        return self.fallback.access(code, bundle, rare=False)

    def _is_records(self, bundle: Bundle, pattern: Pattern) -> bool:
        run = not pattern.by_rows and Piece("", pattern.offsets).is_run(bundle.fields)
        return run and len(bundle.members) > 1 and bundle.space != "group"

    def _records(self, code: Section, holder: Value, bundle: Bundle) -> None:
        first, kind = bundle.members[0], bundle.records_type(self.values.lanes)
        data = (
            self.records.of(code, [member.args[1] for member in bundle.members]) if first.operation is op.STORE else ""
        )

        def whole() -> list[str]:
            self.fallback.notes.access(code, first, self.values.first(code, bundle.root))
            if not data:
                return [code.load(kind, self._pointer(code, bundle))]
            code.store(kind, data, self._pointer(code, bundle))
            return []

        usual = code.both(self.checks.holds(code, bundle.root), self.checks.surely(code, first.args[-1], True))
        for result in code.either(
            usual, kind, whole, lambda: self.fallback.access(code, bundle, rare=True, records=data)
        ):
            self.records.note_load(holder, bundle.members)
            self.values.forms.define(code, Form(holder, Aspect.RECORDS), result)

    def _start(self, code: Section, bundle: Bundle, row: int = 0) -> str:
        first = self.values.first(code, bundle.root, row)
        return code.let(f"add i{bundle.root.bits} {first}, {bundle.displacement}") if bundle.displacement else first

    def _pointer(self, code: Section, bundle: Bundle, row: int = 0) -> str:
        """The displacement is added last, so that it can become part of the machine's instruction."""
        first = self.values.first(code, bundle.root, row)
        if bundle.space == "group":
            start = code.let(f"getelementptr i8, ptr %group_memory, i64 {code.let(f'sext i32 {first} to i64')}")
        else:
            start = code.let(f"inttoptr i64 {first} to ptr")
        return code.let(f"getelementptr i8, ptr {start}, i64 {bundle.displacement}")

    def _within_group_memory(self, code: Section, bundle: Bundle, pattern: Pattern) -> str:
        low, high = min(pattern.offsets), max(pattern.offsets) + bundle.size
        if not -GROUP_LIMIT < bundle.displacement < GROUP_LIMIT or high - low > GROUP_LIMIT:
            return "false"
        if 0 <= bundle.displacement <= GROUP_LIMIT - bundle.size - self.strides.facts[bundle.root].most:
            return "true"
        lowest = [code.let(f"add i32 {self._start(code, bundle, row)}, {low}") for row in self.values.rows_of(pattern)]
        return code.both(*[code.let(f"icmp ule i32 {start}, {GROUP_LIMIT - (high - low)}") for start in lowest])

    def _load_scalar(self, code: Section, bundle: Bundle) -> str:
        load, pointer = bundle.members[0], self._pointer(code, bundle)
        if bundle.space == "group":
            safe = self._within_group_memory(code, bundle, Pattern(self.strides.zeros, False, 0))
        else:
            safe = self.checks.any(code, load.args[-1])
            self.fallback.notes.access(code, load)
        if safe != "true":
            pointer = code.let(f"select i1 {safe}, ptr {pointer}, ptr @zeros")
        return code.let(f"load {bundle.fields.volatile} i{load.bits}, ptr {pointer}, align 1")

    def _whole(self, code: Section, bundle: Bundle, pattern: Pattern) -> list[str]:
        rows = self.values.rows_of(pattern)
        count = self.values.lanes // len(rows)
        offsets = [pattern.offsets[row * count : (row + 1) * count] for row in rows]
        is_load, mask = bundle.members[0].operation is op.LOAD, bundle.members[0].args[-1]
        conditions = [self.checks.holds(code, bundle.root)]
        # No other thread uses group memory, so lanes outside the mask may read it, and write back what is there.
        blends = (
            bundle.space == "group" and not pattern.by_rows and pieces.is_dense([Piece("", offsets[0])], bundle.fields)
        )
        blends = blends and len(set(pattern.offsets)) == len(pattern.offsets)
        if bundle.space == "group":
            conditions.append(self._within_group_memory(code, bundle, pattern))
        elif self.runs.suits(bundle, offsets):
            return self._masked(code, bundle, offsets)
        if not blends and (rim := find_rim(self.strides, bundle, pattern)):
            return self._rim(code, bundle, rim, code.both(*conditions))
        if not (blends or (is_load and bundle.space == "group")):
            conditions.append(self.checks.surely(code, mask, True))

        def whole() -> list[str]:
            parts = [Piece(self._pointer(code, bundle, row), offsets[row]) for row in rows]
            if bundle.space != "group":
                self.fallback.notes.access(code, bundle.members[0], self.values.first(code, bundle.root))
                for row in rows:
                    self.prefetcher.fetch(
                        code, bundle.root, row, [offset + bundle.displacement for offset in offsets[row]]
                    )
            if is_load:
                return pieces.read(code, parts, bundle.fields)
            data = [self.values.vector(code, member.args[1]) for member in bundle.members]
            if blends:
                kept = bundle.fields._replace(volatile="volatile")  # Or LLVM makes a masked store, which is slower.
                data = self._blend(code, mask, bundle.bits, data, lambda: pieces.read(code, parts, kept))
            pieces.write(code, parts, bundle.fields, data)
            return []

        return self._guarded(code, bundle, code.both(*conditions), whole)

    def _rim(self, code: Section, bundle: Bundle, offsets: list[tuple[int, ...]], is_safe: str) -> list[str]:
        def whole() -> list[str]:
            pointers = [self._pointer(code, bundle, row) for row in range(len(offsets))]
            write_rim(code, self.checks, bundle, offsets, pointers)
            return []

        return self._guarded(code, bundle, is_safe, whole)

    def _masked(self, code: Section, bundle: Bundle, offsets: list[tuple[int, ...]]) -> list[str]:
        access = bundle.members[0]
        pointers = [code.at(self._pointer(code, bundle, row), run[0]) for row, run in enumerate(offsets)]

        def whole() -> list[str]:
            self.fallback.notes.access(code, access, self.values.first(code, bundle.root))
            return self.runs.move(code, access, pointers)

        safe = code.both(self.checks.holds(code, bundle.root), self.runs.is_safe(code, access, pointers))
        return self._guarded(code, bundle, safe, whole)

    def _blend(self, code: Section, mask: Value, bits: int, data: list[str], old: Callable[[], list[str]]) -> list[str]:
        if mask.operation is op.CONSTANT and mask.attribute:
            return data
        kind, chosen = self.values.vector_type(bits), self.values.booleans(code, self.values.vector(code, mask))
        return [
            code.let(f"select <{self.values.lanes} x i1> {chosen}, {kind} {new}, {kind} {kept}")
            for new, kept in zip(data, old(), strict=True)
        ]

    def _private(self, code: Section, bundle: Bundle) -> list[str]:
        """The lanes' words at one offset are neighbours."""
        access, lanes, start = bundle.members[0], self.values.lanes, self._start(code, bundle)
        wide = code.let(f"zext i32 {start} to i64")
        fits = code.let(f"icmp ule i64 {code.let(f'add i64 {wide}, {bundle.size}')}, %private_bytes")
        aligned = code.let(f"icmp eq i32 {code.let(f'and i32 {start}, 3')}, 0")
        words = bundle.bits // 32
        kind, whole_kind = f"<{lanes * words} x i32>", self.values.vector_type(bundle.bits)

        def read(pointer: str, volatile: str = "") -> list[str]:
            stored = code.let(f"load {volatile} {kind}, ptr {pointer}, align 4")
            by_lane = code.shuffle(
                kind, stored, [word * lanes + lane for lane in range(lanes) for word in range(words)]
            )
            return [code.let(f"bitcast {kind} {by_lane} to {whole_kind}")]

        def whole() -> list[str]:
            pointer = code.let(f"getelementptr i8, ptr %private_memory, i64 {code.let(f'mul i64 {wide}, {lanes}')}")
            if access.operation is op.LOAD:
                return read(pointer)
            data = [self.values.vector(code, access.args[1])]
            (merged,) = self._blend(code, access.args[-1], bundle.bits, data, lambda: read(pointer, "volatile"))
            by_lane = code.let(f"bitcast {whole_kind} {merged} to {kind}")
            by_word = code.shuffle(
                kind, by_lane, [lane * words + word for word in range(words) for lane in range(lanes)]
            )
            code.do(f"store {kind} {by_word}, ptr {pointer}, align 4")
            return []

        return self._guarded(code, bundle, code.both(self.checks.holds(code, bundle.root), fits, aligned), whole)

    def _guarded(self, code: Section, bundle: Bundle, condition: str, whole: Callable[[], list[str]]) -> list[str]:
        if condition == "true":
            return whole()
        kind, access = self.values.vector_type(bundle.bits), bundle.members[0]
        if self.strides.uniform(access.args[-1]) and condition == self.checks.surely(code, access.args[-1], True):
            nothing = ["zeroinitializer"] * len(bundle.members) * (access.operation is op.LOAD)
            return code.either(condition, kind, whole, lambda: nothing, likely=False)
        return code.either(condition, kind, whole, lambda: self.fallback.access(code, bundle, rare=True))
