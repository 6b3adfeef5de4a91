"""Start, end and fork."""

from typing import Final

from ..abi.hsa.system import Status, SystemInfo
from ..abi.wire import PASS_ON
from .agents import agents
from .answers import Remembered, core_forget_answers, remembered
from .bridge import ask, bridge, drop_bridge
from .c import Array, Inline, Struct, address, atomic_add, atomic_cas, atomic_load, blank, memset, pthread_atfork, raw
from .c import sizeof, u32, u64
from .copy_engines import Copies, cancel_all_copies, copies
from .cuda_progress import forget_gpu
from .dispatches import spare_dispatches
from .failures import EventHandlers, event_handlers
from .guards import open_guards
from .handlers import Handlers, forget_handlers, handlers
from .hangs import Hangs, hangs
from .history import History, forget_history, history, open_history
from .jobs import Backlog, backlog
from .kernels import Variants, variants
from .lists import List
from .memory import Slab, open_slab
from .moves import move_lock
from .pages import AddressSpace, address_space
from .pointers import KnownPointers, known_pointers
from .pools import pools
from .queue_state import QUEUE_LIMIT, Queue, Queues, queues
from .queues import destroy_all_queues
from .recent import Recent, recent
from .signals import Signals, disown_all_signals, open_signals, signal_store
from .tasks import reclaim_scratch, spare_tasks
from .threads import Lock, acquire, core_timestamp, release
from .tools import forget_tools, load_tools, unload_tools
from .tracing import Tracer, tracer
from .waits import destroy_all_signal_groups, signal_groups
from .watches import Watching, lock, unlock, watching
from .workers import Workers, workers


USER_LIMIT: Final = 2**31 - 1


class Lifecycle(Struct):
    lock: Inline[Lock]  # Held to change `users` to or from 0.
    users: int
    follows_forks: bool


lifecycle = blank(Lifecycle)


def is_initialised() -> bool:
    return atomic_load(address(lifecycle.users)) > 0


def hsa_init() -> u32:
    if change_users(1, 1, USER_LIMIT - 1):
        return Status.SUCCESS
    acquire(lifecycle.lock)
    status: u32 = Status.SUCCESS
    if not is_initialised():
        status = start_runtime()
        atomic_add(address(lifecycle.users), not status)
        if not status:
            load_tools()
    elif not change_users(1, 1, USER_LIMIT - 1):
        status = Status.ERROR_REFCOUNT_OVERFLOW
    release(lifecycle.lock)
    return status


def hsa_shut_down() -> u32:
    if change_users(-1, 2, USER_LIMIT):
        return Status.SUCCESS
    acquire(lifecycle.lock)
    if lifecycle.users == 1:
        unload_tools()
    users = change_users(-1, 1, USER_LIMIT)
    if users == 1:
        end_runtime()
    release(lifecycle.lock)
    return Status.SUCCESS if users else Status.ERROR_NOT_INITIALIZED


def change_users(change: int, least: int, most: int) -> int:
    """Change the count if it lies in this range, and give what it was. Otherwise give 0."""
    while True:
        users = atomic_load(address(lifecycle.users))
        if not least <= users <= most:
            return 0
        if atomic_cas(address(lifecycle.users), users, users + change) == users:
            return users


def start_runtime() -> u32:
    if not lifecycle.follows_forks:
        lifecycle.follows_forks = not pthread_atfork(
            raw(before_fork), raw(after_fork_in_parent), raw(after_fork_in_child)
        )
    if (
        not open_signals()
        or not open_history()
        or not open_guards()
        or not open_slab(queues.slab, sizeof(Queue), QUEUE_LIMIT)
    ):
        return Status.ERROR_OUT_OF_RESOURCES
    agents.count = pools.count = 0
    forget_tools()
    return ask(b"hsa_init", 0, 0, 0) or ask(b"hsapy_describe_system", 0, 0, 0)


def end_runtime() -> None:
    """The threads and the control process stay, asleep, for the next start."""
    forget_handlers()
    destroy_all_queues()
    destroy_all_signal_groups()
    lock()
    cancel_all_copies()
    forget_history()
    disown_all_signals()
    reclaim_scratch(False)
    event_handlers.count = 0
    unlock()
    ask(b"hsa_shut_down", 0, 0, 0)
    core_forget_answers()


def before_fork() -> None:
    acquire(bridge.lock)  # So that the child knows of every socket that it has to close.
    acquire(move_lock)  # And has no memory that stays read-only.


def after_fork_in_parent() -> None:
    release(move_lock)
    release(bridge.lock)


def after_fork_in_child() -> None:
    """The child has none of our threads. It forgets the parent's runtime, and may start its own."""
    lifecycle.users = 0
    lifecycle.lock.state = move_lock.state = 0
    drop_bridge()
    forget_gpu()
    memset(address_space, 0, sizeof(AddressSpace))
    memset(recent, 0, sizeof(Recent))
    memset(remembered, 0, sizeof(Remembered))
    memset(known_pointers, 0, sizeof(KnownPointers))
    memset(tracer, 0, sizeof(Tracer))
    memset(watching, 0, sizeof(Watching))
    memset(signal_store, 0, sizeof(Signals))
    memset(signal_groups, 0, sizeof(Slab))
    memset(handlers, 0, sizeof(Handlers))
    memset(workers, 0, sizeof(Workers))
    memset(backlog, 0, sizeof(Backlog))
    memset(spare_tasks, 0, sizeof(List))
    memset(spare_dispatches, 0, sizeof(List))
    memset(queues, 0, sizeof(Queues))
    memset(hangs, 0, sizeof(Hangs))
    memset(history, 0, sizeof(History))
    memset(variants, 0, sizeof(Variants))
    memset(copies, 0, sizeof(Copies))
    memset(event_handlers, 0, sizeof(EventHandlers))


def hsa_system_get_info(attribute: u32, value: Array[u64]) -> u64:
    if attribute != SystemInfo.TIMESTAMP or not value:
        return PASS_ON
    value[0] = core_timestamp()
    return Status.SUCCESS
