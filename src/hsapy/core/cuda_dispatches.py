"""A dispatch on an NVIDIA GPU, from the time that its kernel is loaded to its end."""

from typing import Annotated, Final

from ..abi.amd.system import AmdStatus
from ..abi.cuda_driver import CudaResult
from ..abi.cuda_launch import MOST_PRIVATE_BYTES, Parameters
from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.hsa.system import Status
from ..abi.launch import Launch
from ..abi.records import RESIDENT_SHIFT, Cause, Failure
from .c import NULL, Array, Inline, Struct, address, at, atomic_release, blank, memcpy, memset, nth, raw, sizeof, u32
from .c import u64, word
from .cuda import core_cuda_call, driver
from .cuda_tracks import TRACK_LIMIT, ParameterBlock, Track, free_track, launch_large, launch_resident, lingering_track
from .cuda_tracks import Post, parameters_of, pin_slab, post_changes, prepare_track, tracks
from .dispatches import Dispatch, name_dispatch
from .failures import fail
from .helpers import read_safely
from .jobs import PRIORITIES, Job
from .lists import List, append, unlink
from .memory import PAGE
from .queue_state import queues
from .signals import signal_store
from .threads import MICROSECOND, MILLISECOND, core_timestamp


LINGER: Final = 50 * MICROSECOND
RESIDENCE_LIMIT: Final = 10 * MILLISECOND  # Whoever waits for the whole GPU waits for lingering blocks too.
FLOAT_FRACTION_BITS: Final = 23
FLOAT_BIAS: Final = 127


class GpuWork(Struct):
    busy: u32  # A bit for each track that has a dispatch.
    waiting: Annotated[Array[Inline[List]], PRIORITIES]  # For a track.
    readable_page: u64  # The last in which kernel arguments ended.
    next_block: Inline[ParameterBlock]


gpu_work = blank(GpuWork)


def try_on_gpu(job: Job) -> bool:
    """Gives whether it has left the line for a track."""
    dispatch = at(Dispatch, job)
    if not job.link.within:
        append(nth(gpu_work.waiting, job.priority), job.link, job)
    if driver.lost:
        fail_on_gpu(dispatch, driver.lost)
        return True
    if not fill_parameters(dispatch, gpu_work.next_block):
        return True
    now = core_timestamp()
    if post_dispatch(dispatch, now):
        return True
    track = free_track()
    if track:
        launch_dispatch(track, dispatch, now)
    return track != NULL


def is_resident(dispatch: Dispatch) -> bool:
    return dispatch.variant.shape >> RESIDENT_SHIFT & 1 != 0


def fill_parameters(dispatch: Dispatch, block: ParameterBlock) -> bool:
    parameters = parameters_of(block)
    memset(parameters, 0, sizeof(Parameters))
    memcpy(parameters.packet, dispatch.packet, sizeof(KernelDispatchPacket))
    dispatch.launch.group_bytes = max(dispatch.launch.group_bytes, dispatch.variant.code.wave_bytes)
    memcpy(parameters.launch, dispatch.launch, sizeof(Launch))
    parameters.launch.packet = parameters.launch.kernarg = 0
    parameters.remote[0] = signal_store.private.base
    parameters.remote[1] = signal_store.private.capacity << signal_store.private.shift
    parameters.remote[2] = queues.slab.base
    parameters.remote[3] = queues.slab.capacity << queues.slab.shift
    pin_slab(signal_store.private, address(tracks.pinned_signals))
    pin_slab(queues.slab, address(tracks.pinned_queues))
    size = dispatch.variant.code.fixed_bytes - sizeof(Parameters)
    if dispatch.launch.private_bytes > MOST_PRIVATE_BYTES:
        refuse_dispatch(dispatch, Cause.PRIVATE_MEMORY, Status.ERROR_OUT_OF_RESOURCES, 0)
    elif not copy_arguments(word(block) + sizeof(Parameters), dispatch.launch.kernarg, size):
        refuse_dispatch(dispatch, Cause.MEMORY_FAULT, AmdStatus.ERROR_MEMORY_FAULT, dispatch.launch.kernarg)
    else:
        return True
    return False


def copy_arguments(to: u64, source: u64, size: u64) -> bool:
    """The check costs a system call, so it is made only when the page changes."""
    page = (source + size - 1) // PAGE
    if not source:
        memset(raw(to), 0, size)
    elif page == gpu_work.readable_page and source // PAGE == page:
        memcpy(raw(to), raw(source), size)
    elif read_safely(raw(to), source, size):
        gpu_work.readable_page = page if size else 0
    else:
        return False
    return True


def address_parameters(track: Track, ticket: u32, lingers: bool) -> None:
    parameters = parameters_of(gpu_work.next_block)
    parameters.mailbox = word(track.mailbox)
    parameters.claims = track.claims
    parameters.ticket = ticket
    parameters.linger = LINGER if lingers else 0


