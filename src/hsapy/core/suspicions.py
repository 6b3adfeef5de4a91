"""Judges the lanes that checked code calls `Service.CHECK` for, and passes each new finding to the control process."""

from typing import Annotated, Final

from ..abi.checks import INTERVAL_SHIFT, LAST_PIECE_SHIFT, NUMBER_SHIFT, PARTY_SHIFT, PIECE_SHIFT, POISON, SIZE_SHIFT
from ..abi.checks import TAG_SHIFT, USE_SHIFT, Shade, Suspicion, Use
from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.launch import Launch
from ..abi.records import Finding
from .bridge import ask
from .c import Array, Struct, array_at, at, blank, memcpy, sizeof, u8, u32, u64, word
from .checked_groups import CheckedGroup, Witness, next_interval, scramble
from .memory import Slab, slab_slot
from .queue_state import Queue, queues
from .shadows import EACH_BYTE, core_shade, shades_of
from .signals import signal_store
from .tasks import Task


REMEMBERED_FINDINGS: Final = 4096


class Reported(Struct):
    """Only a shortcut: the control process has the whole list."""

    keys: Annotated[Array[u64], REMEMBERED_FINDINGS]


reported = blank(Reported)


def serve_check(task: Task, place: u64, fields: u64) -> None:
    group = at(CheckedGroup, task.checks)
    finding = blank(Finding)
    finding.suspicion = fields & 0xFF
    finding.use = fields >> USE_SHIFT & 0xFF
    finding.size = fields >> SIZE_SHIFT & 0xFF
    finding.place.address = place
    finding.place.site = task.slice.site
    finding.place.item = task.slice.item
    tag: u32 = fields >> TAG_SHIFT
    if finding.suspicion == Suspicion.SHADE:
        finding.suspicion = judge_shades(task, finding, fields >> PIECE_SHIFT & 15, fields >> LAST_PIECE_SHIFT & 15)
    elif finding.suspicion == Suspicion.GLOBAL_RACE or finding.suspicion == Suspicion.GROUP_RACE:
        finding.suspicion = judge_race(group, finding, tag)
    elif finding.suspicion == Suspicion.BARRIER_MISSED:
        finding.place.site = tag
    elif finding.suspicion > Suspicion.BARRIER_MISMATCH:
        finding.suspicion = take_news(group, finding)
    if finding.suspicion:
        report_finding(task, finding)


# Those that judge give the `Suspicion` to report, or 0.


def judge_shades(task: Task, finding: Finding, piece: u64, last_piece: u64) -> u32:
    group = at(CheckedGroup, task.checks)
    start = finding.place.address
    flaws: u8 = 0
    for index in range(finding.size):
        flaws |= (shades_of(start)[index] ^ Shade.REACHABLE) & group.state.shade_mask
    if flaws & Shade.FREED:
        return Suspicion.FREED
    if not flaws or (start - group.launch.kernarg < task.code.kernarg_bytes and not flaws & Shade.OUTSIDE):
        return 0
    if flaws & Shade.OUTSIDE:
        return Suspicion.GLOBAL_BOUNDS
    if flaws != Shade.UNWRITTEN:
        if not belongs_to_runtime(group.launch, start):
            return Suspicion.UNKNOWN_MEMORY
        core_shade(start, finding.size, 0, Shade.REACHABLE)
        return 0
    if finding.use != Use.WRITE and is_unwritten(start - piece * finding.size, (last_piece + 1) * finding.size):
        return Suspicion.GLOBAL_UNWRITTEN
    core_shade(start, finding.size, 0xFF ^ Shade.UNWRITTEN, 0)
    return 0


def is_unwritten(start: u64, size: u64) -> bool:
    """All of an instruction's bytes must be, since it may load a structure's padding with the rest."""
    for index in range(size):
        if not shades_of(start)[index] & Shade.UNWRITTEN:
            return False
        if array_at(u32, start + index & ~word(3))[0] != POISON * (EACH_BYTE >> 32):
            return False
    return True


