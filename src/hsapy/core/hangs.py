"""Lists who waits for what, for the control process to judge a deadlock or to explain a timeout."""

from typing import Annotated, Final

from ..abi.hsa.packets import KernelDispatchPacket
from ..abi.hsa.system import Status
from ..abi.records import Cause, Failure, Waiter, WaiterKind
from .bridge import ask
from .c import NULL, Array, Inline, Struct, SYS_gettid, abort, address, at, atomic_swap, blank, free, memcpy, nth
from .c import sizeof, syscall, u32, u64, word
from .copy_engines import Copy, copies
from .dispatches import Dispatch, kernel_clock, locate_task, name_dispatch
from .failures import fail
from .jobs import has_unstarted_units
from .lists import Link, List, append
from .memory import core_allocate, slab_slot
from .queue_state import Queue, is_queue, packet_at, queues
from .signal_operations import hsa_signal_load
from .signals import Signal
from .tasks import Task
from .threads import SECOND, core_timestamp
from .watches import Watch, lock, unlock
from .workers import Worker, workers


WAITER_LIMIT: Final = 64
DEADLOCK_PATIENCE: Final = SECOND


class Sleeper(Struct):
    """A host thread in a wait for signals."""

    link: Inline[Link]
    thread: u64
    endless: bool
    woken: u32
    watches: Array[Inline[Watch]]
    count: int


class Survey(Struct):
    count: int
    busy: bool  # Something may yet make progress.
    waiters: Annotated[Array[Inline[Waiter]], WAITER_LIMIT + 1]  # The last takes whatever has no room.


class Hangs(Struct):
    sleepers: Inline[List]
    looking: u32
    next_look: int
    busy_looks: u64  # Two looks are in a row only if this has not changed.


hangs = blank(Hangs)


def enlist_sleeper(sleeper: Sleeper, watches: Array[Inline[Watch]], count: int, endless: bool) -> None:
    sleeper.thread = syscall(SYS_gettid)
    sleeper.endless = endless
    sleeper.watches = watches
    sleeper.count = count
    append(hangs.sleepers, sleeper.link, sleeper)


def hsapy_look_for_deadlock(completion: Signal) -> u32:
    look_for_deadlock(completion)
    return Status.SUCCESS


def look_for_deadlock(completion: Signal) -> None:
    """For a thread that will wait for ever: as a `Sleeper`, or else in slices for `completion`, which may have come.

    Takes the lock. Python's queues fail; any other deadlock aborts.
    """
    if core_timestamp() < hangs.next_look or atomic_swap(address(hangs.looking), 1):
        return
    survey: Survey = take_survey() if hangs.next_look else NULL
    is_still: bool = survey != NULL and not survey.busy and survey.count > 0
    if not is_still or (completion != NULL and hsa_signal_load(completion) < 1):
        hangs.busy_looks += 1
    elif ask(b"hsapy_judge_deadlock", word(survey.waiters), survey.count, hangs.busy_looks) == Status.INFO_BREAK:
        end_deadlock()
    free(survey)
    hangs.next_look = core_timestamp() + DEADLOCK_PATIENCE // 2
    atomic_swap(address(hangs.looking), 0)


def end_deadlock() -> None:
    failure = blank(Failure)
    failure.cause = Cause.HANG
    failure.status = Status.ERROR_EXCEPTION
    told = False
    lock()
    for index in range(queues.slab.used):
        queue = at(Queue, slab_slot(queues.slab, index))
        if is_queue(queue) and queue.keeps_report and (queue.dispatches.length or queue.dependency_count):
            fail(queue, failure)
            told = True
    unlock()
    if not told:
        ask(b"hsapy_report_failure", word(failure), 0, 0)
        abort()


def take_survey() -> Survey:
    """Takes the lock. NULL if memory has run out."""
    survey = at(Survey, core_allocate(sizeof(Survey)))
    if not survey:
        return NULL
    lock()
    survey.busy = core_timestamp() - kernel_clock.read_at < DEADLOCK_PATIENCE
    link = hangs.sleepers.first
    while link:
        sleeper = at(Sleeper, link.member)
        survey.busy = survey.busy or (not sleeper.endless and sleeper.thread != word(syscall(SYS_gettid)))
        survey.busy = survey.busy or sleeper.woken != 0
        list_watches(survey, WaiterKind.THREAD, sleeper.thread, sleeper.watches, sleeper.count)
        link = link.after
    for index in range(queues.slab.used):
        queue = at(Queue, slab_slot(queues.slab, index))
        if is_queue(queue) and queue.agent:
            list_queue(survey, queue)
    link = copies.live.first
    while link:
        copy = at(Copy, link.member)
        survey.busy = survey.busy or not copy.unmet
        list_watches(survey, WaiterKind.COPY, word(copy.job.completion), copy.dependencies, copy.dependency_count)
        link = link.after
    unlock()
    return survey


def add_waiter(survey: Survey, kind: u32, identity: u64) -> Waiter:
    waiter = nth(survey.waiters, survey.count)
    survey.count = min(survey.count + 1, WAITER_LIMIT)
    waiter.kind = kind
    waiter.identity = identity
    return waiter


def list_watches(survey: Survey, kind: u32, identity: u64, watches: Array[Inline[Watch]], count: int) -> None:
    for index in range(count):
        watch = nth(watches, index)
        if watch.signal and not watch.met and not watch.unlisted:
            waiter = add_waiter(survey, kind, identity)
            waiter.signal = word(watch.signal)
            waiter.condition = watch.condition
            waiter.wanted = watch.value
            waiter.seen = watch.signal.public.value
            survey.busy = survey.busy or watch.signal.polled != 0


def list_queue(survey: Survey, queue: Queue) -> None:
    survey.busy = survey.busy or queue.references > 1  # Its failure is being reported.
    first = survey.count
    list_watches(survey, WaiterKind.BARRIER, queue.public.hsa_queue.id, queue.dependencies, queue.dependency_count)
    for index in range(first, survey.count):
        place = nth(survey.waiters, index).place
        memcpy(place.packet, packet_at(queue, queue.next_packet), sizeof(KernelDispatchPacket))
        place.packet_id = queue.next_packet
    link = queue.dispatches.first
    while link:
        list_dispatch(survey, at(Dispatch, link.member))
        link = link.after


def list_dispatch(survey: Survey, dispatch: Dispatch) -> None:
    job = dispatch.job
    waits: bool = job.wake_at != 0 and not job.running and not has_unstarted_units(job)
    survey.busy = survey.busy or not waits or core_timestamp() - job.moved_at < DEADLOCK_PATIENCE
    task = at(Task, job.parked.first.member if job.parked.first else NULL)
    link = workers.busy.first
    while link:
        if at(Worker, link.member).job == job:
            task = at(Worker, link.member).task
        link = link.after
    kind: u32 = (
        WaiterKind.PENDING if not task or not task.code else WaiterKind.WAITING if task.idle else WaiterKind.RUNNING
    )
    waiter = add_waiter(survey, kind, dispatch.queue.public.hsa_queue.id)
    waiter.groups = job.parked.length + job.running
    name_dispatch(waiter.place, dispatch)
    if kind != WaiterKind.PENDING:
        locate_task(waiter.place, task)
