"""Remembers attributes that never change. HIP asks about every symbol of a module once for each of its kernels."""

from typing import Annotated, Final

from ..abi.hsa.system import Status
from ..abi.records import Answer, AnswerTable, Topic
from ..abi.wire import PASS_ON
from .c import NULL, Array, Inline, Raw, Struct, array_at, at, blank, free, memcpy, raw, sizeof, u32, u64, word
from .helpers import core_visit, write_safely
from .memory import core_allocate, round_up
from .threads import Lock, acquire, release


ANSWER_BUCKETS: Final = 1021


class Remembered(Struct):
    lock: Inline[Lock]
    buckets: Annotated[Array[u64], ANSWER_BUCKETS]


remembered = blank(Remembered)


def hsa_executable_symbol_get_info(symbol: u64, attribute: u32, value: u64) -> u64:
    return recall_answer(Topic.SYMBOL, symbol, attribute, value)


def hsa_amd_memory_pool_get_info(pool: u64, attribute: u32, value: u64) -> u64:
    return recall_answer(Topic.POOL, pool, attribute, value)


def hsa_region_get_info(region: u64, attribute: u32, value: u64) -> u64:
    return recall_answer(Topic.REGION, region, attribute, value)


def hsa_executable_iterate_symbols(executable: u64, callback: u64, data: u64) -> u64:
    acquire(remembered.lock)
    table = find_table(Topic.LISTING, executable)
    answer = find_answer(table, 0) if table and callback else NULL
    size: u64 = answer.size if answer else 0
    handles = array_at(u64, core_allocate(size + 1) if answer else NULL)  # A callback may destroy the executable.
    if handles:
        memcpy(handles, content_of(answer), size)
    release(remembered.lock)
    if not handles:
        return PASS_ON
    status = core_visit(callback, data, handles, size // 8, 1, executable, 0)
    free(handles)
    return status


def recall_answer(topic: u32, handle: u64, attribute: u32, value: u64) -> u64:
    acquire(remembered.lock)
    table = find_table(topic, handle)
    answer = find_answer(table, attribute) if table else NULL
    given: bool = answer != NULL and write_safely(value, content_of(answer), answer.size)
    release(remembered.lock)
    if table and not answer:
        return Status.ERROR_INVALID_ARGUMENT
    return Status.SUCCESS if given and value else PASS_ON


def find_table(topic: u32, handle: u64) -> AnswerTable:
    table = at(AnswerTable, remembered.buckets[handle % ANSWER_BUCKETS])
    while table and (table.handle != handle or table.topic != topic):
        table = at(AnswerTable, table.next)
    return table


def content_of(answer: Answer) -> Raw:
    return raw(word(answer) + sizeof(Answer))


def find_answer(table: AnswerTable, attribute: u32) -> Answer:
    answer = at(Answer, word(table) + sizeof(AnswerTable))
    for _ in range(table.count):
        if answer.attribute == attribute:
            return answer
        answer = at(Answer, word(content_of(answer)) + round_up(answer.size, sizeof(Answer)))
    return NULL


def core_remember_answers(table: AnswerTable) -> None:
    """The table is from `core_allocate`, and becomes ours."""
    acquire(remembered.lock)
    table.next = remembered.buckets[table.handle % ANSWER_BUCKETS]
    remembered.buckets[table.handle % ANSWER_BUCKETS] = word(table)
    release(remembered.lock)


def core_forget_answers() -> None:
    acquire(remembered.lock)
    for index in range(ANSWER_BUCKETS):
        while remembered.buckets[index]:
            table = at(AnswerTable, remembered.buckets[index])
            remembered.buckets[index] = table.next
            free(table)
    release(remembered.lock)
