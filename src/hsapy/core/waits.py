"""Host threads waiting for signals: they spin while a core is free, and then sleep."""

from typing import Final

from ..abi.hsa.signals import SignalCondition, WaitState
from ..abi.hsa.system import Status
from .agents import find_agent
from .c import NULL, Array, Inline, Struct, address, array_at, at, atomic_load, blank, free, memcpy, nth, sizeof, u32
from .c import u64, word
from .cuda_progress import help_follower, rouse_follower
from .dispatches import Dispatch
from .guests import leads_to, work_while_waiting
from .hangs import DEADLOCK_PATIENCE, Sleeper, enlist_sleeper, look_for_deadlock
from .lists import unlink
from .memory import Slab, core_allocate, is_taken_slot, open_slab, return_slot, slab_slot, take_slot
from .queue_state import Queue, check_agent_queue, queues
from .seats import note_waiter
from .signals import Signal, drop_signal, hold_signal, is_signal
from .threads import MICROSECOND, MILLISECOND, NEVER, SECOND, core_timestamp, deadline_after, sleep_while
from .watches import Watch, aim, is_met, lock, start_watch, stop_watch, unlock, wake
from .workers import TURNS_BEFORE_YIELDING, distrust_estimates, is_contended, relax, workers


BLOCKED_SPIN_TIME: Final = 200 * MICROSECOND
ACTIVE_SPIN_TIME: Final = 2 * MILLISECOND
COMPILING_ALLOWANCE: Final = SECOND
NO_INDEX: Final = 2**32 - 1
SIGNAL_GROUP_LIMIT: Final = 2**18


class Wait(Struct):
    watches: Array[Inline[Watch]]  # Those with no signal take no part.
    count: int
    missing: int  # How many more have to be met.
    sleeper: Sleeper


class SignalGroup(Struct):
    signals: Array[Signal]
    count: int


signal_groups = blank(Slab)


def await_watches(watches: Array[Inline[Watch]], count: int, needed: int, timeout: u64, hint: u32) -> bool:
    """Takes the lock if it has to. Gives whether `needed` of the watches were met in time."""
    wait = blank(Wait)
    wait.watches = watches
    wait.count = count
    wait.missing = needed
    began = 0
    turn = 0
    while not poll_wait(wait):
        active: bool = help_follower() or hint == WaitState.ACTIVE
        turn += 1
        contended: bool = turn >= TURNS_BEFORE_YIELDING and is_contended(core_timestamp())
        crowded: bool = contended or atomic_load(address(workers.crowded.value)) != 0
        if not timeout or crowded or relax(turn):
            note_waiter()
            now = core_timestamp()
            began = began or now
            if word(now - began) >= timeout:
                return False
            if crowded or now - began > (ACTIVE_SPIN_TIME if active else BLOCKED_SPIN_TIME):
                return sleep_through(wait, deadline_after(timeout - (now - began)))
    return True


def poll_wait(wait: Wait) -> bool:
    for index in range(wait.count):
        watch = nth(wait.watches, index)
        if watch.signal and not watch.met and is_met(watch):
            wait.missing -= 1
    return wait.missing <= 0


