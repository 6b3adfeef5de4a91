"""Keeps the shades of global memory true as it is allocated, lent and freed.

Other memory that kernels may reach, such as a locked range or most of a huge allocation, is shaded when they first do.
"""

from collections import deque
from collections.abc import Callable

from ...abi.checks import Shade
from ..client import Client
from ..linux import PAGE, round_up
from ..memory.ranges import Range

EAGER_BYTES = 256 * 2**20  # Shading and poisoning commit memory, so larger allocations get neither.
QUARANTINE_BYTES = 256 * 2**20
QUARANTINE_BLOCKS = 2048
LAZY_BYTES = 2**20
FENCE_BYTES = 2**16


class Freed(Range):
    __slots__ = ("release",)

    def __init__(self, start: int, size: int, release: Callable[[Client], None]) -> None:
        super().__init__(start, size)
        self.release = release


class Quarantine:
    """Freed blocks, whose addresses are not used again for a while."""

    def __init__(self) -> None:
        self.blocks: deque[Freed] = deque()
        self.bytes = 0

    def add(self, client: Client, block: Freed) -> None:
        if block.size > EAGER_BYTES:
            self._release(client, block)
            return
        shade(client, block.start, block.size, Shade.REACHABLE | Shade.FREED)
        self.blocks.append(block)
        self.bytes += block.size
        while self.bytes > QUARANTINE_BYTES or len(self.blocks) > QUARANTINE_BLOCKS:
            self.bytes -= self.blocks[0].size
            self._release(client, self.blocks.popleft())

    def _release(self, client: Client, block: Freed) -> None:
        unshade(client, block.start - PAGE, round_up(block.size, PAGE) + 2 * PAGE)
        block.release(client)

    def nearest(self, address: int) -> Range | None:
        return nearest(self.blocks, address)

    def forget(self) -> None:
        self.blocks.clear()
        self.bytes = 0


quarantine = Quarantine()
loans: dict[int, list[Range]] = {}  # By kernel object, the arrays of Python's launches that are in flight.


def nearest(ranges: "deque[Freed] | list[Range]", address: int) -> Range | None:
    return min(ranges, key=lambda each: max(each.start - address, address + 1 - each.end), default=None)


def shade(client: Client, start: int, size: int, added: int, kept: int = 0) -> None:
    client.helper("core_shade", start, size, kept, added)


def unshade(client: Client, start: int, size: int) -> None:
    client.helper("core_unshade", start, size)


def shade_allocation(client: Client, block: Range) -> None:
    outside = Shade.REACHABLE | Shade.OUTSIDE
    shade(client, block.start - PAGE, PAGE, outside)
    shade(client, block.end, -block.size % PAGE + PAGE, outside)
    if block.size <= EAGER_BYTES:
        shade(client, block.start, block.size, Shade.REACHABLE)


def mark_unwritten(client: Client, block: Range) -> None:
    if block.size <= EAGER_BYTES:
        client.helper("core_poison", block.start, round_up(block.size, PAGE))
        shade(client, block.start, block.size, Shade.REACHABLE | Shade.UNWRITTEN)


def shade_around(client: Client, block: Range, address: int) -> None:
    start, end = max(block.start, address - LAZY_BYTES), min(block.end, address + LAZY_BYTES)
    shade(client, start, end - start, Shade.REACHABLE, kept=0xFF)


def set_fences(client: Client, arrays: list[Range], *, standing: bool) -> None:
    fences = [Range(start, FENCE_BYTES) for array in arrays for start in (array.start - FENCE_BYTES, array.end)]
    for fence in fences:
        shade(client, fence.start, fence.size, Shade.FENCE * standing, kept=0xFF ^ Shade.FENCE)
    for fence in fences if standing else ():
        for array in arrays:
            start, end = max(fence.start, array.start), min(fence.end, array.end)
            if start < end:
                shade(client, start, end - start, 0, kept=0xFF ^ Shade.FENCE)
