"""Routines that load or store global or group memory at an index for each lane."""

import itertools
from typing import NamedTuple

from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.pieces import Fields
from hsapy.compiler.cpu.optimised.section import Section, literal

ARRAY_BYTES = 512  # The scratch memory holds the indices, and then each field, in arrays this far apart.


class Gather(NamedTuple):
    """`void (slice, base, mask, scratch, group memory)` reaches `base + scale * index` in the mask's lanes."""

    stores: bool
    in_group: bool
    fields: Fields
    index_bits: int
    signed: bool
    scale: int
    lanes: int

    def define(self, name: str) -> str:
        code = Section(itertools.count(), None)
        code.label("%entry")
        code.do(f"br i1 {code.let('icmp eq i64 %mask, 0')}, label %done, label %start")
        code.label("%start")
        if self.fields.number == 1 and self.scale and self.fields.size % self.scale == 0:
            self._try_neighbours(code)
        code.do("br label %walk")
        self._walk(code)
        head = f"define internal preserve_allcc void {name}(ptr %slice, i64 %base, i64 %mask, ptr %scratch, ptr %memory) #0 {{"
        return "\n".join([head, *code.lines, "done:", "ret void", "}"])

    def _index(self, code: Section, lane: str) -> str:
        return code.let(
            f"load i{self.index_bits}, ptr {code.let(f'getelementptr i{self.index_bits}, ptr %scratch, i64 {lane}')}"
        )

    def _address(self, code: Section, index: str) -> str:
        if self.index_bits < 64:
            index = code.let(f"{'sext' if self.signed else 'zext'} i32 {index} to i64")
        address = code.let(f"add i64 %base, {code.let(f'mul i64 {index}, {self.scale}')}")
        return code.let(f"and i64 {address}, 4294967295") if self.in_group else address

    def _pointer(self, code: Section, address: str) -> str:
        return code.let(
            f"getelementptr i8, ptr %memory, i64 {address}" if self.in_group else f"inttoptr i64 {address} to ptr"
        )

    def _try_neighbours(self, code: Section) -> None:
        """Addresses often turn out to be neighbours. The two outermost lanes tell most others apart cheaply."""
        size, lanes, bits = self.fields.size, self.lanes, self.index_bits
        low = code.let("call i64 @llvm.cttz(i64 %mask, i1 true)")
        high = code.let(f"xor i64 {code.let('call i64 @llvm.ctlz(i64 %mask, i1 true)')}, 63")
        low_index = self._index(code, low)
        addresses = self._address(code, low_index), self._address(code, self._index(code, high))
        starts = [
            code.let(f"sub i64 {address}, {code.let(f'mul i64 {lane}, {size}')}")
            for address, lane in zip(addresses, (low, high), strict=True)
        ]
        plausible = code.both(
            code.let(f"icmp eq i64 {starts[0]}, {starts[1]}"),
            code.let(f"icmp ugt i64 {code.let('call i64 @llvm.ctpop(i64 %mask)')}, {lanes // 4 if self.stores else 2}"),
            code.let(f"icmp ule i64 {addresses[1]}, {GROUP_LIMIT - size}") if self.in_group else "true",
        )
        code.do(f"br i1 {plausible}, label %compare, label %apart")
        code.label("%compare")
        kind, step = f"<{lanes} x i{bits}>", size // self.scale
        before = code.let(f"mul i64 {low}, {step}")
        first = code.let(f"sub i{bits} {low_index}, {before if bits == 64 else code.let(f'trunc i64 {before} to i32')}")
        expected = code.let(
            f"add {kind} {code.repeat(bits, [first], lanes)}, {literal(bits, range(0, lanes * step, step))}"
        )
        differs = code.let(f"icmp ne {kind} {expected}, {code.let(f'load {kind}, ptr %scratch')}")
        wanted = "%mask" if lanes == 64 else code.let(f"trunc i64 %mask to i{lanes}")
        wrong = code.let(f"and i{lanes} {wanted}, {code.let(f'bitcast <{lanes} x i1> {differs} to i{lanes}')}")
        whole = code.let(f"icmp eq i{lanes} {wanted}, -1") if size < 4 else "true"  # Few CPUs mask smaller elements.
        code.do(f"br i1 {code.both(code.let(f'icmp eq i{lanes} {wrong}, 0'), whole)}, label %together, label %apart")
        code.label("%together")
        if not self.in_group:
            fields.set_slice(code, "base", starts[0])
        self._move_together(code, self._pointer(code, starts[0]), wanted)
        code.do("br label %done")
        code.label("%apart")

    def _move_together(self, code: Section, pointer: str, mask: str) -> None:
        kind, booleans = f"<{self.lanes} x i{self.fields.bits}>", f"<{self.lanes} x i1>"
        array = code.let(f"getelementptr i8, ptr %scratch, i64 {ARRAY_BYTES}")
        source, target = (array, pointer) if self.stores else (pointer, array)

        def whole() -> list[str]:
            code.do(f"store {kind} {code.let(f'load {kind}, ptr {source}, align 1')}, ptr {target}, align 1")
            return []

        def masked() -> list[str]:
            lanes = f"{booleans} {code.let(f'bitcast i{self.lanes} {mask} to {booleans}')}"
            if self.stores:
                code.do(
                    f"call void @llvm.masked.store({kind} {code.let(f'load {kind}, ptr {array}')}, ptr align 1 {pointer}, {lanes})"
                )
            else:
                code.do(
                    f"store {kind} {code.let(f'call {kind} @llvm.masked.load(ptr align 1 {pointer}, {lanes}, {kind} poison)')}, ptr {array}"
                )
            return []

        if self.fields.size < 4:
            whole()
        else:
            code.either(code.let(f"icmp eq i{self.lanes} {mask}, -1"), kind, whole, masked)

    def _walk(self, code: Section) -> None:
        code.label("%walk")
        if not self.in_group:
            first_item = fields.slice_(code, "item")
            fields.set_slice(code, "base", "0")
        code.do("br label %lane")
        code.label("%lane")
        code.do("%left = phi i64 [%mask, %walk], [%rest, %lane]")
        lane = code.let("call i64 @llvm.cttz(i64 %left, i1 true)")
        if not self.in_group:
            fields.set_slice(code, "item", code.let(f"or i32 {first_item}, {code.let(f'trunc i64 {lane} to i32')}"))
        address, kind = self._address(code, self._index(code, lane)), f"i{self.fields.bits}"
        for field in range(self.fields.number):
            array = code.let(f"getelementptr i8, ptr %scratch, i64 {ARRAY_BYTES * (field + 1)}")
            element, own = (
                code.let(f"getelementptr {kind}, ptr {array}, i64 {lane}"),
                code.let(f"add i64 {address}, {field * self.fields.size}"),
            )
            pointer = self._pointer(code, own)
            if self.in_group:
                inside = code.let(f"icmp ule i64 {own}, {GROUP_LIMIT - self.fields.size}")
                pointer = code.let(f"select i1 {inside}, ptr {pointer}, ptr {element if self.stores else '@zeros'}")
            source, target = (element, pointer) if self.stores else (pointer, element)
            code.do(f"store {kind} {code.let(f'load {kind}, ptr {source}, align 1')}, ptr {target}, align 1")
        code.do(f"%rest = and i64 %left, {code.let('sub i64 %left, 1')}")
        code.do(f"br i1 {code.let('icmp eq i64 %rest, 0')}, label %walked, label %lane")
        code.label("%walked")
        if not self.in_group:
            fields.set_slice(code, "item", first_item)
        code.do("br label %done")
