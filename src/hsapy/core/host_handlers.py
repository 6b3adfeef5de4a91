"""Keeps our handler of SIGSEGV and SIGBUS in front of the host's, which test frameworks install at any time.

Where the library comes before libc, as under `hsapy run`, its `sigaction` files the host's handler behind ours.
Elsewhere, workers put ours back now and then.
"""

from typing import Annotated, Final

from .c import NULL, RTLD_NEXT, SA_NODEFER, SA_ONSTACK, SA_RESTART, SA_SIGINFO, SIGBUS, SIGSEGV, Array, Inline, Raw
from .c import SignalAction, Struct, blank, call, dlsym, i32, memcpy, nth, pthread_kill, pthread_self, sizeof, u64, word


DISPLACED_LIMIT: Final = 8


class Displaced(Struct):
    """The host's handlers for one POSIX signal, the latest last."""

    count: int
    actions: Annotated[Array[Inline[SignalAction]], DISPLACED_LIMIT]


class HostHandlers(Struct):
    sigaction: u64  # libc's.
    ours: Raw
    displaced: Annotated[Array[Inline[Displaced]], 2]


host_handlers = blank(HostHandlers)


def change_action(number: i32, new: SignalAction, old: SignalAction) -> i32:
    if not host_handlers.sigaction:
        host_handlers.sigaction = word(dlsym(RTLD_NEXT, b"sigaction")) or word(dlsym(NULL, b"sigaction"))
    return call(host_handlers.sigaction, number, word(new), word(old))


def take_over(number: i32, handler: Raw) -> None:
    theirs = blank(SignalAction)
    change_action(number, NULL, theirs)
    if theirs.sa_sigaction == handler:
        return
    displaced = nth(host_handlers.displaced, number == SIGBUS)
    count = displaced.count
    if count == DISPLACED_LIMIT or (count and nth(displaced.actions, count - 1).sa_sigaction == theirs.sa_sigaction):
        count -= 1
    memcpy(nth(displaced.actions, count), theirs, sizeof(SignalAction))
    displaced.count = count + 1
    ours = blank(SignalAction)
    ours.sa_sigaction = host_handlers.ours = handler
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART
    change_action(number, ours, NULL)


def interpose_sigaction(number: i32, new: SignalAction, old: SignalAction) -> i32:
    """The library's `sigaction`. While our handler is in place, the host sees and changes the one behind it."""
    current = blank(SignalAction)
    displaced = nth(host_handlers.displaced, number == SIGBUS)
    if number in (SIGSEGV, SIGBUS) and displaced.count:
        change_action(number, NULL, current)
    if not current.sa_sigaction or current.sa_sigaction != host_handlers.ours:
        return change_action(number, new, old)
    theirs = nth(displaced.actions, displaced.count - 1)
    memcpy(current, theirs, sizeof(SignalAction))
    if new != NULL and new.sa_sigaction != host_handlers.ours:
        memcpy(theirs, new, sizeof(SignalAction))
    if old:
        memcpy(old, current, sizeof(SignalAction))
    return 0


def hand_to_host(number: i32, will_recur: bool) -> None:
    """Put the host's handler back. Calling it instead would loop, since many pass a signal on to the one before."""
    displaced = nth(host_handlers.displaced, number == SIGBUS)
    action = blank(SignalAction)
    if displaced.count:
        displaced.count -= 1
        memcpy(action, nth(displaced.actions, displaced.count), sizeof(SignalAction))
    change_action(number, action, NULL)
    if not will_recur:
        pthread_kill(pthread_self(), number)
