"""Takes what checked code tells lane by lane: barriers, private memory, and uses of unwritten values."""

from typing import Final

from ...abi.checks import INTERVAL_SHIFT, NEWS_SHIFT, TAG_SHIFT, Suspicion
from ...abi.records import Finding
from ..c import address, at, blank, memset, u32, u64, word
from ..tasks import Task
from .accesses import advance_written_end
from .reports import describe_access, report_finding
from .state import GROUP_TAGS, CheckedGroup, Witness


HALF_WAY: Final = 2**31


def serve_check(task: Task, place: u64, fields: u64) -> None:
    group = at(CheckedGroup, task.checks)
    finding = blank(Finding)
    describe_access(finding, task, fields, place)
    finding.suspicion = fields >> NEWS_SHIFT & 0xFF
    if finding.suspicion == Suspicion.BARRIER_MISSED:
        finding.place.site = fields >> TAG_SHIFT
    elif finding.suspicion == Suspicion.UNWRITTEN_USED:
        finding.other_site = finding.place.site
        finding.place.site = group.unwritten.site
        finding.place.address = group.unwritten.address
    elif finding.suspicion == Suspicion.UNWRITTEN_STORED:
        if place + finding.size <= task.launch.group_bytes:
            memset(address(group.marks[place]), 1, finding.size)
            group.state.group_sight.written_end = min(group.state.group_sight.written_end, place)
        return
    elif finding.suspicion == Suspicion.ARRIVED:
        finding.suspicion = judge_arrival(group, finding)
    elif finding.suspicion == Suspicion.ENDED:
        finding.suspicion = judge_end(group, finding)
    if finding.suspicion:
        report_finding(task, finding)


# Those that judge give the `Suspicion` to report, or 0.


def judge_arrival(group: CheckedGroup, finding: Finding) -> u32:
    if finding.place.address == group.interval:
        finding.other_site = group.barrier.site
        finding.other_party = group.barrier.item
        return Suspicion.BARRIER_MISMATCH if group.barrier.site != finding.place.site else 0
    next_interval(group)
    advance_written_end(group)
    bear_witness(group.barrier, finding)
    group.state.latest_barrier = word(group.barrier.site) << 32 | group.interval
    if not group.has_ended_wave:
        return 0
    group.has_ended_wave = False
    finding.place.item = group.ended.item
    return Suspicion.BARRIER_MISSED


def judge_end(group: CheckedGroup, finding: Finding) -> u32:
    if finding.place.address != group.interval:  # Others are at a barrier.
        finding.place.site = group.barrier.site
        return Suspicion.BARRIER_MISSED
    group.has_ended_wave = True
    bear_witness(group.ended, finding)
    return 0


def bear_witness(witness: Witness, finding: Finding) -> None:
    witness.site = finding.place.site
    witness.item = finding.place.item


def next_interval(group: CheckedGroup) -> None:
    """Intervals wrap around, so twice in a round the tags are given a value from the other half."""
    group.interval += 1 << INTERVAL_SHIFT
    group.polled = False
    if group.interval % HALF_WAY == 0:
        memset(group.tags, 0x40 if group.interval else 0xC0, 4 * GROUP_TAGS)
