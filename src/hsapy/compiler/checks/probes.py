"""Walks a kernel, and lets each check add code at the points that concern it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from hsapy.abi import checks as abi
from hsapy.abi.checks import CheckState, Suspicion, Use
from hsapy.abi.launch import Service
from hsapy.compiler.ir import Access, Block, Builder, Kernel, Space, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import Operand
from hsapy.compiler.passes.variables import demote


class Touch(NamedTuple):
    """A memory operation, which may be one piece of a wider instruction."""

    value: Value
    mask: Value
    bits: int
    piece: int
    last_piece: int

    @property
    def space(self) -> Space:
        space: Space = self.value.attribute.space
        return space

    @property
    def address(self) -> Value:
        return self.value.args[0]

    @property
    def use(self) -> Use:
        return {op.LOAD: Use.READ, op.STORE: Use.WRITE}.get(self.value.operation, Use.ATOMIC)

    @property
    def overwrites(self) -> bool:
        return self.use is Use.WRITE or self.value.attribute.atomic == "swap"


class Check:
    """Each method may add code through `b`, which is placed at that point of the kernel."""

    def __init__(self, probes: "Probes") -> None:
        self.probes = probes
        self.b = probes.b

    def at_start(self) -> None:
        pass

    def before_access(self, touch: Touch) -> Value | None:
        """It may give a narrower mask, for the checks after it."""

    def after_value(self, value: Value) -> None:
        pass

    def before_barrier(self, lanes: Value) -> None:
        pass

    def at_end(self) -> None:
        pass


def mark_barriers(kernel: Kernel) -> None:
    """A barrier has no mask, so a service before it stands in. Front ends that make the wave form add their own."""
    b = Builder(kernel)
    for block in kernel.blocks:
        values, block.values = block.values, []
        b.start(block)
        for value in values:
            if value.operation is op.BARRIER:
                b.service(Service.CHECK)
            block.values.append(value)


class Probes:
    def __init__(self, kernel: Kernel, from_machine_code: bool) -> None:
        if any(block.phis for block in kernel.blocks):
            demote(kernel)
        self.kernel = kernel
        self.from_machine_code = from_machine_code
        self.b = Builder(kernel)
        self.interval = Variable(32, "interval", uniform=True)
        self._numbered: list[int] = []
        self._state: dict[str, Value] = {}

    def run(self, checks: Sequence[Check]) -> Kernel:
        b, blocks = self.b, self.kernel.blocks
        self.kernel.blocks = []
        b.start(b.new_block())
        self._state = {name: self.load_state(name, "constant") for name, *_ in CheckState._fields_}
        b.set(self.interval, self.state("first_interval"))
        for check in checks:
            check.at_start()
        b.jump(blocks[0])
        for block in blocks:
            self._rebuild(block, checks)
        self.kernel.sites += [self.kernel.sites[site] for site in reversed(self._numbered)]
        return self.kernel

    def _rebuild(self, block: Block, checks: Sequence[Check]) -> None:
        b, values, way_out, site = self.b, block.values, (block.condition, block.targets), block.site
        touches, block.values = self._touches(values), []
        self.kernel.blocks.append(block)
        b.start(block)
        lanes = b.true
        for value in values:
            b.site = value.site
            if value.operation is op.SERVICE and value.attribute is Service.CHECK:
                lanes = value.args[-1]
                continue
            if value in touches:
                touch = touches[value]
                for check in checks:
                    touch = touch._replace(mask=check.before_access(touch) or touch.mask)
            elif value.operation is op.BARRIER:
                b.set(self.interval, b.add(b.get(self.interval), 1 << abi.INTERVAL_SHIFT))
                for check in checks:
                    check.before_barrier(lanes)
            b.block.values.append(value)
            for check in checks:
                check.after_value(value)
        b.site = site
        for check in () if way_out[1] else checks:
            check.at_end()
        b.leave(*way_out)

    def _touches(self, values: list[Value]) -> dict[Value, Touch]:
        instructions: dict[object, list[Value]] = {}
        for value in values:
            if isinstance(value.attribute, Access):
                key = (value.site, value.operation, value.attribute) if self.from_machine_code else value
                instructions.setdefault(key, []).append(value)
        return {
            value: Touch(value, value.args[-1], value.data_bits, piece, len(pieces) - 1)
            for pieces in instructions.values()
            for piece, value in enumerate(pieces)
        }

    def state(self, name: str) -> Value:
        """A field of `CheckState` that does not change while the group runs."""
        return self._state[name]

    def load_state(self, name: str, space: Space = "global") -> Value:
        field = getattr(CheckState, name)
        return self.b.load(space, 8 * field.size, self.b.add(self.b.launch("checks"), field.offset))

    def group_shadow(self, offset: int) -> Value:
        return self.b.add(self.b.launch("checks"), abi.GROUP_SHADOW_OFFSET + offset)

    def number(self, touch: Touch) -> int:
        """What stands for the access's site in a tag."""
        if self._numbered[-1:] != [touch.value.site]:
            if len(self._numbered) == abi.UNNUMBERED:
                return int(abi.UNNUMBERED)
            self._numbered.append(touch.value.site)
        return len(self._numbered) - 1

    def if_any(self, mask: Value) -> AbstractContextManager[None]:
        return self.b.when(self.b.occupied(mask))

    def suspect(self, suspicion: Suspicion, touch: Touch, mask: Value, tag: Operand = 0) -> None:
        """Have the core look at these lanes of an access."""
        fields = touch.use << abi.USE_SHIFT | touch.bits // 8 << abi.SIZE_SHIFT
        fields |= touch.piece << abi.PIECE_SHIFT | touch.last_piece << abi.LAST_PIECE_SHIFT
        self.tell(suspicion | fields, touch.address, mask, tag)

    def tell(self, news: int, address: Value, mask: Value, tag: Operand = 0) -> None:
        self.b.service(Service.CHECK, self.b.resize(address, 64), self.b.pack(news, tag), mask)

    def tell_once(self, news: Suspicion) -> None:
        """For the whole wave, with its interval."""
        self.tell(news, self.b.get(self.interval), self.b.eq(self.b.lane_id(), 0))


def in_each_byte(byte: int, bits: int) -> int:
    return int.from_bytes(bytes([byte]) * (bits // 8))
