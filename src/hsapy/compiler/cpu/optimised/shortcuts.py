"""Routines that check the commonest accesses with vectors: whole words that are in bounds, written, and free of races.

Each gives whether it could. If not, the core takes the access, and may safely repeat a part of the work.
"""

import ctypes
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from hsapy.abi import checks as abi
from hsapy.abi.checks import Arena, CheckState, Sight, Trait, Use
from hsapy.compiler.cpu.fields import Layout, locate
from hsapy.compiler.cpu.optimised.accesses.gathers import ARRAY_BYTES
from hsapy.compiler.ir.numbers import ones, signed
from hsapy.compiler.section import Section, literal

_CANNOT = "%cannot"
_NEARBY_WORDS = 32
_TAGS_AHEAD = 1024  # Bytes.


class Shortcut(NamedTuple):
    """`i1 (slice, CheckState, Sight, tag, mask, start, scratch)`.

    The lanes of a run follow each other from `start`, and any data are in the scratch memory's second array, from lane
    `first_lane` on. Otherwise the first array has the lanes' addresses in group memory.
    """

    use: int
    traits: int
    size: int  # Of a lane's bytes.
    lanes: int
    is_run: bool
    first_lane: int | None = None  # If it stores data to global memory.

    def define(self, name: str, convention: str, attributes: str) -> str:
        writer = _Writer(self)
        if not self.traits & Trait.GROUP:
            writer.global_run()
        elif self.is_run:
            writer.group_run()
        else:
            writer.group_lanes()
        parameters = "ptr %slice, ptr %state, ptr %sight, i32 %tag, i64 %mask, i64 %start, ptr %scratch"
        head = f"define internal {convention} i1 {name}({parameters}) {attributes} {{"
        return "\n".join([head, *writer.code.lines, "br label %done\ndone: ret i1 true\ncannot: ret i1 false\n}"])


def sight_offset(observation: int) -> int | None:
    """From the `CheckState`. None for the last sight, which is shared."""
    if observation & Trait.GROUP:
        return CheckState.group_sight.offset
    number = observation >> abi.SIGHT_SHIFT & abi.SIGHTS - 1
    return ctypes.sizeof(CheckState) + number * ctypes.sizeof(Sight) if number < abi.SIGHTS - 1 else None


def read_field(code: Section, pointer: str, layout: Layout, name: str) -> str:
    kind, offset = locate(layout, name)
    return code.load(kind, code.at(pointer, offset))


