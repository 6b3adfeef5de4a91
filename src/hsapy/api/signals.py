"""Signals."""

import operator
import time
from collections.abc import Callable, Iterator

from hsapy.abi.hsa import signals as abi
from hsapy.abi.model import Family
from hsapy.api.agents import agents
from hsapy.api.library import Resource, call, get

_CONDITIONS = {
    "==": (abi.SignalCondition.EQ, operator.eq),
    "!=": (abi.SignalCondition.NE, operator.ne),
    "<": (abi.SignalCondition.LT, operator.lt),
    ">=": (abi.SignalCondition.GTE, operator.ge),
}
LONGEST_SLICE_NS = 50_000_000


def slices(timeout: float | None) -> Iterator[int]:
    """Nanoseconds for each turn of a wait, at least one. Between turns Python can act on Ctrl-C."""
    deadline, length = time.monotonic() + (float("inf") if timeout is None else timeout), 500_000
    while True:
        left = max(deadline - time.monotonic(), 0)
        yield int(min(length, left * 1e9))
        if not left:
            return
        length = min(2 * length, LONGEST_SLICE_NS)


def _checked(value: int) -> int:
    if not -(2**63) <= operator.index(value) < 2**63:
        raise OverflowError(f"a signal holds 64 bits with a sign, so not {value}")
    return operator.index(value)


def _update(family: Family) -> Callable[[Signal, int], None]:
    def update(self: Signal, value: int) -> None:
        call(family, self.handle, _checked(value))

    return update


class Signal(Resource):
    """A 64-bit value that hosts, packets and kernels can change and wait for."""

    def __init__(self, value: int = 0) -> None:
        agents()
        handle = get(abi.hsa_signal_create, _checked(value), 0, None)
        super().__init__(handle, call, abi.hsa_signal_destroy, handle)

    @property
    def value(self) -> int:
        return int(call(abi.hsa_signal_load, self.handle))

    @value.setter
    def value(self, value: int) -> None:
        call(abi.hsa_signal_store, self.handle, _checked(value))

    add, subtract = _update(abi.hsa_signal_add), _update(abi.hsa_signal_subtract)
    and_, or_, xor = _update(abi.hsa_signal_and), _update(abi.hsa_signal_or), _update(abi.hsa_signal_xor)

    def exchange(self, value: int) -> int:
        return int(call(abi.hsa_signal_exchange, self.handle, _checked(value)))

    def compare_exchange(self, expected: int, value: int) -> int:
        """Gives the old value."""
        return int(call(abi.hsa_signal_cas, self.handle, _checked(expected), _checked(value)))

    def wait(self, condition: str = "==", value: int = 0, *, timeout: float | None = None) -> int:
        """Wait until `signal <condition> value`, and give the value that was seen."""
        if condition not in _CONDITIONS:
            raise ValueError(f"the condition must be one of {', '.join(_CONDITIONS)}, not {condition!r}")
        (code, holds), held = _CONDITIONS[condition], self.hold()
        for length in slices(timeout):
            seen = int(call(abi.hsa_signal_wait, held.handle, code, _checked(value), length, abi.WaitState.BLOCKED))
            if holds(seen, value):
                return seen
        raise TimeoutError(f"waited {timeout} s for a signal to be {condition} {value}, but it is {seen}")

    def __repr__(self) -> str:
        return "<hsapy.Signal, closed>" if self.closed else f"<hsapy.Signal {self.value}>"
