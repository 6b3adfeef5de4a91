"""The arrays that Python has lent to kernels in flight. They are the host's own memory, so only it knows their ends."""

from typing import Final

from ...abi.checks import Suspicion
from ..c import NULL, Array, Inline, Struct, array_at, at, blank, free, memcpy, memset, raw, sizeof, u32, u64, word
from ..lists import Link, List, append, unlink
from ..memory import core_allocate
from ..threads import Lock, acquire, release
from .zones import Zone, narrow_to


FENCE_BYTES: Final = 2**16


class Loan(Struct):
    link: Inline[Link]
    kernel_object: u64
    bounds: Array[u64]  # The start and the end of each array.
    count: int


class Loans(Struct):
    lock: Inline[Lock]
    standing: Inline[List]
    findings: u64  # How many the control process has been given to keep for Python.


loans = blank(Loans)


def forget_loans() -> None:
    memset(loans, 0, sizeof(Loans))


def hsapy_lend_arrays(kernel_object: u64, bounds: Array[u64], count: u64) -> Loan:
    """NULL if memory has run out."""
    loan = at(Loan, core_allocate(sizeof(Loan) + 16 * count))
    if loan:
        loan.kernel_object = kernel_object
        loan.bounds = array_at(u64, memcpy(raw(word(loan) + sizeof(Loan)), bounds, 16 * count))
        loan.count = count
        acquire(loans.lock)
        append(loans.standing, loan.link, loan)
        release(loans.lock)
    return loan


def hsapy_end_loan(loan: Loan) -> u32:
    """Gives whether there may be findings to ask for."""
    acquire(loans.lock)
    unlink(loan.link)
    release(loans.lock)
    free(loan)
    return loans.findings != 0


def next_loan(link: Link, kernel_object: u64) -> Loan:
    """That kernel's first from this link on, or NULL."""
    while link != NULL and at(Loan, link.member).kernel_object != kernel_object:
        link = link.after
    return at(Loan, link.member) if link else NULL


def note_finding_in(kernel_object: u64) -> bool:
    """Gives whether it is for Python to raise."""
    acquire(loans.lock)
    is_lent = next_loan(loans.standing.first, kernel_object) != NULL
    loans.findings += is_lent
    release(loans.lock)
    return is_lent


def enter_loans(zone: Zone, place: u64, kernel_object: u64) -> None:
    """Arrays that overlap are one zone."""
    arrays = blank(Zone)
    arrays.start = arrays.end = place
    acquire(loans.lock)
    while widen_over_loans(arrays, kernel_object):
        pass
    if arrays.end > place:
        narrow_to(zone, place, arrays.start, arrays.end)
    else:
        enter_fences(zone, place, kernel_object)
    release(loans.lock)


def widen_over_loans(arrays: Zone, kernel_object: u64) -> bool:
    """Gives whether it has grown. While it is empty, it takes only an array that holds its start."""
    size: u64 = arrays.end - arrays.start
    loan = next_loan(loans.standing.first, kernel_object)
    while loan:
        for index in range(loan.count):
            start = loan.bounds[2 * index]
            end = loan.bounds[2 * index + 1]
            if start < max(arrays.end, arrays.start + 1) and arrays.start < end:
                arrays.start = min(arrays.start, start)
                arrays.end = max(arrays.end, end)
        loan = next_loan(loan.link.after, kernel_object)
    return arrays.end - arrays.start > size


def enter_fences(zone: Zone, place: u64, kernel_object: u64) -> None:
    """A fence reaches no further than the zone in which its array lies, so it never covers another allocation."""
    lowest = zone.start
    highest = zone.end
    nearest: u64 = FENCE_BYTES + 1
    loan = next_loan(loans.standing.first, kernel_object)
    while loan:
        for index in range(loan.count):
            start = loan.bounds[2 * index]
            end = loan.bounds[2 * index + 1]
            if start >= highest or end <= lowest:
                continue
            distance: u64 = start - place if place < start else place + 1 - end
            narrow_to(zone, place, start, end)
            if narrow_to(zone, place, start - FENCE_BYTES, end + FENCE_BYTES) and distance < nearest:
                nearest = distance
                zone.suspicion = Suspicion.GLOBAL_BOUNDS
                zone.array_start = start
                zone.array_end = end
        loan = next_loan(loan.link.after, kernel_object)
