"""Whether an access stays inside the work-item's private memory."""

from hsapy.abi.checks import Suspicion
from hsapy.compiler.checks.instructions import Touch
from hsapy.compiler.checks.probes import Check


class PrivateBounds(Check):
    def before_access(self, touch: Touch) -> None:
        if touch.space == "private":
            b = self.b
            outside = b.uge(touch.address, b.usub_sat(self.probes.private_bytes, touch.size - 1))
            self.probes.suspect(Suspicion.PRIVATE_BOUNDS, touch, b.and_(touch.mask, outside))
