"""Takes a wave's access as runs of neighbouring lanes, and checks each for bounds, unwritten bytes and races."""

from ...abi.checks import INTERVAL_SHIFT, POISON, SIGHT_SHIFT, SIGHTS, TAG_SHIFT, USE_MASK, Suspicion, Trait, Use
from ...abi.records import Finding
from ..c import NULL, Array, address, array_at, at, blank, count_low_zeros, inline, memchr, memset, nth
from ..c import sizeof, u8, u32, u64, word
from ..tasks import Task
from .races import track, track_global
from .reports import lane_bytes, lanes_before, report_lane
from .scatters import take_easy_lanes
from .shadows import count_written, mark_written, marks_of
from .state import CheckedGroup, Run, View
from .views import aim_view
from .zones import Zone


def advance_written_end(group: CheckedGroup) -> None:
    sight = group.state.group_sight
    sight.written_end += count_written(address(group.marks[sight.written_end]), sight.end - sight.written_end)


def observe_lanes(task: Task, observation: u64, mask: u64, data: u64, addresses: u64) -> u64:
    if observation & (Trait.GROUP | Trait.MAY_RACE) == Trait.GROUP:
        advance_written_end(at(CheckedGroup, task.checks))
    mask = take_easy_lanes(task, observation, mask, data, array_at(u64, addresses))
    size = lane_bytes(observation)
    unwritten: u64 = 0
    while mask:
        lane: u64 = count_low_zeros(mask)
        start = address_in(addresses, lane, observation)
        lanes: u64 = 1
        repeats: u64 = 0  # Lanes that only do again what the first has done.
        mask &= mask - 1
        while mask:
            following: u64 = count_low_zeros(mask)
            distance: u64 = address_in(addresses, following, observation) - start
            if following == lane + lanes and distance == lanes * size:
                lanes += 1
            elif not distance and not data:
                repeats |= word(1) << following
            else:
                break
            mask &= mask - 1
        found = observe_run(task, observation, start, lane, lanes, data)
        unwritten |= found | (repeats if found >> lane & 1 else 0)
    return unwritten


def address_in(addresses: u64, lane: u64, observation: u64) -> u64:
    if observation & Trait.GROUP:
        return array_at(u32, addresses)[lane]
    return array_at(u64, addresses)[lane]


@inline
def observe_run(task: Task, observation: u64, start: u64, first_lane: u64, lanes: u64, data: u64) -> u64:
    group = at(CheckedGroup, task.checks)
    size = lane_bytes(observation)
    group.run.observation = observation
    group.run.start = start
    group.run.first_lane = first_lane
    group.run.data = data + first_lane * size if data else 0
    if observation & Trait.ACQUIRES:
        group.polled = True
        group.acquired = group.acquired or not observation & Trait.GROUP
    if observation & Trait.GROUP:
        return observe_group(task, group, start, start + lanes * size)
    observe_global(task, group, start, start + lanes * size)
    return 0


def observe_group(task: Task, group: CheckedGroup, start: u64, end: u64) -> u64:
    observation = group.run.observation
    limit: u64 = task.launch.group_bytes
    if end > limit:
        finding = blank(Finding)
        report_lane(task, finding, Suspicion.GROUP_BOUNDS, max(start, limit))
        end = finding.place.address
    if start >= end:
        return 0
    unwritten: u64 = 0
    if end > group.state.group_sight.written_end:
        if not observation & Trait.OVERWRITES:
            unwritten = read_group_marks(task, group, start, end)
        if observation & USE_MASK != Use.READ:
            memset(address(group.marks[start]), 0, end - start)
    if observation & Trait.MAY_RACE:
        tag: u32 = observation >> TAG_SHIFT
        group.state.group_arena.window = tag >> INTERVAL_SHIFT << INTERVAL_SHIFT
        track(task, group.state.group_arena, tag, start, end, True)
    return unwritten


def read_group_marks(task: Task, group: CheckedGroup, start: u64, end: u64) -> u64:
    """A lane counts only if none of its bytes was written, since it may load a structure's padding with the rest."""
    if count_written(address(group.marks[start]), end - start) == end - start:
        return 0
    size = lane_bytes(group.run.observation)
    unwritten: u64 = 0
    while start < end:
        if not memchr(address(group.marks[start]), 0, size):
            if not unwritten:
                note_unwritten_group(task, group, start)
            unwritten |= word(1) << group.run.first_lane + lanes_before(group.run, start)
        start += size
    return unwritten


def note_unwritten_group(task: Task, group: CheckedGroup, place: u64) -> None:
    if group.run.observation & Trait.SPECULATIVE:
        group.unwritten.site = task.slice.site
        group.unwritten.address = place
    else:
        finding = blank(Finding)
        report_lane(task, finding, Suspicion.GROUP_UNWRITTEN, place)


def observe_global(task: Task, group: CheckedGroup, start: u64, end: u64) -> None:
    observation = group.run.observation
    view = nth(group.views, observation >> SIGHT_SHIFT & SIGHTS - 1)
    while start < end:
        if not view.zone.start <= start < view.zone.end:
            aim_view(task, group, view, start)
        stop: u64 = min(end, view.zone.end)
        if view.zone.suspicion:
            if report_zone(task, view.zone, start):
                memset(view, 0, sizeof(View))  # The control process has admitted it.
                group.latest_view = NULL
                continue
        else:
            if stop > view.zone.written_end:
                use_global_marks(task, group.run, start, stop)
            if observation & Trait.MAY_RACE and view.is_written:
                track_global(task, group, start, stop)
        start = stop


def report_zone(task: Task, zone: Zone, place: u64) -> bool:
    finding = blank(Finding)
    finding.array_start = zone.array_start
    finding.array_end = zone.array_end
    finding.reached = place
    return report_lane(task, finding, zone.suspicion, place) and zone.suspicion == Suspicion.UNKNOWN_MEMORY


def use_global_marks(task: Task, run: Run, start: u64, end: u64) -> None:
    """As in group memory, a lane's read counts only if it is unwritten throughout."""
    if run.observation & Trait.OVERWRITES:
        mark_written(start, end - start)
        return
    size = lane_bytes(run.observation)
    start += count_written(marks_of(start), end - start)
    while start < end:
        own: u64 = run.start + lanes_before(run, start) * size
        stop: u64 = min(own + size, end)
        if start == own and is_unwritten(start, stop - start):
            finding = blank(Finding)
            report_lane(task, finding, Suspicion.GLOBAL_UNWRITTEN, start)
        else:
            mark_written(start, stop - start)
        start = stop + count_written(marks_of(stop), end - stop)


def is_unwritten(start: u64, size: u64) -> bool:
    """The host may have written to it directly, which leaves the marks but not the poison."""
    if memchr(marks_of(start), 0, size):
        return False
    held: Array[u8] = array_at(u8, start // 4 * 4)
    for index in range((start % 4 + size + 3) // 4 * 4):  # noqa: SIM110
        if held[index] != POISON:
            return False
    return True
