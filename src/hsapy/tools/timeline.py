"""Writes recordings in Chrome's trace format, which Perfetto opens."""

import bisect
import itertools
import json
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from ..abi.hsa.system import Status
from ..abi.interface import FUNCTIONS
from ..abi.trace import TraceKind
from ..control.kernels import shape_of
from .recordings import Event, Recording

Entry = dict[str, Any]

_FUNCTIONS = list(FUNCTIONS.values())
_CHANGES = ("store", "silent_store", "exchange", "cas", "add", "subtract", "and", "or", "xor")
_SIGNAL_CHANGERS = {f"hsa_signal_{change}" for change in _CHANGES}


class _Point(NamedTuple):
    """An end of an arrow."""

    settled: int  # When its signal changed, or was seen to have.
    began: int
    row: int


def write_trace(recordings: list[Recording], output: IO[str]) -> None:
    origin = min((event.began for each in recordings for event in each.events() if event.kind), default=0)
    arrow_numbers = itertools.count(1)
    row_numbers = itertools.count(2**22 + 1)  # Above every process's, which viewers would take for its main thread.
    output.write('{"displayTimeUnit": "ns", "traceEvents": [')
    separator = "\n"
    for recording in recordings:
        for entry in _Timeline(recording, origin, row_numbers).entries(arrow_numbers):
            output.write(separator + json.dumps(entry))
            separator = ",\n"
    output.write("\n]}\n")


class _Timeline:
    def __init__(self, recording: Recording, origin: int, row_numbers: Iterator[int]) -> None:
        self._recording = recording
        self._origin = origin
        self._row_numbers = row_numbers
        self._rows: dict[tuple[str, int], int] = {}  # By title and depth.
        self._busy_until: dict[str, list[int]] = defaultdict(list)
        self._ordinals: dict[str, dict[int, int]] = defaultdict(dict)
        self._changes: dict[int, list[_Point]] = defaultdict(list)  # By signal.
        self._waiters: dict[int, _Point] = {}  # By the number of the event.

    def entries(self, arrow_numbers: Iterator[int]) -> Iterator[Entry]:
        events = list(self._recording.events())
        last = max((max(event.began, event.ended) for event in events), default=0) + 1
        for number, event in sorted(enumerate(events), key=lambda pair: pair[1].began):
            if event.kind and event.kind != TraceKind.DEPENDENCY:
                yield self._event(number, event, event.ended or last)
        for each in self._recording.compilations:
            row = self._free_row("compiler", each.began, each.ended)
            yield self._slice("compile", _text(each.name), row, each.began, each.ended, {"tier": each.tier})
        for changes in self._changes.values():
            changes.sort()
        for event in events:
            if event.kind == TraceKind.DEPENDENCY and event.subject in self._waiters:
                yield from self._arrow(next(arrow_numbers), event.signal, self._waiters[event.subject])
        for (title, _), row in self._rows.items():
            yield self._entry("M", "thread_name", row, self._origin) | {"args": {"name": title}}

    def _event(self, number: int, event: Event, ended: int) -> Entry:
        category, name, details = self._describe(event)
        if not event.ended:
            details["unfinished"] = True
        if event.kind == TraceKind.CALL:
            row = self._row(self._numbered("thread", event.track), 0)  # Calls nest.
            if _FUNCTIONS[event.subject].family in _SIGNAL_CHANGERS:
                self._changes[event.signal].append(_Point(event.began, event.began, row))
            return self._slice(category, name, row, event.began, ended, details)
        title = self._numbered("copies", event.track) if event.kind == TraceKind.COPY else f"queue {event.track}"
        row = self._free_row(title, event.began, ended)
        if event.signal and event.ended:
            details["signal"] = hex(event.signal)
            self._changes[event.signal].append(_Point(ended, event.began, row))
        if event.kind == TraceKind.COPY:
            self._waiters[number] = _Point(event.began, event.began, row)
        elif event.kind == TraceKind.BARRIER:
            self._waiters[number] = _Point(ended - 1, event.began, row)
        return self._slice(category, name, row, event.began, ended, details)

    def _describe(self, event: Event) -> tuple[str, str, Entry]:
        if event.kind == TraceKind.CALL:
            function = _FUNCTIONS[event.subject]
            details: Entry = {name: hex(event.signal) for name in list(function.parameters)[:1]}
            if event.ended and function.result.size:
                details["status" if function.result is Status.ctype else "result"] = hex(event.detail)
            return "call", function.name, details
        if event.kind == TraceKind.DISPATCH:
            sizes = {"grid": struct.unpack("3I", event.grid), "group": shape_of(event.detail).group_size}
            return "dispatch", _text(self._recording.kernel_name(event)), sizes
        if event.kind == TraceKind.COPY:
            return "copy", "copy", {"bytes": event.subject}
        return "barrier", "barrier", {}

    def _arrow(self, number: int, signal: int, waiter: _Point) -> Iterator[Entry]:
        """From what last changed the signal before the waiter went on."""
        changes = self._changes[signal]
        if earlier := bisect.bisect(changes, waiter.settled, key=lambda point: point.settled):
            start = changes[earlier - 1]
            common = {"cat": "dependency", "id": number}
            yield self._entry("s", "signal", start.row, max(start.began, start.settled - 1)) | common
            yield self._entry("f", "signal", waiter.row, max(waiter.began, waiter.settled)) | common | {"bp": "e"}

    def _numbered(self, kind: str, identity: int) -> str:
        ordinals = self._ordinals[kind]
        return f"{kind} {ordinals.setdefault(identity, len(ordinals))}"

    def _row(self, title: str, depth: int) -> int:
        if (title, depth) not in self._rows:
            self._rows[title, depth] = next(self._row_numbers)
        return self._rows[title, depth]

    def _free_row(self, title: str, began: int, ended: int) -> int:
        """The slices of one row may not overlap, though the dispatches of one queue may."""
        busy_until = self._busy_until[title]
        depth = next((depth for depth, end in enumerate(busy_until) if end <= began), len(busy_until))
        busy_until[depth : depth + 1] = [ended]
        return self._row(title, depth)

    def _slice(self, category: str, name: str, row: int, began: int, ended: int, details: Entry) -> Entry:
        return self._entry("X", name, row, began) | {"cat": category, "dur": (ended - began) / 1000, "args": details}

    def _entry(self, phase: str, name: str, row: int, time: int) -> Entry:
        return {
            "ph": phase,
            "name": name,
            "pid": self._recording.process,
            "tid": row,
            "ts": (time - self._origin) / 1000,
        }


def _text(name: str) -> str:
    """A symbol's name need not be UTF-8, but JSON must."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
