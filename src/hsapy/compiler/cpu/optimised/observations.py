"""Shows accesses to the checks. A read that is plainly right needs no call, and most others only that of a shortcut.

See `hsapy.abi.checks`.
"""

from collections import defaultdict
from typing import NamedTuple

from hsapy.abi import checks as abi
from hsapy.abi.checks import CheckState, Sight, Trait, Use
from hsapy.compiler.cpu.fields import read
from hsapy.compiler.cpu.optimised.accesses.addresses import find_index, scalar_part
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.cpu.optimised.accesses.gathers import ARRAY_BYTES
from hsapy.compiler.cpu.optimised.accesses.records import Records
from hsapy.compiler.cpu.optimised.forms import Aspect, Form
from hsapy.compiler.cpu.optimised.shortcuts import Shortcut, read_field, sight_offset
from hsapy.compiler.cpu.optimised.strides import Pattern
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.numbers import ones, signed
from hsapy.compiler.passes.rules.sums import split_constant
from hsapy.compiler.section import Section

_LARGEST_SCALE = 2**20
_LONGEST_RUN = 1024  # Bytes.
_SHORTCUT_TRAITS = Trait.GROUP | Trait.MAY_RACE | Trait.OVERWRITES


class Observations:
    def __init__(self, fallback: Fallback, records: Records) -> None:
        self.fallback = fallback
        self.records = records
        self.checks = fallback.checks
        self.values = fallback.values
        self.strides = fallback.values.strides

    def write(self, value: Value) -> None:
        form = Form(value, Aspect.FIRST)
        code = self.values.forms.section(form)

        def call() -> list[str]:
            unwritten = self._call(code, value)
            return [code.let(f"trunc i64 {unwritten} to i32") if value.bits == 32 else unwritten][: value.bits]

        if is_right := self._is_right(code, value):
            results = code.either(is_right, f"i{value.bits}", lambda: ["0"][: value.bits], call)
        else:
            results = call()
        for result in results:
            self.values.forms.define(code, form, result)

    def _state(self, code: Section, value: Value) -> str:
        return code.let(f"inttoptr i64 {self.values.first(code, value.args[1])} to ptr")

    def _is_right(self, code: Section, value: Value) -> str | None:
        """A condition under which all lanes read where nothing can be wrong."""
        word: int = value.attribute
        offset, size = sight_offset(word), word >> abi.SIZE_SHIFT & 0xFF
        if word & abi.USE_MASK != Use.READ or word & Trait.ACQUIRES or not offset:
            return None
        if word & Trait.GROUP and word & Trait.MAY_RACE:
            return None
        sight = code.at(self._state(code, value), offset)
        start = "0" if word & Trait.GROUP else read_field(code, sight, Sight, "start")
        end = read_field(code, sight, Sight, "written_end" if word & Trait.GROUP else "free_end")
        if pattern := self.strides.likely(value.args[0]):
            return self._rows_within(code, value.args[0], pattern, size, start, end)
        return self._lanes_within(code, value, size, start, end)

    def _row_start(self, code: Section, address: Value, row: int) -> str:
        first = self.values.first(code, address, row)
        return first if address.bits == 64 else code.let(f"zext i32 {first} to i64")

    def _rows(self, pattern: Pattern) -> list[tuple[int, ...]]:
        count = self.values.lanes // len(self.values.rows_of(pattern))
        return [pattern.offsets[lane : lane + count] for lane in range(0, self.values.lanes, count)]

    def _rows_within(self, code: Section, address: Value, pattern: Pattern, size: int, start: str, end: str) -> str:
        answers = [self.checks.holds(code, address)]
        room = code.let(f"sub i64 {end}, {start}")
        for row, offsets in enumerate(self._rows(pattern)):
            lowest = code.let(f"add i64 {self._row_start(code, address, row)}, {min(offsets)}")
            if start == "0" and min(offsets) == 0:
                highest = code.let(f"add i64 {lowest}, {max(offsets) + size}")
                answers.append(code.let(f"icmp ule i64 {highest}, {end}"))
                continue
            choices = code.let(f"call i64 @llvm.usub.sat(i64 {room}, i64 {max(offsets) - min(offsets) + size - 1})")
            answers.append(code.let(f"icmp ult i64 {code.let(f'sub i64 {lowest}, {start}')}, {choices}"))
        return code.both(*answers)

    def _lanes_within(self, code: Section, value: Value, size: int, start: str, end: str) -> str | None:
        """Scalar code finds the least and the most index that may be used."""
        values, (root, displacement) = self.values, split_constant(value.args[0])
        indexed = find_index(root, self.strides)
        if not 0 < indexed.scale <= _LARGEST_SCALE:
            return None
        base, bits = scalar_part(code, values, indexed, signed(displacement, root.bits)), indexed.varying.bits
        below = code.let(f"call i64 @llvm.smax(i64 {code.let(f'sub i64 {start}, {base}')}, i64 0)")
        least = code.let(f"udiv i64 {code.let(f'add i64 {below}, {indexed.scale - 1}')}, {indexed.scale}")
        above = code.let(f"sub i64 {code.let(f'sub i64 {end}, {base}')}, {size}")
        most = code.let(f"udiv i64 {above}, {indexed.scale}")
        most = code.let(f"call i64 @llvm.umin(i64 {most}, i64 {ones(bits - 1)})")
        any_fit = code.both(code.let(f"icmp sge i64 {above}, 0"), code.let(f"icmp ule i64 {least}, {most}"))
        low, high = (
            code.repeat(bits, [code.let(f"trunc i64 {limit} to i32") if bits == 32 else limit], values.lanes)
            for limit in (least, most)
        )
        index, kind = values.vector(code, indexed.varying), values.vector_type(bits)
        too_low, too_high = (
            values.from_booleans(code, code.let(f"icmp {order} {kind} {index}, {limit}"))
            for order, limit in (("slt", low), ("sgt", high))
        )
        outside = code.let(f"or {values.vector_type(1)} {too_low}, {too_high}")
        strays = code.let(f"and {values.vector_type(1)} {outside}, {values.vector(code, value.args[-1])}")
        return code.both(any_fit, code.let(f"xor i1 {self.checks.reduce(code, strays, 'or')}, true"))

    def _call(self, code: Section, value: Value) -> str:
        """Gives the lanes that read unwritten group memory, as bits."""
        values, (address, _, party, *pieces, mask) = self.values, value.args
        state, bits = self._state(code, value), self._bits(code, mask)
        tag = code.let(f"add i32 {values.first(code, party)}, {value.attribute >> abi.TAG_SHIFT}")
        root = split_constant(address)[0]
        is_early = bool(pieces) and not value.attribute & Trait.GROUP and bool(self.strides.likely(root))
        self.fallback.notes.access(code, value, values.first(code, root) if is_early else None)
        self.fallback.notes.forget_base()

        def put_data() -> None:
            if pieces:
                records = self.records.of(code, pieces) if len(pieces) > 1 else values.vector(code, pieces[0])
                kind = f"<{values.lanes * len(pieces)} x i{pieces[0].bits}>"
                code.store(kind, records, code.at("%scratch", ARRAY_BYTES))

        def call_core() -> list[str]:
            if value.attribute & Trait.GROUP:
                put_data()
            self.fallback.put(code, 0, address, rare=True)
            upper = code.let(f"shl i64 {code.let(f'zext i32 {tag} to i64')}, {abi.TAG_SHIFT}")
            observation = code.let(f"or i64 {upper}, {value.attribute & ones(abi.TAG_SHIFT)}")
            data = code.at("%scratch", ARRAY_BYTES) if pieces else "null"
            operands = f"ptr {state}, i64 {observation}, i64 {bits}, ptr {data}, ptr %scratch"
            return [self.fallback.call(code, value, _CoreCall(values.machine.before_return), "i64", operands)]

        if not value.attribute & Trait.GROUP:
            put_data()
        is_done = self._take_shortcut(code, value, state, tag, bits)
        return code.either(is_done, "i64", lambda: ["0"], call_core)[0] if is_done else call_core()[0]

    def _take_shortcut(self, code: Section, value: Value, state: str, tag: str, bits: str) -> str | None:
        """Gives whether it has done the work. None if there is no shortcut."""
        word, address, lanes = value.attribute, value.args[0], self.values.lanes
        offset, size = sight_offset(word), word >> abi.SIZE_SHIFT & 0xFF
        if not offset or word & Trait.ACQUIRES:
            return None
        kind, sight = (word & abi.USE_MASK, word & _SHORTCUT_TRAITS.value, size), code.at(state, offset)
        stores_early = len(value.args) > 4 and not word & Trait.GROUP

        def take(shortcut: Shortcut, mask: str, start: str) -> str:
            operands = f"ptr {state}, ptr {sight}, i32 {tag}, i64 {mask}, i64 {start}, ptr %scratch"
            return self.fallback.call(code, value, shortcut, "i1", operands)

        def by_runs() -> list[str]:
            answers = []
            for row, offsets in enumerate(rows):
                count, lane, start = len(offsets), row * len(offsets), self.values.first(code, address, row)
                mask = code.let(f"and i64 {code.let(f'lshr i64 {bits}, {lane}')}, {ones(count)}")
                if not any(offsets):
                    count, mask = 1, code.let(f"call i64 @llvm.umin(i64 {mask}, i64 1)")
                elif offsets != tuple(sorted(offsets)):
                    start = code.let(f"add i{address.bits} {start}, {min(offsets)}")
                    mask = _in_order_of_memory(code, mask, offsets, size)
                start = code.let(f"sext i32 {start} to i64") if address.bits == 32 else start
                answers.append(take(Shortcut(*kind, count, True, lane if stores_early else None), mask, start))
            return [code.both(*answers)]

        if rows := self._runs(address, size, needs_order=stores_early):
            return code.either(self.checks.holds(code, address), "i1", by_runs, lambda: ["false"])[0]
        if not word & Trait.GROUP or size % 4:
            return None
        self.fallback.put(code, 0, address, rare=False)
        return take(Shortcut(*kind, lanes, False), bits, "0")

    def _runs(self, address: Value, size: int, *, needs_order: bool) -> list[tuple[int, ...]]:
        """The rows, if in each the lanes cover some whole words with no gap, or all have one address."""
        patterns = [pattern] if (pattern := self.strides.likely(address)) else []
        if pattern and self.strides.exact(address):
            patterns.append(self.strides.in_rows(pattern))
        for rows in map(self._rows, patterns):
            length = len(rows[0]) * size
            if not needs_order and size % 4 == 0 and not any(map(any, rows)):
                return rows
            in_order = rows if needs_order else [tuple(sorted(each - min(row) for each in row)) for row in rows]
            if length % 4 == 0 and length <= _LONGEST_RUN and set(in_order) == {tuple(range(0, length, size))}:
                return rows
        return []

    def _bits(self, code: Section, mask: Value) -> str:
        if not self.strides.is_predictable(mask) or self.strides.exact(mask):
            return self.checks.bits(code, mask)
        is_full, full = self.checks.surely(code, mask, True), str(ones(self.values.lanes))
        return code.either(is_full, "i64", lambda: [full], lambda: [self.checks.rare_bits(code, mask)])[0]


def _in_order_of_memory(code: Section, mask: str, offsets: tuple[int, ...], size: int) -> str:
    """Of lanes that cover a run in another order, as in a butterfly. Those that move equally far move together."""
    movers, result = defaultdict[int, int](int), "0"
    for lane, offset in enumerate(offsets):
        movers[(offset - min(offsets)) // size - lane] |= 1 << lane
    for distance, lanes in movers.items():
        moved = code.let(f"and i64 {mask}, {signed(lanes, 64)}")
        moved = code.let(f"{'shl' if distance > 0 else 'lshr'} i64 {moved}, {abs(distance)}")
        result = code.let(f"or i64 {result}, {moved}")
    return result


class _CoreCall(NamedTuple):
    """A routine of its own saves the registers, so that the kernel's usual path need not."""

    before_return: str

    def define(self, name: str, convention: str, attributes: str) -> str:
        operands = "i64 %observation, i64 %mask, ptr %data, ptr %addresses"
        return f"""define internal {convention} i64 {name}(ptr %slice, ptr %checkstate, {operands}) {attributes} {{
            {read("%observe", CheckState, "observe", pointer=True)}
            {self.before_return}
            %unwritten = call i64 %observe(ptr %slice, {operands})
            ret i64 %unwritten
        }}"""
