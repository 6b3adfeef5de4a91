"""Time, futexes, locks and threads."""

from collections.abc import Callable
from typing import Final

from ..abi import wire
from .c import CLOCK_MONOTONIC, FUTEX_BITSET_MATCH_ANY, FUTEX_WAIT_BITSET_PRIVATE, FUTEX_WAKE_PRIVATE, NULL, SIG_SETMASK
from .c import SIGBUS, SIGSEGV, Array, Raw, SignalSet, Struct, SYS_futex, Time, address, atomic_cas, atomic_load
from .c import atomic_swap, blank, clock_gettime, cpu_relax, pthread_create, pthread_detach, pthread_self
from .c import pthread_setname_np, pthread_sigmask, raw, sigdelset, sigfillset, syscall, u32, u64


SECOND: Final = wire.TIMESTAMP_HZ
MILLISECOND: Final = SECOND // 1000
MICROSECOND: Final = MILLISECOND // 1000
NEVER: Final = 2**63 - 1

LOCK_FREE: Final = 0
LOCK_HELD: Final = 1
LOCK_CONTENDED: Final = 2
LOCK_SPINS: Final = 200


class Lock(Struct):
    state: u32


def core_timestamp() -> int:
    time = blank(Time)
    clock_gettime(CLOCK_MONOTONIC, time)
    return time.tv_sec * SECOND + time.tv_nsec


def deadline_after(ticks: u64) -> int:
    return core_timestamp() + ticks if ticks < NEVER // 2 else NEVER


def sleep_while(futex: Array[u32], value: u32, deadline: int) -> None:
    """It may also return for no reason."""
    time = blank(Time)
    time.tv_sec = deadline // SECOND
    time.tv_nsec = deadline % SECOND
    limit = raw(time) if deadline != NEVER else NULL
    syscall(SYS_futex, futex, FUTEX_WAIT_BITSET_PRIVATE, value, limit, NULL, FUTEX_BITSET_MATCH_ANY)


def sleep_for(ticks: int) -> None:
    nothing: u32 = 0
    sleep_while(address(nothing), 0, deadline_after(ticks))


def wake_sleeper(futex: Array[u32]) -> None:
    syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1)


def acquire(mutex: Lock) -> None:
    state = address(mutex.state)
    if atomic_cas(state, LOCK_FREE, LOCK_HELD) == LOCK_FREE:
        return
    for _ in range(LOCK_SPINS):
        cpu_relax()
        if atomic_load(state) == LOCK_FREE and atomic_cas(state, LOCK_FREE, LOCK_HELD) == LOCK_FREE:
            return
    while atomic_swap(state, LOCK_CONTENDED) != LOCK_FREE:
        sleep_while(state, LOCK_CONTENDED, NEVER)


def release(mutex: Lock) -> None:
    if atomic_swap(address(mutex.state), LOCK_FREE) == LOCK_CONTENDED:
        wake_sleeper(address(mutex.state))


def start_thread(main: Callable[[Raw], Raw], argument: Raw) -> bool:
    """Start a detached thread that takes none of the host's POSIX signals, only its own faults."""
    blocked = blank(SignalSet)
    before = blank(SignalSet)
    sigfillset(blocked)
    sigdelset(blocked, SIGSEGV)
    sigdelset(blocked, SIGBUS)
    thread: u64 = 0
    pthread_sigmask(SIG_SETMASK, blocked, before)
    failed = pthread_create(address(thread), NULL, raw(main), argument)
    pthread_sigmask(SIG_SETMASK, before, NULL)
    if not failed:
        pthread_detach(thread)
    return not failed


def name_thread(name: bytes) -> None:
    pthread_setname_np(pthread_self(), name)
