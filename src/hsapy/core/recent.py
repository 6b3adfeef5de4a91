"""The allocations and locks that the core has made by itself, and that the control process has yet to hear of.

It adopts them all before it answers any call that may concern memory. So it always sees the whole truth, and a block
that is freed sooner costs it nothing.
"""

from typing import Annotated, Final

from ..abi.records import Pages
from .c import NULL, Array, Inline, Struct, blank, memmove, nth, raw, sizeof, u64, word
from .threads import Lock


RECENT_LIMIT: Final = 128


class Recent(Struct):
    lock: Inline[Lock]  # The functions here expect it. It is held while the control process adopts.
    count: int
    blocks: Annotated[Array[Inline[Pages]], RECENT_LIMIT]


recent = blank(Recent)


def find_recent(pointer: u64, is_lock: bool) -> Pages:
    """The latest, since locks may overlap."""
    for index in range(recent.count - 1, -1, -1):
        pages = nth(recent.blocks, index)
        if pointer - pages.start < pages.size and (pages.slot == 0) == is_lock:
            return pages
    return NULL


def add_recent(pages: Pages) -> bool:
    if recent.count == RECENT_LIMIT:
        return False
    memmove(nth(recent.blocks, recent.count), pages, sizeof(Pages))
    recent.count += 1
    return True


def remove_recent(pages: Pages) -> None:
    recent.count -= 1
    memmove(pages, raw(word(pages) + sizeof(Pages)), word(nth(recent.blocks, recent.count)) - word(pages))
