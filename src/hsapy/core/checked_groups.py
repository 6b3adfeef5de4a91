"""Runs checked code a work-group at a time, each with its own state and its own order of waves."""

from typing import Final

from ..abi.checks import GROUP_SHADOW_BYTES, GROUP_SHADOW_OFFSET, INTERVAL_SHIFT, PARTY_SHIFT, CheckState, Mode, Shade
from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.launch import GROUP_LIMIT, Launch, Outcome
from ..abi.records import LoadedCode
from .c import Inline, Struct, at, call, memset, raw, u32, u64, word
from .memory import core_map
from .shadows import EACH_BYTE, MOST_PARTIES, open_window, shadows
from .tasks import Task


INTERVAL_STEP: Final = 2**INTERVAL_SHIFT
HALF_WAY: Final = 2**31
MIXER: Final = 0x5851F42D4C957F2D


class CheckedDispatch(Struct):
    """What the dispatch's own `Launch.checks` points to."""

    mode: u32
    first_party: u32
    parties: u32
    shape: u64


class Witness(Struct):
    site: u32
    item: u32
    address: u64


class CheckedGroup(Struct):
    """The start of `Task.checks`."""

    state: Inline[CheckState]  # First, as the kernel expects.
    launch: Launch
    dispatch: CheckedDispatch
    interval: u32  # That which follows the latest barrier.
    barrier: Inline[Witness]  # The first wave to get there.
    acquired: bool
    polled: bool
    has_ended_wave: bool
    ended: Inline[Witness]
    unwritten: Inline[Witness]


def begin_checks(checked: CheckedDispatch, mode: u32, groups: u64, shape: u64) -> None:
    checked.mode = mode
    checked.shape = shape
    checked.first_party = open_window(min(groups, MOST_PARTIES))
    checked.parties = min(groups, MOST_PARTIES) if checked.first_party else 0


def end_checks(checked: CheckedDispatch) -> None:
    shadows.open_windows -= checked.mode != Mode.OFF
    checked.mode = Mode.OFF


def prepare_checks(task: Task) -> bool:
    """Gives whether there was memory for it."""
    if not task.checks:
        task.checks = core_map(GROUP_SHADOW_OFFSET + GROUP_SHADOW_BYTES)
        if not task.checks:
            return False
        at(CheckedGroup, task.checks).interval = HALF_WAY
    group = at(CheckedGroup, task.checks)
    group.launch = task.launch
    group.dispatch = at(CheckedDispatch, task.launch.checks)
    group.launch.checks = task.checks
    group.state.shades = shadows.shades
    group.state.tags = shadows.tags
    group.state.shade_mask = word(EACH_BYTE) * (0xFF if group.dispatch.mode == Mode.DISCRETE else Shade.REACHABLE - 1)
    group.state.window = group.dispatch.first_party << PARTY_SHIFT
    group.state.window_size = group.dispatch.parties << PARTY_SHIFT
    asked: u64 = at(KernelDispatchPacket, task.launch.packet).private_segment_size
    group.state.private_bytes = max(asked, task.code.least_private_bytes)
    return True


def run_checked_groups(_: Launch, task: Task) -> u32:
    group = at(CheckedGroup, task.checks)
    end = task.slice.end
    outcome: u32 = Outcome.FINISHED
    while task.slice.next < end and outcome == Outcome.FINISHED:
        if not task.slice.resuming:
            begin_checked_group(group, task.slice.next, task.code)
        task.slice.end = task.slice.next + 1
        outcome = call(task.code.entry, word(group.launch), word(task.slice))
        task.slice.end = end
    return outcome


def begin_checked_group(group: CheckedGroup, number: u64, code: LoadedCode) -> None:
    launch = group.launch
    next_interval(group)
    group.state.first_interval = group.interval
    group.state.party = (group.dispatch.first_party + number % MOST_PARTIES) << PARTY_SHIFT
    group.state.latest_barrier = 0
    group.acquired = group.has_ended_wave = False
    memset(raw(word(group) + GROUP_SHADOW_OFFSET), 0, launch.group_bytes)
    items: u32 = launch.group_size[0] * launch.group_size[1] * launch.group_size[2]
    chance: u64 = scramble(scramble(shadows.seed + launch.dispatch_id) + number) >> 32
    launch.first_wave = (chance * items >> 32) // code.wave_lanes


def scramble(number: u64) -> u64:
    mixed: u64 = (number ^ number >> 29) * MIXER + 1
    return (mixed ^ mixed >> 32) * MIXER


def next_interval(group: CheckedGroup) -> None:
    """Intervals wrap around, so twice in a round the tags are given a value from the other half."""
    group.interval += INTERVAL_STEP
    group.polled = False
    if group.interval % HALF_WAY == 0:
        planes = raw(word(group) + GROUP_SHADOW_OFFSET + GROUP_LIMIT)
        memset(planes, 0x40 if group.interval else 0xC0, GROUP_SHADOW_BYTES - GROUP_LIMIT)