def post_dispatch(dispatch: Dispatch, now: int) -> bool:
    code = dispatch.variant.code
    track = lingering_track(code.entry, dispatch.launch) if is_resident(dispatch) else NULL
    if not track:
        return False
    address_parameters(track, track.ticket + 1, now - track.launched_at < RESIDENCE_LIMIT)
    if not post_changes(track, gpu_work.next_block, code.fixed_bytes):
        return False
    occupy(track, dispatch, now)
    return True


def launch_dispatch(track: Track, dispatch: Dispatch, now: int) -> None:
    """Blocks linger only if this kernel has just run, and so is likely to run again."""
    code = dispatch.variant.code
    result = prepare_track(track, dispatch.job.priority)
    track.function = code.entry
    track.threads = code.wave_lanes
    track.ticket = 1
    track.launched_at = now
    track.timed = dispatch.began != 0 and not is_resident(dispatch)
    address_parameters(track, track.ticket, now - dispatch.variant.ended_at < LINGER)
    memcpy(track.block, gpu_work.next_block, code.fixed_bytes)
    if not result:
        result = launch_resident(track) if is_resident(dispatch) else launch_large(track)
    occupy(track, dispatch, now)
    if result:
        abandon(track, result)


def track_bit(track: Track) -> u32:
    return word(1) << (word(track) - word(tracks.all)) // sizeof(Track)


def occupy(track: Track, dispatch: Dispatch, now: int) -> None:
    job = dispatch.job
    unlink(job.link)
    job.claimed = job.total
    job.running = 1
    dispatch.began = now if dispatch.began else 0
    track.dispatch = dispatch
    atomic_release(address(gpu_work.busy), gpu_work.busy | track_bit(track))


def vacate(track: Track) -> None:
    dispatch = track.dispatch
    dispatch.variant.ended_at = core_timestamp()
    if track.timed and not dispatch.job.cancelled:
        dispatch.began = max(dispatch.began, dispatch.variant.ended_at - time_between_events(track))
    track.dispatch = NULL
    atomic_release(address(gpu_work.busy), gpu_work.busy & ~track_bit(track))
    dispatch.job.running = 0
    dispatch.job.on_end(dispatch.job)


def time_between_events(track: Track) -> int:
    """The driver gives milliseconds as a float, and the core has no such type."""
    bits: u32 = 0
    core_cuda_call(b"cuEventElapsedTime", word(address(bits)), track.events[0], track.events[1], 0, 0)
    scaled = (word(1) << FLOAT_FRACTION_BITS | bits % (1 << FLOAT_FRACTION_BITS)) * MILLISECOND
    shift = FLOAT_BIAS + FLOAT_FRACTION_BITS - (bits >> FLOAT_FRACTION_BITS)
    return scaled >> min(max(shift, 0), 63)


def is_fault(result: u32) -> bool:
    return result != 0 and result != CudaResult.NOT_READY


def abandon(track: Track, result: u32) -> None:
    """After the driver has refused a launch."""
    if not notice_loss(track):
        fail_on_gpu(track.dispatch, result)
        memset(track.mailbox.changes, 0, track.blocks * sizeof(Post))
        track.blocks = 0
        track.mailbox.stop = 1
        vacate(track)


def notice_loss(asked: Track) -> bool:
    """A hard fault ends the context, and with it every dispatch."""
    result = core_cuda_call(b"cuStreamQuery", asked.stream, 0, 0, 0, 0)
    if not is_fault(result):
        return False
    driver.lost = result
    for index in range(TRACK_LIMIT):
        track = nth(tracks.all, index)
        if track.dispatch:
            fail_on_gpu(track.dispatch, result)
            vacate(track)
    return True


def fail_on_gpu(dispatch: Dispatch, result: u32) -> None:
    if driver.lost:
        refuse_dispatch(dispatch, Cause.GPU_LOST, Status.ERROR_EXCEPTION, result)
    else:
        refuse_dispatch(dispatch, Cause.GPU_REFUSED, Status.ERROR_OUT_OF_RESOURCES, result)


def refuse_dispatch(dispatch: Dispatch, cause: u32, status: u32, detail: u64) -> None:
    failure = blank(Failure)
    name_dispatch(failure, dispatch)
    failure.cause = cause
    failure.status = status
    failure.details[0] = detail
    failure.address = detail if cause == Cause.MEMORY_FAULT else 0
    fail(dispatch.queue, failure)


def first_waiting() -> Job:
    for priority in range(PRIORITIES - 1, -1, -1):
        if nth(gpu_work.waiting, priority).first:
            return at(Job, nth(gpu_work.waiting, priority).first.member)
    return NULL
