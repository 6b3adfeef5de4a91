"""A kernel dispatch, from its packet to its completion signal."""

from typing import Final

from ..abi.amd.system import AmdStatus
from ..abi.cuda_launch import MOST_PRIVATE_BYTES, SMALL_GROUPS
from ..abi.checks import Mode
from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.hsa.signals import SignalCondition
from ..abi.hsa.system import Status
from ..abi.launch import GROUP_LIMIT, Launch, Outcome, Service, Trap
from ..abi.records import GPU_SHIFT, PRIVATE_SHIFT, RESIDENT_SHIFT, Cause, Failure, LoadedCode
from ..abi.trace import TraceEvent
from .agents import Agent
from .c import NULL, Inline, Struct, address, at, atomic_load, atomic_swap, blank, free, memcpy, memset, raw, sizeof
from .c import u32, u64, word
from .checks.state import CheckedDispatch
from .checks.suspicions import serve_check
from .checks.work_groups import begin_checks, end_checks
from .failures import fail, note_fault
from .groups import copy_remains, run_groups
from .guards import FAULTED
from .history import remember_dispatch, remember_end
from .jobs import Job
from .kernels import Variant, drop_variant, hold_variant, note_work
from .lists import Link, List, append, take
from .memory import core_allocate, round_up
from .queue_state import Queue, is_profiled, resume_queue, ring_again
from .signals import Signal, drop_signal, hold_signal, is_signal
from .tasks import Task
from .threads import NEVER, core_timestamp
from .tracing import close_event, trace_dispatch, tracer
from .watches import Watch, aim, check_signals, complete_timed, lock, notify, start_watch, stop_watch, unlock


PRIVATE_LIMIT: Final = 2**24
GROUP_COUNT_LIMIT: Final = 2**62
RAGGED: Final = 2**48


class Dispatch(Struct):
    job: Inline[Job]  # First, so that a job's address is its dispatch's.
    packet: Inline[KernelDispatchPacket]
    launch: Inline[Launch]
    link: Inline[Link]  # In its queue, or among the spare.
    queue: Queue
    agent: Agent
    variant: Variant
    loading: Inline[Watch]
    number: u64
    began: int
    watched_since: int  # Only under a time limit.
    event: TraceEvent  # Only while tracing.
    checked: Inline[CheckedDispatch]


class KernelClock(Struct):
    read_at: int  # A kernel that reads the time may be in a wait that will time out.


spare_dispatches = blank(List)
kernel_clock = blank(KernelClock)


def read_geometry(packet: KernelDispatchPacket, launch: Launch) -> None:
    launch.dimensions = packet.setup & 3
    launch.grid_size[0] = packet.grid_size_x
    launch.grid_size[1] = packet.grid_size_y if launch.dimensions > 1 else 1
    launch.grid_size[2] = packet.grid_size_z if launch.dimensions > 2 else 1
    launch.group_size[0] = packet.workgroup_size_x
    launch.group_size[1] = packet.workgroup_size_y if launch.dimensions > 1 else 1
    launch.group_size[2] = packet.workgroup_size_z if launch.dimensions > 2 else 1
    for axis in range(3):
        grid: u32 = launch.grid_size[axis]
        group: u32 = launch.group_size[axis]
        launch.group_count[axis] = (grid - 1) // group + 1 if grid and group else 0
    launch.group_bytes = packet.group_segment_size
    launch.private_bytes = round_up(min(packet.private_segment_size, PRIVATE_LIMIT + 1), 16)


def find_flaw(launch: Launch, agent: Agent) -> u32:
    """The `Cause` for which this cannot run, or 0."""
    items = word(launch.group_size[0]) * launch.group_size[1] * launch.group_size[2]
    plane = word(launch.group_count[0]) * launch.group_count[1]
    if not launch.dimensions:
        return Cause.DIMENSIONS
    if items > word(agent.group_limit):
        return Cause.GROUP_SIZE
    if launch.group_count[2] > 1 and plane > GROUP_COUNT_LIMIT // launch.group_count[2]:
        return Cause.GRID_SIZE
    if launch.group_bytes > GROUP_LIMIT:
        return Cause.GROUP_MEMORY
    return Cause.PRIVATE_MEMORY if launch.private_bytes > PRIVATE_LIMIT else 0


def count_groups(launch: Launch) -> u64:
    return word(launch.group_count[0]) * word(launch.group_count[1]) * word(launch.group_count[2])


