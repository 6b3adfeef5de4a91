"""Keeps workers on cores of their own.

Some schedulers, above all in virtual machines, leave two busy threads on one core for half a second while another
idles. A worker is therefore sent to a free core as it wakes, and is then left to the scheduler again.
"""

from typing import Annotated, Final

from .c import Array, CoreSet, Inline, Struct, array_at, blank, i32, sched_getaffinity, sched_getcpu, sched_setaffinity
from .c import sizeof, u8, u16


MOST_CORES: Final = 1024
NO_SEAT: Final = -1


class Seats(Struct):
    allowed: Inline[CoreSet]  # As at the start, since whichever thread starts a worker may be pinned.
    end: int  # Of the allowed cores' numbers.
    workers: Annotated[Array[u16], MOST_CORES]  # That are awake, by core.
    waiter: int  # The core of the host thread that last spun for long.


seats = blank(Seats)


def open_seats() -> None:
    sched_getaffinity(0, sizeof(CoreSet), seats.allowed)
    seats.waiter = NO_SEAT
    for core in range(MOST_CORES):
        if is_allowed_core(core):
            seats.end = core + 1


def is_allowed_core(core: int) -> bool:
    return array_at(u8, seats.allowed)[core // 8] >> core % 8 & 1 != 0


def present_core() -> int:
    return sched_getcpu() & (MOST_CORES - 1)


def free_seat() -> int:
    """A core that has neither a worker nor the calling thread. The caller holds the lock."""
    here = present_core()
    for step in range(1, seats.end):
        core = (here + step) % seats.end
        if is_allowed_core(core) and not seats.workers[core]:
            return core
    return NO_SEAT


def change_seat(old: int, new: int) -> int:
    if old != NO_SEAT:
        seats.workers[old] -= 1
    if new != NO_SEAT:
        seats.workers[new] += 1
    return new


def send_to_seat(thread: i32, core: int) -> None:
    only = blank(CoreSet)
    array_at(u8, only)[core // 8] = 1 << core % 8
    sched_setaffinity(thread, sizeof(CoreSet), only)


def allow_all_seats() -> None:
    sched_setaffinity(0, sizeof(CoreSet), seats.allowed)


def note_waiter() -> None:
    here = present_core()
    if seats.waiter != here:
        seats.waiter = here
