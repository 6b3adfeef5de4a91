"""Moves private memory into a file, at the same address, while other threads go on using it.

The range is read-only during the copy. A thread that writes to it waits in the fault handler, and then tries again.
"""

from typing import Annotated, Final

from .c import MAP_FAILED, MAP_FIXED, MAP_SHARED, NULL, O_CLOEXEC, O_RDONLY, PROT_READ, PROT_WRITE, SIG_SETMASK, Array
from .c import SignalSet, Struct, address, atomic_add, blank, close, i32, mmap, mprotect, open, pread
from .c import pthread_sigmask, pwrite, raw, sigfillset, sizeof, u64
from .guards import guards, install_handlers
from .memory import PAGE
from .threads import Lock, acquire, release


SURVEY_PAGES: Final = 512
PRESENCE_SHIFT: Final = 62  # The two high bits of a page map's entry say "present" and "swapped".


class PageEntries(Struct):
    entries: Annotated[Array[u64], SURVEY_PAGES]


move_lock = blank(Lock)


def core_move_to_file(start: u64, size: u64, file: i32) -> int:
    """Gives whether it has moved."""
    blocked = blank(SignalSet)
    before = blank(SignalSet)
    sigfillset(blocked)
    pthread_sigmask(SIG_SETMASK, blocked, before)  # A host's handler that wrote here would wait for its own thread.
    acquire(move_lock)
    install_handlers()
    atomic_add(address(guards.move_phase), 1)
    moved = (
        not mprotect(raw(start), size, PROT_READ)
        and save_touched_pages(start, size, file)
        and mmap(raw(start), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED
    )
    if not moved:
        mprotect(raw(start), size, PROT_READ | PROT_WRITE)
    atomic_add(address(guards.move_phase), 1)
    release(move_lock)
    pthread_sigmask(SIG_SETMASK, before, NULL)
    return moved


def save_touched_pages(start: u64, size: u64, file: i32) -> bool:
    """The others are zero, and go on costing nothing."""
    page_map = open(b"/proc/self/pagemap", O_RDONLY | O_CLOEXEC)
    saved = True
    offset: u64 = 0
    while saved and offset < size:
        pages: u64 = min((size - offset) // PAGE, SURVEY_PAGES)
        saved = save_surveyed_pages(page_map, start + offset, pages, file, offset)
        offset += pages * PAGE
    if page_map >= 0:
        close(page_map)
    return saved


def save_surveyed_pages(page_map: i32, start: u64, pages: int, file: i32, offset: u64) -> bool:
    survey = blank(PageEntries)
    entry_bytes: int = sizeof(PageEntries) // SURVEY_PAGES
    if pread(page_map, survey, pages * entry_bytes, start // PAGE * entry_bytes) != pages * entry_bytes:
        return save_bytes(start, pages * PAGE, file, offset)  # Some sandboxes have no page map.
    first = 0
    for end in range(pages + 1):
        if end == pages or not survey.entries[end] >> PRESENCE_SHIFT:
            if not save_bytes(start + first * PAGE, (end - first) * PAGE, file, offset + first * PAGE):
                return False
            first = end + 1
    return True


def save_bytes(start: u64, size: int, file: i32, offset: u64) -> bool:
    return not size or pwrite(file, raw(start), size, offset) == size
