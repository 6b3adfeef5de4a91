"""What the library exports for hsapy's own Python API, where each foreign call is dear."""

from typing import Annotated, Final

from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.hsa.signals import SignalCondition, WaitState
from ..abi.hsa.system import Status
from .bridge import request
from .c import NULL, Array, Inline, Struct, array_at, at, atomic_release, blank, memcpy, nth, raw, sizeof, u32, u64
from .c import word
from .guests import work_while_waiting
from .hangs import look_for_deadlock
from .lifecycle import is_initialised
from .queue_state import Queue, check_queue, is_queue
from .queues import hsa_queue_add_write_index, hsa_queue_load_read_index
from .signal_operations import hsa_signal_add, hsa_signal_load, ring
from .signals import Signal
from .threads import MICROSECOND, sleep_for
from .waits import await_watches
from .watches import Watch, aim
from .workers import TURNS_BEFORE_YIELDING, relax


PACKET_BODY_OFFSET: Final = 4


class WatchPair(Struct):
    watches: Annotated[Array[Inline[Watch]], 2]


def hsapy_launch(queue: Queue, packet: KernelDispatchPacket, timeout: u64) -> u32:
    """Count up the packet's signal, if any, and submit it. With a timeout, go on as `hsapy_wait`."""
    completion = at(Signal, packet.completion_signal)
    if not is_queue(queue):
        return Status.ERROR_INVALID_QUEUE
    if completion:
        hsa_signal_add(completion, 1)
    index = hsa_queue_add_write_index(queue, 1)
    turn = 0
    while index - hsa_queue_load_read_index(queue) >= queue.public.hsa_queue.size:
        if queue.stopped:
            return hsapy_wait(queue, completion, timeout) if completion and timeout else Status.SUCCESS
        turn += 1
        if relax(turn) and turn > 4 * TURNS_BEFORE_YIELDING:
            sleep_for(100 * MICROSECOND)
    offset = (index & (queue.public.hsa_queue.size - 1)) * sizeof(KernelDispatchPacket)
    slot = queue.public.hsa_queue.base_address + offset
    body_bytes = sizeof(KernelDispatchPacket) - PACKET_BODY_OFFSET
    memcpy(raw(slot + PACKET_BODY_OFFSET), raw(word(packet) + PACKET_BODY_OFFSET), body_bytes)
    atomic_release(array_at(u32, slot), array_at(u32, packet)[0])
    ring(at(Signal, queue.public.hsa_queue.doorbell_signal), index)
    return hsapy_wait(queue, completion, timeout) if completion and timeout else Status.SUCCESS


def hsapy_wait(queue: Queue, signal: Signal, timeout: u64) -> u32:
    """Success once the signal is below 1, INFO_BREAK when time is up, or the status that the queue failed with."""
    if not is_queue(queue):
        return Status.ERROR_INVALID_QUEUE
    pair = blank(WatchPair)
    done = nth(pair.watches, 0)
    failed = nth(pair.watches, 1)
    aim(done, signal, SignalCondition.LT, 1)
    aim(failed, at(Signal, queue.public.queue_inactive_signal), SignalCondition.NE, 0)
    failed.unlisted = True
    work_while_waiting(done, timeout)
    if not await_watches(pair.watches, 2, 1, timeout, WaitState.BLOCKED):
        look_for_deadlock(signal)  # The caller will come back for as long as it takes.
        return Status.INFO_BREAK
    return Status.SUCCESS if done.met else failed.seen


def hsapy_queue_keep_report(queue: Queue) -> u32:
    """If it fails, nothing is printed, nobody is called, and the process goes on."""
    status = check_queue(queue)
    if not status:
        queue.keeps_report = True
    return status


def hsapy_queue_report(queue: Queue) -> bytes:
    """The kept report, as JSON that lasts as long as the queue, or NULL."""
    return queue.report if is_queue(queue) and hsa_signal_load(queue.error) else NULL


def hsapy_request(name: bytes, arguments: Array[u64], count: u32) -> u64:
    """Call any handler of the control process."""
    return request(name, arguments, count) if is_initialised() else Status.ERROR_NOT_INITIALIZED
