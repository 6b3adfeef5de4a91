"""Walks a kernel, and lets each check add code at the points that concern it."""

from collections.abc import Sequence

from hsapy.abi import checks as abi
from hsapy.abi.checks import CheckState, Suspicion
from hsapy.abi.launch import Service
from hsapy.compiler.checks.instructions import Touch, with_touches
from hsapy.compiler.ir import Block, Builder, Kernel, Space, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import Operand
from hsapy.compiler.passes.variables import demote


class Check:
    """Each method may add code through `b`, which is placed at that point of the kernel."""

    def __init__(self, probes: Probes) -> None:
        self.probes = probes
        self.b = probes.b

    def at_start(self) -> None:
        pass

    def before_access(self, touch: Touch) -> None:
        pass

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
    private_bytes: Value

    def __init__(self, kernel: Kernel, from_machine_code: bool) -> None:
        if any(block.phis for block in kernel.blocks):
            demote(kernel)
        self.kernel = kernel
        kernel.checked = True
        self.from_machine_code = from_machine_code
        self.b = Builder(kernel)
        self.interval = Variable(32, "interval", uniform=True)
        self._numbered: list[int] = []

    def run(self, checks: Sequence[Check]) -> Kernel:
        b, blocks = self.b, self.kernel.blocks
        self.kernel.blocks = []
        b.start(b.new_block())
        self.private_bytes = self.load_state("private_bytes", "constant")
        b.set(self.interval, self.load_state("first_interval", "constant"))
        for check in checks:
            check.at_start()
        b.jump(blocks[0])
        for block in blocks:
            self._rebuild(block, checks)
        self.kernel.sites += [self.kernel.sites[site] for site in reversed(self._numbered)]
        return self.kernel

    def _rebuild(self, block: Block, checks: Sequence[Check]) -> None:
        b, values, way_out, site = self.b, block.values, (block.condition, block.targets), block.site
        block.values = []
        self.kernel.blocks.append(block)
        b.start(block)
        lanes = b.true
        for value in with_touches(values):
            if isinstance(value, Touch):
                b.site = value.first.site
                for check in checks:
                    check.before_access(value)
                continue
            b.site = value.site
            if value.operation is op.SERVICE and value.attribute is Service.CHECK:
                lanes = value.args[-1]
                continue
            if value.operation is op.BARRIER:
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

    def load_state(self, name: str, space: Space = "global") -> Value:
        field = getattr(CheckState, name)
        return self.b.load(space, 8 * field.size, self.b.add(self.b.launch("checks"), field.offset))

    def number(self, touch: Touch) -> int:
        """What stands for the access's site in a tag."""
        if self._numbered[-1:] != [touch.first.site]:
            if len(self._numbered) == abi.UNNUMBERED:
                return int(abi.UNNUMBERED)
            self._numbered.append(touch.first.site)
        return len(self._numbered) - 1

    def suspect(self, suspicion: Suspicion, touch: Touch, mask: Value) -> None:
        """Have the core look at these lanes of an access."""
        self.tell(suspicion, touch.address, mask, touch.use | touch.size << abi.SIZE_SHIFT)

    def tell(self, news: Suspicion, address: Value, mask: Value, low: int = 0, high: Operand = 0) -> None:
        """The mask is mostly empty."""
        b = self.b
        with b.when(b.occupied(mask)):
            b.service(Service.CHECK, b.resize(address, 64), b.pack(news << abi.NEWS_SHIFT | low, high), mask)
