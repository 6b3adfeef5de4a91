"""Remembers what the control process has said of pointers, since HIP asks five times for each copy."""

from typing import Annotated, Final

from ..abi.amd.pools import PointerInfo
from ..abi.hsa.system import Status
from ..abi.records import PointerRange
from .bridge import Request, ask, bridge, request
from .c import Array, Inline, Struct, address, atomic_load, blank, memcpy, nth, sizeof, u32, u64, word
from .threads import Lock, acquire, release


REMEMBERED_RANGES: Final = 32


class KnownPointers(Struct):
    lock: Inline[Lock]
    changes: int  # `bridge.changes` when these were true.
    count: int  # Of all that were learnt since; the latest are kept.
    ranges: Annotated[Array[Inline[PointerRange]], REMEMBERED_RANGES]


known_pointers = blank(KnownPointers)


def hsa_amd_pointer_info(pointer: u64, info: PointerInfo, allocate: u64, count: u64, accessible: u64) -> u32:
    if not pointer or not info or not info.size:
        return Status.ERROR_INVALID_ARGUMENT
    found = blank(PointerRange)
    if not recall_pointer(pointer, found):
        changes = atomic_load(address(bridge.changes))
        status: u32 = ask(b"hsapy_describe_pointer", pointer, word(found), 0)
        if status:
            return status
        remember_pointers(found, changes)
    found.info.size = min(info.size, sizeof(PointerInfo))
    memcpy(info, found.info, found.info.size)
    return list_pointer_agents(pointer, allocate, count, accessible) if allocate and count and accessible else 0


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


def list_pointer_agents(pointer: u64, allocate: u64, count: u64, accessible: u64) -> u32:
    message = blank(Request)
    message.arguments[0] = pointer
    message.arguments[1] = allocate
    message.arguments[2] = count
    message.arguments[3] = accessible
    return request(b"hsapy_list_pointer_agents", message.arguments, 4)
