"""Runs a task's work-groups on this thread, without the lock. See `hsapy.abi.launch`."""

from typing import Final

from ..abi.launch import GROUP_LIMIT, SLACK, Launch, Outcome
from ..abi.records import LoadedCode
from .c import array_at, at, memcpy, raw, sched_yield, sizeof, u32, u64, word
from .checks.races import unlock_page
from .checks.state import CheckedGroup
from .checks.work_groups import prepare_checks, run_checked_groups
from .guards import INTERRUPTED, run_guarded
from .jobs import CHUNK_TIME
from .memory import CACHE_LINE, core_allocate, round_up
from .tasks import Task, provide_memory
from .threads import core_timestamp


NO_MEMORY: Final = INTERRUPTED + 1
WATCHED_TURNS: Final = 4  # A group may leave one barrier, reach the next and read its count before it only waits.


def run_groups(launch: Launch, task: Task, code: LoadedCode, scratch_limit: u64) -> u32:
    if not task.slice.resuming:
        task.code = code
        if not lay_out_memory(launch, task) or (code.checks and not prepare_checks(task)):
            return NO_MEMORY
        task.oversized = task.memory_bytes > scratch_limit
    outcome = Outcome.YIELDED if task.slice.resuming else enter_kernel(launch, task)
    return outcome if outcome != Outcome.YIELDED else run_yielding_group(launch, task)


def waves_of(launch: Launch, code: LoadedCode) -> u64:
    items: u64 = launch.group_size[0] * launch.group_size[1] * launch.group_size[2]
    return (items + code.wave_lanes - 1) // code.wave_lanes


def private_bytes_of(launch: Launch, code: LoadedCode) -> u64:
    return round_up(waves_of(launch, code) * code.wave_lanes * launch.private_bytes, CACHE_LINE)


def frame_bytes_of(launch: Launch, code: LoadedCode) -> u64:
    return round_up(code.fixed_bytes + waves_of(launch, code) * code.wave_bytes, CACHE_LINE)


def lay_out_memory(launch: Launch, task: Task) -> bool:
    private = SLACK + GROUP_LIMIT + SLACK
    frames = private + private_bytes_of(launch, task.code) + SLACK
    registers = frames + frame_bytes_of(launch, task.code)
    if not provide_memory(task, registers + waves_of(launch, task.code) * task.code.register_bytes):
        return False
    if task.code.checks or task.code.register_bytes:
        memcpy(task.launch, launch, sizeof(Launch))
        task.launch.registers = task.memory + registers
    task.slice.image = task.code.image
    task.slice.group_memory = task.memory + SLACK
    task.slice.private_memory = task.memory + private
    task.slice.frames = task.memory + frames
    task.slice.base = 0
    return True


def enter_kernel(launch: Launch, task: Task) -> u32:
    entry: u64 = word(raw(run_checked_groups)) if task.code.checks else task.code.entry
    if task.code.checks or task.code.register_bytes:
        launch = task.launch
    outcome = run_guarded(task.guard, entry, launch, task.slice)
    if outcome > Outcome.TRAPPED and task.code.checks:
        unlock_page(at(CheckedGroup, task.checks))
    task.slice.resuming = outcome == Outcome.YIELDED
    return outcome


def run_yielding_group(launch: Launch, task: Task) -> u32:
    """A kernel yields both when it waits and when it merely might. It waits if a turn leaves its state as it was."""
    began = core_timestamp()
    before = fingerprint(launch, task)
    deadline = began + max(CHUNK_TIME, 20 * (core_timestamp() - began))
    outcome: u32 = Outcome.YIELDED
    task.idle = False
    turn = 0
    while outcome == Outcome.YIELDED and not task.idle and (not turn or core_timestamp() < deadline):
        outcome = enter_kernel(launch, task)
        turn += 1
        if outcome == Outcome.YIELDED and turn <= WATCHED_TURNS:
            after = fingerprint(launch, task)
            task.idle = after == before
            before = after
    if outcome == Outcome.YIELDED:
        sched_yield()  # It may be waiting for a host thread that has no core.
    return outcome


def copy_remains(launch: Launch, task: Task) -> u64:
    """See `Failure.remains`."""
    size = task.code.register_bytes
    remains = word(core_allocate(launch.group_bytes + size + 1))
    if remains:
        wave: u64 = task.slice.item // task.code.wave_lanes
        memcpy(raw(remains), raw(task.slice.group_memory), launch.group_bytes)
        memcpy(raw(remains + launch.group_bytes), raw(task.launch.registers + wave * size), size)
    return remains


def fingerprint(launch: Launch, task: Task) -> u64:
    group = mix_words(task.slice.next, task.slice.group_memory, launch.group_bytes)
    private = mix_words(group, task.slice.private_memory, private_bytes_of(launch, task.code))
    return mix_words(private, task.slice.frames, frame_bytes_of(launch, task.code))


def mix_words(seed: u64, start: u64, size: u64) -> u64:
    words = array_at(u64, start)
    total: u64 = seed * 0x3779B97F
    for index in range((size + 7) // 8):
        total += (words[index] ^ words[index] >> 31) * (2 * index + 1)
    return total
