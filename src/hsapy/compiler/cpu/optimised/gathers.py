"""Routines that load or store global or group memory at an index for each lane.

Unlike `lanewise`, they take narrow indices and several fields, and notice when the lanes are neighbours after all.
"""

import itertools
from typing import NamedTuple

from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.pieces import Fields
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section, literal

ARRAY_BYTES = 512  # The scratch memory holds the indices, and then each field, in arrays this far apart.


class Gather(NamedTuple):
    """`void (slice, base, mask, scratch, group memory)` reaches `base + scale * index` in the mask's lanes."""

    stores: bool
    in_group: bool
    fields: Fields
    as_records: bool  # Whether each lane's fields lie together in the scratch memory.
    index_bits: int
    signed: bool
    scale: int
    lanes: int

    def define(self, name: str, convention: str, attributes: str) -> str:
        code = Section(itertools.count(), None)
        code.branch(code.let("icmp eq i64 %mask, 0"), "%done", "%start")
        code.label("%start")
        if self.fields.number == 1 and self.scale and self.fields.size % self.scale == 0:
            self._try_neighbours(code)
        code.do("br label %walk")
        self._walk(code)
        parameters = "ptr %slice, i64 %base, i64 %mask, ptr %scratch, ptr %memory"
        head = f"define internal {convention} void {name}({parameters}) {attributes} {{"
        return "\n".join([head, *code.lines, "done:", "ret void", "}"])

    def _index(self, code: Section, lane: str) -> str:
        kind = f"i{self.index_bits}"
        return code.load(kind, code.let(f"getelementptr {kind}, ptr %scratch, i64 {lane}"))

    def _address(self, code: Section, index: str) -> str:
        if self.index_bits < 64:
            index = code.let(f"{'sext' if self.signed else 'zext'} i32 {index} to i64")
        scaled = code.let(f"mul i64 {index}, {self.scale}")
        address = code.let(f"add i64 %base, {scaled}")
        return code.let(f"and i64 {address}, {ones(32)}") if self.in_group else address

    def _pointer(self, code: Section, address: str) -> str:
        return code.at("%memory", address) if self.in_group else code.let(f"inttoptr i64 {address} to ptr")

    def _start_if_neighbours(self, code: Section, lane: str) -> str:
        before = code.let(f"mul i64 {lane}, {self.fields.size}")
        return code.let(f"sub i64 {self._address(code, self._index(code, lane))}, {before}")

    def _try_neighbours(self, code: Section) -> None:
        """The two outermost lanes tell most other cases apart cheaply."""
        low = code.let("call i64 @llvm.cttz(i64 %mask, i1 true)")
        above = code.let("call i64 @llvm.ctlz(i64 %mask, i1 true)")
        start = self._start_if_neighbours(code, low)
        same_start = self._start_if_neighbours(code, code.let(f"xor i64 {above}, 63"))
        count = code.let("call i64 @llvm.ctpop(i64 %mask)")
        # Masked stores are slow, and few CPUs mask elements smaller than a word.
        enough = self.lanes if self.fields.size < 4 else self.lanes // 2 if self.stores else 3
        room = GROUP_LIMIT - self.lanes * self.fields.size
        plausible = code.both(
            code.let(f"icmp eq i64 {start}, {same_start}"),
            code.let(f"icmp uge i64 {count}, {enough}"),
            code.let(f"icmp ule i64 {start}, {room}") if self.in_group else "true",
        )
        code.branch(plausible, "%compare", "%apart")
        code.label("%compare")
        wanted = "%mask" if self.lanes == 64 else code.let(f"trunc i64 %mask to i{self.lanes}")
        wrong = code.let(f"and i{self.lanes} {wanted}, {self._out_of_step(code, low)}")
        code.branch(code.let(f"icmp eq i{self.lanes} {wrong}, 0"), "%together", "%apart")
        code.label("%together")
        if not self.in_group:
            fields.set_slice(code, "base", start)
        self._move_together(code, self._pointer(code, start), wanted)
        code.do("br label %done")
        code.label("%apart")

    def _out_of_step(self, code: Section, lane: str) -> str:
        """A bit for each lane whose index does not follow from that lane's."""
        lanes, bits, step = self.lanes, self.index_bits, self.fields.size // self.scale
        kind, before = f"<{lanes} x i{bits}>", code.let(f"mul i64 {lane}, {step}")
        if bits < 64:
            before = code.let(f"trunc i64 {before} to i{bits}")
        first = code.repeat(bits, [code.let(f"sub i{bits} {self._index(code, lane)}, {before}")], lanes)
        expected = code.let(f"add {kind} {first}, {literal(bits, range(0, lanes * step, step))}")
        differs = code.let(f"icmp ne {kind} {expected}, {code.load(kind, '%scratch')}")
        return code.let(f"bitcast <{lanes} x i1> {differs} to i{lanes}")

    def _move_together(self, code: Section, pointer: str, mask: str) -> None:
        kind, booleans = f"<{self.lanes} x i{self.fields.bits}>", f"<{self.lanes} x i1>"
        array = code.at("%scratch", ARRAY_BYTES)
        source, target = (array, pointer) if self.stores else (pointer, array)

        def whole() -> list[str]:
            code.store(kind, code.load(kind, source), target)
            return []

        def masked() -> list[str]:
            chosen = code.let(f"bitcast i{self.lanes} {mask} to {booleans}")
            where = f"ptr align 1 {pointer}, {booleans} {chosen}"
            if self.stores:
                code.do(f"call void @llvm.masked.store({kind} {code.load(kind, array)}, {where})")
            else:
                code.store(kind, code.let(f"call {kind} @llvm.masked.load({where}, {kind} poison)"), array)
            return []

        if self.fields.size < 4:
            whole()
        else:
            code.either(code.let(f"icmp eq i{self.lanes} {mask}, -1"), kind, whole, masked)

    def _walk(self, code: Section) -> None:
        """Group memory cannot fault, so only global accesses keep the slice told of the work-item."""
        code.label("%walk")
        if not self.in_group:
            first_item = fields.slice_(code, "item")
            fields.set_slice(code, "base", 0)
        code.lines += ["br label %lane", "lane:", "%left = phi i64 [%mask, %walk], [%rest, %lane]"]
        lane = code.let("call i64 @llvm.cttz(i64 %left, i1 true)")
        if not self.in_group:
            narrow = code.let(f"trunc i64 {lane} to i32")
            fields.set_slice(code, "item", code.let(f"add i32 {first_item}, {narrow}"))
        address = self._address(code, self._index(code, lane))
        for field in range(self.fields.number):
            self._move_field(code, lane, code.let(f"add i64 {address}, {field * self.fields.size}"), field)
        code.do(f"%rest = and i64 %left, {code.let('sub i64 %left, 1')}")
        code.branch(code.let("icmp eq i64 %rest, 0"), "%walked", "%lane")
        code.label("%walked")
        if not self.in_group:
            fields.set_slice(code, "item", first_item)
        code.do("br label %done")

    def _move_field(self, code: Section, lane: str, address: str, field: int) -> None:
        kind, pointer = f"i{self.fields.bits}", self._pointer(code, address)
        apart, together = (self.fields.size, self.fields.number) if self.as_records else (ARRAY_BYTES, 1)
        array = code.at("%scratch", ARRAY_BYTES + field * apart)
        element = code.let(f"getelementptr [{together} x {kind}], ptr {array}, i64 {lane}")
        if self.in_group:
            inside = code.let(f"icmp ule i64 {address}, {GROUP_LIMIT - self.fields.size}")
            pointer = code.let(f"select i1 {inside}, ptr {pointer}, ptr {element if self.stores else '@zeros'}")
        source, target = (element, pointer) if self.stores else (pointer, element)
        code.store(kind, code.load(kind, source), target)
