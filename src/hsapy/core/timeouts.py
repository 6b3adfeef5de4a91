"""The time limits of the process and of each dispatch. Each has a thread that watches it."""

from typing import Final

from ..abi.hsa.system import Status
from ..abi.records import Cause, Failure
from .bridge import ask
from .c import NULL, Raw, Struct, abort, at, blank, free, getpid, i32, raw, u64, word
from .dispatches import Dispatch, name_dispatch
from .failures import fail
from .hangs import take_survey
from .memory import slab_slot
from .queue_state import Queue, drop_queue, is_queue, queues
from .threads import MILLISECOND, core_timestamp, name_thread, sleep_for, start_thread
from .watches import lock, unlock


DISPATCH_LOOK_TIME: Final = 50 * MILLISECOND


class Timeouts(Struct):
    dispatch_limit: int
    watched_process: i32  # The thread outlives `hsa_shut_down`, but not `fork`.


timeouts = blank(Timeouts)


def core_watch_deadline(deadline: u64) -> None:
    start_thread(await_deadline, raw(deadline))


def await_deadline(deadline: Raw) -> Raw:
    name_thread(b"hsapy-deadline")
    while word(core_timestamp()) < word(deadline):
        sleep_for(word(deadline) - core_timestamp())
    report_waiters(b"hsapy_report_timeout", 0)
    abort()
    return NULL


def report_waiters(service: bytes, detail: u64) -> None:
    survey = take_survey()
    if survey:
        ask(service, word(survey.waiters), survey.count, detail)
    free(survey)


def core_limit_dispatches(limit: int) -> None:
    timeouts.dispatch_limit = limit
    if timeouts.watched_process != getpid() and start_thread(watch_dispatches, NULL):
        timeouts.watched_process = getpid()


def watch_dispatches(_: Raw) -> Raw:
    name_thread(b"hsapy-deadline")
    while True:
        sleep_for(DISPATCH_LOOK_TIME)
        lock()
        for index in range(queues.slab.used):
            queue = at(Queue, slab_slot(queues.slab, index))
            if is_queue(queue) and not queue.stopped and queue.dispatches.first:
                watch_dispatch(at(Dispatch, queue.dispatches.first.member))
        unlock()


def watch_dispatch(dispatch: Dispatch) -> None:
    """Its time counts from when it is compiled and the oldest of its queue. It may let go of the lock."""
    if not dispatch.variant.code:
        return
    dispatch.watched_since = dispatch.watched_since or core_timestamp()
    if core_timestamp() - dispatch.watched_since <= timeouts.dispatch_limit:
        return
    queue = dispatch.queue
    failure = blank(Failure)
    name_dispatch(failure, dispatch)
    failure.cause = Cause.HANG
    failure.status = Status.ERROR_EXCEPTION
    queue.references += 1
    unlock()
    report_waiters(b"hsapy_explain_overrun", word(failure))
    lock()
    fail(queue, failure)
    drop_queue(queue)
