"""Barriers that only part of a work-group reaches.

A work-item that merely ends early is excused, as it is by the hardware: one is reported if it has missed a barrier,
and has stored to global memory since the last barrier that it did reach.
"""

from hsapy.abi.checks import Suspicion, Use
from hsapy.compiler.checks.instructions import Touch
from hsapy.compiler.checks.probes import Check, Probes
from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.ir import operations as op


class Barriers(Check):
    """This compares the lanes of a wave, and tells the core what it needs to compare the waves."""

    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self.needed = any(value.operation is op.BARRIER for value in probes.kernel.values())
        self.missed, self.worked = Variable(1, "missed"), Variable(1, "worked")
        self.missed_site = Variable(32, "missed_site", uniform=True)

    def at_start(self) -> None:
        for variable in (self.missed, self.worked, self.missed_site) if self.needed else ():
            self.b.set(variable, 0)

    def before_access(self, touch: Touch) -> None:
        if self.needed and touch.space == "global" and touch.use is not Use.READ:
            self.b.set(self.worked, self.b.or_(self.b.get(self.worked), touch.mask))

    def before_barrier(self, lanes: Value) -> None:
        b = self.b
        absent = b.and_(b.active(), b.not_(lanes))
        b.set(
            self.missed_site,
            b.select(b.any(b.and_(absent, b.not_(b.get(self.missed)))), b.site, b.get(self.missed_site)),
        )
        b.set(self.missed, b.or_(b.get(self.missed), absent))
        b.set(self.worked, b.and_(b.get(self.worked), b.get(self.missed)))
        with b.when(b.ne(self.probes.load_state("latest_barrier"), b.pack(b.get(self.probes.interval), b.site))):
            self.probes.tell(Suspicion.ARRIVED, b.get(self.probes.interval), b.eq(b.lane_id(), 0))

    def at_end(self) -> None:
        if not self.needed:
            return
        b, probes = self.b, self.probes
        worked = b.get(self.worked)
        with b.when(b.occupied(worked)):
            interval = b.get(probes.interval)
            strays = b.and_(worked, b.get(self.missed))
            probes.tell(Suspicion.BARRIER_MISSED, interval, strays, high=b.get(self.missed_site))
            probes.tell(Suspicion.ENDED, interval, b.eq(b.lane_id(), b.first_lane(b.lane_id(), worked)))
