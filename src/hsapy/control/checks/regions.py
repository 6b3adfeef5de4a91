"""Tells the core's checks of global memory as it is allocated and freed.

Other memory that kernels may reach, such as a locked range, is admitted when they first do.
"""

from collections import deque
from collections.abc import Callable, Iterable

from ...abi.checks import RegionKind
from ..client import Client
from ..memory.ranges import Range

MARKED_BYTES = 256 * 2**20  # Marks and poison commit memory, so larger allocations get neither.
QUARANTINE_BYTES = 256 * 2**20
QUARANTINE_BLOCKS = 2048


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
        if block.size > QUARANTINE_BYTES:
            self._release(client, block)
            return
        _set_region(client, block, RegionKind.FREED)
        self.blocks.append(block)
        self.bytes += block.size
        while self.bytes > QUARANTINE_BYTES or len(self.blocks) > QUARANTINE_BLOCKS:
            self.bytes -= self.blocks[0].size
            self._release(client, self.blocks.popleft())

    def _release(self, client: Client, block: Freed) -> None:
        _set_region(client, block, 0)
        block.release(client)

    def forget(self) -> None:
        self.blocks.clear()
        self.bytes = 0


quarantine = Quarantine()


def nearest(ranges: Iterable[Range], address: int) -> Range | None:
    return min(ranges, key=lambda each: max(each.start - address, address + 1 - each.end), default=None)


def note_allocation(client: Client, block: Range) -> None:
    _set_region(client, block, RegionKind.ALLOCATED)


def mark_unwritten(client: Client, block: Range) -> None:
    if block.size <= MARKED_BYTES:
        _set_region(client, block, RegionKind.UNWRITTEN)


def admit(client: Client, block: Range, address: int) -> None:
    client.helper_later("core_admit", block.start, block.size, address)


def dismiss(client: Client, block: Range) -> None:
    client.helper_later("core_dismiss", block.start, block.size)


def _set_region(client: Client, block: Range, kind: int) -> None:
    client.helper_later("core_set_region", block.start, block.size, kind)
