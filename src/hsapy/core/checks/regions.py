"""The regions of global memory that the control process has told of, and what a kernel may do at an address."""

from typing import Final

from ...abi.checks import Mode, RegionKind, Suspicion
from ...abi.hsa.packets import KernelDispatchPacket
from ...abi.launch import Launch
from ..c import Array, Inline, Struct, at, blank, memmove, memset, nth, sizeof, u32, u64, word
from ..memory import PAGE, Slab, core_map, round_up, slab_slot
from ..queue_state import queues
from ..signals import signal_store
from ..threads import Lock, acquire, release
from .loans import enter_loans, forget_loans
from .shadows import count_written, drop_marks, mark_unwritten, marks_of, open_shadows
from .zones import Zone, narrow_to


REGION_LIMIT: Final = 2**26
HIGHEST_ADDRESS: Final = 2**63 - 1


class Region(Struct):
    start: u64
    end: u64
    written_end: u64  # All below it is known to have been written.
    kind: u64


class Regions(Struct):
    lock: Inline[Lock]
    table: Array[Inline[Region]]  # In order, and apart.
    count: int


regions = blank(Regions)


def core_open_checks(seed: u64) -> bool:
    table: u64 = word(regions.table) or core_map(REGION_LIMIT * sizeof(Region))
    memset(regions, 0, sizeof(Regions))
    regions.table = at(Region, table)  # type: ignore[arg-type]
    forget_loans()
    return table != 0 and open_shadows(seed)


def first_ending_after(place: u64) -> int:
    low = 0
    high = regions.count
    while low < high:
        middle = (low + high) // 2
        if nth(regions.table, middle).end > place:
            high = middle
        else:
            low = middle + 1
    return low


def insert_region(index: int, start: u64, end: u64, kind: u64) -> None:
    if regions.count < REGION_LIMIT:
        region = nth(regions.table, index)
        memmove(nth(regions.table, index + 1), region, (regions.count - index) * sizeof(Region))
        regions.count += 1
        region.start = start
        region.end = end
        region.written_end = start if kind == RegionKind.UNWRITTEN else end
        region.kind = kind


def remove_regions(start: u64, end: u64, only_admitted: bool) -> None:
    index = first_ending_after(start)
    while index < regions.count and nth(regions.table, index).start < end:
        region = nth(regions.table, index)
        if only_admitted and region.kind != RegionKind.ADMITTED:
            index += 1
            continue
        if region.kind == RegionKind.UNWRITTEN:
            drop_marks(region.start, region.end - region.start)
        regions.count -= 1
        memmove(region, nth(regions.table, index + 1), (regions.count - index) * sizeof(Region))


def core_set_region(start: u64, size: u64, kind: u64) -> None:
    """It replaces whatever it overlaps. With no kind, nothing is left there."""
    acquire(regions.lock)
    remove_regions(start, start + size, False)
    if kind:
        insert_region(first_ending_after(start), start, start + size, kind)
    release(regions.lock)
    if kind == RegionKind.UNWRITTEN:
        mark_unwritten(start, size)


def core_admit(start: u64, size: u64, place: u64) -> None:
    """As much of the range around `place` as no region has yet."""
    zone = blank(Zone)
    zone.start = start
    zone.end = start + size
    acquire(regions.lock)
    index = first_ending_after(place)
    if index == regions.count or nth(regions.table, index).start > place:
        exclude_neighbours(zone, index)
        insert_region(index, zone.start, zone.end, RegionKind.ADMITTED)
    release(regions.lock)


def core_dismiss(start: u64, size: u64) -> None:
    acquire(regions.lock)
    remove_regions(start, start + size, True)
    release(regions.lock)


def find_zone(zone: Zone, place: u64, launch: Launch, mode: u32, kernarg_bytes: u64) -> None:
    memset(zone, 0, sizeof(Zone))
    zone.end = zone.written_end = HIGHEST_ADDRESS if place < HIGHEST_ADDRESS else place + 1
    acquire(regions.lock)
    index = first_ending_after(place)
    region = nth(regions.table, index)
    if index < regions.count and region.start <= place:
        enter_region(zone, region)
    else:
        enter_gap(zone, place, index, mode)
    release(regions.lock)
    if not zone.suspicion or zone.suspicion == Suspicion.UNKNOWN_MEMORY:
        if narrow_to(zone, place, launch.kernarg, launch.kernarg + kernarg_bytes) or enter_runtime(zone, place, launch):
            zone.suspicion = 0
            zone.written_end = zone.end
        else:
            enter_loans(zone, place, at(KernelDispatchPacket, launch.packet).kernel_object)
    zone.written_end = max(min(zone.written_end, zone.end), zone.start)


def enter_region(zone: Zone, region: Region) -> None:
    region.written_end += count_written(marks_of(region.written_end), region.end - region.written_end)
    zone.start = region.start
    zone.end = region.end
    zone.written_end = region.written_end
    zone.suspicion = Suspicion.FREED if region.kind == RegionKind.FREED else 0


def exclude_neighbours(zone: Zone, index: int) -> None:
    if index:
        zone.start = max(zone.start, nth(regions.table, index - 1).end)
    if index < regions.count:
        zone.end = min(zone.end, nth(regions.table, index).start)


def enter_gap(zone: Zone, place: u64, index: int, mode: u32) -> None:
    """A page on each side of an allocation is its guard."""
    exclude_neighbours(zone, index)
    zone.suspicion = Suspicion.UNKNOWN_MEMORY if mode == Mode.DISCRETE else 0
    for neighbour in range(max(index - 1, 0), min(index + 1, regions.count)):
        region = nth(regions.table, neighbour)
        guard_end: u64 = round_up(region.end, PAGE) + PAGE
        if region.kind != RegionKind.ADMITTED and narrow_to(zone, place, region.start - PAGE, guard_end):
            zone.suspicion = Suspicion.GLOBAL_BOUNDS


def enter_runtime(zone: Zone, place: u64, launch: Launch) -> bool:
    return (
        narrow_to(zone, place, launch.packet, launch.packet + sizeof(KernelDispatchPacket))
        or enter_slab(zone, place, signal_store.private)
        or enter_slab(zone, place, signal_store.shared)
        or enter_slab(zone, place, queues.slab)
    )


def enter_slab(zone: Zone, place: u64, slab: Slab) -> bool:
    return narrow_to(zone, place, slab.base, slab_slot(slab, slab.used))
