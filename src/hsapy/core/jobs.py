"""A job is a number of independent units, work-groups or pieces of a copy, that workers take in chunks.

A task that yields is parked with its job. More of the job's groups are started beside the parked ones only as that
proves necessary, since each holds memory. When all that is left of a job merely waits, the job naps.
"""

from collections.abc import Callable
from typing import Annotated, Final

from ..abi.launch import Outcome
from .c import NULL, Array, Inline, Struct, at, blank, nth, u32, u64
from .lists import Link, List, append, take, unlink
from .signals import Signal
from .tasks import Task, new_task, retire_task
from .threads import MICROSECOND, MILLISECOND, NEVER


PRIORITIES: Final = 3
CHUNK_TIME: Final = 100 * MICROSECOND
CHUNK_GROWTH: Final = 8
BRIEF: Final = 20 * MICROSECOND  # Work that is done before a sleeping worker could join in.
FAIR_TURN: Final = 16  # One chunk in this many goes to each lower priority, so that none starves.
LONGEST_NAP: Final = 10 * MILLISECOND
ADMISSION_STEP_LIMIT: Final = 256


class Job(Struct):
    link: Inline[Link]  # Among the ready or the napping.
    run: Callable[[Job, Task], u32]  # Without the lock; gives an `Outcome`, FAULTED or INTERRUPTED.
    on_chunk: Callable[[Job, Task, u32, u64, int], None]  # Is told the outcome, the units done and their time.
    on_launched: Callable[[Job], None]  # Every unit has been handed out. It may be NULL.
    on_end: Callable[[Job], None]
    completion: Signal  # It may be NULL.
    priority: int
    width: int  # The most workers that may run it at once.
    expected_time: int  # For the whole job; NEVER if unknown.
    total: u64
    claimed: u64
    chunk: u64
    running: int
    cancelled: bool
    returned: Inline[List]  # Tasks that were claimed behind a group that then yielded.
    parked: Inline[List]
    admitted: int  # How many tasks may be parked before no more are started.
    admitted_at: int
    idle_streak: int
    resumed_last: bool
    moved_at: int  # When it last did more than wait.
    wake_at: int


class Backlog(Struct):
    ready: Annotated[Array[Inline[List]], PRIORITIES]
    napping: Inline[List]
    turn: u64


backlog = blank(Backlog)


def ready_jobs() -> int:
    count = 0
    for priority in range(PRIORITIES):
        count += nth(backlog.ready, priority).length
    return count


def is_brief(job: Job) -> bool:
    return job.expected_time < BRIEF // (1 + ready_jobs())


def next_job() -> Job:
    backlog.turn += 1
    favoured = backlog.turn % FAIR_TURN
    if favoured < PRIORITIES - 1 and nth(backlog.ready, favoured).first:
        return at(Job, nth(backlog.ready, favoured).first.member)
    for priority in range(PRIORITIES - 1, -1, -1):
        if nth(backlog.ready, priority).first:
            return at(Job, nth(backlog.ready, priority).first.member)
    return NULL


def has_unstarted_units(job: Job) -> bool:
    return job.claimed < job.total or job.returned.length > 0


def may_start_units(job: Job) -> bool:
    return has_unstarted_units(job) and job.parked.length <= job.admitted


def file_job(job: Job) -> None:
    """Put a job where it now belongs, behind its peers, or end it."""
    if job.wake_at:
        append(backlog.napping, job.link, job)
    elif job.running < job.width and (job.parked.first or has_unstarted_units(job)):
        append(nth(backlog.ready, job.priority), job.link, job)
    else:
        unlink(job.link)
        if not job.running:
            job.on_end(job)


def wake_nappers(now: int) -> int:
    """Gives the time at which the next nap ends."""
    earliest = NEVER
    link = backlog.napping.first
    while link:
        job = at(Job, link.member)
        link = link.after
        if job.wake_at > now:
            earliest = min(earliest, job.wake_at)
        else:
            job.wake_at = 0
            file_job(job)
    return earliest


def chunk_size(job: Job, worker_count: int) -> u64:
    left = job.total - job.claimed
    size: u64 = min(job.chunk, left)
    if job.expected_time >= BRIEF and worker_count > 1:  # Smaller near the end, so that the workers end together.
        size = min(size, max(left // (2 * worker_count), job.chunk // 16))
    return max(size, 1)


def claim_task(job: Job, worker_count: int) -> Task:
    """NULL if memory has run out."""
    job.resumed_last = job.parked.length > 0 and not (job.resumed_last and may_start_units(job))
    task = at(Task, take(job.parked.first if job.resumed_last else job.returned.last))
    fresh = task == NULL
    if fresh:
        task = new_task(job.claimed, job.claimed + chunk_size(job, worker_count))
        if not task:
            return NULL
        job.claimed = task.slice.end
    job.running += 1
    file_job(job)
    if fresh and job.claimed == job.total and job.on_launched != NULL:
        job.on_launched(job)
    return task


def end_chunk(job: Job, task: Task, outcome: u32, units: u64, began: int, now: int) -> None:
    job.on_chunk(job, task, outcome, units, now - began)
    job.running -= 1
    if units:
        job.chunk = min(units * CHUNK_TIME // max(now - began, 1), CHUNK_GROWTH * max(job.chunk, 1))
        job.admitted_at = now
    if units or not task.idle or not job.moved_at:
        job.moved_at = now
        job.idle_streak = job.wake_at = 0
    if outcome == Outcome.YIELDED and not job.cancelled:
        park(job, task, now)
    else:
        retire_task(task)
    file_job(job)


def park(job: Job, task: Task, now: int) -> None:
    if task.slice.next + 1 < task.slice.end:
        rest = new_task(task.slice.next + 1, task.slice.end)
        if rest:
            append(job.returned, rest.link, rest)
            task.slice.end = rest.slice.next
    job.chunk = 1
    append(job.parked, task.link, task)
    job.idle_streak += task.idle
    all_wait = job.idle_streak >= job.parked.length
    if not has_unstarted_units(job):
        if all_wait:
            job.idle_streak = 0
            job.wake_at = now + min((now - job.moved_at) // 8, LONGEST_NAP)
    elif not may_start_units(job) and (all_wait or now - job.admitted_at > MILLISECOND):
        # Those that look busy may be waiting too, and counting their tries.
        job.admitted += 1 + min(job.admitted if all_wait else job.admitted // 8, ADMISSION_STEP_LIMIT)
        job.admitted_at = now
        job.idle_streak = 0


def cancel_job(job: Job) -> None:
    """It ends when its running chunks have, which may be at once."""
    job.cancelled = True
    job.claimed = job.total
    job.wake_at = 0
    while job.parked.first or job.returned.first:
        retire_task(at(Task, take(job.parked.first if job.parked.first else job.returned.first)))
    file_job(job)
