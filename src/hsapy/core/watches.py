"""The core's one lock, and watches: the single way in which anything waits for a signal without spinning.

The lock guards all of the core's state but signal values and queue indices, and is never held while a kernel, a copy
or a client's callback runs. A watch's action runs under it, just before it is released, so that chains of signals
and queues unroll with no recursion. Here and above, a function expects the lock unless it takes it itself.
"""

from collections.abc import Callable
from typing import Annotated, Final

from ..abi.hsa.signals import SignalCondition
from .c import NULL, Array, Inline, Raw, Struct, address, at, atomic_add, atomic_load, atomic_release, blank, memcpy
from .c import sizeof, u32
from .lists import Link, List, append, take, unlink
from .signals import Signal, drop_signal, hold_signal
from .threads import MICROSECOND, MILLISECOND, Lock, acquire, core_timestamp, name_thread, release, sleep_for
from .threads import start_thread, wake_sleeper


WAKE_UP_LIMIT: Final = 8
SHORTEST_POLL: Final = 20 * MICROSECOND
LONGEST_POLL: Final = 2 * MILLISECOND


class Watch(Struct):
    link: Inline[Link]  # Among its signal's watches, or among those that are due.
    signal: Signal
    condition: u32
    started: bool
    met: bool
    unlisted: bool  # It is our own affair, and left out of a hang's report.
    value: int
    ignored_bits: int
    seen: int  # The last value read, which once `met` is the one that met the condition.
    action: Callable[[Watch], None]
    owner: Raw


class WakeUps(Struct):
    count: int
    futexes: Annotated[Array[Array[u32]], WAKE_UP_LIMIT]


class Watching(Struct):
    lock: Inline[Lock]
    attended: bool  # The lock's holder is a worker, which will look at `kept` soon.
    kept: Watch  # A worker polls this one, which spares whoever changes its signal from taking the lock.
    due: Inline[List]
    watched: Inline[List]
    wake_ups: Inline[WakeUps]  # Put off until the lock is free, since the woken threads will want it.
    polling: bool


watching = blank(Watching)


def lock() -> None:
    acquire(watching.lock)


def unlock() -> None:
    run_due_actions()
    watching.attended = False
    if not watching.wake_ups.count:
        release(watching.lock)
        return
    pending = blank(WakeUps)
    memcpy(pending, watching.wake_ups, sizeof(WakeUps))
    watching.wake_ups.count = 0
    release(watching.lock)
    for index in range(pending.count):
        wake_sleeper(pending.futexes[index])


def run_due_actions() -> None:
    while watching.due.first:
        watch = at(Watch, take(watching.due.first))
        watch.action(watch)


def wake(futex: Array[u32]) -> None:
    """Set a futex to 1, and wake the thread that sleeps while it is 0."""
    atomic_release(futex, 1)
    if watching.wake_ups.count == WAKE_UP_LIMIT:
        wake_sleeper(futex)
    else:
        watching.wake_ups.futexes[watching.wake_ups.count] = futex
        watching.wake_ups.count += 1


def aim(watch: Watch, signal: Signal, condition: u32, value: int) -> None:
    """Needs no lock, as long as the watch is not started. Nor does `is_met`."""
    watch.signal = signal
    watch.condition = condition
    watch.value = value
    watch.ignored_bits = 0
    watch.met = watch.unlisted = False


def is_met(watch: Watch) -> bool:
    if not watch.met:
        watch.seen = atomic_load(address(watch.signal.public.value))
        value = watch.seen & ~watch.ignored_bits
        if watch.condition == SignalCondition.EQ or watch.condition == SignalCondition.NE:
            watch.met = (value == watch.value) == (watch.condition == SignalCondition.EQ)
        else:
            watch.met = (value < watch.value) == (watch.condition == SignalCondition.LT)
    return watch.met


