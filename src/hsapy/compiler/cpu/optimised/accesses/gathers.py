"""Routines that load or store global or group memory at an index for each lane.

Unlike `lanewise`, they take narrow indices and several fields, and notice when the lanes are neighbours after all.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.accesses import pieces
from hsapy.compiler.cpu.optimised.accesses.scattered import Fields, read_lanes, write_lanes
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section, literal

ARRAY_BYTES = 512  # The scratch memory holds the indices, and then each field, in arrays this far apart.
BATCH = 8  # Lanes.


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

    @property
    def _may_be_run(self) -> bool:
        return self.fields.number == 1 and self.scale != 0 and self.fields.size % self.scale == 0

    def define(self, name: str, convention: str, attributes: str) -> str:
        code = Section(itertools.count(), None)
        code.branch(code.let("icmp eq i64 %mask, 0"), "%done", "%start")
        code.label("%start")
        if not self.in_group:
            fields.note_gathering(code, self.low_addresses(code), self.lanes)
        if self._may_be_run:
            self._try_neighbours(code)
        if self.lanes >= BATCH:
            self._try_batches(code)
        else:
            code.do("br label %walk")
        self._walk(code)
        parameters = "ptr %slice, i64 %base, i64 %mask, ptr %scratch, ptr %memory"
        head = f"define internal {convention} void {name}({parameters}) {attributes} {{"
        return "\n".join([head, *code.lines, "done:", "ret void", "}"])

    def lane_index(self, code: Section, lane: str) -> str:
        kind = f"i{self.index_bits}"
        return code.load(kind, code.let(f"getelementptr {kind}, ptr %scratch, i64 {lane}"))

    def address(self, code: Section, index: str) -> str:
        if self.index_bits < 64:
            index = code.let(f"{'sext' if self.signed else 'zext'} i32 {index} to i64")
        scaled = code.let(f"mul i64 {index}, {self.scale}")
        address = code.let(f"add i64 %base, {scaled}")
        return code.let(f"and i64 {address}, {ones(32)}") if self.in_group else address

    def pointer(self, code: Section, address: str) -> str:
        return code.at("%memory", address) if self.in_group else code.let(f"inttoptr i64 {address} to ptr")

    def _start_if_neighbours(self, code: Section, lane: str) -> str:
        before = code.let(f"mul i64 {lane}, {self.fields.size}")
        return code.let(f"sub i64 {self.address(code, self.lane_index(code, lane))}, {before}")

    def _try_neighbours(self, code: Section) -> None:
        """The two outermost lanes tell most other cases apart cheaply."""
        low = code.let("call i64 @llvm.cttz(i64 %mask, i1 true)")
        above = code.let("call i64 @llvm.ctlz(i64 %mask, i1 true)")
        start = self._start_if_neighbours(code, low)
        same_start = self._start_if_neighbours(code, code.let(f"xor i64 {above}, 63"))
        count = code.let("call i64 @llvm.ctpop(i64 %mask)")
        # Masked stores are slow, and few CPUs mask elements smaller than a word.
        enough = (self.lanes if self.fields.size < 4 else self.lanes // 2) if self.stores else 3
        size = self.lanes * self.fields.size
        if self.in_group:
            is_safe = code.let(f"icmp ule i64 {start}, {GROUP_LIMIT - size}")
        elif self.fields.size < 4:
            is_full = code.let(f"icmp eq i64 {count}, {self.lanes}")
            is_safe = code.let(f"or i1 {is_full}, {pieces.on_one_page(code, start, size)}")
        else:
            is_safe = "true"
        plausible = code.both(
            code.let(f"icmp eq i64 {start}, {same_start}"),
            code.let(f"icmp uge i64 {count}, {enough}"),
            is_safe,
        )
        code.branch(plausible, "%compare", "%apart")
        code.label("%compare")
        wanted = "%mask" if self.lanes == 64 else code.let(f"trunc i64 %mask to i{self.lanes}")
        wrong = code.let(f"and i{self.lanes} {wanted}, {self._out_of_step(code, low)}")
        code.branch(code.let(f"icmp eq i{self.lanes} {wrong}, 0"), "%together", "%apart")
        code.label("%together")
        self._move_together(code, self.pointer(code, start), wanted)
        code.do("br label %done")
        code.label("%apart")

    def _out_of_step(self, code: Section, lane: str) -> str:
        """A bit for each lane whose index does not follow from that lane's."""
        lanes, bits, step = self.lanes, self.index_bits, self.fields.size // self.scale
        kind, before = f"<{lanes} x i{bits}>", code.let(f"mul i64 {lane}, {step}")
        if bits < 64:
            before = code.let(f"trunc i64 {before} to i{bits}")
        first = code.repeat(bits, [code.let(f"sub i{bits} {self.lane_index(code, lane)}, {before}")], lanes)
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
            chosen = f"{booleans} {code.let(f'bitcast i{self.lanes} {mask} to {booleans}')}"
            if self.stores:
                pieces.write_masked(code, pointer, kind, chosen, code.load(kind, array))
            else:
                code.store(kind, pieces.read_masked(code, pointer, kind, chosen), array)
            return []

        if self.fields.size < 4:
            whole()
        else:
            code.either(code.let(f"icmp eq i{self.lanes} {mask}, -1"), kind, whole, masked)

    def low_addresses(self, code: Section) -> str:
        words, kind = f"<{self.lanes} x i32>", f"<{self.lanes} x i{self.index_bits}>"
        indices = code.load(kind, "%scratch")
        if self.index_bits == 64:
            indices = code.let(f"trunc {kind} {indices} to {words}")
        start = code.repeat(32, [code.let("trunc i64 %base to i32")], self.lanes)
        return code.let(
            f"add {words} {start}, {code.let(f'mul {words} {indices}, splat (i32 {self.scale & ones(32)})')}"
        )

    def _try_batches(self, code: Section) -> None:
        """Without a loop over the mask, if it is full. In a load, idle lanes may copy a busy one."""
        is_full = code.let(f"icmp eq i64 %mask, {ones(self.lanes)}")
        code.branch(is_full, "%full", "%walk" if self.stores else "%partial")
        if not self.stores:
            code.label("%partial")
            is_busy = code.let(f"icmp ugt i64 {code.let('call i64 @llvm.ctpop(i64 %mask)')}, {self.lanes // 2}")
            code.branch(is_busy, "%fill", "%walk")
            code.label("%fill")
            self.fill_idle_lanes(code)
            code.do("br label %full")
        code.label("%full")
        if self.in_group:
            room = GROUP_LIMIT - self.fields.size * self.fields.number
            highest = code.let(f"call i32 @llvm.vector.reduce.umax(<{self.lanes} x i32> {self.low_addresses(code)})")
            code.branch(code.let(f"icmp ule i32 {highest}, {room}"), "%batches", "%walk")
        else:
            code.do("br label %batches")
        code.label("%batches")
        if self._may_be_run and self.lanes > BATCH:
            self._try_runs(code)
        self._each_batch(code, self._move_batch)

    def _each_batch(self, code: Section, move: Callable[[Section, str], None]) -> None:
        start, loop, following = code.name(), code.name(), code.name()
        for label in (start, loop):
            code.do(f"br label {label}")
            code.label(label)
        first = code.let(f"phi i64 [0, {start}], [{following}, {loop}]")
        move(code, first)
        code.do(f"{following} = add i64 {first}, {BATCH}")
        code.branch(code.let(f"icmp eq i64 {following}, {self.lanes}"), "%done", loop)

    def _try_runs(self, code: Section) -> None:
        """Each batch may be neighbours, as in the rows of a tile. Two lanes tell most other cases apart cheaply."""
        bits, lanes, step = self.index_bits, self.lanes, self.fields.size // self.scale
        distance = code.let(f"sub i{bits} {self.lane_index(code, str(BATCH - 1))}, {self.lane_index(code, '0')}")
        code.branch(code.let(f"icmp eq i{bits} {distance}, {(BATCH - 1) * step}"), "%compare_runs", "%scattered")
        code.label("%compare_runs")
        kind = f"<{lanes} x i{bits}>"
        indices = code.load(kind, "%scratch")
        firsts = code.shuffle(kind, indices, [lane - lane % BATCH for lane in range(lanes)])
        expected = code.let(f"add {kind} {firsts}, {literal(bits, [lane % BATCH * step for lane in range(lanes)])}")
        # The top bit of an index changes where it wraps around.
        turned = code.let(f"lshr {kind} {code.let(f'xor {kind} {firsts}, {indices}')}, splat (i{bits} {bits - 1})")
        wrong = code.let(f"or {kind} {turned}, {code.let(f'xor {kind} {expected}, {indices}')}")
        any_wrong = code.let(f"call i{bits} @llvm.vector.reduce.or({kind} {wrong})")
        code.branch(code.let(f"icmp eq i{bits} {any_wrong}, 0"), "%runs", "%scattered")
        code.label("%runs")
        self._each_batch(code, self._move_run)
        code.label("%scattered")

    def _move_run(self, code: Section, first: str) -> None:
        kind, array = f"<{BATCH} x i{self.fields.bits}>", self._element(code, first, 0)
        pointer = self.pointer(code, self.address(code, self.lane_index(code, first)))
        source, target = (array, pointer) if self.stores else (pointer, array)
        code.store(kind, code.load(kind, source), target)

    def fill_idle_lanes(self, code: Section) -> None:
        kind, booleans = f"<{self.lanes} x i{self.index_bits}>", f"<{self.lanes} x i1>"
        busy = self.lane_index(code, code.let("call i64 @llvm.cttz(i64 %mask, i1 true)"))
        wanted = code.shuffle("<64 x i1>", code.let("bitcast i64 %mask to <64 x i1>"), range(self.lanes))
        filler = code.repeat(self.index_bits, [busy], self.lanes)
        filled = code.let(f"select {booleans} {wanted}, {kind} {code.load(kind, '%scratch')}, {kind} {filler}")
        code.store(kind, filled, "%scratch")

    def batch_pointers(self, code: Section, first: str = "%first") -> list[str]:
        lanes = [code.let(f"add i64 {first}, {lane}") for lane in range(BATCH)]
        return [self.pointer(code, self.address(code, self.lane_index(code, lane))) for lane in lanes]

    def _move_batch(self, code: Section, first: str) -> None:
        if self.as_records or (self.stores and not self.fields.transposes(BATCH)):
            for lane in range(BATCH):
                self._move_lane(code, code.let(f"add i64 {first}, {lane}"), checked=False)
            return
        pointers = self.batch_pointers(code, first)
        kind = f"<{BATCH} x i{self.fields.bits}>"
        arrays = [self._element(code, first, field) for field in range(self.fields.number)]
        if self.stores:
            write_lanes(code, pointers, self.fields, [code.load(kind, array) for array in arrays])
        else:
            for vector, array in zip(read_lanes(code, pointers, self.fields), arrays, strict=True):
                code.store(kind, vector, array)

    def _walk(self, code: Section) -> None:
        code.lines += ["walk:", "br label %lane", "lane:", "%left = phi i64 [%mask, %walk], [%rest, %lane]"]
        self._move_lane(code, code.let("call i64 @llvm.cttz(i64 %left, i1 true)"), checked=self.in_group)
        code.do(f"%rest = and i64 %left, {code.let('sub i64 %left, 1')}")
        code.branch(code.let("icmp eq i64 %rest, 0"), "%done", "%lane")

    def _element(self, code: Section, lane: str, field: int) -> str:
        apart, together = (self.fields.size, self.fields.number) if self.as_records else (ARRAY_BYTES, 1)
        array = code.at("%scratch", ARRAY_BYTES + field * apart)
        return code.let(f"getelementptr [{together} x i{self.fields.bits}], ptr {array}, i64 {lane}")

    def _move_lane(self, code: Section, lane: str, *, checked: bool) -> None:
        """`checked` against the end of group memory."""
        start, kind = self.address(code, self.lane_index(code, lane)), f"i{self.fields.bits}"
        for field in range(self.fields.number):
            address = code.let(f"add i64 {start}, {field * self.fields.size}")
            pointer, element = self.pointer(code, address), self._element(code, lane, field)
            if checked:
                inside = code.let(f"icmp ule i64 {address}, {GROUP_LIMIT - self.fields.size}")
                pointer = code.let(f"select i1 {inside}, ptr {pointer}, ptr {element if self.stores else '@zeros'}")
            source, target = (element, pointer) if self.stores else (pointer, element)
            code.store(kind, code.load(kind, source), target)