def sleep_through(wait: Wait, deadline: int) -> bool:
    sleeper = blank(Sleeper)
    wait.sleeper = sleeper
    lock()
    enlist_sleeper(sleeper, wait.watches, wait.count, deadline == NEVER)
    for index in range(wait.count):
        watch = nth(wait.watches, index)
        if not watch.met and is_signal(watch.signal):
            start_watch(watch, count_met_watch, wait)
    distrust_estimates()
    rouse_follower()
    unlock()
    began = core_timestamp()
    while not atomic_load(address(sleeper.woken)) and core_timestamp() < deadline:
        waited = core_timestamp() - began
        if deadline == NEVER and waited >= DEADLOCK_PATIENCE:
            look_for_deadlock(NULL)
        next_look = began + waited + max(waited // 4, DEADLOCK_PATIENCE)
        sleep_while(address(sleeper.woken), 0, next_look if deadline == NEVER else deadline)
    lock()
    unlink(sleeper.link)
    for index in range(wait.count):
        stop_watch(nth(wait.watches, index))
    unlock()
    return poll_wait(wait)


def count_met_watch(watch: Watch) -> None:
    wait = at(Wait, watch.owner)
    wait.missing -= 1
    if not wait.missing:
        wake(address(wait.sleeper.woken))


def hsa_signal_wait(signal: Signal, condition: u32, value: int, timeout: u64, hint: u32) -> int:
    watch = blank(Watch)
    aim(watch, signal, condition, value)
    if not is_met(watch):
        work_while_waiting(watch, timeout)
        watches = array_at(Inline[Watch], watch)
        if not await_watches(watches, 1, 1, timeout, hint) and timeout and outwait_compiling(signal):
            await_watches(watches, 1, 1, timeout, hint)
    return watch.seen


def outwait_compiling(signal: Signal) -> bool:
    """Programs choose their time limits for hardware, which compiles nothing at a kernel's first launch."""
    watch = blank(Watch)
    lock()
    aim(watch, hold_signal(loading_before(signal)), SignalCondition.EQ, 0)
    unlock()
    if not watch.signal:
        return False
    loaded = await_watches(array_at(Inline[Watch], watch), 1, 1, COMPILING_ALLOWANCE, WaitState.BLOCKED)
    lock()
    drop_signal(watch.signal)
    unlock()
    return loaded


def loading_before(signal: Signal) -> Signal:
    """The signal of a kernel that has to be loaded before this one can be completed, or NULL."""
    for slot in range(queues.slab.used):
        queue = at(Queue, slab_slot(queues.slab, slot))
        if not check_agent_queue(queue) and not queue.stopped and queue.dispatches.last:
            latest = at(Dispatch, queue.dispatches.last.member)
            if not latest.variant.code and leads_to(latest.job, signal):
                return latest.variant.loading
    return NULL


def aim_all(count: int, signals: Array[Signal], conditions: Array[u32], values: Array[int]) -> Array[Inline[Watch]]:
    """Handles that are no signals are left out. NULL if an array is missing."""
    if not signals or not conditions or not values:
        return NULL
    watches = array_at(Inline[Watch], core_allocate(count * sizeof(Watch)))
    for index in range(count if watches else 0):
        if is_signal(signals[index]):
            aim(nth(watches, index), signals[index], conditions[index], values[index])
    return watches


def count_aimed(watches: Array[Inline[Watch]], count: int) -> int:
    aimed = 0
    for index in range(count if watches else 0):
        aimed += nth(watches, index).signal != NULL
    return aimed


def hsa_amd_signal_wait_any(
    count: u32,
    signals: Array[Signal],
    conditions: Array[u32],
    values: Array[int],
    timeout: u64,
    hint: u32,
    seen: Array[int],
) -> u32:
    watches = aim_all(count, signals, conditions, values)
    index: u32 = NO_INDEX
    if count_aimed(watches, count) and await_watches(watches, count, 1, timeout, hint):
        index = 0
        while not nth(watches, index).met:
            index += 1
        if seen:
            seen[0] = nth(watches, index).seen
    free(watches)
    return index


def hsa_amd_signal_wait_all(
    count: u32,
    signals: Array[Signal],
    conditions: Array[u32],
    values: Array[int],
    timeout: u64,
    hint: u32,
    seen: Array[int],
) -> u32:
    watches = aim_all(count, signals, conditions, values)
    met: bool = watches != NULL and await_watches(watches, count, count_aimed(watches, count), timeout, hint)
    for index in range(count if met and seen else 0):
        seen[index] = nth(watches, index).seen
    free(watches)
    return 0 if met else NO_INDEX


def hsa_signal_group_create(
    count: u32, signals: Array[Signal], consumer_count: u32, consumers: Array[u64], result: Array[SignalGroup]
) -> u32:
    if not count or not signals or not consumer_count or not consumers or not result:
        return Status.ERROR_INVALID_ARGUMENT
    for index in range(count):
        if not is_signal(signals[index]):
            return Status.ERROR_INVALID_SIGNAL
    for index in range(consumer_count):
        if not find_agent(consumers[index]):
            return Status.ERROR_INVALID_AGENT
    members = array_at(Signal, core_allocate(8 * word(count)))
    lock()
    room: bool = members != NULL and open_slab(signal_groups, sizeof(SignalGroup), SIGNAL_GROUP_LIMIT)
    group = at(SignalGroup, take_slot(signal_groups) if room else 0)
    unlock()
    if not group:
        free(members)
        return Status.ERROR_OUT_OF_RESOURCES
    memcpy(members, signals, 8 * word(count))
    group.signals = members
    group.count = count
    result[0] = group
    return Status.SUCCESS


def hsa_signal_group_destroy(group: SignalGroup) -> u32:
    lock()
    known = is_taken_slot(signal_groups, word(group))
    if known:
        free(group.signals)
        return_slot(signal_groups, word(group))
    unlock()
    return Status.SUCCESS if known else Status.ERROR_INVALID_SIGNAL_GROUP


def destroy_all_signal_groups() -> None:
    for index in range(signal_groups.used):
        hsa_signal_group_destroy(at(SignalGroup, slab_slot(signal_groups, index)))


def hsa_signal_group_wait_any(
    group: SignalGroup, conditions: Array[u32], values: Array[int], hint: u32, signal: Array[Signal], seen: Array[int]
) -> u32:
    if not is_taken_slot(signal_groups, word(group)):
        return Status.ERROR_INVALID_SIGNAL_GROUP
    if not signal or not seen:
        return Status.ERROR_INVALID_ARGUMENT
    index = hsa_amd_signal_wait_any(group.count, group.signals, conditions, values, NEVER, hint, seen)
    if index == NO_INDEX:
        return Status.ERROR_INVALID_ARGUMENT
    signal[0] = group.signals[index]
    return Status.SUCCESS
