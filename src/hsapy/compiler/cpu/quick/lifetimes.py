"""Finds how long each value of a block lives, and which need no slot or instruction of their own."""

from collections.abc import Container

from hsapy.compiler.ir import Block, Value, Variable
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op


def tested(block: Block) -> Value | None:
    """The branch routine asks whether a mask has any lane, so it can do the work of `any` too."""
    condition = block.condition
    return condition.args[0] if condition and condition.operation in (op.ANY, op.OCCUPIED) else condition


class Lifetimes:
    """Times are positions in the block. `lasting` has the values that other blocks use."""

    def __init__(self, block: Block, lasting: Container[Value | Variable]) -> None:
        self.steps: list[tuple[int, Value, int]] = []  # The time, the value and its last use; last first, none dead.
        self.views: set[Value] = set()  # These are read from the slot of their variable or operand.
        self.destinations: dict[Value, Variable] = {}
        self.busy_until: dict[Variable, int] = {}  # The last use of what a variable holds before it is set.
        self.inputs: dict[Value, int] = {}  # In the end: constants, and values from other blocks.
        self._next_set: dict[Variable, int] = {}
        self._end = len(block.values)
        if condition := tested(block):
            self.inputs[condition] = self._end
        self._scan(block.values, lasting)

    def _scan(self, values: list[Value], lasting: Container[Value | Variable]) -> None:
        last_use, steps = self.inputs, self.steps
        time = len(values)
        for value in reversed(values):
            time -= 1
            operation, until = value.operation, last_use.pop(value, time)
            if until == time and operation.kind != "effect" and value not in lasting and not _is_volatile(value):
                continue
            if operation is op.SET:
                if value.args[0].operation is op.UNDEFINED:
                    continue
                self._note_set(value, time)
            elif operation is op.GET:
                self._note_get(value, time, until, value in lasting)
            elif operation in _SAME_BITS and value not in lasting and _keeps_bits(value):
                self.views.add(value)
                last_use[value.args[0]] = max(until, last_use.get(value.args[0], 0))
            steps.append((time, value, until))
            for arg in value.args:
                if arg not in last_use:
                    last_use[arg] = time

    def _note_set(self, value: Value, time: int) -> None:
        variable, source = value.attribute, value.args[0]
        if variable in self._next_set:
            self.busy_until[variable] = self._end
        elif source.uniform == variable.uniform or source.bits == 1:
            self.destinations[source] = variable
        self._next_set[variable] = time

    def _note_get(self, value: Value, time: int, until: int, lasts: bool) -> None:
        variable = value.attribute
        changes = self._next_set.get(variable, self._end)
        if until <= changes and not lasts and value.uniform == variable.uniform:
            self.views.add(value)
            time = until
        if changes < self._end and time > self.busy_until.get(variable, 0):
            self.busy_until[variable] = time


_SAME_BITS = frozenset((op.BALLOT, op.LANE_BIT, ar.TRUNC))


def _keeps_bits(value: Value) -> bool:
    return value.operation is op.LANE_BIT or (value.uniform and value.bits > 1)


def _is_volatile(value: Value) -> bool:
    return value.operation is op.LOAD and bool(value.attribute.coherent)
