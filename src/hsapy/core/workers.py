"""The threads that run jobs. They start when first needed, spin briefly when out of work, and then sleep."""

from typing import Annotated, Final

from .c import FE_DFL_ENV, NULL, Array, Inline, Raw, Struct, address, at, atomic_load, atomic_release, blank
from .c import cpu_relax, fesetenv, free, gettid, i32, memcpy, sched_yield, sizeof, u32, u64, word
from .guards import Guard, guard_this_thread, install_handlers, interrupt, provide_handler_stack
from .jobs import BRIEF, Job, backlog, claim_task, end_chunk, file_job, is_brief, next_job, ready_jobs, wake_nappers
from .lists import Link, List, append, take, unlink
from .memory import core_allocate
from .seats import NO_SEAT, allow_all_seats, change_seat, free_seat, open_seats, present_core, seats, send_to_seat
from .tasks import Task, reclaim_scratch, spare_tasks
from .threads import MICROSECOND, MILLISECOND, NEVER, SECOND, core_timestamp, name_thread, sleep_while, start_thread
from .watches import Watch, is_met, lock, look_at_kept, run_due_actions, stop_keeping, unlock, wake, watching


IDLE_SPIN_TIME: Final = 100 * MICROSECOND
ALOOF_TIME: Final = 30 * MICROSECOND
HANDLER_CHECK_TIME: Final = 50 * MICROSECOND  # Less than a test framework takes from one test to the next.
LOOKOUT_TIME: Final = 20 * MILLISECOND  # Each look disturbs where the threads sit.
SCRATCH_KEEP_TIME: Final = SECOND
TURNS_BEFORE_YIELDING: Final = 128
TURNS_BETWEEN_YIELDS: Final = 32
LOST_TURN: Final = 500 * MICROSECOND  # A yield that lasts this long gave a whole time slice to a busy thread.
CONTENTION_MEMORY: Final = 32  # In lost turns, so that trying again costs a small share of the time.
LONGEST_CONTENTION: Final = 100 * MILLISECOND


class Worker(Struct):
    guard: Inline[Guard]
    link: Inline[Link]  # Among the sleepers or the busy.
    woken: u32
    thread: i32
    seat: int
    job: Job
    task: Task
    brief: bool  # Its chunk should end so soon that it still counts as free.
    settled: bool  # It has stopped counting as free.
    now: int  # The last time that it read.
    worked_at: int


class Bulletin(Struct):
    """What spinning threads read. Each has a cache line to itself."""

    value: int
    padding: Annotated[Array[u64], 15]


class Workers(Struct):
    limit: int
    cores: int
    started: int
    free: int  # Awake, and about to look for work.
    spinning: int
    sleepers: Inline[List]
    handlers_checked_at: int
    busy: Inline[List]  # Guests too, which are counted nowhere else.
    needs_lookout: bool  # A chunk has been taken for brief since the last lookout went to sleep.
    has_lookout: bool  # A sleeper that will soon wake, and distrust the estimates.
    relieved: Worker  # It called the next lookout, and is the one to go on spinning.
    had_guest: bool  # Since a worker last began to spin.
    aloof: bool  # The spinning worker expects a guest to take the next packet, and keeps off its cache lines.
    errand: Array[u32]  # A futex that a spinning worker is to wake.
    news: Inline[Bulletin]  # Changes when there is work for those that spin.
    crowded: Inline[Bulletin]  # Whether the workers leave no core to spin on.
    contended_until: Inline[Bulletin]  # Other programs want the cores, so a thread gets back sooner if it sleeps.


workers = blank(Workers)


def core_set_workers(limit: int, cores: int) -> None:
    workers.limit = limit
    workers.cores = cores
    open_seats()
    note_crowding()


def note_crowding() -> None:
    crowded = workers.cores == 1 or workers.started - workers.sleepers.length >= workers.cores
    if workers.crowded.value != crowded:
        atomic_release(address(workers.crowded.value), crowded)


def submit(job: Job) -> None:
    file_job(job)
    if not watching.attended:
        call_workers(1)


def call_workers(wanted: int) -> None:
    """See that this many are free, if there are so many."""
    if workers.spinning:
        atomic_release(address(workers.news.value), workers.news.value + 1)
    while workers.free < wanted and (rouse(at(Worker, take(workers.sleepers.last))) or start_worker()):
        workers.free += 1
        note_crowding()


