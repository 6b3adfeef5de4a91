"""Lets only some of a client's calls in at once: thousands of Python threads would do nothing but change places."""

from typing import Final

from .c import Inline, Struct, address, u32
from .threads import SECOND, Lock, acquire, core_timestamp, release, sleep_while, wake_sleeper


GATE_WIDTH: Final = 16


class Gate(Struct):
    lock: Inline[Lock]
    inside: int
    waiting: int
    departures: u32
    departed_at: int


def enter_gate(gate: Gate) -> None:
    """Those inside may be in callbacks that wait for this very call, so the gate opens if none leaves for a second."""
    acquire(gate.lock)
    arrived_at = core_timestamp()
    while gate.inside >= GATE_WIDTH and core_timestamp() < max(arrived_at, gate.departed_at) + SECOND:
        departures: u32 = gate.departures
        deadline = max(arrived_at, gate.departed_at) + SECOND
        gate.waiting += 1
        release(gate.lock)
        sleep_while(address(gate.departures), departures, deadline)
        acquire(gate.lock)
        gate.waiting -= 1
    gate.inside += 1
    release(gate.lock)


def leave_gate(gate: Gate) -> None:
    acquire(gate.lock)
    gate.inside -= 1
    gate.departures += 1
    gate.departed_at = core_timestamp()
    is_awaited: bool = gate.waiting != 0
    release(gate.lock)
    if is_awaited:
        wake_sleeper(address(gate.departures))