class _Writer:
    def __init__(self, shortcut: Shortcut) -> None:
        self.shortcut = shortcut
        self.size, self.lanes, self.traits = shortcut.size, shortcut.lanes, shortcut.traits
        self.code = Section(itertools.count(), None)
        arena = CheckState.group_arena if self.traits & Trait.GROUP else CheckState.global_arena
        self.arena = self.code.at("%state", arena.offset)
        self.code.require(self.code.let("icmp ne i64 %mask, 0"), "%done")

    def global_run(self) -> None:
        code, length = self.code, self.lanes * self.size
        self._require(f"icmp eq i64 %mask, {ones(self.lanes)}")
        self._require_aligned()
        self._require(f"icmp uge i64 %start, {self._sight('start')}")
        end, place = code.let(f"add i64 %start, {length}"), code.let(f"urem i64 %start, {abi.SPAN}")
        self._require(f"icmp slt i64 %start, {end}")
        self._require(f"icmp ule i64 {end}, {self._sight('end')}")
        self._run_marks(place, end, length // 4, None)
        if not self.traits & Trait.MAY_RACE:
            return
        code.require(code.let(f"icmp ne i64 {self._sight('is_written')}, 0"), "%done")
        kind, tags = f"<{length // 4} x i32>", self._shadow("word_tags", place)
        tag = code.let(f"add i32 %tag, {read_field(code, self.arena, Arena, 'party')}")
        code.do(f"call void @llvm.prefetch(ptr {code.at(tags, _TAGS_AHEAD)}, i32 1, i32 3, i32 1)")
        if self.shortcut.use != Use.WRITE:
            old = code.load(kind, tags, "volatile")
            new, is_easy = self._retag(old, tag, length // 4)
            is_same = self._is_zero(code.let(f"xor {kind} {old}, {new}"), length // 4)
            code.require(code.let(f"xor i1 {code.both(is_easy, is_same)}, true"), "%done")
        lock = self._lock_page(length)
        new, is_easy = self._retag(code.load(kind, tags), tag, length // 4)
        with code.unless(code.let(f"xor i1 {is_easy}, true"), likely=False):
            code.store(kind, new, tags)
            if self.shortcut.first_lane is not None:  # As `store_early` does in the core.
                data = code.load(kind, code.at("%scratch", ARRAY_BYTES + self.shortcut.first_lane * self.size))
                code.store(kind, data, code.let("inttoptr i64 %start to ptr"), "volatile")
        code.do(f"store atomic i64 0, ptr {lock} release, align 8")
        code.require(is_easy, _CANNOT)

    def _lock_page(self, length: int) -> str:
        code = self.code
        self._require(f"icmp ule i64 {code.let(f'urem i64 %start, {abi.TAG_PAGE}')}, {abi.TAG_PAGE - length}")
        number = code.let(f"urem i64 {code.let(f'udiv i64 %start, {abi.TAG_PAGE}')}, {abi.PAGE_LOCKS}")
        locks = code.let(f"inttoptr i64 {read_field(code, '%state', CheckState, 'page_locks')} to ptr")
        lock = code.let(f"getelementptr [{abi.LOCK_SPACING} x i64], ptr {locks}, i64 {number}")
        code.store("ptr", lock, code.at("%state", CheckState.page_lock.offset), "volatile")
        taken = code.let(f"cmpxchg ptr {lock}, i64 0, i64 {code.let('ptrtoint ptr %state to i64')} acquire monotonic")
        self._require(f"extractvalue {{i64, i1}} {taken}, 1")
        return lock

    def group_run(self) -> None:
        """Idle lanes may lie outside group memory. The shadows there are the thread's own, and are put back."""
        code = self.code
        self._require_aligned()
        if self.size < 4:
            self._require(f"icmp eq i64 %mask, {ones(self.lanes)}")
        past = code.let(f"sub i64 64, {code.let('call i64 @llvm.ctlz(i64 %mask, i1 true)')}")
        low, end = (
            code.let(f"add i64 %start, {code.let(f'mul i64 {lane}, {self.size}')}")
            for lane in (code.let("call i64 @llvm.cttz(i64 %mask, i1 true)"), past)
        )
        self._require(f"icmp sge i64 {low}, 0")
        self._require(f"icmp ule i64 {end}, {self._sight('end')}")
        count = self.lanes * self.size // 4
        busy = self._truths("%mask", [word * 4 // self.size for word in range(count)])
        self._group_words("%start", end, count, busy)

    def _group_words(self, start: str, end: str, count: int, busy: str) -> None:
        code, kind = self.code, f"<{count} x i32>"
        self._run_marks(start, end, count, busy)
        if self.traits & Trait.MAY_RACE:
            tags = self._shadow("word_tags", start)
            old = code.load(kind, tags, "volatile")  # Or LLVM makes a masked store, which is slower.
            new, is_easy = self._retag(old, "%tag", count, busy)
            code.require(is_easy, _CANNOT)
            code.store(kind, self._choose(busy, new, old, count), tags)

    def group_lanes(self) -> None:
        """Idle lanes do again what the first busy one does."""
        code, lanes, kind = self.code, self.lanes, f"<{self.lanes} x i32>"
        lane = code.let("call i64 @llvm.cttz(i64 %mask, i1 true)")
        first = code.load("i32", code.let(f"getelementptr i32, ptr %scratch, i64 {lane}"))
        given, busy = code.load(kind, "%scratch"), self._truths("%mask", range(lanes))
        places = self._choose(busy, given, code.repeat(32, [first], lanes), lanes)
        code.require(self._is_zero(code.let(f"and {kind} {places}, splat (i32 3)"), lanes), _CANNOT)
        highest = code.let(f"call i32 @llvm.vector.reduce.umax({kind} {places})")
        end = code.let(f"add i64 {code.let(f'zext i32 {highest} to i64')}, {self.size}")
        self._require(f"icmp ule i64 {end}, {self._sight('end')}")
        if self.size == 4:
            self._try_nearby(places, end)
        words = [code.let(f"add {kind} {places}, splat (i32 {offset})") for offset in range(0, self.size, 4)]
        with self._unless_written(end):
            for word in words:
                if self.traits & Trait.OVERWRITES:
                    self._scatter("marks", word, "zeroinitializer")
                else:
                    code.require(self._is_zero(self._gather("marks", word), lanes), _CANNOT)
        for word in words if self.traits & Trait.MAY_RACE else ():
            new, is_easy = self._retag(self._gather("word_tags", word), "%tag", lanes)
            code.require(is_easy, _CANNOT)
            self._scatter("word_tags", word, new)

    def _try_nearby(self, places: str, end: str) -> None:
        """Which lane has which word does not matter, so words that are close together are a run with gaps."""
        code, kind = self.code, f"<{self.lanes} x i32>"
        lowest = code.let(f"call i32 @llvm.vector.reduce.umin({kind} {places})")
        start = code.let(f"zext i32 {lowest} to i64")
        with code.unless(
            code.let(f"icmp ugt i64 {code.let(f'sub i64 {end}, {start}')}, {4 * _NEARBY_WORDS}"), likely=False
        ):
            distances = code.let(f"sub {kind} {places}, {code.repeat(32, [lowest], self.lanes)}")
            bits = code.let(f"shl {kind} splat (i32 1), {code.let(f'lshr {kind} {distances}, splat (i32 2)')}")
            mask = code.let(f"zext i32 {code.let(f'call i32 @llvm.vector.reduce.or({kind} {bits})')} to i64")
            self._group_words(start, end, _NEARBY_WORDS, self._truths(mask, range(_NEARBY_WORDS)))
            code.do("br label %done")
            code.label(code.name())

    def _run_marks(self, place: str, end: str, count: int, busy: str | None) -> None:
        code, kind = self.code, f"<{count} x i32>"
        with self._unless_written(end):
            marks, clear = self._shadow("marks", place), "zeroinitializer"
            if self.traits & Trait.OVERWRITES:
                kept = self._choose(busy, clear, code.load(kind, marks, "volatile"), count) if busy else clear
                code.store(kind, kept, marks)
            else:
                found = code.let(f"and {kind} {code.load(kind, marks)}, {busy or 'splat (i32 -1)'}")
                code.require(self._is_zero(found, count), _CANNOT)

    @contextmanager
    def _unless_written(self, end: str) -> Iterator[None]:
        """The core is called if it could move `written_end` on, so that later reads need no call at all."""
        code, known = self.code, self._sight("written_end")
        with code.unless(code.let(f"icmp ule i64 {end}, {known}"), likely=False):
            if self.traits == Trait.GROUP:
                self._require(f"icmp ne i8 {code.load('i8', self._shadow('marks', known))}, 0")
            yield

    def _retag(self, old: str, tag: str, count: int, busy: str | None = None) -> tuple[str, str]:
        """The core's `easy_tag`. Gives the new tags, and whether those of all busy lanes are right."""
        code, kind = self.code, f"<{count} x i32>"
        own = code.repeat(32, [tag], count)

        def agrees(wanted: str, bits: int) -> str:
            differences = code.let(f"and {kind} {code.let(f'xor {kind} {old}, {wanted}')}, splat (i32 {bits})")
            return self._compare("eq", differences, "zeroinitializer", count)

        if self.traits & Trait.GROUP:
            is_current = agrees(own, -(1 << abi.INTERVAL_SHIFT))
        else:
            window, size = (
                code.repeat(32, [read_field(code, self.arena, Arena, name)], count)
                for name in ("window", "window_size")
            )
            is_current = self._compare("ult", code.let(f"sub {kind} {old}, {window}"), size, count)
        is_fine, new = agrees(own, abi.OWNER_MASK), own
        if self.shortcut.use != Use.WRITE:
            shared = code.let(f"or {kind} {old}, splat (i32 {abi.SEVERAL})")
            new = self._choose(is_current, self._choose(is_fine, old, shared, count), own, count)
            own_write = code.let(f"and {kind} {is_fine}, {agrees(f'splat (i32 {Use.WRITE:d})', abi.USE_MASK)}")
            is_fine = code.let(f"or {kind} {own_write}, {agrees(own, abi.USE_MASK)}")
        matters = code.let(f"and {kind} {is_current}, {busy}") if busy else is_current
        is_hard = code.let(f"and {kind} {matters}, {code.let(f'xor {kind} {is_fine}, splat (i32 -1)')}")
        return new, self._is_zero(is_hard, count)

    # Truths are whole words, since LLVM makes slow code of long vectors of bits.

    def _compare(self, order: str, a: str, b: str, count: int) -> str:
        booleans = self.code.let(f"icmp {order} <{count} x i32> {a}, {b}")
        return self.code.let(f"sext <{count} x i1> {booleans} to <{count} x i32>")

    def _choose(self, truths: str, chosen: str, other: str, count: int) -> str:
        kind = f"<{count} x i32>"
        booleans = self.code.let(f"icmp slt {kind} {truths}, zeroinitializer")
        return self.code.let(f"select <{count} x i1> {booleans}, {kind} {chosen}, {kind} {other}")

    def _is_zero(self, words: str, count: int) -> str:
        any_bits = self.code.let(f"call i32 @llvm.vector.reduce.or(<{count} x i32> {words})")
        return self.code.let(f"icmp eq i32 {any_bits}, 0")

    def _truths(self, mask: str, lanes: Sequence[int]) -> str:
        code, bits = self.code, literal(32, [signed(1 << lane % 32, 32) for lane in lanes])
        halves = code.shuffle("<2 x i32>", code.let(f"bitcast i64 {mask} to <2 x i32>"), [lane // 32 for lane in lanes])
        return self._compare("eq", code.let(f"and <{len(lanes)} x i32> {halves}, {bits}"), bits, len(lanes))

    def _gather(self, shadow: str, places: str) -> str:
        kind = f"<{self.lanes} x i32>"
        return self.code.let(f"call {kind} @llvm.masked.gather({self._pointers(shadow, places)}, {kind} poison)")

    def _scatter(self, shadow: str, places: str, words: str) -> None:
        self.code.do(f"call void @llvm.masked.scatter(<{self.lanes} x i32> {words}, {self._pointers(shadow, places)})")

    def _pointers(self, shadow: str, places: str) -> str:
        pointers = self.code.let(f"getelementptr i8, ptr {self._shadow(shadow, '0')}, <{self.lanes} x i32> {places}")
        return f"<{self.lanes} x ptr> align 4 {pointers}, <{self.lanes} x i1> splat (i1 true)"

    def _shadow(self, name: str, place: str) -> str:
        code = self.code
        return code.at(code.let(f"inttoptr i64 {read_field(code, self.arena, Arena, name)} to ptr"), place)

    def _sight(self, name: str) -> str:
        return read_field(self.code, "%sight", Sight, name)

    def _require(self, instruction: str) -> None:
        self.code.require(self.code.let(instruction), _CANNOT)

    def _require_aligned(self) -> None:
        self._require(f"icmp eq i64 {self.code.let('and i64 %start, 3')}, 0")
