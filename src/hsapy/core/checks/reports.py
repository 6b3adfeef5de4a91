"""Passes each new finding to the control process."""

from typing import Annotated, Final

from ...abi.checks import SIZE_SHIFT, USE_MASK
from ...abi.hsa.packets import KernelDispatchPacket
from ...abi.records import Finding
from ..bridge import ask
from ..c import Array, Struct, address, at, atomic_swap, blank, memcpy, sizeof, u32, u64, word
from ..queue_state import Queue
from ..tasks import Task
from .loans import note_finding_in
from .state import CheckedGroup, Run


REMEMBERED_FINDINGS: Final = 4096
MIXER: Final = 0x5851F42D4C957F2D


class Reported(Struct):
    """Only a shortcut: the control process has the whole list."""

    keys: Annotated[Array[u64], REMEMBERED_FINDINGS]


reported = blank(Reported)


def scramble(number: u64) -> u64:
    mixed: u64 = (number ^ number >> 29) * MIXER + 1
    return (mixed ^ mixed >> 32) * MIXER


def lane_bytes(observation: u64) -> u64:
    return observation >> SIZE_SHIFT & 0xFF


def describe_access(finding: Finding, task: Task, observation: u64, place: u64) -> None:
    finding.use = observation & USE_MASK
    finding.size = lane_bytes(observation)
    finding.place.address = place
    finding.place.site = task.slice.site
    finding.place.item = task.slice.item


def lanes_before(run: Run, place: u64) -> u64:
    """In the run, before the one whose bytes hold this address."""
    return (place - run.start) // lane_bytes(run.observation)


def report_lane(task: Task, finding: Finding, suspicion: u32, place: u64) -> bool:
    """The lane of the current run that reaches this address. Gives whether the control process saw no fault in it."""
    run = at(CheckedGroup, task.checks).run
    before = lanes_before(run, place)
    describe_access(finding, task, run.observation, run.start + before * lane_bytes(run.observation))
    finding.place.item += run.first_lane + before
    finding.suspicion = suspicion
    return report_finding(task, finding)


def report_finding(task: Task, finding: Finding) -> bool:
    """Gives whether the control process saw no fault in it."""
    dispatch = at(CheckedGroup, task.checks).dispatch
    packet = at(KernelDispatchPacket, task.launch.packet)
    code = scramble(packet.kernel_object + task.code.image_bytes) + task.code.image
    if at(Queue, task.launch.queue).keeps_report:  # Python raises for each launch.
        code += scramble(task.launch.queue + (task.launch.dispatch_id << 32))
    key = scramble(scramble(code + finding.suspicion) + (word(finding.place.site) << 32 | finding.other_site))
    slot = (key >> 32) % REMEMBERED_FINDINGS
    if reported.keys[slot] == key:
        return False
    memcpy(finding.place.packet, packet, sizeof(KernelDispatchPacket))
    finding.place.optimised = task.code.optimised
    finding.place.shape = dispatch.shape
    finding.place.group = task.slice.next
    finding.wave_lanes = task.code.wave_lanes
    exposed = atomic_swap(address(task.guard.exposed), 0)
    finding.is_for_python = note_finding_in(packet.kernel_object)
    dismissed: bool = ask(b"hsapy_report_finding", word(finding), 0, 0) != 0
    atomic_swap(address(task.guard.exposed), exposed)
    if not dismissed:
        reported.keys[slot] = key
    return dismissed
