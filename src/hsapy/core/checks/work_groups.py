"""Runs checked code a work-group at a time, each with its own state and its own order of waves.

Optimised code whose groups have no state but their party sets that itself, and runs many groups at once.
"""

from ...abi.checks import INTERVAL_SHIFT, MOST_PARTIES, PARTY_SHIFT, SPAN, Mode, Sight
from ...abi.hsa.packets import KernelDispatchPacket
from ...abi.launch import GROUP_LIMIT, Launch, Outcome
from ..c import NULL, at, call, memset, raw, sizeof, u32, u64, word
from ..memory import core_map
from ..tasks import Task
from .accesses import observe_lanes
from .reports import scramble
from .shadows import open_window, shadows
from .state import CheckedDispatch, CheckedGroup, View
from .suspicions import HALF_WAY, next_interval


def begin_checks(checked: CheckedDispatch, mode: u32, groups: u64, shape: u64) -> None:
    checked.mode = mode
    checked.shape = shape
    checked.writes_astray = False
    checked.first_party = open_window(min(groups, MOST_PARTIES))
    checked.parties = min(groups, MOST_PARTIES) if checked.first_party else 0


def end_checks(checked: CheckedDispatch) -> None:
    shadows.open_windows -= checked.mode != Mode.OFF
    checked.mode = Mode.OFF


def new_checked_group() -> CheckedGroup:
    group = at(CheckedGroup, core_map(sizeof(CheckedGroup)))
    if group:
        group.state.observe = word(raw(observe_lanes))
        group.state.page_locks = word(shadows.page_locks)
        group.interval = HALF_WAY
        group.state.group_arena.marks = word(group.marks)
        group.state.group_arena.word_tags = word(group.tags)
        group.state.group_arena.byte_tags = word(group.tags) + GROUP_LIMIT
        group.state.group_arena.window_size = 1 << INTERVAL_SHIFT
    return group


def prepare_checks(task: Task) -> bool:
    """Gives whether there was memory for it."""
    task.checks = task.checks or word(new_checked_group())
    group = at(CheckedGroup, task.checks)
    if not group:
        return False
    group.dispatch = at(CheckedDispatch, task.launch.checks)
    task.launch.checks = task.checks
    memset(group.sights, 0, group.views_used * sizeof(Sight))
    memset(group.views, 0, group.views_used * sizeof(View))
    group.views_used = 0
    group.latest_view = NULL
    group.state.group_sight.end = task.launch.group_bytes
    group.state.global_arena.marks = shadows.marks
    group.state.global_arena.word_tags = shadows.tags
    group.state.global_arena.byte_tags = shadows.tags + SPAN
    group.state.global_arena.window = group.dispatch.first_party << PARTY_SHIFT
    group.state.global_arena.window_size = group.dispatch.parties << PARTY_SHIFT
    asked: u64 = at(KernelDispatchPacket, task.launch.packet).private_segment_size
    group.state.private_bytes = max(asked, task.code.least_private_bytes)
    return True


def run_checked_groups(launch: Launch, task: Task) -> u32:
    if task.code.names_parties:
        begin_checked_group(launch, task, 0)
        return call(task.code.entry, word(launch), word(task.slice))
    end = task.slice.end
    outcome: u32 = Outcome.FINISHED
    while task.slice.next < end and outcome == Outcome.FINISHED:
        if not task.slice.resuming:
            begin_checked_group(launch, task, task.slice.next)
        task.slice.end = task.slice.next + 1
        outcome = call(task.code.entry, word(launch), word(task.slice))
        task.slice.end = end
    return outcome


def begin_checked_group(launch: Launch, task: Task, number: u64) -> None:
    group = at(CheckedGroup, task.checks)
    next_interval(group)
    group.state.first_interval = group.interval
    group.state.global_arena.party = (group.dispatch.first_party + number % MOST_PARTIES) << PARTY_SHIFT
    group.state.latest_barrier = group.state.group_sight.written_end = 0
    group.acquired = group.has_ended_wave = False
    memset(group.marks, 1, launch.group_bytes)
    items: u32 = launch.group_size[0] * launch.group_size[1] * launch.group_size[2]
    chance: u64 = scramble(scramble(shadows.seed + launch.dispatch_id) + number) >> 32
    launch.first_wave = (chance * items >> 32) // task.code.wave_lanes
