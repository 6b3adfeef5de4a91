"""Asynchronous handlers. One thread calls them all, one at a time."""

from ..abi.hsa.signals import SignalCondition
from ..abi.hsa.system import Status
from .c import NULL, Inline, Raw, Struct, address, at, blank, call, free, pthread_self, sizeof, u8, u32, u64
from .lists import Link, List, append, take, unlink
from .memory import core_allocate
from .signals import Signal, drop_signal, hold_signal, is_signal
from .threads import NEVER, name_thread, sleep_while, start_thread
from .watches import Watch, aim, lock, pause_unlocked, run_due_actions, start_watch, stop_watch, unlock
from .workers import wake_by_proxy


class Handler(Struct):
    watch: Inline[Watch]  # With no signal, this is a function to be called once.
    link: Inline[Link]
    function: u64
    argument: u64


class Handlers(Struct):
    waiting: Inline[List]
    called_for: Inline[List]
    running: Inline[List]
    started: bool
    thread: u64
    woken: u32


handlers = blank(Handlers)


def hsa_amd_signal_async_handler(signal: Signal, condition: u32, value: int, function: u64, argument: u64) -> u32:
    if not function or condition > SignalCondition.GTE:
        return Status.ERROR_INVALID_ARGUMENT
    if not is_signal(signal):
        return Status.ERROR_INVALID_SIGNAL
    return add_handler(signal, condition, value, function, argument)


def hsa_amd_async_function(function: u64, argument: u64) -> u32:
    return add_handler(NULL, 0, 0, function, argument) if function else Status.ERROR_INVALID_ARGUMENT


def add_handler(signal: Signal, condition: u32, value: int, function: u64, argument: u64) -> u32:
    handler = at(Handler, core_allocate(sizeof(Handler)))
    lock()
    handlers.started = handlers.started or start_thread(call_handlers, NULL)
    possible: bool = handler != NULL and handlers.started
    if possible:
        handler.function = function
        handler.argument = argument
        aim(handler.watch, signal, condition, value)
        schedule_handler(handler)
    else:
        free(handler)
    unlock()
    return Status.SUCCESS if possible else Status.ERROR_OUT_OF_RESOURCES


def schedule_handler(handler: Handler) -> None:
    handler.watch.owner = handler
    if handler.watch.signal:
        append(handlers.waiting, handler.link, handler)
        start_watch(handler.watch, call_for_handler, handler)
    else:
        call_for_handler(handler.watch)


def call_for_handler(watch: Watch) -> None:
    append(handlers.called_for, at(Handler, watch.owner).link, watch.owner)
    if not handlers.woken:
        wake_by_proxy(address(handlers.woken))


def call_handlers(_: Raw) -> Raw:
    name_thread(b"hsapy-handlers")
    lock()
    handlers.thread = pthread_self()
    while True:
        run_due_actions()
        if handlers.called_for.first:
            call_handler(at(Handler, handlers.called_for.first.member))
        else:
            handlers.woken = 0
            unlock()
            sleep_while(address(handlers.woken), 0, NEVER)
            lock()


def call_handler(handler: Handler) -> None:
    append(handlers.running, handler.link, handler)
    signal = handler.watch.signal
    unlock()
    again: u8 = 0
    if signal:
        again = call(handler.function, handler.watch.seen, handler.argument)
    else:
        call(handler.function, handler.argument)
    lock()
    if again and handler.link.within:
        hold_signal(signal)
        stop_watch(handler.watch)
        handler.watch.met = False
        schedule_handler(handler)
        drop_signal(signal)
    else:
        free_handler(handler)


def free_handler(handler: Handler) -> None:
    stop_watch(handler.watch)
    unlink(handler.link)
    free(handler)


def forget_handlers() -> None:
    """Takes the lock. The client may unload their code next, so this outwaits one that is running."""
    lock()
    while True:
        while handlers.waiting.first or handlers.called_for.first:
            free_handler(
                at(Handler, take(handlers.waiting.first if handlers.waiting.first else handlers.called_for.first))
            )
        if not handlers.running.first or handlers.thread == pthread_self():
            break
        pause_unlocked()
    take(handlers.running.first)
    unlock()