def start_watch(watch: Watch, action: Callable[[Watch], None], owner: Raw) -> None:
    """`action` runs once, when the condition is met. The watch keeps its signal alive until it is stopped."""
    engage(watch, action, owner)
    listen(watch)


def keep_watch(watch: Watch, action: Callable[[Watch], None], owner: Raw) -> None:
    """As `start_watch`, for a signal that is likely to change soon."""
    engage(watch, action, owner)
    if watching.attended:
        stop_keeping()
        watching.kept = watch
    else:
        listen(watch)


def engage(watch: Watch, action: Callable[[Watch], None], owner: Raw) -> None:
    watch.action = action
    watch.owner = owner
    watch.started = True
    hold_signal(watch.signal)


def look_at_kept() -> None:
    if watching.kept and is_met(watching.kept):
        append(watching.due, watching.kept.link, watching.kept)
        watching.kept = NULL


def stop_keeping() -> None:
    """No worker will poll for a while."""
    if watching.kept:
        listen(watching.kept)
        watching.kept = NULL


def listen(watch: Watch) -> None:
    signal = watch.signal
    if not signal.watches.first:
        append(watching.watched, signal.link, signal)
    append(signal.watches, watch.link, watch)
    atomic_add(address(signal.public.reserved1), 1)
    if signal.polled:
        start_polling()
    check_watch(watch)  # A change that came before the count was raised told nobody.


def stop_listening(watch: Watch) -> None:
    signal = watch.signal
    unlink(watch.link)
    atomic_add(address(signal.public.reserved1), -1)
    if not signal.watches.first:
        unlink(signal.link)


def check_watch(watch: Watch) -> None:
    if is_met(watch):
        stop_listening(watch)
        append(watching.due, watch.link, watch)


def stop_watch(watch: Watch) -> None:
    if not watch.started:
        return
    if watch.link.within == watch.signal.watches:
        stop_listening(watch)
    unlink(watch.link)
    if watching.kept == watch:
        watching.kept = NULL
    watch.started = False
    drop_signal(watch.signal)


def check_signal(signal: Signal) -> None:
    link = signal.watches.first
    while link:
        watch = at(Watch, link.member)
        link = link.after
        check_watch(watch)


def check_signals(only_polled: bool) -> int:
    """Gives how many it looked at."""
    count = 0
    link = watching.watched.first
    while link:
        signal = at(Signal, link.member)
        link = link.after
        if signal.polled or not only_polled:
            check_signal(signal)
            count += 1
    return count


def notify(signal: Signal) -> None:
    """Call this, without the lock, after an atomic change of the value."""
    if atomic_load(address(signal.public.reserved1)):
        lock()
        look_at_kept()  # Its signal changed first, and packets are numbered in the order of their doorbells.
        check_signal(signal)
        unlock()


def complete(signal: Signal) -> None:
    """Count down a completion signal, if there is one."""
    if signal:
        atomic_add(address(signal.public.value), -1)
        check_signal(signal)


def complete_timed(signal: Signal, began: int) -> None:
    """`began` is 0 if nobody asked for times."""
    if signal and began:
        signal.public.start_ts = began
        signal.public.end_ts = max(core_timestamp(), began + 1)
    complete(signal)


def start_polling() -> None:
    if not watching.polling:
        watching.polling = start_thread(poll_signals, NULL)


def poll_signals(_: Raw) -> Raw:
    """A thread that lasts while anything waits for a polled signal."""
    name_thread(b"hsapy-poll")
    began = core_timestamp()
    busy = True
    while busy:
        sleep_for(min(max((core_timestamp() - began) // 8, SHORTEST_POLL), LONGEST_POLL))
        lock()
        busy = check_signals(True) > 0
        watching.polling = busy
        if watching.due.first:
            began = core_timestamp()
        unlock()
    return NULL


def pause_unlocked() -> None:
    """One turn of a wait that is too rare to deserve a futex."""
    unlock()
    sleep_for(100 * MICROSECOND)
    lock()
