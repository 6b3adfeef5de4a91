"""Runs a kernel or a copy so that its bad address, or an interruption, returns to the worker."""

from typing import Final

from ..abi.launch import Outcome
from .c import NULL, SEGV_ACCERR, SI_QUEUE, SIGBUS, SIGSEGV, Inline, JumpBuffer, Raw, SignalDetails, SignalStack, Struct
from .c import address, at, atomic_load, atomic_release, blank, call, i32, pthread_getspecific, pthread_key_create
from .c import pthread_self, pthread_setspecific, raw, send_with_pointer, sigaltstack, siglongjmp, sigsetjmp, u32, u64
from .c import usleep, word
from .host_handlers import hand_to_host, take_over
from .memory import core_free, core_map


FAULTED: Final = Outcome.TRAPPED + 1
INTERRUPTED: Final = Outcome.TRAPPED + 2
HANDLER_STACK_BYTES: Final = 65536
MOVE_POLL_MICROSECONDS: Final = 100


class Guard(Struct):
    escape: Inline[JumpBuffer]
    thread: u64
    exposed: u32  # The thread is in code that may be left at any instruction.
    doomed: u32  # What it runs has been cancelled.
    outcome: u32
    address: u64
    protected: bool


class Guards(Struct):
    key: u32
    phase_key: u32  # The `move_phase` at which a thread last tried a refused access again.
    has_keys: bool
    move_phase: u64  # Rises as each move starts and ends, so it is odd during one.


guards = blank(Guards)


def open_guards() -> bool:
    guards.has_keys = guards.has_keys or not (
        pthread_key_create(address(guards.key), raw(core_free)) or pthread_key_create(address(guards.phase_key), NULL)
    )
    return guards.has_keys


def guard_this_thread(guard: Guard) -> None:
    """The guard is freed when the thread ends."""
    guard.thread = pthread_self()
    pthread_setspecific(guards.key, guard)


def this_guard() -> Guard:
    return at(Guard, pthread_getspecific(guards.key))


def provide_handler_stack() -> None:
    stack = blank(SignalStack)
    stack.ss_sp = raw(core_map(HANDLER_STACK_BYTES))
    stack.ss_size = HANDLER_STACK_BYTES
    if stack.ss_sp:
        sigaltstack(stack, NULL)


def run_guarded(guard: Guard, function: u64, first: Raw, second: Raw) -> u32:
    """Gives the function's `Outcome`, or FAULTED, or INTERRUPTED."""
    if sigsetjmp(guard.escape, 0):
        return guard.outcome
    atomic_release(address(guard.exposed), 1)
    outcome: u32 = call(function, word(first), word(second))
    atomic_release(address(guard.exposed), 0)
    return outcome


def interrupt(guard: Guard) -> None:
    guard.doomed = True
    install_handlers()
    send_with_pointer(guard.thread, SIGBUS, guard)


def install_handlers() -> None:
    take_over(SIGSEGV, raw(on_fault))
    take_over(SIGBUS, raw(on_fault))


def on_fault(number: i32, details: SignalDetails, _: Raw) -> None:
    protected = number == SIGSEGV and details.si_code == SEGV_ACCERR
    if protected and outwait_move():
        return
    guard = this_guard()
    if guard != NULL and details.si_code == SI_QUEUE and details.si_ptr == raw(guard):
        if guard.exposed and guard.doomed:
            escape(guard, INTERRUPTED)
    elif guard != NULL and guard.exposed != 0 and details.si_code > 0:
        guard.address = word(details.si_addr)
        guard.protected = protected
        escape(guard, FAULTED)
    else:
        hand_to_host(number, details.si_code > 0)


def outwait_move() -> bool:
    """Gives whether a move may have caused the fault: one has ended since this thread last asked."""
    phase = atomic_load(address(guards.move_phase))
    while phase % 2:
        usleep(MOVE_POLL_MICROSECONDS)  # Unlike a futex, it leaves the interrupted code's `errno` alone.
        phase = atomic_load(address(guards.move_phase))
    if word(pthread_getspecific(guards.phase_key)) == word(phase):
        return False
    return not pthread_setspecific(guards.phase_key, raw(phase))


def escape(guard: Guard, outcome: u32) -> None:
    guard.exposed = 0
    guard.outcome = outcome
    siglongjmp(guard.escape, 1)