def shape_of(launch: Launch, agent: Agent) -> u64:
    shape: u64 = 0
    if agent.is_gpu:
        shape = word(1) << GPU_SHIFT | word(count_groups(launch) <= SMALL_GROUPS) << RESIDENT_SHIFT
        shape |= word(min(launch.private_bytes, MOST_PRIVATE_BYTES) // 16) << PRIVATE_SHIFT
    for axis in range(3):
        shape |= word(launch.group_size[axis]) << 16 * axis
        if launch.group_count[axis] * launch.group_size[axis] != launch.grid_size[axis]:
            shape |= RAGGED
    return shape


def start_dispatch(queue: Queue, packet: KernelDispatchPacket, launch: Launch) -> bool:
    """Gives whether there was memory for it."""
    dispatch = at(Dispatch, take(spare_dispatches.last))
    if not dispatch:
        dispatch = at(Dispatch, core_allocate(sizeof(Dispatch)))
    variant = hold_variant(packet.kernel_object, shape_of(launch, queue.agent)) if dispatch else NULL
    if not variant:
        free(dispatch)
        return False
    memset(dispatch.job, 0, sizeof(Job))
    memcpy(dispatch.packet, packet, sizeof(KernelDispatchPacket))
    memcpy(dispatch.launch, launch, sizeof(Launch))
    dispatch.watched_since = 0
    dispatch.queue = queue
    dispatch.agent = queue.agent
    dispatch.variant = variant
    dispatch.job.completion = hold_signal(at(Signal, packet.completion_signal))
    dispatch.number = remember_dispatch(address(dispatch.job.completion))
    dispatch.began = core_timestamp() if is_profiled(queue) else 0
    if tracer.events:
        queue_id = queue.public.hsa_queue.id
        dispatch.event = trace_dispatch(queue_id, packet.kernel_object, launch, variant.shape, dispatch.job.completion)
        dispatch.began = dispatch.event.began if dispatch.event else dispatch.began
    dispatch.launch.packet = word(dispatch.packet)
    dispatch.launch.kernarg = packet.kernarg_address
    dispatch.launch.queue = word(queue)
    dispatch.launch.dispatch_id = queue.next_packet
    dispatch.launch.service = word(raw(serve_kernel))
    append(queue.dispatches, dispatch.link, dispatch)
    set_up_job(dispatch)
    dispatch.loading.owner = dispatch
    if variant.code:
        begin_dispatch(dispatch.loading)
    else:
        aim(dispatch.loading, variant.loading, SignalCondition.EQ, 0)
        start_watch(dispatch.loading, begin_dispatch, dispatch)
    return True


def begin_dispatch(loading: Watch) -> None:
    dispatch = at(Dispatch, loading.owner)
    if dispatch.variant.code:
        dispatch.launch.symbols = dispatch.variant.code.symbols
        dispatch.launch.counts = dispatch.variant.code.counts
        dispatch.launch.private_bytes = max(dispatch.launch.private_bytes, dispatch.variant.code.least_private_bytes)
        if dispatch.variant.code.checks:
            check_dispatch(dispatch)
        dispatch.agent.start(dispatch.job)
        return
    failure = blank(Failure)
    name_dispatch(failure, dispatch)
    failure.cause = Cause.KERNEL
    failure.status = dispatch.variant.status
    fail(dispatch.queue, failure)


def check_dispatch(dispatch: Dispatch) -> None:
    """Python hands kernels its own arrays, so its queues may reach the host's memory."""
    mode: u32 = Mode.SHARED_MEMORY if dispatch.queue.keeps_report else dispatch.variant.code.checks
    begin_checks(dispatch.checked, mode, dispatch.job.total, dispatch.variant.shape)
    dispatch.launch.checks = word(dispatch.checked)


def set_up_job(dispatch: Dispatch) -> None:
    job = dispatch.job
    queue = dispatch.queue
    job.run = run_dispatch
    job.on_chunk = note_chunk
    job.on_launched = let_queue_go_on
    job.on_end = end_dispatch
    job.priority = queue.priority
    job.width = queue.width
    job.total = count_groups(dispatch.launch)
    group_time = dispatch.variant.group_time
    job.expected_time = job.total * group_time if group_time and job.total < 2**20 else NEVER


def is_launching(queue: Queue) -> bool:
    """Whether some groups of its latest dispatch have yet to be handed out."""
    latest = at(Job, queue.dispatches.last.member) if queue.dispatches.last else NULL
    return latest != NULL and latest.claimed < latest.total


def let_queue_go_on(job: Job) -> None:
    resume_queue(at(Dispatch, job).queue)


def run_dispatch(job: Job, task: Task) -> u32:
    dispatch = at(Dispatch, job)
    if not task.slice.resuming:
        task.slice.unit = next_unit(dispatch.queue)
        if dispatch.began and not task.slice.next:
            dispatch.began = core_timestamp()
    code = at(LoadedCode, atomic_load(address(dispatch.variant.code)))
    return run_groups(dispatch.launch, task, code, dispatch.agent.scratch_limit)


def next_unit(queue: Queue) -> u32:
    """The enabled compute units take turns. Workers race here, which can only repeat one."""
    unit: u32 = queue.next_unit
    for _ in range(queue.agent.compute_units):
        unit = unit if unit < queue.agent.compute_units else 0
        if queue.unit_mask[unit // 32] >> unit % 32 & 1:
            break
        unit += 1
    queue.next_unit = unit + 1
    return unit


def serve_kernel(task: Task, service: u32, first: u64, second: u64) -> u64:
    atomic_swap(address(task.guard.exposed), 0)
    result: u64 = 0
    if service == Service.CHECK:
        serve_check(task, first, second)
    else:
        result = answer_service(service, first)
    atomic_swap(address(task.guard.exposed), 1)
    return result


def answer_service(service: u32, first: u64) -> u64:
    """Takes the lock if it has to."""
    result = 0
    signal = at(Signal, first)
    if service == Service.CLOCK:
        result = kernel_clock.read_at = core_timestamp()
    elif service == Service.INTERRUPT:
        lock()
        check_signals(False)  # Device libraries pass on only some bits of the event's number.
        unlock()
    elif is_signal(signal) and signal.public.queue_ptr:
        ring_again(signal)
    elif is_signal(signal):
        notify(signal)
    return result


def note_chunk(job: Job, task: Task, outcome: u32, groups: u64, time: int) -> None:
    dispatch = at(Dispatch, job)
    if outcome > Outcome.YIELDED:
        fail_dispatch(dispatch, task, outcome)
    elif not task.idle:
        note_work(dispatch.variant, groups, time, job.total - job.claimed)


def name_dispatch(failure: Failure, dispatch: Dispatch) -> None:
    memcpy(failure.packet, dispatch.packet, sizeof(KernelDispatchPacket))
    failure.packet_id = dispatch.launch.dispatch_id
    failure.shape = dispatch.variant.shape


def locate_task(failure: Failure, task: Task) -> None:
    failure.optimised = task.code.optimised
    failure.group = task.slice.next
    failure.site = task.slice.site
    failure.item = task.slice.item
    failure.base = task.slice.base
    memcpy(failure.addresses, task.slice.addresses, 4 * 64)


def fail_dispatch(dispatch: Dispatch, task: Task, outcome: u32) -> None:
    failure = blank(Failure)
    name_dispatch(failure, dispatch)
    locate_task(failure, task)
    if outcome == FAULTED:
        failure.cause = Cause.MEMORY_FAULT
        note_fault(failure, task.guard)
    elif outcome == Outcome.TRAPPED:
        failure.cause = Cause.TRAP
        failure.status = status_of_trap(task.slice.trap)
        failure.trap = task.slice.trap
        memcpy(failure.details, task.slice.details, 16)
    else:
        failure.cause = Cause.OUT_OF_MEMORY
        failure.status = Status.ERROR_OUT_OF_RESOURCES
    if failure.cause != Cause.OUT_OF_MEMORY and not dispatch.queue.stopped:
        failure.remains = copy_remains(dispatch.launch, task)
    fail(dispatch.queue, failure)


def status_of_trap(trap: u64) -> u32:
    if trap == Trap.ILLEGAL_INSTRUCTION or trap == Trap.BAD_JUMP:
        return AmdStatus.ERROR_ILLEGAL_INSTRUCTION
    return AmdStatus.ERROR_MEMORY_APERTURE_VIOLATION if trap == Trap.PRIVATE_OVERFLOW else Status.ERROR_EXCEPTION


def end_dispatch(job: Job) -> None:
    dispatch = at(Dispatch, job)
    if not job.cancelled:
        close_event(dispatch.event, dispatch.began)
        complete_timed(dispatch.job.completion, dispatch.began)
    stop_watch(dispatch.loading)
    end_checks(dispatch.checked)
    remember_end(dispatch.number)
    drop_signal(dispatch.job.completion)
    drop_variant(dispatch.variant)
    append(spare_dispatches, dispatch.link, dispatch)
    resume_queue(dispatch.queue)
