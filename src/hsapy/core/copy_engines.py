"""Copies and fills. A large one is a job, which the workers share. An engine runs its copies in the order that
their dependencies are met, since clients count on that order."""

from typing import Annotated, Final

from ..abi.amd.queues import QueuePriority
from ..abi.hsa.signals import SignalCondition
from ..abi.hsa.system import Status
from ..abi.launch import Outcome
from ..abi.records import Cause, Failure
from ..abi.trace import TraceEvent
from .agents import AGENT_LIMIT
from .c import NULL, Array, Inline, Raw, Struct, address, array_at, at, atomic_swap, blank, free, memcpy, memmove, nth
from .c import end_streaming, raw, sizeof, stream_16_bytes, u32, u64, wmemset, word
from .cuda_copies import await_gpu_moves, needs_gpu, start_gpu_move
from .failures import fail, note_fault
from .guards import run_guarded
from .jobs import Job, cancel_job
from .checks.shadows import mark_written, shadows
from .lists import Link, List, append, unlink
from .memory import CACHE_LINE, core_allocate, round_up
from .queue_state import outwait_jobs
from .signals import Signal, drop_signal, hold_signal
from .tasks import Task
from .threads import core_timestamp
from .tracing import close_event, trace_copy
from .watches import Watch, aim, complete_timed, start_watch, stop_watch
from .workers import has_worker, submit, workers


ENGINE_LIMIT: Final = 4 * AGENT_LIMIT
PIECE_BYTES: Final = 2**16
STREAMED_BYTES: Final = 2**24  # So much would not stay in the caches anyway.
BYTES_PER_TICK: Final = 8  # A guess, from which it is decided whether a second worker is worth waking.


class Side(Struct):
    start: u64
    pitch: u64
    slice: u64


class Transfer(Struct):
    to: Inline[Side]
    source: Inline[Side]  # A fill starts at 0.
    row_bytes: u64
    rows: u64
    layers: u64
    pattern: u32
    on_gpu: bool


class Copy(Struct):
    job: Inline[Job]  # First, so that a job's address is its copy's.
    transfer: Inline[Transfer]
    link: Inline[Link]  # Among all copies.
    turn: Inline[Link]  # On its engine.
    engine: List  # NULL if it keeps no order with others.
    agent: u64  # 0 if the caller waits, and is told of a fault by a negative signal.
    began: int
    event: TraceEvent  # Only while tracing.
    dependencies: Array[Inline[Watch]]
    dependency_count: int
    unmet: int
    gpu_error: u32


class Copies(Struct):
    live: Inline[List]
    engines: Annotated[Array[Inline[List]], ENGINE_LIMIT]
    profiled: bool


copies = blank(Copies)


def bytes_of(transfer: Transfer) -> u64:
    return transfer.row_bytes * transfer.rows * transfer.layers


