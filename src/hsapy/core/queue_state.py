"""What a queue holds, and how it is stopped."""

from collections.abc import Callable
from typing import Annotated, Final

from ..abi.amd.queue_layout import AmdQueue, QueueProperties
from ..abi.hsa.packets import KernelDispatchPacket, PacketType
from ..abi.hsa.system import Status
from ..abi.trace import TraceEvent
from .agents import Agent
from .c import NULL, Array, Inline, Raw, Struct, address, at, atomic_load, blank, free, nth, u8, u32, u64, word
from .jobs import Job, cancel_job
from .lists import List, append, take, unlink
from .memory import Slab, is_taken_slot, return_slot, slab_slot
from .signals import Signal, drop_signal
from .threads import MILLISECOND, core_timestamp, deadline_after
from .watches import Watch, lock, look_at_kept, pause_unlocked, stop_watch, unlock, watching
from .workers import interrupt_cancelled_jobs


QUEUE_LIMIT: Final = 2**16
BARRIER_SIGNALS: Final = 5
UNIT_MASK_WORDS: Final = 32
STOP_GRACE: Final = 10 * MILLISECOND


class Queue(Struct):
    public: Inline[AmdQueue]  # Producers write to it all the time, so the packet processor has its own copies.
    agent: Agent  # NULL for a soft queue, which the client serves.
    packets: Array[Inline[KernelDispatchPacket]]
    size: u64
    doorbell: Signal
    next_packet: u64
    rung: u64  # Packets from this one on are not to be read yet, however valid they look.
    priority: int
    stopped: bool
    dispatches: Inline[List]  # Launched and not ended.
    resumption: Inline[Watch]  # Never started: it is made due, to have the packet processor look again.
    bell: Inline[Watch]
    dependencies: Annotated[Array[Inline[Watch]], BARRIER_SIGNALS]
    dependency_count: int  # Not 0 while the next packet waits for signals.
    unit_mask: Annotated[Array[u32], UNIT_MASK_WORDS]
    width: int  # How many workers that mask is worth.
    next_unit: u32
    references: int
    destroyed: bool
    callback: u64
    callback_data: u64
    keeps_report: bool
    report: bytes
    error: Signal  # The status that it failed with, once that has been reported.
    reporter: u64  # The thread that is in its callback.
    read_index: Array[u64]  # Where the packet processor says how far it has come.
    barrier_event: TraceEvent  # Of the next packet, if it waits and is traced.
    # The rest is NULL except in an intercept queue. See `interception`.
    on_ring: Callable[[Queue], None]
    interception: Raw
    outer_packets: Array[Inline[KernelDispatchPacket]]
    outer_doorbell: Signal


class Queues(Struct):
    slab: Inline[Slab]
    created: u64
    thieves: Inline[List]  # The resumptions of those whose steal-signal packet waits for its dispatch to be launched.


queues = blank(Queues)


def is_queue(queue: Queue) -> bool:
    return is_taken_slot(queues.slab, word(queue)) and not queue.destroyed


def check_queue(queue: Queue) -> u32:
    if not queue:
        return Status.ERROR_INVALID_ARGUMENT
    return Status.SUCCESS if is_queue(queue) else Status.ERROR_INVALID_QUEUE


def check_agent_queue(queue: Queue) -> u32:
    return Status.SUCCESS if is_queue(queue) and queue.agent else Status.ERROR_INVALID_QUEUE


def packet_at(queue: Queue, index: u64) -> KernelDispatchPacket:
    return nth(queue.packets, index & (queue.size - 1))


def type_of_packet(packet: KernelDispatchPacket) -> u8:
    return atomic_load(address(packet.header)) & 0xFF


def is_profiled(queue: Queue) -> bool:
    return queue.public.queue_properties & QueueProperties.ENABLE_PROFILING != 0


def resume_queue(queue: Queue) -> None:
    if not queue.stopped:
        append(watching.due, queue.resumption.link, queue.resumption)


def resume_thieves() -> None:
    while queues.thieves.first:
        resume_queue(at(Queue, take(queues.thieves.first)))


def count_queued_dispatches() -> u64:
    """Those that are written but not launched. One behind an agent dispatch may be waiting for whoever asks."""
    count: u64 = 0
    for slot in range(queues.slab.used):
        queue = at(Queue, slab_slot(queues.slab, slot))
        if check_agent_queue(queue) or queue.stopped:
            continue
        for offset in range(queue.size):
            kind = type_of_packet(packet_at(queue, queue.next_packet + offset))
            if kind == PacketType.INVALID or kind == PacketType.AGENT_DISPATCH:
                break
            count += kind == PacketType.KERNEL_DISPATCH
    return count


def ring_again(doorbell: Signal) -> None:
    """Takes the lock. A ring whose value is no news admits what has been reserved, or else one more valid packet."""
    lock()
    look_at_kept()
    queue = at(Queue, doorbell.public.queue_ptr)
    if queue and queue.on_ring != NULL:
        queue.on_ring(queue)
    elif queue:
        written: u64 = atomic_load(address(queue.public.write_dispatch_id))
        queue.rung = max(queue.rung, word(atomic_load(address(doorbell.public.value)) + 1))
        in_ring = queue.rung - queue.next_packet < queue.size
        if queue.rung >= written and in_ring and type_of_packet(packet_at(queue, queue.rung)) != PacketType.INVALID:
            queue.rung += 1
        queue.rung = max(queue.rung, written)
        resume_queue(queue)
    unlock()


def stop_waiting(queue: Queue) -> None:
    for index in range(queue.dependency_count):
        stop_watch(nth(queue.dependencies, index))
    queue.dependency_count = 0


def stop_queue(queue: Queue) -> None:
    """No more of its packets are read, and no more of its work-groups begin."""
    queue.stopped = True
    unlink(queue.resumption.link)
    resume_thieves()
    stop_watch(queue.bell)
    stop_waiting(queue)
    link = queue.dispatches.first
    while link:
        job = at(Job, link.member)
        link = link.after
        cancel_job(job)


def outwait_jobs(jobs: List) -> None:
    """Lets go of the lock until a list of cancelled jobs is empty. Groups that will not end are interrupted."""
    grace_end = deadline_after(STOP_GRACE)
    while jobs.first:
        if core_timestamp() > grace_end:
            interrupt_cancelled_jobs()
        pause_unlocked()


def drop_queue(queue: Queue) -> None:
    queue.references -= 1
    if queue.references:
        return
    if queue.agent and queue.doorbell:
        queue.doorbell.public.queue_ptr = 0
    if queue.outer_doorbell:
        queue.outer_doorbell.public.queue_ptr = 0
    drop_signal(queue.outer_doorbell)
    free(queue.outer_packets)
    free(queue.interception)
    drop_signal(queue.doorbell)
    drop_signal(queue.error)
    free(queue.packets)
    free(queue.report)
    return_slot(queues.slab, word(queue))
