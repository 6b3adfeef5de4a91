"""A thread that waits for a job's completion signal, with no time limit, works on that job meanwhile.

It has a core and nothing to do, whereas handing work to another core and back costs about a microsecond, and waking
a worker tens. A wait with a limit cannot do this, since a work-group may run for any length of time.
"""

from typing import Final

from ..abi.hsa.packets import PacketHeader, PacketType
from .c import NULL, SIG_SETMASK, SIGBUS, SIGSEGV, Inline, SignalSet, Struct, ThreadAttributes, address, at, blank
from .c import is_default_float_state, nth, pthread_attr_destroy, pthread_attr_getstack, pthread_getattr_np
from .c import pthread_self, pthread_sigmask, raw, read_float_state, sigismember, sizeof, u64, word, write_float_state
from .dispatches import Dispatch, run_dispatch
from .guards import guard_this_thread, this_guard
from .jobs import PRIORITIES, Job, backlog, claim_task, is_brief, ready_jobs
from .memory import core_allocate
from .queue_state import Queue, packet_at, type_of_packet
from .seats import note_waiter
from .signals import Signal
from .threads import NEVER
from .watches import Watch, is_met, look_at_kept, run_due_actions, stop_keeping, unlock, watching
from .workers import Worker, attend, call_helpers, call_workers, run_task, workers


GUEST_STACK_BYTES: Final = 2**20
GUEST_SEARCH_LIMIT: Final = 4


class Guest(Struct):
    worker: Inline[Worker]  # First, and its guard first in that: the thread's guard leads here.
    stack_start: u64
    stack_bytes: u64  # 0 if this thread cannot run kernels.


def work_while_waiting(watch: Watch, timeout: u64) -> None:
    """Takes the lock. It leaves the watch unmet, for the caller to wait on."""
    if timeout < NEVER or not workers.started:
        return
    guest = this_guest()
    float_state = read_float_state()
    if not guest or not has_stack(guest) or not is_default_float_state(float_state):
        return
    worker = guest.worker
    attend(worker)
    look_at_kept()
    run_due_actions()
    if is_met(watch) or is_briefly_busy_with(watch.signal):
        note_guest()  # A worker was quicker this time, and is to hold back the next.
    while True:
        run_due_actions()
        job: Job = NULL if is_met(watch) else job_that_completes(watch.signal)
        task = claim_task(job, workers.limit) if job and not job.parked.first else NULL
        if not task:
            break
        note_guest()
        hand_over(job)
        run_task(worker, job, task)
    hand_over(NULL)
    unlock()
    watch.met = False
    write_float_state(float_state)


def job_that_completes(signal: Signal) -> Job:
    for priority in range(PRIORITIES):
        link = nth(backlog.ready, priority).first
        for _ in range(min(nth(backlog.ready, priority).length, GUEST_SEARCH_LIMIT)):
            if leads_to(at(Job, link.member), signal):
                return at(Job, link.member)
            link = link.after
    return NULL


def leads_to(job: Job, signal: Signal) -> bool:
    """HIP gives its dispatches no signal, and waits for a packet behind them."""
    if job.completion == signal:
        return True
    queue: Queue = at(Dispatch, job).queue if job.run == run_dispatch else NULL
    for offset in range(GUEST_SEARCH_LIMIT if queue else 0):
        packet = packet_at(queue, queue.next_packet + offset)
        if type_of_packet(packet) == PacketType.INVALID:
            break
        if at(Signal, packet.completion_signal) == signal:
            return packet.header >> PacketHeader.BARRIER & 1 != 0
    return False


def is_briefly_busy_with(signal: Signal) -> bool:
    worker = at(Worker, workers.busy.last.member) if workers.busy.last else NULL
    return worker != NULL and worker.brief and leads_to(worker.job, signal)


def note_guest() -> None:
    if not workers.had_guest and not workers.aloof:
        call_workers(0)
    workers.had_guest = True


def hand_over(job: Job) -> None:
    """Leave all but this job to the workers."""
    run_due_actions()
    watching.attended = False
    if job and not is_brief(job):
        note_waiter()
        call_helpers(job)
    elif ready_jobs() > (job != NULL and job.link.within != NULL) or backlog.napping.first:
        call_workers(1)
    if not workers.free:
        stop_keeping()


def this_guest() -> Guest:
    guest = at(Guest, this_guard())
    if not guest:
        guest = at(Guest, core_allocate(sizeof(Guest)))
        if guest:
            guard_this_thread(guest.worker.guard)
            measure_stack(guest)
    return guest


def measure_stack(guest: Guest) -> None:
    blocked = blank(SignalSet)
    attributes = blank(ThreadAttributes)
    pthread_sigmask(SIG_SETMASK, NULL, blocked)
    if sigismember(blocked, SIGSEGV) or sigismember(blocked, SIGBUS) or pthread_getattr_np(pthread_self(), attributes):
        return
    pthread_attr_getstack(attributes, raw(address(guest.stack_start)), raw(address(guest.stack_bytes)))
    pthread_attr_destroy(attributes)


def has_stack(guest: Guest) -> bool:
    """A coroutine's stack lies elsewhere, and its size is unknown."""
    left: u64 = 0
    left = word(address(left)) - guest.stack_start
    return GUEST_STACK_BYTES <= left < guest.stack_bytes