def place_of(side: Side, transfer: Transfer, row: u64, column: u64) -> Raw:
    return raw(side.start + row // transfer.rows * side.slice + row % transfer.rows * side.pitch + column)


def choose_mover(transfer: Transfer) -> None:
    transfer.on_gpu = needs_gpu(transfer.to.start) or needs_gpu(transfer.source.start)


def overlaps_itself(transfer: Transfer) -> bool:
    distance: u64 = max(transfer.to.start, transfer.source.start) - min(transfer.to.start, transfer.source.start)
    return transfer.source.start != 0 and distance < bytes_of(transfer)


def is_streamed(transfer: Transfer) -> bool:
    """`memmove` does this for large sizes, but sees only one piece at a time."""
    return transfer.row_bytes >= STREAMED_BYTES and not overlaps_itself(transfer)


def stream_bytes(to: u64, source: u64, size: u64) -> None:
    done: u64 = min(size, round_up(to, CACHE_LINE) - to)
    memcpy(raw(to), raw(source), done)
    while size - done >= CACHE_LINE:
        stream_16_bytes(raw(to + done), raw(source + done))
        stream_16_bytes(raw(to + done + 16), raw(source + done + 16))
        stream_16_bytes(raw(to + done + 32), raw(source + done + 32))
        stream_16_bytes(raw(to + done + 48), raw(source + done + 48))
        done += CACHE_LINE
    memcpy(raw(to + done), raw(source + done), size - done)
    end_streaming()


def move_bytes(transfer: Transfer, first: u64, end: u64) -> u32:
    """They are numbered through all the rows. Gives the error of a GPU's driver, or 0."""
    error: u32 = 0
    while first < end and not error:
        row = first // transfer.row_bytes
        column = first % transfer.row_bytes
        size: u64 = min(end - first, transfer.row_bytes - column)
        to = place_of(transfer.to, transfer, row, column)
        source: Raw = place_of(transfer.source, transfer, row, column) if transfer.source.start else NULL
        if transfer.on_gpu:
            error = start_gpu_move(word(to), word(source), size, transfer.pattern)
        elif source and is_streamed(transfer):
            stream_bytes(word(to), word(source), size)
        elif source:
            memmove(to, source, size)
        else:
            wmemset(to, transfer.pattern, size // 4)
        if shadows.marks:
            mark_written(word(to), size)
        first += size
    return error or await_gpu_moves() if transfer.on_gpu else 0


def move_pieces(copy: Copy, task: Task) -> u32:
    size = bytes_of(copy.transfer)
    end: u64 = size if task.slice.end == copy.job.total else task.slice.end * PIECE_BYTES
    copy.gpu_error = move_bytes(copy.transfer, task.slice.next * PIECE_BYTES, end)
    task.slice.next = task.slice.end
    return Outcome.TRAPPED if copy.gpu_error else Outcome.FINISHED


def run_copy(job: Job, task: Task) -> u32:
    return run_guarded(task.guard, word(raw(move_pieces)), job, task)


def start_copy(transfer: Transfer, engine: List, agent: u64, count: int, signals: Array[Signal], done: Signal) -> u32:
    copy = at(Copy, core_allocate(sizeof(Copy) + count * sizeof(Watch)))
    if not copy or not has_worker():
        free(copy)
        return Status.ERROR_OUT_OF_RESOURCES
    memcpy(copy.transfer, transfer, sizeof(Transfer))
    copy.engine = engine
    copy.agent = agent
    copy.job.completion = hold_signal(done)
    copy.event = trace_copy(agent, bytes_of(transfer), count, signals, done)
    set_up_copy_job(copy.job, transfer)
    append(copies.live, copy.link, copy)
    copy.dependencies = array_at(Inline[Watch], word(copy) + sizeof(Copy))
    copy.dependency_count = copy.unmet = count
    for index in range(count):
        aim(nth(copy.dependencies, index), signals[index], SignalCondition.EQ, 0)
        start_watch(nth(copy.dependencies, index), count_dependency, copy)
    if not count:
        line_up(copy)
    return Status.SUCCESS


def set_up_copy_job(job: Job, transfer: Transfer) -> None:
    size = bytes_of(transfer)
    is_one_piece: bool = overlaps_itself(transfer) or (transfer.on_gpu and size != 0)
    job.run = run_copy
    job.on_chunk = note_copy_chunk
    job.on_end = end_copy
    job.priority = QueuePriority.NORMAL
    job.width = workers.limit
    job.total = 1 if is_one_piece else (size + PIECE_BYTES - 1) // PIECE_BYTES
    job.expected_time = size // BYTES_PER_TICK


def count_dependency(watch: Watch) -> None:
    copy = at(Copy, watch.owner)
    copy.unmet -= 1
    if not copy.unmet:
        line_up(copy)


def line_up(copy: Copy) -> None:
    if copy.engine:
        append(copy.engine, copy.turn, copy)
    if not copy.engine or copy.engine.length == 1:
        begin_copy(copy)


def begin_copy(copy: Copy) -> None:
    copy.began = core_timestamp() if copies.profiled or copy.event else 0
    if copy.job.total:
        submit(copy.job)
    else:
        end_copy(copy.job)


def note_copy_chunk(job: Job, task: Task, outcome: u32, _pieces: u64, _time: int) -> None:
    copy = at(Copy, job)
    if outcome == Outcome.FINISHED or job.cancelled:
        return
    cancel_job(job)
    if copy.agent:
        failure = blank(Failure)
        failure.cause = Cause.COPY_FAULT
        failure.agent = copy.agent
        note_fault(failure, task.guard)
        if copy.gpu_error:
            failure.cause = Cause.GPU_COPY
            failure.address = copy.transfer.to.start
            failure.details[0] = copy.gpu_error
        fail(NULL, failure)


def end_copy(job: Job) -> None:
    copy = at(Copy, job)
    if job.cancelled:
        atomic_swap(
            address(copy.job.completion.public.value), 0
        )  # It ends negative, which is how a copy says it failed.
    close_event(copy.event, copy.began)
    complete_timed(copy.job.completion, copy.began)
    drop_signal(copy.job.completion)
    for index in range(copy.dependency_count):
        stop_watch(nth(copy.dependencies, index))
    unlink(copy.link)
    had_turn: bool = copy.engine != NULL and copy.engine.first == copy.turn
    unlink(copy.turn)
    if had_turn and copy.engine.first:
        begin_copy(at(Copy, copy.engine.first.member))
    free(copy)


def cancel_all_copies() -> None:
    link = copies.live.first
    while link:
        at(Copy, link.member).engine = NULL
        link = link.after
    link = copies.live.first
    while link:
        job = at(Job, link.member)
        link = link.after
        cancel_job(job)
    outwait_jobs(copies.live)
    copies.profiled = False
