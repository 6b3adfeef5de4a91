"""Finds the zone that an instruction has reached, and tells optimised code where it need not ask again."""

from ...abi.checks import SIGHT_SHIFT, SIGHTS, USE_MASK, Trait, Use
from ..c import NULL, address, array_at, at, atomic_swap, blank, count_low_zeros, memcpy, nth, sizeof, u64
from ..tasks import Task
from .regions import find_zone
from .state import CheckedGroup, View
from .zones import Zone


def aim_view(task: Task, group: CheckedGroup, view: View, place: u64) -> None:
    observation = group.run.observation
    latest = group.latest_view
    if latest != NULL and latest.zone.start <= place < latest.zone.end:
        memcpy(view, latest, sizeof(View))
    else:
        look_up_zone(task, view.zone, place)
        view.is_written = group.dispatch.parties != 0 and is_written_through_arguments(task, view.zone)
    group.latest_view = view
    if observation & USE_MASK != Use.READ and observation & Trait.MAY_RACE and not view.is_written:
        view.is_written = group.dispatch.writes_astray = group.dispatch.parties != 0
    index: u64 = observation >> SIGHT_SHIFT & SIGHTS - 1
    group.views_used = max(group.views_used, index + 1)
    sight = nth(group.sights, index)
    sight.start = view.zone.start
    sight.end = view.zone.start if view.zone.suspicion else view.zone.end
    sight.written_end = min(sight.end, view.zone.written_end)
    sight.free_end = sight.start if view.is_written and observation & Trait.MAY_RACE else sight.written_end
    sight.is_written = view.is_written


def look_up_zone(task: Task, zone: Zone, place: u64) -> None:
    atomic_swap(address(task.guard.exposed), 0)
    find_zone(zone, place, task.launch, at(CheckedGroup, task.checks).dispatch.mode, task.code.kernarg_bytes)
    atomic_swap(address(task.guard.exposed), 1)


def is_written_through_arguments(task: Task, zone: Zone) -> bool:
    """If the compiler does not know which arguments those are, or one points nowhere, any zone may be."""
    arguments: u64 = task.code.written_arguments
    if not arguments or at(CheckedGroup, task.checks).dispatch.writes_astray:
        return True
    target = blank(Zone)
    while arguments:
        pointer = array_at(u64, task.launch.kernarg)[count_low_zeros(arguments)]
        look_up_zone(task, target, pointer)
        if target.suspicion or (target.start < zone.end and zone.start < target.end):
            return True
        arguments &= arguments - 1
    return False
