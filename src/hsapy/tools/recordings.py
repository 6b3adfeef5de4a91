"""Reads what the processes of a run recorded. `hsapy.abi.trace` describes the files."""

import bisect
import json
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..abi.trace import COUNTS_BYTES, EVENT_LIMIT, STRIPE_BYTES, TraceEvent, TraceHeader

_EVENT = struct.Struct(
    "=" + "".join(f"{field.size}s" if field.count else field.type.code for field in TraceEvent.fields.values())
)


class Event(NamedTuple):
    """A `TraceEvent`, which would take twenty times as long to unpack."""

    kind: int
    grid: bytes
    track: int
    began: int
    ended: int
    subject: int
    signal: int
    detail: int


class Compilation(NamedTuple):
    """Or a load from the cache."""

    kernel_object: int
    name: str
    tier: str
    began: int
    ended: int
    counts: int | None  # An offset into the file of counts.


class Recording:
    """One process's."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            header = TraceHeader.unpack(file.read(_EVENT.size))
            self._events = file.read(min(header.count, EVENT_LIMIT) * _EVENT.size)
        self.process = header.process
        self.lost = max(header.count - EVENT_LIMIT, 0)
        journal = path.with_suffix(".kernels")
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        self.compilations = sorted((Compilation(**json.loads(line)) for line in lines), key=lambda each: each.began)
        self._by_object: dict[int, list[Compilation]] = defaultdict(list)
        for compilation in self.compilations:
            self._by_object[compilation.kernel_object].append(compilation)

    def events(self) -> Iterator[Event]:
        return map(Event._make, _EVENT.iter_unpack(self._events))

    def kernel_name(self, dispatch: Event) -> str:
        """An address may name several kernels in turn."""
        known = self._by_object.get(dispatch.subject)
        if not known:
            return f"kernel at {dispatch.subject:#x}"
        return known[max(bisect.bisect(known, dispatch.began, key=lambda each: each.began) - 1, 0)].name

    def counts(self, offset: int) -> list[int]:
        """A kernel's totals, in the order of `Counter`."""
        with self._path.with_suffix(".counts").open("rb") as file:
            file.seek(offset)
            rows = struct.iter_unpack(f"{STRIPE_BYTES // 8}Q", file.read(COUNTS_BYTES))
        return [sum(column) for column in zip(*rows, strict=True)]


def read_recordings(folder: str) -> list[Recording]:
    return [Recording(path) for path in sorted(Path(folder).glob("*.events")) if path.stat().st_size]