def wake_by_proxy(futex: Array[u32]) -> None:
    """The system call takes microseconds, which a spinning worker has to spare."""
    if workers.spinning and not workers.errand:
        atomic_release(futex, 1)
        workers.errand = futex
        call_workers(0)
    else:
        wake(futex)


def rouse(worker: Worker) -> bool:
    if worker:
        worker.seat = change_seat(NO_SEAT, idle_seat(core_timestamp()))
        if worker.seat != NO_SEAT:
            send_to_seat(worker.thread, worker.seat)
        wake(address(worker.woken))
    return worker != NULL


def idle_seat(now: int) -> int:
    """While other programs want the cores, a worker tied to one would wait there even if its caller's fell idle."""
    return NO_SEAT if is_contended(now) else free_seat()


def start_worker() -> bool:
    if workers.started >= workers.limit:
        return False
    worker = at(Worker, core_allocate(sizeof(Worker)))
    if not worker or not start_thread(work, worker):
        free(worker)
        return False
    workers.started += 1
    return True


def has_worker() -> bool:
    if not workers.started:
        call_workers(1)
    return workers.started > 0


def distrust_estimates() -> None:
    """A thread has given up spinning, so work that was expected to be brief may not be."""
    link = workers.busy.first
    while link:
        if at(Worker, link.member).brief:
            settle_in(at(Worker, link.member))
        link = link.after


def interrupt_cancelled_jobs() -> None:
    link = workers.busy.first
    while link:
        if at(Worker, link.member).job.cancelled:
            interrupt(at(Worker, link.member).guard)
        link = link.after


def work(argument: Raw) -> Raw:
    worker = at(Worker, argument)
    name_thread(b"hsapy-worker")
    allow_all_seats()
    worker.thread = gettid()
    worker.seat = NO_SEAT
    fesetenv(FE_DFL_ENV)
    guard_this_thread(worker.guard)
    provide_handler_stack()
    attend(worker)
    worker.worked_at = worker.now
    while True:
        keep_apart(worker)
        look_at_kept()
        run_due_actions()
        next_wake = wake_nappers(worker.now)
        job = next_job()
        task = claim_task(job, workers.limit) if job else NULL
        if task:
            run_chunk(worker, job, task)
        elif should_spin(worker):
            spin(worker, min(next_wake, worker.worked_at + IDLE_SPIN_TIME))
        else:
            go_to_sleep(worker, worker.now + MILLISECOND if job else next_wake)


def keep_apart(worker: Worker) -> None:
    """Leave a core that another worker or a waiting thread is on, if one is free. Lets go of the lock meanwhile."""
    here = present_core()
    if here != worker.seat:
        worker.seat = change_seat(worker.seat, here)
    if seats.workers[here] == 1 and seats.waiter != here:
        return
    seats.waiter = NO_SEAT
    seat = idle_seat(worker.now)
    if seat != NO_SEAT:
        worker.seat = change_seat(here, seat)
        unlock()
        send_to_seat(0, seat)
        allow_all_seats()
        attend(worker)


def attend(worker: Worker) -> None:
    """Take the lock."""
    worker.now = core_timestamp()
    lock()
    watching.attended = True


def run_chunk(worker: Worker, job: Job, task: Task) -> None:
    worker.job = job
    worker.task = task
    worker.brief = True
    run_due_actions()
    if not is_brief(job):
        settle_in(worker)
        watching.attended = False
    workers.needs_lookout |= worker.brief
    if workers.needs_lookout and not workers.has_lookout:
        call_lookout(worker)
    run_task(worker, job, task)


def call_lookout(worker: Worker) -> None:
    """A kernel that was brief may run for ever next time, and the program need not wait where we can see it."""
    hopeful: int = worker.brief
    link = workers.busy.first
    while link:
        hopeful += at(Worker, link.member).brief
        link = link.after
    workers.needs_lookout = hopeful > 0
    if hopeful:
        workers.relieved = worker
        call_workers(hopeful + 1)


def run_task(worker: Worker, job: Job, task: Task) -> None:
    """Lets go of the lock meanwhile."""
    worker.job = job
    worker.guard.doomed = False
    task.guard = worker.guard
    append(workers.busy, worker.link, worker)
    if worker.now - workers.handlers_checked_at > HANDLER_CHECK_TIME:
        workers.handlers_checked_at = worker.now
        install_handlers()
    wakes_others = watching.wake_ups.count
    unlock()
    first = task.slice.next
    began = core_timestamp() if wakes_others else worker.now
    outcome = job.run(job, task)
    attend(worker)
    unlink(worker.link)
    workers.free += worker.settled
    worker.brief = worker.settled = False
    if not task.idle:
        worker.worked_at = worker.now
    if worker.now - began > BRIEF:
        job.expected_time = NEVER
    end_chunk(job, task, outcome, task.slice.next - first, began, worker.now)


