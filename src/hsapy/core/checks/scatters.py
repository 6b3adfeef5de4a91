"""A quick way through the lanes of a global access that are far apart, and have nothing wrong with them."""

from ...abi.checks import SIGHT_SHIFT, SIGHTS, SPAN, TAG_PAGE, TAG_SHIFT, USE_MASK, Trait, Use
from ..c import Array, address, array_at, at, atomic_load, atomic_release, count_low_zeros, inline, memcpy, nth
from ..c import prefetch, raw, u32, u64, word
from ..tasks import Task
from .races import NOT_EASY, are_all, easy_tag, fill_tags, is_current, is_split, lock_of, lock_page, unlock_page
from .reports import lane_bytes
from .shadows import marks_of
from .state import CheckedGroup, View


def is_scattered(observation: u64, mask: u64, places: Array[u64]) -> bool:
    """By its first two lanes."""
    others: u64 = mask & mask - 1
    if not others or observation & (Trait.GROUP | Trait.MAY_RACE | Trait.ACQUIRES) != Trait.MAY_RACE:
        return False
    distance: u64 = places[count_low_zeros(others)] - places[count_low_zeros(mask)]
    return distance > lane_bytes(observation)


def take_easy_lanes(task: Task, observation: u64, mask: u64, data: u64, places: Array[u64]) -> u64:
    """Gives the other lanes."""
    group = at(CheckedGroup, task.checks)
    view = nth(group.views, observation >> SIGHT_SHIFT & SIGHTS - 1)
    if view.zone.suspicion or not view.is_written:
        return mask
    if observation & USE_MASK == Use.WRITE:
        fetch_ahead(group, view, mask, places)
    return mask if lane_bytes(observation) % 4 else take_words(task, view, observation, mask, data, places)


def fetch_ahead(group: CheckedGroup, view: View, mask: u64, places: Array[u64]) -> None:
    """Taking a lock waits for all that came before, so the lanes' cache misses would otherwise come one by one.

    Tags are loaded, since a processor may drop a prefetch. The rest might fault, or are to be written.
    """
    while mask:
        place = places[count_low_zeros(mask)]
        atomic_load(array_at(u32, group.state.global_arena.word_tags + place % SPAN // 4 * 4))
        prefetch(raw(place))
        prefetch(lock_of(place))
        if place >= view.zone.written_end:
            prefetch(marks_of(place))
        mask &= mask - 1


def take_words(task: Task, view: View, observation: u64, mask: u64, data: u64, places: Array[u64]) -> u64:
    group = at(CheckedGroup, task.checks)
    size = lane_bytes(observation)
    tag: u32 = group.state.global_arena.party + (observation >> TAG_SHIFT)
    item = task.slice.item
    task.slice.base = 0
    others: u64 = 0
    while mask:
        lane: u64 = count_low_zeros(mask)
        place = places[lane]
        mask &= mask - 1
        fits: bool = place % 4 == 0 and place % TAG_PAGE + size <= TAG_PAGE
        if not (fits and view.zone.start <= place < view.zone.written_end and size <= view.zone.written_end - place):
            others |= word(1) << lane
            continue
        tags = array_at(u32, group.state.global_arena.word_tags + place % SPAN)
        if tag & USE_MASK != Use.WRITE:
            old: u32 = atomic_load(tags)
            if tag_for_all(group, tags, size // 4, old, tag) == old:
                continue
        lock_page(group, place)
        new = tag_for_all(group, tags, size // 4, tags[0], tag)
        if new == NOT_EASY:
            others |= word(1) << lane
        else:
            fill_tags(tags, size // 4, new)
            if data:  # As `store_early` does.
                atomic_release(address(task.slice.item), item + lane)
                memcpy(raw(place), raw(data + lane * size), size)
        unlock_page(group)
    atomic_release(address(task.slice.item), item)
    return others


@inline
def tag_for_all(group: CheckedGroup, tags: Array[u32], count: u64, old: u32, tag: u32) -> u32:
    if is_split(group.state.global_arena, old) or not are_all(tags, count, old):
        return NOT_EASY
    return easy_tag(old, tag, is_current(group.state.global_arena, old))
