"""Reads of group memory that nothing in the work-group has written."""

import functools

from hsapy.abi.checks import Suspicion, Use
from hsapy.compiler.checks.probes import Check, Probes, Touch
from hsapy.compiler.ir import Kernel, Value, Variable
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op


class UnwrittenLoads(Check):
    """Reports at the load."""

    def before_access(self, touch: Touch) -> None:
        if touch.space != "group":
            return
        b = self.b
        place = b.add(self.probes.group_shadow(0), b.resize(touch.address, 64))
        if not touch.overwrites:
            self.loaded(touch, b.and_(touch.mask, b.eq(b.load("global", touch.bits, place, touch.mask), 0)))
        if touch.use is not Use.READ:
            b.store("global", place, self.mark(touch), touch.mask)

    def loaded(self, touch: Touch, unwritten: Value, suspicion: Suspicion = Suspicion.GROUP_UNWRITTEN) -> None:
        with self.probes.if_any(unwritten):
            self.probes.suspect(suspicion, touch, unwritten)

    def mark(self, touch: Touch) -> Value:
        return self.b.constant(touch.bits, -1)


class UnwrittenUses(UnwrittenLoads):
    """Compilers load group memory before they know that it is wanted, so this follows the value, a flag for each lane.

    It reports the latest such load once a flagged value reaches global memory or an address. Flags pass through
    arithmetic, choices and group memory. They are dropped at comparisons and across lanes.
    """

    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self.flags: dict[Value, Value] = {}
        self.variables = {variable: Variable(1, "unwritten") for variable in _reached_variables(probes.kernel)}
        self.earlier_pieces = self.b.true

    def at_start(self) -> None:
        for flag in self.variables.values():
            self.b.set(flag, self.b.false)

    def flag(self, value: Value) -> Value:
        return self.flags.get(value, self.b.false)

    def loaded(self, touch: Touch, unwritten: Value, suspicion: Suspicion = Suspicion.GROUP_UNWRITTEN) -> None:
        if touch.use is Use.READ:
            self.flags[touch.value], suspicion = unwritten, Suspicion.UNWRITTEN_LOADED
        super().loaded(touch, unwritten, suspicion)

    def mark(self, touch: Touch) -> Value:
        return self.b.select(self.flag(touch.value.args[1]), self.b.constant(touch.bits, 0), -1)

    def before_access(self, touch: Touch) -> None:
        b, used = self.b, [self.flags[touch.address]] if touch.address in self.flags else []
        if touch.space == "global" and touch.use is not Use.READ:  # A structure's padding may be copied with it.
            self.earlier_pieces = b.and_(self.flag(touch.value.args[1]), self.earlier_pieces if touch.piece else b.true)
            if touch.piece == touch.last_piece and self.earlier_pieces is not b.false:
                used.append(self.earlier_pieces)
        if used:
            super().loaded(touch, b.and_(touch.mask, functools.reduce(b.or_, used)), Suspicion.UNWRITTEN_USED)
        super().before_access(touch)

    def after_value(self, value: Value) -> None:
        b, operation = self.b, value.operation
        if operation is op.GET and value.attribute in self.variables:
            self.flags[value] = b.get(self.variables[value.attribute])
        elif operation is op.SET and value.attribute in self.variables:
            b.set(self.variables[value.attribute], self.flag(value.args[0]))
        elif _passes_flags(value) and (flags := [self.flags[arg] for arg in value.args if arg in self.flags]):
            if operation is ar.SELECT:
                condition, chosen, other = value.args
                flags = [b.and_(condition, self.flag(chosen)), b.and_(b.not_(condition), self.flag(other))]
            self.flags[value] = functools.reduce(b.or_, flags)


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