def belongs_to_runtime(launch: Launch, place: u64) -> bool:
    if place - launch.packet < sizeof(KernelDispatchPacket):
        return True
    return (
        is_in_slab(signal_store.private, place)
        or is_in_slab(signal_store.shared, place)
        or is_in_slab(queues.slab, place)
    )


def is_in_slab(slab: Slab, place: u64) -> bool:
    return slab.base <= place < slab_slot(slab, slab.used)


def judge_race(group: CheckedGroup, finding: Finding, tag: u32) -> u32:
    finding.other_use = tag % (1 << NUMBER_SHIFT)
    finding.other_site = tag % (1 << PARTY_SHIFT) >> NUMBER_SHIFT
    if finding.suspicion == Suspicion.GLOBAL_RACE:
        finding.other_party = (tag >> PARTY_SHIFT) - group.dispatch.first_party
        return 0 if group.acquired else finding.suspicion
    finding.other_party = tag % (1 << INTERVAL_SHIFT) >> PARTY_SHIFT
    return 0 if group.polled else finding.suspicion


def take_news(group: CheckedGroup, finding: Finding) -> u32:
    news = finding.suspicion
    if news == Suspicion.ACQUIRED:
        group.acquired = True
    elif news == Suspicion.POLLED:
        group.polled = True
    elif news == Suspicion.UNWRITTEN_LOADED:
        bear_witness(group.unwritten, finding)
    elif news == Suspicion.UNWRITTEN_USED:
        finding.other_site = finding.place.site
        finding.place.site = group.unwritten.site
        finding.place.address = group.unwritten.address
        return news
    elif news == Suspicion.ARRIVED:
        return judge_arrival(group, finding)
    elif finding.place.address != group.interval:  # It ends, and others are at a barrier.
        finding.place.site = group.barrier.site
        return Suspicion.BARRIER_MISSED
    else:
        group.has_ended_wave = True
        bear_witness(group.ended, finding)
    return 0


def judge_arrival(group: CheckedGroup, finding: Finding) -> u32:
    if finding.place.address == group.interval:
        finding.other_site = group.barrier.site
        finding.other_party = group.barrier.item
        return Suspicion.BARRIER_MISMATCH if group.barrier.site != finding.place.site else 0
    next_interval(group)
    bear_witness(group.barrier, finding)
    group.state.latest_barrier = word(group.barrier.site) << 32 | group.interval
    if not group.has_ended_wave:
        return 0
    group.has_ended_wave = False
    finding.place.item = group.ended.item
    return Suspicion.BARRIER_MISSED


def bear_witness(witness: Witness, finding: Finding) -> None:
    witness.site = finding.place.site
    witness.item = finding.place.item
    witness.address = finding.place.address


def report_finding(task: Task, finding: Finding) -> None:
    group = at(CheckedGroup, task.checks)
    packet = at(KernelDispatchPacket, group.launch.packet)
    code = scramble(packet.kernel_object + task.code.image_bytes) + task.code.image
    if at(Queue, group.launch.queue).keeps_report:  # Python raises for each launch.
        code += scramble(group.launch.queue + (group.launch.dispatch_id << 32))
    key = scramble(scramble(code + finding.suspicion) + (word(finding.place.site) << 32 | finding.other_site))
    slot = (key >> 32) % REMEMBERED_FINDINGS
    if reported.keys[slot] == key:
        return
    memcpy(finding.place.packet, packet, sizeof(KernelDispatchPacket))
    finding.place.optimised = task.code.optimised
    finding.place.shape = group.dispatch.shape
    finding.place.group = task.slice.next
    finding.mode = group.dispatch.mode
    finding.wave_lanes = task.code.wave_lanes
    if not ask(b"hsapy_report_finding", word(finding), 0, 0):
        reported.keys[slot] = key
