"""The C interface to copies and fills."""

from typing import Final

from ..abi.amd.copies import CopyDirection, PitchedPtr
from ..abi.hsa.signals import SignalCondition, WaitState
from ..abi.hsa.system import Dim3, Status
from .agents import AGENT_LIMIT, Agent, agents, find_agent, find_kernel_agent
from .c import NULL, Array, address, atomic_load, blank, count_ones, nth, sizeof, u32, u64, word
from .copy_engines import ENGINE_LIMIT, Side, Transfer, bytes_of, choose_mover, copies, move_bytes, start_copy
from .lists import List
from .signals import Signal, drop_signal, is_signal, new_signal
from .threads import NEVER, core_timestamp
from .waits import hsa_signal_wait
from .tracing import close_event, trace_copy
from .watches import complete_timed, lock, unlock


DIRECT_LIMIT: Final = 2**20  # A caller that waits anyway moves this much sooner than workers wake.
ASYNC_DIRECT_LIMIT: Final = 2**16


def describe_run(transfer: Transfer, to: u64, source: u64, size: u64) -> None:
    transfer.to.start = to
    transfer.source.start = source
    transfer.row_bytes = size
    transfer.rows = transfer.layers = 1


def hsa_memory_copy(to: u64, source: u64, size: u64) -> u32:
    if not to or not source:
        return Status.ERROR_INVALID_ARGUMENT
    transfer = blank(Transfer)
    describe_run(transfer, to, source, size)
    return transfer_and_wait(transfer)


def hsa_amd_memory_fill(to: u64, pattern: u32, count: u64) -> u32:
    if not to or to % 4 or count >> 60:
        return Status.ERROR_INVALID_ARGUMENT
    transfer = blank(Transfer)
    describe_run(transfer, to, 0, 4 * count)
    transfer.pattern = pattern
    return transfer_and_wait(transfer)


def transfer_and_wait(transfer: Transfer) -> u32:
    choose_mover(transfer)
    if transfer.row_bytes <= DIRECT_LIMIT or transfer.on_gpu:
        return Status.ERROR if move_bytes(transfer, 0, transfer.row_bytes) else Status.SUCCESS
    lock()
    done = new_signal(1)
    status: u32 = start_copy(transfer, NULL, 0, 0, NULL, done) if done else Status.ERROR_OUT_OF_RESOURCES
    unlock()
    if not status and hsa_signal_wait(done, SignalCondition.LT, 1, NEVER, WaitState.BLOCKED):
        status = Status.ERROR_INVALID_ARGUMENT
    lock()
    drop_signal(done)
    unlock()
    return status


