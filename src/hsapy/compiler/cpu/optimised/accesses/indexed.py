"""Loads of words through the processor's own gather instruction."""

from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.accesses.addresses import Indexed, find_index, follows_data, scalar_part
from hsapy.compiler.cpu.optimised.accesses.bundles import Bundle
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section, literal

_SIGN = 1 << 31


class IndexedLoads:
    def __init__(self, fallback: Fallback) -> None:
        self.fallback = fallback
        self.checks = fallback.checks
        self.values = fallback.values
        self.lanes = fallback.values.lanes
        self.words = fallback.values.vector_type(32)

    def suits(self, bundle: Bundle) -> bool:
        """Gathers of wider elements, or by wider indices, are no quicker than a loop."""
        load = bundle.members[0]
        if load.operation is not op.LOAD or bundle.space == "private" or load.attribute.coherent or bundle.size != 4:
            return False
        indexed = find_index(bundle.root, self.values.strides)
        narrow = load.bits == indexed.varying.bits == 32 and indexed.scale in (1, 2, 4, 8)
        return narrow and self.lanes >= 4 and self.values.machine.gathers

    def load(self, code: Section, bundle: Bundle) -> list[str]:
        if bundle.space == "group":
            return self._from_group(code, bundle)
        load, indexed = bundle.members[0], find_index(bundle.root, self.values.strides)
        base, index = (
            scalar_part(code, self.values, indexed, bundle.displacement),
            self.values.vector(code, indexed.varying),
        )
        if indexed.scale != 4 or follows_data(indexed.varying):
            return self._from_global(code, load, indexed, base)
        # An index that follows only the ids, as by a division, mostly turns out to count up.
        first, last = (code.let(f"extractelement {self.words} {index}, i32 {lane}") for lane in (0, self.lanes - 1))
        counted = code.let(f"add {self.words} {code.repeat(32, [first], self.lanes)}, {literal(32, range(self.lanes))}")
        is_run = code.both(
            self.checks.reduce(
                code, self.values.from_booleans(code, code.let(f"icmp eq {self.words} {index}, {counted}")), "and"
            ),
            code.let(f"icmp {'slt' if indexed.signed else 'ult'} i32 {first}, {last}"),
            self.checks.surely(code, load.args[-1], True),
        )

        def whole() -> list[str]:
            wide = code.let(f"{'sext' if indexed.signed else 'zext'} i32 {first} to i64")
            start = code.let(f"add i64 {base}, {code.let(f'shl i64 {wide}, 2')}")
            self.fallback.notes.access(code, load, start)
            return [code.load(self.words, code.let(f"inttoptr i64 {start} to ptr"))]

        return code.either(
            is_run, self.words, whole, lambda: self._from_global(code, load, indexed, base), likely=False
        )

    def _from_global(self, code: Section, load: Value, indexed: Indexed, base: str) -> list[str]:
        values, index = self.values, self.values.vector(code, indexed.varying)
        scaled = code.let(f"mul {self.words} {index}, splat (i32 {indexed.scale})")
        start = code.repeat(32, [code.let(f"trunc i64 {base} to i32")], self.lanes)
        fields.note_gathering(code, code.let(f"add {self.words} {start}, {scaled}"), self.lanes)
        self.fallback.notes.forget_base()
        self.fallback.notes.access(code, load)
        if not indexed.signed and not values.strides.facts.never_negative(indexed.varying):
            index = code.let(f"xor {self.words} {index}, splat (i32 {-_SIGN})")  # The instruction takes signed ones.
            base = code.let(f"add i64 {base}, {_SIGN * indexed.scale}")
        mask = values.booleans(code, values.vector(code, load.args[-1]))
        return self._gather(code, code.let(f"inttoptr i64 {base} to ptr"), indexed.scale, index, mask)

    def _from_group(self, code: Section, bundle: Bundle) -> list[str]:
        values = self.values
        index = code.let(f"add {self.words} {values.vector(code, bundle.root)}, splat (i32 {bundle.displacement})")
        inside = code.let(f"icmp ule {self.words} {index}, splat (i32 {GROUP_LIMIT - 4})")
        wanted = values.booleans(code, values.vector(code, bundle.members[0].args[-1]))
        return self._gather(code, "%group_memory", 1, index, code.let(f"and <{self.lanes} x i1> {wanted}, {inside}"))

    def _gather(self, code: Section, start: str, step: int, index: str, mask: str) -> list[str]:
        pointers = code.let(f"getelementptr [{step} x i8], ptr {start}, {self.words} {index}")
        where = f"<{self.lanes} x ptr> align 1 {pointers}, <{self.lanes} x i1> {mask}"
        return [code.let(f"call {self.words} @llvm.masked.gather({where}, {self.words} zeroinitializer)")]
