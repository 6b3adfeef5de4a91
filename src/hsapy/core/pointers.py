"""Remembers what the control process has said of pointers, since HIP asks five times for each copy."""

from typing import Annotated, Final

from ..abi.amd.pools import PointerInfo, PointerType
from ..abi.hsa.system import Status
from ..abi.records import PointerRange
from ..abi.wire import PASS_ON
from .bridge import ask_aside, bridge, hand_over_recent
from .c import NULL, Array, Inline, Struct, address, atomic_load, blank, field, memcpy, nth, sizeof, u32, u64, word
from .pools import find_pool
from .recent import find_recent, recent
from .threads import Lock, acquire, release


REMEMBERED_RANGES: Final = 32


class KnownPointers(Struct):
    lock: Inline[Lock]
    changes: int  # `bridge.changes` when these were true.
    count: int  # Of all that were learnt since; the latest are kept.
    ranges: Annotated[Array[Inline[PointerRange]], REMEMBERED_RANGES]


known_pointers = blank(KnownPointers)


def hsa_amd_pointer_info(pointer: u64, info: PointerInfo, allocate: u64, count: u64, accessible: u64) -> u64:
    if not pointer or not info or not info.size:
        return Status.ERROR_INVALID_ARGUMENT
    found = blank(PointerRange)
    if not describe_recent(pointer, found.info) and not recall_pointer(pointer, found):
        changes = atomic_load(address(bridge.changes))
        status: u32 = ask_aside(b"hsapy_describe_pointer", pointer, word(found), 0)
        if status:
            return status
        remember_pointers(found, changes)
    found.info.size = min(info.size, sizeof(PointerInfo))
    memcpy(info, found.info, found.info.size)
    if allocate and count and accessible:
        return PASS_ON  # For the list of agents.
    return Status.SUCCESS


def recall_pointer(pointer: u64, found: PointerRange) -> bool:
    acquire(known_pointers.lock)
    is_current = known_pointers.changes == atomic_load(address(bridge.changes))
    for index in range(min(known_pointers.count, REMEMBERED_RANGES) if is_current else 0):
        known = nth(known_pointers.ranges, index)
        if known.start <= pointer < known.end:
            memcpy(found, known, sizeof(PointerRange))
    release(known_pointers.lock)
    return found.end != 0


def remember_pointers(found: PointerRange, changes: int) -> None:
    acquire(known_pointers.lock)
    if known_pointers.changes != changes:
        known_pointers.changes = changes
        known_pointers.count = 0
    memcpy(nth(known_pointers.ranges, known_pointers.count % REMEMBERED_RANGES), found, sizeof(PointerRange))
    known_pointers.count += 1
    release(known_pointers.lock)


def describe_recent(pointer: u64, info: PointerInfo) -> bool:
    acquire(recent.lock)
    if find_recent(pointer, True):
        hand_over_recent()
    pages = find_recent(pointer, False)
    if pages:
        pool = find_pool(pages.pool)
        info.type = field(PointerType.HSA)
        info.agentBaseAddress = info.hostBaseAddress = pages.start
        info.sizeInBytes = pages.size
        info.agentOwner = field(pool.owner.handle)
        info.global_flags = pool.flags
    release(recent.lock)
    return pages != NULL
