"""The times of dispatches and copies. Every agent's clock is the system's."""

from ..abi.amd.queue_layout import QueueProperties
from ..abi.amd.queues import ProfilingDispatchTime
from ..abi.hsa.system import Status
from .agents import find_kernel_agent
from .c import Array, field, i32, u8, u32, u64
from .copy_engines import copies
from .queue_state import Queue, check_queue
from .signals import Signal, is_signal


def hsa_amd_profiling_set_profiler_enabled(queue: Queue, enable: i32) -> u32:
    status = check_queue(queue)
    if not status:
        others = queue.public.queue_properties & ~QueueProperties.ENABLE_PROFILING
        queue.public.queue_properties = field(others | QueueProperties.ENABLE_PROFILING if enable else others)
    return status


def hsa_amd_profiling_async_copy_enable(enable: u8) -> u32:
    copies.profiled = enable != 0
    return Status.SUCCESS


def hsa_amd_profiling_get_dispatch_time(agent: u64, signal: Signal, time: ProfilingDispatchTime) -> u32:
    return read_times(signal, time) if find_kernel_agent(agent) else Status.ERROR_INVALID_AGENT


def hsa_amd_profiling_get_async_copy_time(signal: Signal, time: ProfilingDispatchTime) -> u32:
    return read_times(signal, time)


def read_times(signal: Signal, time: ProfilingDispatchTime) -> u32:
    if not is_signal(signal):
        return Status.ERROR_INVALID_SIGNAL
    if not time:
        return Status.ERROR_INVALID_ARGUMENT
    time.start = signal.public.start_ts
    time.end = signal.public.end_ts
    return Status.SUCCESS


def hsa_amd_profiling_convert_tick_to_system_domain(agent: u64, tick: u64, result: Array[u64]) -> u32:
    if not find_kernel_agent(agent):
        return Status.ERROR_INVALID_AGENT
    if not result:
        return Status.ERROR_INVALID_ARGUMENT
    result[0] = tick
    return Status.SUCCESS
