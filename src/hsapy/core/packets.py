"""The packet processor. It has no thread: whoever makes a packet runnable processes it, under the lock."""

from typing import Final

from ..abi.amd.queues import AmdPacketType, BarrierValuePacket
from ..abi.hsa.packets import AgentDispatchPacket, BarrierAndPacket, KernelDispatchPacket, PacketHeader, PacketType
from ..abi.hsa.signals import SignalCondition
from ..abi.hsa.system import Status
from ..abi.launch import Launch
from ..abi.records import Cause, Failure
from ..abi.trace import TraceKind
from .c import NULL, address, at, atomic_load, atomic_release, blank, memcpy, nth, sizeof, u32, word
from .dispatches import count_groups, find_flaw, is_launching, read_geometry, start_dispatch
from .failures import fail
from .helpers import write_safely
from .history import history, memo_of, remember_dispatch, remember_end, steal_signal
from .lists import append
from .queue_state import BARRIER_SIGNALS, Queue, count_queued_dispatches, is_profiled, packet_at, queues, resume_thieves
from .queue_state import stop_waiting, type_of_packet
from .signals import Signal, is_signal
from .threads import core_timestamp
from .tracing import close_event, open_event, trace_dependency, tracer
from .watches import Watch, aim, complete_timed, is_met, keep_watch, start_watch, stop_watch


NO_OPERATION: Final = 0
STEAL_SIGNAL: Final = 1


def process_packets(watch: Watch) -> None:
    queue = at(Queue, watch.owner)
    while not queue.stopped and has_packet(queue):
        packet = packet_at(queue, queue.next_packet)
        if is_launching(queue) or (packet.header >> PacketHeader.BARRIER & 1 and queue.dispatches.first):
            return  # That dispatch will resume the queue.
        if not process_packet(queue, packet):
            return


def has_packet(queue: Queue) -> bool:
    """If it has none, the doorbell is watched."""
    stop_watch(queue.bell)
    if is_rung_and_valid(queue):
        return True  # Without a look at the doorbell, whose cache line a busy producer wants.
    rung = atomic_load(address(queue.doorbell.public.value))
    queue.rung = max(queue.rung, word(rung + 1))
    if is_rung_and_valid(queue):
        return True
    aim(queue.bell, queue.doorbell, SignalCondition.NE, rung)
    keep_watch(queue.bell, process_packets, queue)
    return False


def is_rung_and_valid(queue: Queue) -> bool:
    packet = packet_at(queue, queue.next_packet)
    if queue.next_packet >= queue.rung or type_of_packet(packet) == PacketType.INVALID:
        return False
    # One producer may have zeroed its slot, and another have rung for a later one.
    return packet.header != 0 or packet.setup != 0 or word(queue.doorbell.public.value) == queue.next_packet


def process_packet(queue: Queue, packet: KernelDispatchPacket) -> bool:
    """Gives whether it was consumed."""
    completion = at(Signal, packet.completion_signal)
    kind = type_of_packet(packet)
    if completion and not is_signal(completion):
        return refuse(queue, Status.ERROR_INVALID_SIGNAL, Cause.SIGNAL)
    if kind == PacketType.KERNEL_DISPATCH:
        return process_dispatch(queue, packet)
    if kind == PacketType.BARRIER_AND or kind == PacketType.BARRIER_OR:
        return process_barrier(queue, at(BarrierAndPacket, packet), kind == PacketType.BARRIER_OR)
    if kind == PacketType.AGENT_DISPATCH:
        return process_agent_dispatch(queue, at(AgentDispatchPacket, packet))
    if kind == PacketType.VENDOR_SPECIFIC and packet.setup & 0xFF == AmdPacketType.BARRIER_VALUE:
        return process_barrier_value(queue, at(BarrierValuePacket, packet))
    return refuse(queue, Status.ERROR_INVALID_PACKET_FORMAT, Cause.PACKET_TYPE)


def refuse(queue: Queue, status: u32, cause: u32) -> bool:
    failure = blank(Failure)
    memcpy(failure.packet, packet_at(queue, queue.next_packet), sizeof(KernelDispatchPacket))
    failure.packet_id = queue.next_packet
    failure.status = status
    failure.cause = cause
    fail(queue, failure)
    return False


def release_slot(queue: Queue) -> None:
    atomic_release(address(packet_at(queue, queue.next_packet).header), PacketType.INVALID)
    queue.next_packet += 1
    atomic_release(queue.read_index, queue.next_packet)


def finish_packet(queue: Queue) -> bool:
    completion = at(Signal, packet_at(queue, queue.next_packet).completion_signal)
    release_slot(queue)
    complete_timed(completion, core_timestamp() if is_profiled(queue) else 0)
    return True


