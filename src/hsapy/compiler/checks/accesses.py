"""Shows the core each access of global and group memory. It checks them for bounds, unwritten bytes and races."""

import functools

from hsapy.abi import checks as abi
from hsapy.abi.checks import Trait, Use
from hsapy.compiler.checks.instructions import Touch
from hsapy.compiler.checks.probes import Check, Probes
from hsapy.compiler.ir import Access, Block, Kernel, Value
from hsapy.compiler.ir import operations as op


class Accesses(Check):
    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self.used = {arg for value in probes.kernel.values() for arg in value.args}
        self.writes_global = any(_writes(value, "global") for value in probes.kernel.values())
        self.contested = _contested_group_accesses(probes.kernel)
        self.sights = 0
        self.unwritten: dict[Value, Value] = {}  # For each speculative load, a bit for each lane that found no value.

    def before_access(self, touch: Touch) -> None:
        b, is_machine_code = self.b, self.probes.from_machine_code
        if touch.space == "private":
            return
        if is_machine_code and touch.space == "constant":  # Compilers round a scalar load up.
            self._observe(touch, touch.mask, 1)
        elif is_machine_code and touch.space == "group" and touch.use is Use.READ:
            for piece in touch.apart():
                self.unwritten[piece.first] = self._observe(piece, piece.mask, piece.size, Trait.SPECULATIVE)
        else:
            whole = functools.reduce(b.and_, dict.fromkeys(piece.args[-1] for piece in touch.pieces))
            self._observe(touch, whole, touch.size)
            if whole is not touch.mask:
                first = touch.apart()[0]
                self._observe(first, b.and_(touch.mask, b.not_(whole)), first.size)

    def _observe(self, touch: Touch, mask: Value, size: int, more: int = 0) -> Value:
        b, traits = self.b, self._traits(touch) | more
        word, party, data = traits | touch.use | size << abi.SIZE_SHIFT, b.constant(32, 0), []
        if touch.space != "group":
            word |= min(self.sights, abi.SIGHTS - 1) << abi.SIGHT_SHIFT
            self.sights += 1
        if traits & Trait.MAY_RACE:
            word |= (self.probes.number(touch) << abi.NUMBER_SHIFT | touch.use) << abi.TAG_SHIFT
            data = [piece.args[1] for piece in touch.pieces if touch.use is Use.WRITE]
            if touch.space == "group":
                party = b.add(b.get(self.probes.interval), b.shl(b.wave_id(), abi.PARTY_SHIFT))
        operands = (touch.address, b.launch("checks"), party, *data, mask)
        return b.emit(op.OBSERVE, b.kernel.wave_size if traits & Trait.SPECULATIVE else 0, operands, word)

    def _traits(self, touch: Touch) -> int:
        """Atomic and volatile loads and stores are meant to be shared, and so is what is compared and swapped."""
        first, access = touch.first, touch.first.attribute
        contested = first in self.contested or (touch.space == "global" and self.writes_global)
        flags = {
            Trait.GROUP: touch.space == "group",
            Trait.MAY_RACE: contested and (not access.coherent or first.operation is op.ATOMIC),
            Trait.ACQUIRES: access.coherent and not self.used.isdisjoint(touch.pieces),
            Trait.OVERWRITES: touch.use is Use.WRITE or access.atomic == "swap",
        }
        return sum(trait.value for trait, holds in flags.items() if holds)


def _writes(value: Value, space: str) -> bool:
    return isinstance(value.attribute, Access) and value.attribute.space == space and value.operation is not op.LOAD


def _contested_group_accesses(kernel: Kernel) -> set[Value]:
    """Those that may come after the same barrier as a write to group memory. Sets of barriers are kept as bits."""
    barriers = {value: 2 << n for n, value in enumerate(v for v in kernel.values() if v.operation is op.BARRIER)}
    arriving: dict[Block, int] = {kernel.blocks[0]: 1}
    after: dict[Value, int] = {}
    pending = [kernel.blocks[0]]
    while pending:
        block = pending.pop()
        latest = arriving[block]
        for value in block.values:
            latest = barriers.get(value, latest)
            if isinstance(value.attribute, Access) and value.attribute.space == "group":
                after[value] = latest
        for target in block.targets:
            if latest & ~arriving.get(target, 0):
                arriving[target] = arriving.get(target, 0) | latest
                pending.append(target)
    written = functools.reduce(int.__or__, (bits for value, bits in after.items() if _writes(value, "group")), 0)
    return {value for value, bits in after.items() if bits & written}
