"""The latest dispatches, numbered from 0 across all queues, so that a steal-signal packet can name one."""

from typing import Final

from .c import NULL, Array, Inline, Struct, array_at, blank, nth, sizeof, u64
from .memory import core_map
from .signals import Signal, disown_signal, drop_signal, hold_signal, new_signal


HISTORY_LENGTH: Final = 65536


class Memo(Struct):
    signal: Signal
    lent: Signal  # Made on demand for a dispatch that had no signal. It lasts until this memo is reused.
    completion: Array[Signal]  # Where the dispatch keeps its signal, while it runs.


class History(Struct):
    count: u64
    memos: Array[Inline[Memo]]


history = blank(History)


def open_history() -> bool:
    if not history.memos:
        history.memos = array_at(Inline[Memo], core_map(HISTORY_LENGTH * sizeof(Memo)))
    return history.memos != NULL


def memo_of(number: u64) -> Memo:
    """NULL if there has been no such dispatch, or too long ago."""
    known = number < history.count and history.count - number <= HISTORY_LENGTH
    return nth(history.memos, number % HISTORY_LENGTH) if known else NULL


def remember_dispatch(completion: Array[Signal]) -> u64:
    history.count += 1
    memo = memo_of(history.count - 1)
    take_back_signal(memo)
    memo.signal = completion[0]
    memo.completion = completion
    return history.count - 1


def remember_end(number: u64) -> None:
    memo = memo_of(number)
    if memo:
        memo.completion = NULL


def steal_signal(memo: Memo) -> Signal:
    """NULL if memory has run out."""
    if not memo.signal:
        memo.signal = memo.lent = new_signal(memo.completion != NULL)
        if memo.lent:
            hold_signal(memo.lent).owned = True  # The client need not destroy it, but may.
        if memo.completion:
            memo.completion[0] = hold_signal(memo.lent)
    return memo.signal


def take_back_signal(memo: Memo) -> None:
    if memo.lent:
        disown_signal(memo.lent)
        drop_signal(memo.lent)
        memo.lent = NULL


def forget_history() -> None:
    for number in range(min(history.count, HISTORY_LENGTH)):
        take_back_signal(nth(history.memos, number))
    history.count = 0
