"""Compares an access with the tags of its bytes, and updates them.

Threads change the tags of global memory only under a lock for the page, so that no two groups miss each other. A read
that would change nothing needs no lock.
"""

from typing import Final

from ...abi.checks import INTERVAL_SHIFT, LOCK_SPACING, NUMBER_SHIFT, OWNER_MASK, PAGE_LOCKS, PARTY_SHIFT, SEVERAL, SPAN
from ...abi.checks import TAG_PAGE, TAG_SHIFT, USE_MASK, Arena, Suspicion, Trait, Use
from ...abi.records import Finding
from ..c import Array, address, array_at, at, atomic_cas, atomic_load, atomic_release, blank, cpu_relax, inline
from ..c import memcmp, memcpy, raw, sched_yield, u32, u64, word
from ..tasks import Task
from .reports import lanes_before, report_lane
from .shadows import shadows
from .state import CheckedGroup


KIND_MASK: Final = SEVERAL | USE_MASK
SPLIT: Final = SEVERAL | Use.WRITE  # In place of these, for a word whose bytes have the tags.
NOT_EASY: Final = 2**32 - 1
SPINS_BEFORE_YIELDING: Final = 200


@inline
def lock_of(place: u64) -> Array[u64]:
    return address(shadows.page_locks[place // TAG_PAGE % PAGE_LOCKS * LOCK_SPACING])


@inline
def lock_page(group: CheckedGroup, place: u64) -> None:
    """A fault or an interruption may come at any time, so the lock is noted first, and names its owner."""
    lock = lock_of(place)
    group.state.page_lock = word(lock)
    turns = 0
    while atomic_cas(lock, 0, word(group)):
        while atomic_load(lock):
            turns += 1
            if turns > SPINS_BEFORE_YIELDING:
                sched_yield()
            cpu_relax()


@inline
def unlock_page(group: CheckedGroup) -> None:
    lock = array_at(u64, group.state.page_lock)
    if group.state.page_lock and lock[0] == word(group):
        atomic_release(lock, 0)


def track_global(task: Task, group: CheckedGroup, start: u64, end: u64) -> None:
    tag: u32 = group.state.global_arena.party + (group.run.observation >> TAG_SHIFT)
    while start < end:
        stop: u64 = min(end, (start | TAG_PAGE - 1) + 1)
        if tag & USE_MASK == Use.WRITE or not track(task, group.state.global_arena, tag, start, stop, False):
            lock_page(group, start)
            track(task, group.state.global_arena, tag, start, stop, True)
            if group.run.data:
                store_early(task, group, start, stop)
            unlock_page(group)
        start = stop


@inline
def store_early(task: Task, group: CheckedGroup, start: u64, end: u64) -> None:
    """Whoever sees our tag may compare its value with ours, before the kernel has got to its own store."""
    item = task.slice.item
    task.slice.base = 0
    before: u64 = 0 if start == group.run.start else lanes_before(group.run, start)
    atomic_release(address(task.slice.item), item + group.run.first_lane + before)
    memcpy(raw(start), raw(group.run.data + start - group.run.start), end - start)
    atomic_release(address(task.slice.item), item)


# Without `may_change`, those below give False in place of changing a tag.


def track(task: Task, arena: Arena, tag: u32, start: u64, end: u64, may_change: bool) -> bool:
    while start < end:
        tags = word_tags_at(arena, start)
        old: u32 = atomic_load(tags)
        count: u64 = 0 if start % 4 or is_split(arena, old) else count_alike(tags, (end - start) // 4, old)
        stop: u64 = start + 4 * count if count else min(end, (start | 3) + 1)
        if count:
            if not retag(task, arena, tag, old, tags, count, start, stop, may_change):
                return False
        elif not track_bytes(task, arena, tag, old, tags, start, stop, may_change):
            return False
        start = stop
    return True


@inline
def are_all(tags: Array[u32], count: u64, tag: u32) -> bool:
    differences: u32 = 0
    for index in range(count):
        differences |= tags[index] ^ tag
    return not differences


@inline
def fill_tags(tags: Array[u32], count: u64, tag: u32) -> None:
    for index in range(count):
        tags[index] = tag


def count_alike(tags: Array[u32], most: u64, tag: u32) -> u64:
    if are_all(tags, most, tag):
        return most
    count: u64 = 1
    while count < most and tags[count] == tag:
        count += 1
    return count


@inline
def is_current(arena: Arena, tag: u32) -> bool:
    distance: u32 = tag - arena.window
    size: u32 = arena.window_size
    return distance < size


def is_split(arena: Arena, tag: u32) -> bool:
    return tag & KIND_MASK == SPLIT and is_current(arena, tag)


@inline
def word_tags_at(arena: Arena, place: u64) -> Array[u32]:
    return array_at(u32, arena.word_tags + place % SPAN // 4 * 4)


@inline
def byte_tags_at(arena: Arena, place: u64) -> Array[u32]:
    return array_at(u32, arena.byte_tags + place % SPAN * 4)


@inline
def split_word(arena: Arena, tag: u32, word_tag: Array[u32], place: u64) -> None:
    fill_tags(byte_tags_at(arena, place // 4 * 4), 4, word_tag[0])
    atomic_release(word_tag, tag & ~KIND_MASK | SPLIT)


def track_bytes(
    task: Task, arena: Arena, tag: u32, whole: u32, word_tag: Array[u32], start: u64, end: u64, may_change: bool
) -> bool:
    """Within one word."""
    if not is_split(arena, whole):
        if easy_tag(whole, tag, is_current(arena, whole)) == whole:
            return True
        if not may_change:
            return False
        split_word(arena, tag, word_tag, start)
    for place in range(start, end):
        own = byte_tags_at(arena, place)
        if not retag(task, arena, tag, own[0], own, 1, place, place + 1, may_change):
            return False
    return True


@inline
def is_foreign(old: u32, tag: u32) -> bool:
    differences: u32 = (old ^ tag) & OWNER_MASK
    return differences != 0


@inline
def easy_tag(old: u32, tag: u32, is_in_window: bool) -> u32:
    """What an access leaves, unless it clashes or mixes two uses. The first read stays until a write replaces it."""
    if not is_in_window:
        return tag
    if tag & USE_MASK == Use.WRITE:
        return NOT_EASY if is_foreign(old, tag) else tag
    if (old ^ tag) & USE_MASK == 0:
        return old | SEVERAL * is_foreign(old, tag)
    return old if old & USE_MASK == Use.WRITE and not is_foreign(old, tag) else NOT_EASY


def retag(
    task: Task, arena: Arena, tag: u32, old: u32, tags: Array[u32], count: u64, start: u64, end: u64, may_change: bool
) -> bool:
    """So many tags, which are all `old`, stand for these bytes."""
    new = easy_tag(old, tag, is_current(arena, old))
    if new == old or not may_change:
        return new == old
    if new == NOT_EASY and is_foreign(old, tag):
        judge_clash(task, old, start, end)
        new = tag
    elif new == NOT_EASY:
        new = old & ~USE_MASK | Use.READ_AND_ATOMIC
    fill_tags(tags, count, new)
    return True


def judge_clash(task: Task, old: u32, start: u64, end: u64) -> None:
    group = at(CheckedGroup, task.checks)
    in_group: bool = group.run.observation & Trait.GROUP != 0
    if group.polled if in_group else group.acquired:
        return
    if group.run.data and old & USE_MASK != Use.READ:  # Many may set a flag to the same value.
        held: u64 = task.slice.group_memory if in_group else 0
        while start < end and not memcmp(raw(held + start), raw(group.run.data + start - group.run.start), 1):
            start += 1
        if start == end:
            return
    finding = blank(Finding)
    finding.other_use = old & USE_MASK
    finding.other_site = old % (1 << PARTY_SHIFT) >> NUMBER_SHIFT
    if in_group:
        finding.other_party = old % (1 << INTERVAL_SHIFT) >> PARTY_SHIFT
        is_own = old >> PARTY_SHIFT == group.run.observation >> TAG_SHIFT + PARTY_SHIFT
    else:
        finding.other_party = (old >> PARTY_SHIFT) - group.dispatch.first_party
        is_own = old >> PARTY_SHIFT == group.state.global_arena.party >> PARTY_SHIFT
    finding.other_is_unknown = is_own  # The tag names only the first of several.
    report_lane(task, finding, Suspicion.GROUP_RACE if in_group else Suspicion.GLOBAL_RACE, start)
