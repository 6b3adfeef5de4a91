"""Makes a kernel count its source instructions, lanes and bytes, for `--profile`. See `hsapy.abi.trace`.

Each instruction gets a marker, which `linearise` gives its mask. A block's markers then become sums in registers,
and a wave adds those to memory as it ends.
"""

import collections

from hsapy.abi.trace import STRIPE_BYTES, STRIPES, Counter
from hsapy.compiler.ir import Builder, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.linearise import linearise
from hsapy.compiler.passes.variables import demote

_SPACES = {"global": Counter.GLOBAL, "constant": Counter.GLOBAL, "group": Counter.GROUP, "private": Counter.PRIVATE}
_MEMORY = (op.LOAD, op.STORE, op.ATOMIC, op.COMPARE_SWAP)
_MARKER = "instruction"


def mark_instruction(b: Builder, lanes: Value) -> None:
    """A front end that makes the wave form calls this as each instruction begins, with the lanes enabled for it."""
    b.emit(op.SERVICE, 64, (b.constant(64, 0), b.constant(64, 0), lanes), _MARKER)


def count_work(kernel: Kernel, *, from_machine_code: bool) -> Kernel:
    """The argument is used up."""
    if any(block.phis for block in kernel.blocks):
        demote(kernel)
    scalar_sites = {n for n, site in enumerate(kernel.sites) if from_machine_code and site.text.startswith("s_")}
    classes = collections.defaultdict(int, dict.fromkeys(scalar_sites, Counter.SCALAR))
    for value in kernel.values():
        if value.site not in scalar_sites or value.operation is op.BARRIER:
            classes[value.site] = max(classes[value.site], _class_of(value))
    if not from_machine_code:
        _mark_sites(kernel)
    return _Sums(linearise(kernel) if kernel.form == "lane" else kernel, classes).replace_markers()


def _mark_sites(kernel: Kernel) -> None:
    """An instruction that became several blocks counts in the first."""
    b, seen = Builder(kernel), {0}
    for block in kernel.blocks:
        b.start(block)
        sites = {value.site for value in block.values} | {block.site}
        for site in sorted(sites - seen):
            b.site = site
            mark_instruction(b, b.true)
        seen |= sites


def _class_of(value: Value) -> int:
    """An instruction has the highest class of its operations."""
    if value.operation is op.BARRIER:
        return Counter.BARRIER
    if value.operation in (op.ATOMIC, op.COMPARE_SWAP):
        return Counter.ATOMIC
    return _SPACES[value.attribute.space] if value.operation in _MEMORY else Counter.VECTOR


class _Sums:
    def __init__(self, kernel: Kernel, classes: dict[int, int]) -> None:
        self._kernel = kernel
        self._classes = classes  # By site.
        self._b = Builder(kernel)
        self._sums: dict[int, Variable] = {}

    def replace_markers(self) -> Kernel:
        b, blocks = self._b, list(self._kernel.blocks)
        for block in blocks:
            values, block.values = block.values, []
            b.start(block)
            b.site = block.site
            runs = collections.defaultdict(list)
            for value in values:
                if value.attribute is _MARKER:
                    runs[value.args[-1]].append(self._classes[value.site])
                else:
                    block.values.append(value)
                    self._count_bytes(value)
            for mask, classes in runs.items():
                self._count_run(classes, mask)
            b.leave(block.condition, block.targets)
        for block in blocks:
            if not block.targets:
                b.start(block)
                self._publish()
        b.start(b.new_block())
        for total in self._sums.values():
            b.set(total, 0)
        b.jump(blocks[0])
        self._kernel.blocks.insert(0, self._kernel.blocks.pop())
        return self._kernel

    def _lanes_in(self, mask: Value) -> Value:
        b = self._b
        return b.resize(b.popcount(b.ballot(b.and_(mask, b.active()))), 64)

    def _add(self, counter: int, amount: Value) -> None:
        total = self._sums.setdefault(counter, Variable(64, f"count{counter}", uniform=True))
        self._b.set(total, self._b.add(self._b.get(total), amount))

    def _count_run(self, classes: list[int], mask: Value) -> None:
        b = self._b
        lanes = self._lanes_in(mask)
        ran = b.resize(b.ne(lanes, 0), 64)
        for counter, count in collections.Counter(classes).items():
            self._add(counter, b.constant(64, count) if counter == Counter.SCALAR else b.mul(ran, count))
        if wide := len(classes) - classes.count(Counter.SCALAR):
            self._add(Counter.LANES_USED, b.mul(lanes, wide))
            self._add(Counter.LANES_OFFERED, b.mul(ran, wide * self._kernel.wave_size))

    def _count_bytes(self, value: Value) -> None:
        if value.operation not in _MEMORY or value.attribute.space != "global":
            return
        if self._classes[value.site] == Counter.SCALAR:
            return
        moved = self._b.mul(self._lanes_in(value.args[-1]), value.data_bits // 8)
        if value.operation is not op.STORE:
            self._add(Counter.BYTES_READ, moved)
        if value.operation is not op.LOAD:
            self._add(Counter.BYTES_WRITTEN, moved)

    def _publish(self) -> None:
        b = self._b
        row = b.add(b.launch("counts"), b.resize(b.mul(b.and_(b.unit(), STRIPES - 1), STRIPE_BYTES), 64))
        first_lane = b.eq(b.lane_id(), 0)
        for counter, total in self._sums.items():
            b.atomic("global", "add", b.add(row, 8 * counter), b.get(total), first_lane)
