"""Sums recordings into a table with a row for each kernel."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..abi.trace import Counter, TraceKind
from .recordings import Recording

_CLASSES = {name.lower(): number for name, number in Counter.members().items() if number < Counter.LANES_USED}
_HEADINGS = ("calls", "time ms", "compile ms", "instructions", *_CLASSES, "lanes", "read", "written")


@dataclass
class _Totals:
    calls: int = 0
    time: int = 0
    compile_time: int = 0
    counts: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))


def profile_table(recordings: list[Recording]) -> str:
    kernels: dict[str, _Totals] = defaultdict(_Totals)
    for recording in recordings:
        _add(recording, kernels)
    if not kernels:
        return "hsapy: no kernel was launched"
    slowest_first = sorted(kernels.items(), key=lambda item: -item[1].time)
    rows = [_HEADINGS, *(_cells(totals) for _, totals in slowest_first)]
    names = ["kernel", *(name if name.isprintable() else repr(name) for name, _ in slowest_first)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # Names come last, since C++ makes them long.
    return "\n".join(
        "  ".join([*map(str.rjust, row, widths, strict=False), name]) for row, name in zip(rows, names, strict=True)
    )


def _add(recording: Recording, kernels: dict[str, _Totals]) -> None:
    for event in recording.events():
        if event.kind == TraceKind.DISPATCH:
            totals = kernels[recording.kernel_name(event)]
            totals.calls += 1
            totals.time += event.ended and event.ended - event.began
    for compilation in recording.compilations:
        kernels[compilation.name].compile_time += compilation.ended - compilation.began
    for offset, name in {each.counts: each.name for each in recording.compilations if each.counts is not None}.items():
        for counter, count in enumerate(recording.counts(offset)):
            kernels[name].counts[counter] += count


def _cells(totals: _Totals) -> tuple[str, ...]:
    times = (str(totals.calls), f"{totals.time / 1e6:.3f}", f"{totals.compile_time / 1e6:.1f}")
    counts = totals.counts
    instructions = sum(counts[number] for number in _CLASSES.values())
    if not instructions:
        return (*times, *"-" * (len(_HEADINGS) - len(times)))
    mix = (f"{counts[number] / instructions:.0%}" for number in _CLASSES.values())
    offered = counts[Counter.LANES_OFFERED]
    lanes = f"{counts[Counter.LANES_USED] / offered:.0%}" if offered else "-"
    return (*times, str(instructions), *mix, lanes, str(counts[Counter.BYTES_READ]), str(counts[Counter.BYTES_WRITTEN]))
