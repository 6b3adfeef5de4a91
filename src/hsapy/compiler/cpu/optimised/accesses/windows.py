"""Serves a walking load from a window: the next bytes of each lane, read together and transposed.

One refill costs little more than one gather, and lasts for several turns. It reads ahead only within a page, and a
store of the loop that comes near the window empties it.
"""

import itertools
from typing import NamedTuple

from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.accesses.addresses import scalar_part
from hsapy.compiler.cpu.optimised.accesses.bundles import Bundle
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.cpu.optimised.accesses.gathers import BATCH, Gather
from hsapy.compiler.cpu.optimised.accesses.pieces import PAGE
from hsapy.compiler.cpu.optimised.accesses.scattered import Fields, read_lanes
from hsapy.compiler.cpu.optimised.accesses.walks import Walk
from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section

_BYTES = 32  # For each lane.
_HALF = 16


class Refill(NamedTuple):
    """`i64 (slice, base, mask, scratch, window)` gives how many bytes on the last whole element is, or 0.

    A row of the window has a word, or a 64-bit element, for each lane.
    """

    gather: Gather

    def define(self, name: str, convention: str, attributes: str) -> str:
        code, gather = Section(itertools.count(), None), self.gather
        code.branch(code.let("icmp eq i64 %mask, 0"), "%nothing", "%start")
        code.lines += ["nothing:", "ret i64 0", "start:"]
        fields.note_gathering(code, gather.low_addresses(code), gather.lanes)
        with code.unless(code.let(f"icmp eq i64 %mask, {ones(gather.lanes)}"), likely=False):
            gather.fill_idle_lanes(code)
        code.branch(self._is_near_an_end(code), "%narrow", "%wide")
        row_bits = max(gather.fields.bits, 32)
        self._fill(code, "wide", Fields(row_bits, 8 * _HALF // row_bits, ""), _BYTES - gather.fields.size)
        self._fill(code, "narrow", gather.fields, 0)
        parameters = "ptr %slice, i64 %base, i64 %mask, ptr %scratch, ptr %memory"
        return "\n".join([f"define internal {convention} i64 {name}({parameters}) {attributes} {{", *code.lines, "}"])

    def _is_near_an_end(self, code: Section) -> str:
        """Of a page, or of the range of an index, in any lane."""
        gather, words = self.gather, f"<{self.gather.lanes} x i32>"
        in_page = code.let(f"and {words} {gather.low_addresses(code)}, splat (i32 {PAGE - 1})")
        near = code.let(f"icmp sgt {words} {in_page}, splat (i32 {PAGE - _BYTES})")
        if gather.index_bits == 32:
            last = f"{'s' if gather.signed else 'u'}gt {words} {code.load(words, '%scratch')}"
            wraps = code.let(f"icmp {last}, splat (i32 {ones(32 - gather.signed) - _BYTES})")
            near = code.let(f"or <{gather.lanes} x i1> {near}, {wraps}")
        return code.let(f"call i1 @llvm.vector.reduce.or(<{gather.lanes} x i1> {near})")

    def _fill(self, code: Section, label: str, part: Fields, reach: int) -> None:
        lanes, row_bits = self.gather.lanes, max(part.bits, 32)
        kind, first, following = f"<{BATCH} x i{row_bits}>", code.name(), code.name()
        code.lines += [f"{label}:", f"br label %{label}_batch", f"{label}_batch:"]
        code.do(f"{first} = phi i64 [0, %{label}], [{following}, %{label}_batch]")
        pointers, rows = self.gather.batch_pointers(code, first), []
        for offset in range(0, reach + 1, _HALF):
            rows += read_lanes(code, [code.at(pointer, offset) for pointer in pointers], part)
        start = code.let(f"getelementptr i{row_bits}, ptr %memory, i64 {first}")
        for number, row in enumerate(rows):
            if part.bits < row_bits:
                row = code.let(f"zext <{BATCH} x i{part.bits}> {row} to {kind}")
            code.store(kind, row, code.at(start, number * lanes * row_bits // 8))
        code.do(f"{following} = add i64 {first}, {BATCH}")
        code.branch(code.let(f"icmp eq i64 {following}, {lanes}"), f"%{label}_done", f"%{label}_batch")
        code.lines += [f"{label}_done:", f"ret i64 {reach}"]


class Windows:
    """Each has slots for where it `start`s, its `reach`, the `lanes` that it holds, and `low` and `high` addresses."""

    def __init__(self, fallback: Fallback, walks: dict[Value, Walk]) -> None:
        self.fallback = fallback
        self.values = fallback.values
        self.walks = walks if self.values.lanes >= BATCH else {}
        self.names = {load: f"%window{number}" for number, load in enumerate(self.walks)}

    def slots(self) -> list[str]:
        lines = [f"{name} = alloca [{_BYTES * self.values.lanes} x i8], align 64" for name in self.names.values()]
        parts = ("start", "reach", "lanes", "low", "high")
        return lines + [f"{name}.{part} = alloca i64" for name in self.names.values() for part in parts]

    def on_leaving(self, code: Section, block: Block) -> None:
        for load, walk in self.walks.items():
            for part in ("start", "reach", "lanes", "low", "high") if block in walk.entries else ():
                code.store("i64", 0, f"{self.names[load]}.{part}")

    def suits(self, bundle: Bundle) -> bool:
        return len(bundle.members) == 1 and bundle.members[0] in self.walks

    def load(self, code: Section, bundle: Bundle) -> str:
        values, load = self.values, bundle.members[0]
        walk, window = self.walks[load], self.names[load]
        place = base = scalar_part(code, values, walk.indexed, bundle.displacement)
        if walk.counter:
            counter = code.let(f"sext i32 {values.first(code, walk.counter)} to i64")
            place = code.let(f"mul i64 {counter}, {walk.indexed.scale}")
        wanted = self.fallback.checks.bits(code, load.args[-1])
        gone = code.let(f"sub i64 {place}, {code.load('i64', f'{window}.start')}")
        held = code.let(f"and i64 {wanted}, {code.load('i64', f'{window}.lanes')}")
        is_there = code.both(
            code.let(f"icmp ule i64 {gone}, {code.load('i64', f'{window}.reach')}"),
            code.let(f"icmp eq i64 {code.let(f'and i64 {gone}, {bundle.size - 1}')}, 0"),
            code.let(f"icmp eq i64 {held}, {wanted}"),
        )
        with code.unless(is_there, likely=False):
            code.store("i64", self._refill(code, bundle, base, wanted), f"{window}.reach")
            code.store("i64", place, f"{window}.start")
            code.store("i64", wanted, f"{window}.lanes")
        return self._element(
            code, window, code.let(f"sub i64 {place}, {code.load('i64', f'{window}.start')}"), load.bits
        )

    def _refill(self, code: Section, bundle: Bundle, base: str, wanted: str) -> str:
        load, lanes = bundle.members[0], self.values.lanes
        (_, index, scale, is_signed), window = self.walks[load].indexed, self.names[load]
        gather = Gather(False, False, bundle.fields, False, index.bits, is_signed, scale, lanes)
        self.fallback.put(code, 0, index, rare=True)
        reach = self.fallback.call(
            code, load, Refill(gather), "i64", f"i64 {base}, i64 {wanted}, ptr %scratch, ptr {window}"
        )
        if self.walks[load].stores:  # The routine has given the idle lanes a busy one's index.
            kind = f"<{lanes} x i64>"
            indices = code.load(self.values.vector_type(index.bits), "%scratch")
            if index.bits == 32:
                indices = code.let(f"{'sext' if is_signed else 'zext'} <{lanes} x i32> {indices} to {kind}")
            offsets = code.let(f"mul {kind} {indices}, splat (i64 {scale})")
            addresses = code.let(f"add {kind} {offsets}, {code.repeat(64, [base], lanes)}")
            for part, end in (("low", "smin"), ("high", "smax")):
                code.store(
                    "i64", code.let(f"call i64 @llvm.vector.reduce.{end}({kind} {addresses})"), f"{window}.{part}"
                )
        return reach

    def _element(self, code: Section, window: str, gone: str, bits: int) -> str:
        values, row_bits = self.values, max(bits, 32)
        kind, whole = values.vector_type(row_bits), code.let(f"and i64 {gone}, {-row_bits // 8}")
        row = code.load(kind, code.at(window, code.let(f"mul i64 {whole}, {values.lanes}")))
        if bits == row_bits:
            return row
        within = code.let(f"trunc i64 {code.let(f'and i64 {gone}, 3')} to i32")
        shift = code.let(f"shl i32 {within}, 3")
        shifted = code.let(f"lshr {kind} {row}, {code.repeat(32, [shift], values.lanes)}")
        return code.let(f"trunc {kind} {shifted} to {values.vector_type(bits)}")

    def after_store(self, code: Section, bundle: Bundle) -> None:
        windows = [self.names[load] for load, walk in self.walks.items() if bundle.members[0] in walk.stores]
        pattern = self.values.strides.likely(bundle.root)
        for window in windows:
            apart = [self.fallback.checks.holds(code, bundle.root) if pattern else "false"]
            for row in self.values.rows_of(pattern) if pattern else ():
                first = self.values.first(code, bundle.root, row)
                lowest, end = (bundle.displacement + bound(pattern.offsets if pattern else ()) for bound in (min, max))
                high = code.let(f"add i64 {first}, {end + bundle.size}")
                low = code.let(f"add i64 {first}, {lowest - _BYTES}")
                before = code.let(f"icmp sle i64 {high}, {code.load('i64', f'{window}.low')}")
                after = code.let(f"icmp sge i64 {low}, {code.load('i64', f'{window}.high')}")
                apart.append(code.let(f"or i1 {before}, {after}"))
            with code.unless(code.both(*apart)):
                code.store("i64", 0, f"{window}.lanes")
