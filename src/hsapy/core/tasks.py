"""A task is a run of a job's units, with the scratch memory that it needs. Both are kept for reuse."""

from typing import Final

from ..abi.launch import Launch, Slice
from ..abi.records import LoadedCode
from .c import Inline, Struct, at, blank, free, munmap, raw, sizeof, u64
from .checks.state import CheckedGroup
from .guards import Guard
from .lists import Link, List, append, take, unlink
from .memory import core_allocate, core_map
from .watches import lock, unlock


SPARE_TASK_LIMIT: Final = 64


class Task(Struct):
    slice: Inline[Slice]  # First, so that a kernel's call of a service finds its task.
    launch: Inline[Launch]  # Only for code that has memory of its own for each task.
    link: Inline[Link]
    guard: Guard  # Of the worker that runs it.
    code: LoadedCode
    memory: u64
    memory_bytes: u64
    checks: u64  # A `CheckedGroup`, once it has run checked code.
    oversized: bool  # It is above its agent's scratch limit, and so is not kept.
    idle: bool  # When it last ran, it only waited.


spare_tasks = blank(List)


def new_task(first: u64, end: u64) -> Task:
    task = at(Task, take(spare_tasks.last))
    if not task:
        task = at(Task, core_allocate(sizeof(Task)))
    if task:
        task.slice.next = first
        task.slice.end = end
        task.slice.resuming = 0
        task.idle = False
    return task


def retire_task(task: Task) -> None:
    append(spare_tasks, task.link, task)
    if spare_tasks.length > SPARE_TASK_LIMIT:
        free_task(task)


def free_task(task: Task) -> None:
    unlink(task.link)
    free_task_memory(task)
    if task.checks:
        munmap(raw(task.checks), sizeof(CheckedGroup))
    free(task)


def free_task_memory(task: Task) -> None:
    if task.memory:
        munmap(raw(task.memory), task.memory_bytes)
    task.memory = task.memory_bytes = 0


def reclaim_scratch(only_oversized: bool) -> None:
    link = spare_tasks.first
    while link:
        task = at(Task, link.member)
        link = link.after
        if task.oversized or not only_oversized:
            free_task(task)


def provide_memory(task: Task, size: u64) -> bool:
    """Call this without the lock."""
    if task.memory_bytes < size:
        free_task_memory(task)
        task.memory = core_map(size)
        if not task.memory:
            lock()
            reclaim_scratch(False)
            unlock()
            task.memory = core_map(size)
        task.memory_bytes = size if task.memory else 0
    return task.memory != 0
