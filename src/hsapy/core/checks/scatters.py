"""A quick way through the lanes of a global access that are apart, and have nothing wrong with them."""

from ...abi.checks import SIGHT_SHIFT, SIGHTS, TAG_PAGE, TAG_SHIFT, USE_MASK, Arena, Trait, Use
from ..c import Array, address, array_at, at, atomic_load, atomic_release, count_low_zeros, inline, memcpy, nth
from ..c import prefetch, raw, u8, u32, u64, word
from ..memory import CACHE_LINE
from ..tasks import Task
from .races import NOT_EASY, are_all, byte_tags_at, easy_tag, fill_tags, is_current, is_split, lock_of, lock_page
from .races import split_word, unlock_page, word_tags_at
from .reports import lane_bytes
from .shadows import marks_of
from .state import CheckedGroup, View


def take_easy_lanes(task: Task, observation: u64, mask: u64, data: u64, places: Array[u64]) -> u64:
    """Gives the other lanes: all, if the first two are neighbours."""
    group = at(CheckedGroup, task.checks)
    view = nth(group.views, observation >> SIGHT_SHIFT & SIGHTS - 1)
    later: u64 = mask & mask - 1
    if not later or observation & (Trait.GROUP | Trait.MAY_RACE | Trait.ACQUIRES) != Trait.MAY_RACE:
        return mask
    distance: u64 = places[count_low_zeros(later)] - places[count_low_zeros(mask)]
    if distance <= lane_bytes(observation) or view.zone.suspicion or not view.is_written:
        return mask
    if observation & USE_MASK == Use.WRITE and distance >= CACHE_LINE:
        fetch_ahead(group, view, mask, places)
    item = task.slice.item
    task.slice.base = 0
    others: u64 = 0
    tag: u32 = group.state.global_arena.party + (observation >> TAG_SHIFT)
    size = lane_bytes(observation)
    while mask:
        lane: u64 = count_low_zeros(mask)
        mask &= mask - 1
        if not is_plain(view, places[lane], size) or not tag_lane(group, tag, places[lane], size):
            others |= word(1) << lane
        elif data:  # As `store_early` does.
            atomic_release(address(task.slice.item), item + lane)
            copy_lane(places[lane], data + lane * size, size)
    unlock_page(group)
    atomic_release(address(task.slice.item), item)
    return others


def fetch_ahead(group: CheckedGroup, view: View, mask: u64, places: Array[u64]) -> None:
    """Taking a lock waits for all that came before, so the lanes' cache misses would otherwise come one by one.

    Tags are loaded, since a processor may drop a prefetch. The rest might fault, or are to be written.
    """
    while mask:
        place = places[count_low_zeros(mask)]
        atomic_load(word_tags_at(group.state.global_arena, place))
        prefetch(raw(place))
        prefetch(lock_of(place))
        if place >= view.zone.written_end:
            prefetch(marks_of(place))
        mask &= mask - 1


@inline
def is_plain(view: View, place: u64, size: u64) -> bool:
    """Whole words under one lock, or a part of one word; in bounds, and written."""
    fits: bool = place % 4 + size <= 4 or ((place | size) % 4 == 0 and place % TAG_PAGE + size <= TAG_PAGE)
    return fits and view.zone.start <= place < view.zone.written_end and size <= view.zone.written_end - place


@inline
def tag_lane(group: CheckedGroup, tag: u32, place: u64, size: u64) -> bool:
    """Gives whether it was easy. The lock is kept, since the next lane may want the same."""
    word_tag = word_tags_at(group.state.global_arena, place)
    tags = word_tag if size >= 4 else byte_tags_at(group.state.global_arena, place)
    count: u64 = size // 4 or size
    if tag & USE_MASK != Use.WRITE and (size >= 4 or is_split(group.state.global_arena, atomic_load(word_tag))):
        old: u32 = atomic_load(tags)
        if tag_for_all(group.state.global_arena, tags, count, old, tag) == old != NOT_EASY:
            return True
    if atomic_load(lock_of(place)) != word(group):
        unlock_page(group)
        lock_page(group, place)
    if size < 4 and not is_split(group.state.global_arena, word_tag[0]):
        split_word(group.state.global_arena, tag, word_tag, place)
    new = tag_for_all(group.state.global_arena, tags, count, tags[0], tag)
    if new != NOT_EASY:
        fill_tags(tags, count, new)
    return new != NOT_EASY


@inline
def tag_for_all(arena: Arena, tags: Array[u32], count: u64, old: u32, tag: u32) -> u32:
    if is_split(arena, old) or not are_all(tags, count, old):
        return NOT_EASY
    return easy_tag(old, tag, is_current(arena, old))


@inline
def copy_lane(to: u64, source: u64, size: u64) -> None:
    """The commonest sizes need no call."""
    if size == 1:
        array_at(u8, to)[0] = array_at(u8, source)[0]
    elif size == 4:
        memcpy(raw(to), raw(source), 4)
    else:
        memcpy(raw(to), raw(source), size)
