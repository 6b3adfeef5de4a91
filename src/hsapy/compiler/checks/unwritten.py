"""Uses of group memory that nothing in the work-group has written."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from hsapy.abi.checks import Suspicion, Use
from hsapy.compiler.checks.instructions import Touch
from hsapy.compiler.checks.probes import Check, Probes
from hsapy.compiler.ir import Kernel, Value, Variable
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op


class _Flag(NamedTuple):
    """A lane is flagged by either part. Loads give the second, which scalar code can combine."""

    lanes: Value | None = None
    bits: Value | None = None


class UnwrittenUses(Check):
    """Compilers load group memory before they know that it is wanted, so this follows the value, a flag for each lane.

    It reports the latest such load once a flagged value reaches global memory or an address. Flags pass through
    arithmetic, choices and group memory. They are dropped at comparisons and across lanes.
    """

    def __init__(self, probes: Probes, loads: dict[Value, Value]) -> None:
        super().__init__(probes)
        self.loads = loads  # Their bits are put there as they are observed.
        self.flags: dict[Value, _Flag] = {}
        self.variables = {variable: Variable(1, "unwritten") for variable in _reached_variables(probes.kernel)}

    def at_start(self) -> None:
        for flag in self.variables.values():
            self.b.set(flag, self.b.false)

    def before_access(self, touch: Touch) -> None:
        b, used = self.b, [self._lanes(touch.address)] if touch.address in self.flags else []
        data = [piece.args[1] for piece in touch.pieces if touch.use is not Use.READ]
        if touch.space == "global" and data and all(each in self.flags for each in data):
            used.append(functools.reduce(b.and_, map(self._lanes, data)))  # Padding may be copied with a structure.
        if flagged := self._any(used):
            self.probes.suspect(Suspicion.UNWRITTEN_USED, touch, b.and_(touch.mask, flagged))
        for piece, stored in zip(touch.apart(), data if touch.space == "group" else (), strict=False):
            if stored in self.flags:
                self.probes.suspect(Suspicion.UNWRITTEN_STORED, piece, b.and_(piece.mask, self._lanes(stored)))

    def after_value(self, value: Value) -> None:
        b, operation = self.b, value.operation
        if value in self.loads:
            self.flags[value] = _Flag(bits=self.loads[value])
        elif operation is op.GET and value.attribute in self.variables:
            self.flags[value] = _Flag(b.get(self.variables[value.attribute]))
        elif operation is op.SET and value.attribute in self.variables:
            b.set(self.variables[value.attribute], self._lanes(value.args[0]))
        elif _passes_flags(value) and (flags := [self.flags[arg] for arg in value.args if arg in self.flags]):
            if operation is ar.SELECT:
                condition, *choices = value.args
                chosen, other = map(self._lanes, choices)
                flags = [_Flag(b.and_(condition, chosen)), _Flag(b.and_(b.not_(condition), other))]
            self.flags[value] = _Flag(*map(self._any, zip(*flags, strict=True)))

    def _any(self, parts: Iterable[Value | None]) -> Value | None:
        present = [part for part in dict.fromkeys(parts) if part]
        return functools.reduce(self.b.or_, present) if present else None

    def _lanes(self, value: Value) -> Value:
        """Not by `lane_bit`, whose operand the optimiser would take apart into lanes again."""
        b, (lanes, bits) = self.b, self.flags.get(value, _Flag())
        own = bits and b.ne(b.and_(bits, b.shl(b.constant(bits.bits, 1), b.lane_id())), 0)
        return self._any([lanes, own]) or b.false


def _passes_flags(value: Value) -> bool:
    """Not where part of a register may be all that is kept."""
    return value.operation.kind == "pure" and value.bits > 1 and value.operation is not ar.AND


def _reached_variables(kernel: Kernel) -> list[Variable]:
    """Those to which a load of group memory may flow."""
    flows: dict[object, list[object]] = {}
    pending: list[object] = []
    for value in kernel.values():
        if value.operation is op.LOAD and value.attribute.space == "group":
            pending.append(value)
        elif value.operation is op.GET:
            flows.setdefault(value.attribute, []).append(value)
        elif value.operation is op.SET:
            flows.setdefault(value.args[0], []).append(value.attribute)
        elif _passes_flags(value):
            for arg in value.args:
                flows.setdefault(arg, []).append(value)
    reached = []
    while pending:
        reached.append(pending.pop())
        pending += flows.pop(reached[-1], ())
    return [each for each in dict.fromkeys(reached) if isinstance(each, Variable)]