def process_dispatch(queue: Queue, packet: KernelDispatchPacket) -> bool:
    resume_thieves()
    launch = blank(Launch)
    read_geometry(packet, launch)
    cause = find_flaw(launch, queue.agent)
    if cause:
        return refuse(queue, status_of_flaw(queue, cause), cause)
    if not count_groups(launch):
        completion = at(Signal, packet.completion_signal)
        remember_end(remember_dispatch(address(completion)))
        return finish_packet(queue)
    if not queue.width:
        return False  # Until its mask enables a compute unit.
    if not start_dispatch(queue, packet, launch):
        return refuse(queue, Status.ERROR_OUT_OF_RESOURCES, Cause.OUT_OF_MEMORY)
    release_slot(queue)
    return True


def status_of_flaw(queue: Queue, cause: u32) -> u32:
    if cause == Cause.GROUP_SIZE:
        return queue.agent.oversize_status
    if cause == Cause.DIMENSIONS:
        return Status.ERROR_INCOMPATIBLE_ARGUMENTS
    if cause == Cause.GROUP_MEMORY:
        return Status.ERROR_INVALID_ALLOCATION
    return Status.ERROR_OUT_OF_RESOURCES if cause == Cause.PRIVATE_MEMORY else Status.ERROR_INVALID_ARGUMENT


def depend_on(queue: Queue, signal: Signal, condition: u32, value: int) -> Watch:
    watch = nth(queue.dependencies, queue.dependency_count)
    queue.dependency_count += 1
    aim(watch, signal, condition, value)
    return watch


def finish_barrier(queue: Queue, needs_only_one: bool) -> bool:
    met = 0
    for index in range(queue.dependency_count):
        met += is_met(nth(queue.dependencies, index))
    waits: bool = met < queue.dependency_count and not (met and needs_only_one)
    if tracer.events:
        trace_barrier(queue, waits)
    if waits:
        for index in range(queue.dependency_count):
            watch = nth(queue.dependencies, index)
            if not watch.met and not watch.started:
                start_watch(watch, process_packets, queue)
        return False
    stop_waiting(queue)
    return finish_packet(queue)


def trace_barrier(queue: Queue, waits: bool) -> None:
    if not queue.barrier_event:
        completion = word(packet_at(queue, queue.next_packet).completion_signal)
        queue.barrier_event = open_event(TraceKind.BARRIER, queue.public.hsa_queue.id, 0, completion)
    if not waits:
        for index in range(queue.dependency_count):
            if nth(queue.dependencies, index).met:
                trace_dependency(queue.barrier_event, nth(queue.dependencies, index).signal)
        close_event(queue.barrier_event, 0)
        queue.barrier_event = NULL


def process_barrier(queue: Queue, packet: BarrierAndPacket, needs_only_one: bool) -> bool:
    for index in range(0 if queue.dependency_count else BARRIER_SIGNALS):
        signal = at(Signal, packet.dep_signal[index])
        if signal and not is_signal(signal):
            return refuse(queue, Status.ERROR_INVALID_SIGNAL, Cause.SIGNAL)
        if signal:
            depend_on(queue, signal, SignalCondition.EQ, 0)
    return finish_barrier(queue, needs_only_one)


def process_barrier_value(queue: Queue, packet: BarrierValuePacket) -> bool:
    signal = at(Signal, packet.signal)
    if signal and not queue.dependency_count:
        if not is_signal(signal):
            return refuse(queue, Status.ERROR_INVALID_SIGNAL, Cause.SIGNAL)
        if packet.cond > SignalCondition.GTE:
            return refuse(queue, Status.ERROR_INVALID_PACKET_FORMAT, Cause.CONDITION)
        depend_on(queue, signal, packet.cond, packet.value).ignored_bits = ~packet.mask
    return finish_barrier(queue, False)


def process_agent_dispatch(queue: Queue, packet: AgentDispatchPacket) -> bool:
    if packet.type == STEAL_SIGNAL:
        memo = memo_of(packet.arg[0])
        if packet.arg[0] >= history.count and packet.arg[0] - history.count < count_queued_dispatches():
            append(queues.thieves, queue.resumption.link, queue)
            return False
        if not memo:
            return refuse(queue, Status.ERROR_INVALID_ARGUMENT, Cause.DISPATCH_NUMBER)
        signal = steal_signal(memo)
        if not signal:
            return refuse(queue, Status.ERROR_OUT_OF_RESOURCES, Cause.OUT_OF_MEMORY)
        if not write_safely(packet.return_address, address(signal), 8):
            return refuse(queue, Status.ERROR_INVALID_ARGUMENT, Cause.RETURN_ADDRESS)
    elif packet.type != NO_OPERATION:
        return refuse(queue, Status.ERROR_INVALID_PACKET_FORMAT, Cause.AGENT_DISPATCH_TYPE)
    return finish_packet(queue)
