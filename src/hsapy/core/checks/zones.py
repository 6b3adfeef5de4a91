"""A zone is a range of global addresses that are all alike to one kernel."""

from ..c import Struct, u32, u64


class Zone(Struct):
    start: u64
    end: u64
    written_end: u64  # All below it is known to have been written.
    suspicion: u32  # 0 if the kernel may use it.
    array_start: u64  # If it is just outside a lent array: that array.
    array_end: u64


def narrow_to(zone: Zone, place: u64, start: u64, end: u64) -> bool:
    """Keep the part of the zone that is on the place's side of both limits. Gives whether that is between them."""
    if place < start:
        zone.end = min(zone.end, start)
    elif place >= end:
        zone.start = max(zone.start, end)
    else:
        zone.start = max(zone.start, start)
        zone.end = min(zone.end, end)
    return start <= place < end
