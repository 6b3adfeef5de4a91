"""Takes pages from the client's address space and gives them back, with a guard on each side.

Small blocks are slots in arenas, in which whatever is not allocated is guarded. Large blocks are mappings of their
own, on huge pages. Nothing is committed until it is touched, and every block starts out zero.
"""

from collections import defaultdict, deque

from ..client import Client
from ..linux import (
    HUGE_PAGE,
    MADV_DONTNEED,
    MADV_GUARD_INSTALL,
    MADV_GUARD_REMOVE,
    MADV_HUGEPAGE,
    MAP_ANONYMOUS,
    MAP_FIXED,
    MAP_NORESERVE,
    MAP_PRIVATE,
    PAGE,
    PROT_NONE,
    READ_WRITE,
    round_up,
)

ARENA_SLOTS = 256
# A guard made by mprotect splits a mapping in three, and Linux allows 65,530 mappings. Most are left to the program.
PROTECTED_BLOCKS = 8192


def map_zeros(client: Client, size: int, protection: int = READ_WRITE, at: int = 0, replace: bool = False) -> int:
    flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (MAP_FIXED if replace else 0)
    return client.syscall("mmap", at, size, protection, flags, -1, 0)


class Guards:
    """A way to make pages fault. This one does not: it serves once the others have run out."""

    cost = 0  # Out of PROTECTED_BLOCKS, for each block.

    def close(self, client: Client, start: int, size: int) -> None:
        """Also drops the pages' contents."""
        client.syscall("madvise", start, size, MADV_DONTNEED)

    def open(self, client: Client, start: int, size: int) -> None:
        pass


class MarkerGuards(Guards):
    """Marks in the page tables, which cost no mappings. Linux has them from 6.13."""

    def close(self, client: Client, start: int, size: int) -> None:
        client.syscall("madvise", start, size, MADV_GUARD_INSTALL)

    def open(self, client: Client, start: int, size: int) -> None:
        client.syscall_later("madvise", start, size, MADV_GUARD_REMOVE)


class ProtectionGuards(Guards):
    cost = 1

    def close(self, client: Client, start: int, size: int) -> None:
        map_zeros(client, size, PROT_NONE, start, replace=True)

    def open(self, client: Client, start: int, size: int) -> None:
        client.syscall("mprotect", start, size, READ_WRITE)


class Mapping:
    """An arena, or a large block with the slack around it."""

    def __init__(self, start: int, size: int, guards: Guards, slot_bytes: int) -> None:
        self.start = start
        self.size = size
        self.guards = guards
        self.slot_bytes = slot_bytes  # 0 for a large block.


class AddressSpace:
    def __init__(self) -> None:
        self._mappings: set[Mapping] = set()
        # By size. The slot that was freed longest ago goes first, so that a stale pointer faults for longer.
        self._free_slots: defaultdict[int, deque[tuple[int, Mapping]]] = defaultdict(deque)
        self._protected_blocks = 0

    def take(self, client: Client, size: int, alignment: int) -> tuple[int, Mapping]:
        size = round_up(size, PAGE)
        if size >= HUGE_PAGE or alignment > PAGE:
            return self._take_large(client, size, max(alignment, HUGE_PAGE))
        slot_bytes = (1 << (size - 1).bit_length()) + PAGE
        slots = self._free_slots[slot_bytes]
        if not slots:
            arena = self._map(client, PAGE + ARENA_SLOTS * slot_bytes, ARENA_SLOTS, slot_bytes)
            arena.guards.close(client, arena.start, arena.size)
            slots.extend((arena.start + PAGE + index * slot_bytes, arena) for index in range(ARENA_SLOTS))
        start, arena = slots[0]
        arena.guards.open(client, start, size)
        return slots.popleft()

    def give_back(self, client: Client, start: int, size: int, mapping: Mapping) -> None:
        if mapping.slot_bytes:
            mapping.guards.close(client, start, round_up(size, PAGE))
            self._free_slots[mapping.slot_bytes].append((start, mapping))
        else:
            client.syscall("munmap", mapping.start, mapping.size)
            self._mappings.remove(mapping)
            self._protected_blocks -= mapping.guards.cost

    def clear(self, client: Client) -> None:
        self._free_slots.clear()
        self._protected_blocks = 0
        while self._mappings:
            mapping = self._mappings.pop()
            client.syscall("munmap", mapping.start, mapping.size)

    def _take_large(self, client: Client, size: int, alignment: int) -> tuple[int, Mapping]:
        mapping = self._map(client, alignment + size + PAGE, 1, 0)
        start = round_up(mapping.start + PAGE, alignment)
        _advise(client, mapping.start, mapping.size, MADV_HUGEPAGE)
        mapping.guards.close(client, mapping.start, start - mapping.start)
        mapping.guards.close(client, start + size, mapping.start + mapping.size - start - size)
        return start, mapping

    def _map(self, client: Client, size: int, blocks: int, slot_bytes: int) -> Mapping:
        start = map_zeros(client, size)
        if _advise(client, start, PAGE, MADV_GUARD_INSTALL):
            guards: Guards = MarkerGuards()
        else:
            guards = ProtectionGuards() if self._protected_blocks + blocks <= PROTECTED_BLOCKS else Guards()
        self._protected_blocks += guards.cost * blocks
        mapping = Mapping(start, size, guards, slot_bytes)
        self._mappings.add(mapping)
        return mapping


def _advise(client: Client, start: int, size: int, advice: int) -> bool:
    """Whether this kernel took the advice."""
    try:
        client.syscall("madvise", start, size, advice)
    except OSError:
        return False
    return True