def settle_in(worker: Worker) -> None:
    """This worker will be busy for a while, so others have to do what it would have done next."""
    worker.brief = False
    worker.settled = True
    workers.free -= 1
    stop_keeping()
    call_helpers(worker.job)


def call_helpers(job: Job) -> None:
    wanted: int = ready_jobs() + (backlog.napping.length > 0)
    if job.link.within and job.claimed < job.total:
        unclaimed: u64 = job.total - job.claimed
        wanted += min(unclaimed, word(job.width - job.running)) - 1
    if wanted:
        call_workers(wanted)


def should_spin(worker: Worker) -> bool:
    """One idle worker spins. So do others while a long job runs, since another is likely to follow it."""
    if workers.had_guest:
        worker.worked_at = worker.now
    if workers.cores == 1 or worker.now - worker.worked_at >= IDLE_SPIN_TIME or is_contended(worker.now):
        return False
    if workers.needs_lookout and not workers.has_lookout and workers.free > 1:
        return worker == workers.relieved
    return workers.free == 1 or workers.free < workers.started - workers.sleepers.length


def spin(worker: Worker, deadline: int) -> None:
    news = workers.news.value
    kept = blank(Watch)  # A copy, since the watch itself may be freed. Its signal's memory never is.
    workers.aloof = workers.had_guest
    workers.had_guest = False
    if workers.aloof:
        deadline = min(deadline, worker.now + ALOOF_TIME)
    elif watching.kept:
        memcpy(kept, watching.kept, sizeof(Watch))
    others_work = workers.free < workers.started - workers.sleepers.length
    workers.spinning += 1
    unlock()
    turn = 0
    while atomic_load(address(workers.news.value)) == news and not (kept.signal and is_met(kept)):
        turn += 1
        if relax(turn) and (others_work or core_timestamp() >= deadline):
            break
    attend(worker)
    if workers.errand:
        wake(workers.errand)
        workers.errand = NULL
    workers.spinning -= 1
    workers.aloof = False


def relax(turn: int) -> bool:
    """One turn of a spin. Now and then it yields, as whoever we wait for may need this very core, and says so."""
    if turn < TURNS_BEFORE_YIELDING or turn % TURNS_BETWEEN_YIELDS:
        cpu_relax()
        return False
    began = core_timestamp()
    sched_yield()
    away = core_timestamp() - began
    if away > LOST_TURN:
        until: int = began + away + min(CONTENTION_MEMORY * away, LONGEST_CONTENTION)
        atomic_release(address(workers.contended_until.value), until)
    return True


def is_contended(now: int) -> bool:
    return now < atomic_load(address(workers.contended_until.value))


def go_to_sleep(worker: Worker, deadline: int) -> None:
    if workers.free == 1:
        stop_keeping()
    elif watching.kept:
        call_workers(0)  # Whoever spins has to learn of it.
    if watching.due.first:
        return
    reclaim_scratch(True)
    looks_out: bool = workers.needs_lookout and not workers.has_lookout
    if looks_out:
        workers.has_lookout = True
        workers.needs_lookout = False
        deadline = min(deadline, worker.now + LOOKOUT_TIME)
    last = workers.sleepers.length + 1 == workers.started
    reclaiming = last and deadline == NEVER and spare_tasks.length > 0
    worker.woken = 0
    worker.seat = change_seat(worker.seat, NO_SEAT)
    workers.free -= 1
    append(workers.sleepers, worker.link, worker)
    note_crowding()
    unlock()
    sleep_while(address(worker.woken), 0, worker.now + SCRATCH_KEEP_TIME if reclaiming else deadline)
    attend(worker)
    if worker.seat != NO_SEAT:
        allow_all_seats()
    workers.handlers_checked_at = 0
    if worker.link.within:  # Nobody called.
        unlink(worker.link)
        workers.free += 1
        note_crowding()
        if reclaiming:
            reclaim_scratch(False)
    else:
        worker.worked_at = worker.now
    if looks_out:
        workers.has_lookout = False
        distrust_estimates()