def engine_of(agent: Agent, number: int) -> List:
    if not agent.copy_engines:
        return NULL
    index = (word(agent) - word(agents.known)) // sizeof(Agent)
    return nth(copies.engines, index * (ENGINE_LIMIT // AGENT_LIMIT) + number % agent.copy_engines)


def usual_engine(to: Agent, source: Agent) -> int:
    """One engine carries data to an agent, and another back to the host."""
    return source.copy_engines > 1 and not to.copy_engines


def copying_agent(to: Agent, source: Agent) -> Agent:
    return source if source.copy_engines else to


def transfer_later(
    transfer: Transfer, agent: Agent, number: int, count: u32, signals: Array[Signal], done: Signal
) -> u32:
    if (count != 0) != (signals != NULL):
        return Status.ERROR_INVALID_ARGUMENT
    blocked = False
    for index in range(count):
        if not is_signal(signals[index]):
            return Status.ERROR_INVALID_SIGNAL
        blocked = blocked or signals[index].public.value != 0
    if not is_signal(done):
        return Status.ERROR_INVALID_SIGNAL
    size = bytes_of(transfer)
    engine = engine_of(agent, number) if size else NULL
    status: u32 = Status.SUCCESS
    choose_mover(transfer)
    if (
        size <= ASYNC_DIRECT_LIMIT
        and not blocked
        and not transfer.on_gpu
        and not (engine and atomic_load(address(engine.length)))
    ):
        began = core_timestamp() if copies.profiled else 0
        event = trace_copy(agent.handle, size, count, signals, done)
        move_bytes(transfer, 0, size)
        close_event(event, 0)
        lock()
        complete_timed(done, began)
    else:
        lock()
        status = start_copy(transfer, engine, agent.handle, count, signals, done)
    unlock()
    return status


def hsa_amd_memory_async_copy(
    to: u64, to_agent: u64, source: u64, source_agent: u64, size: u64, count: u32, signals: Array[Signal], done: Signal
) -> u32:
    engine: u32 = 0
    hsa_amd_memory_get_preferred_copy_engine(to_agent, source_agent, address(engine))
    return hsa_amd_memory_async_copy_on_engine(
        to, to_agent, source, source_agent, size, count, signals, done, engine or 1
    )


def hsa_amd_memory_async_copy_on_engine(
    to: u64,
    to_agent: u64,
    source: u64,
    source_agent: u64,
    size: u64,
    count: u32,
    signals: Array[Signal],
    done: Signal,
    engine: u32,
) -> u32:
    if not to or not source:
        return Status.ERROR_INVALID_ARGUMENT
    if not find_agent(to_agent) or not find_agent(source_agent):
        return Status.ERROR_INVALID_AGENT
    agent = copying_agent(find_agent(to_agent), find_agent(source_agent))
    if count_ones(engine) != 1 or engine >> max(agent.copy_engines, 1):
        return Status.ERROR_INVALID_ARGUMENT
    transfer = blank(Transfer)
    describe_run(transfer, to, source, size)
    return transfer_later(transfer, agent, count_ones(engine - 1), count, signals, done)


def describe_side(side: Side, memory: PitchedPtr, offset: Dim3, extent: Dim3) -> bool:
    """Gives whether the box lies within the rows and slices."""
    if not memory or not offset or not memory.base or word(offset.x) + extent.x > memory.pitch:
        return False
    side.start = memory.base + offset.z * memory.slice + offset.y * memory.pitch + offset.x
    side.pitch = memory.pitch
    side.slice = memory.slice
    return (word(offset.y) + extent.y) * memory.pitch <= memory.slice if memory.slice else extent.z <= 1


def hsa_amd_memory_async_copy_rect(
    to: PitchedPtr,
    to_offset: Dim3,
    source: PitchedPtr,
    source_offset: Dim3,
    extent: Dim3,
    handle: u64,
    direction: u32,
    count: u32,
    signals: Array[Signal],
    done: Signal,
) -> u32:
    transfer = blank(Transfer)
    if not extent or not CopyDirection.HostToHost < direction <= CopyDirection.DeviceToDevice:
        return Status.ERROR_INVALID_ARGUMENT
    agent = find_kernel_agent(handle)
    if not agent:
        return Status.ERROR_INVALID_AGENT
    if not describe_side(transfer.to, to, to_offset, extent) or not describe_side(
        transfer.source, source, source_offset, extent
    ):
        return Status.ERROR_INVALID_ARGUMENT
    transfer.row_bytes = extent.x
    transfer.rows = extent.y
    transfer.layers = extent.z
    return transfer_later(transfer, agent, direction == CopyDirection.DeviceToHost, count, signals, done)


def hsa_amd_memory_copy_engine_status(to_agent: u64, source_agent: u64, mask: Array[u32]) -> u32:
    """Every engine counts as available, since the same workers serve them all."""
    status = hsa_amd_memory_get_preferred_copy_engine(to_agent, source_agent, mask)
    if not status:
        mask[0] = (1 << copying_agent(find_agent(to_agent), find_agent(source_agent)).copy_engines) - 1
    return status


def hsa_amd_memory_get_preferred_copy_engine(to_agent: u64, source_agent: u64, mask: Array[u32]) -> u32:
    to = find_agent(to_agent)
    source = find_agent(source_agent)
    if not to or not source:
        return Status.ERROR_INVALID_AGENT
    if not mask:
        return Status.ERROR_INVALID_ARGUMENT
    mask[0] = 1 << usual_engine(to, source) if copying_agent(to, source).copy_engines else 0
    return Status.SUCCESS
