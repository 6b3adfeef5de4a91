"""Races between work-groups in global memory, and between a group's waves in group memory."""

from typing import NamedTuple

from hsapy.abi.checks import INTERVAL_SHIFT, NUMBER_SHIFT, PARTY_SHIFT, TAG_SPAN, Suspicion, Use
from hsapy.abi.launch import GROUP_LIMIT
from hsapy.compiler.checks.probes import Check, Probes, Touch
from hsapy.compiler.ir import Access, Value, Variable
from hsapy.compiler.ir import operations as op


class _Arena(NamedTuple):
    suspicion: Suspicion
    place: Value  # Of the tag.
    window: Value
    window_size: Value
    party: Value


class Races(Check):
    """A party that has read an atomic may have been told to go ahead, so the core excuses it from then on."""

    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self.told = {news: Variable(1, "told", uniform=True) for news in (Suspicion.ACQUIRED, Suspicion.POLLED)}
        self.used = {arg for value in probes.kernel.values() for arg in value.args}
        changed = (value for value in probes.kernel.values() if value.operation.kind == "effect")
        self.written = {value.attribute.space for value in changed if isinstance(value.attribute, Access)}

    def at_start(self) -> None:
        for told in self.told.values():
            self.b.set(told, self.b.false)

    def before_barrier(self, lanes: Value) -> None:
        self.b.set(self.told[Suspicion.POLLED], self.b.false)

    def before_access(self, touch: Touch) -> None:
        if touch.space == "private" or touch.space not in self.written:
            return
        coherent = touch.value.attribute.coherent
        if coherent and touch.value in self.used:
            self._note_reading(Suspicion.POLLED)
            if touch.space == "global":
                self._note_reading(Suspicion.ACQUIRED)
        if not coherent or touch.use is Use.ATOMIC:
            self._compare(touch, self._arena(touch))

    def _note_reading(self, news: Suspicion) -> None:
        b = self.b
        with b.when(b.not_(b.get(self.told[news]))):
            self.probes.tell_once(news)
            b.set(self.told[news], b.true)

    def _arena(self, touch: Touch) -> _Arena:
        b, state, scale = self.b, self.probes.state, 32 // min(touch.bits, 32)
        if touch.space == "global":
            plane = b.add(state("tags"), scale * TAG_SPAN)
            place = b.add(b.mul(b.and_(touch.address, TAG_SPAN - 1), scale), plane)
            return _Arena(Suspicion.GLOBAL_RACE, place, state("window"), state("window_size"), state("party"))
        place = b.add(b.mul(b.resize(touch.address, 64), scale), self.probes.group_shadow(scale * GROUP_LIMIT))
        window = b.get(self.probes.interval)
        party = b.add(window, b.shl(b.wave_id(), PARTY_SHIFT))
        return _Arena(Suspicion.GROUP_RACE, place, window, b.constant(32, 1 << INTERVAL_SHIFT), party)

    def _compare(self, touch: Touch, arena: _Arena) -> None:
        """A tag keeps the first read, until a write replaces it. Of 8 bytes, the first 4 stand for all."""
        b = self.b
        old = b.load("global", 32, arena.place, touch.mask)
        if touch.use is Use.WRITE:
            self._update(touch, arena, old)
            return
        # Most reads find that the same has been done before. Turned so, a tag of another use is far above the window.
        change = b.sub(old, b.add(arena.window, touch.use))
        is_news = b.uge(b.funnel(change, change, NUMBER_SHIFT), b.lshr(arena.window_size, NUMBER_SHIFT))
        with self.probes.if_any(b.and_(touch.mask, is_news)):
            self._update(touch, arena, old)

    def _update(self, touch: Touch, arena: _Arena, old: Value) -> None:
        b, mask = self.b, touch.mask
        mine = b.add(arena.party, self.probes.number(touch) << NUMBER_SHIFT | touch.use)
        current = b.ult(b.sub(old, arena.window), arena.window_size)
        clash = b.and_(b.and_(mask, current), b.ugt(b.xor(old, mine), (1 << PARTY_SHIFT) - 1))
        if touch.use is not Use.WRITE:
            clash = b.and_(clash, b.ne(b.and_(old, (1 << NUMBER_SHIFT) - 1), touch.use))
            mine = b.select(b.or_(clash, b.not_(current)), mine, old)
        self._report(touch, arena, clash, old)
        b.store("global", arena.place, mine, mask)

    def _report(self, touch: Touch, arena: _Arena, clash: Value, old: Value) -> None:
        b = self.b
        with self.probes.if_any(clash):
            if touch.value.operation is op.STORE:  # Many may set a flag to the same value.
                held = b.load(touch.space, touch.bits, touch.address, clash)
                repeats = b.and_(b.eq(held, touch.value.args[1]), b.ne(b.and_(old, Use.WRITE), 0))
                clash = b.and_(clash, b.not_(repeats))
            self.probes.suspect(arena.suspicion, touch, clash, old)
