"""Whether an access stays inside memory that the kernel may use."""

from hsapy.abi.checks import POISON, SHADE_SPAN, Shade, Suspicion
from hsapy.compiler.checks.probes import Check, Touch, in_each_byte
from hsapy.compiler.ir import Value


class LocalBounds(Check):
    """Group and private memory."""

    def before_access(self, touch: Touch) -> Value | None:
        b, probes = self.b, self.probes
        if touch.space == "group":
            suspicion, size = Suspicion.GROUP_BOUNDS, b.launch("group_bytes")
        elif touch.space == "private":
            suspicion, size = Suspicion.PRIVATE_BOUNDS, probes.state("private_bytes")
        else:
            return None
        inside = b.ult(touch.address, b.usub_sat(size, touch.bits // 8 - 1))
        outside = b.and_(touch.mask, b.not_(inside))
        with probes.if_any(outside):
            probes.suspect(suspicion, touch, outside)
        return b.and_(touch.mask, inside)


class GlobalMemory(Check):
    """Bounds, freed memory, the host's memory and unwritten device memory: one load of shades tells them all."""

    def before_access(self, touch: Touch) -> None:
        if touch.space not in ("global", "constant"):
            return
        if self.probes.from_machine_code and touch.space == "constant":
            if touch.piece:  # Compilers round a scalar load up, so only its start is sure to be meant.
                return
            touch = touch._replace(bits=8, last_piece=0)
        b, probes, bits = self.b, self.probes, touch.bits
        reachable = in_each_byte(Shade.REACHABLE, bits)
        place = b.add(b.and_(touch.address, SHADE_SPAN - 1), probes.state("shades"))
        shades = b.load("global", bits, place, touch.mask)
        flaws = b.and_(b.xor(shades, reachable), b.resize(probes.state("shade_mask"), bits))
        doubtful = b.and_(touch.mask, b.ne(flaws, 0))
        with probes.if_any(doubtful):
            written = b.and_(doubtful, b.eq(shades, reachable | in_each_byte(Shade.UNWRITTEN, bits)))
            if not touch.overwrites:
                held = b.load("global", bits, touch.address, written)
                written = b.and_(written, b.ne(held, in_each_byte(POISON, bits)))
            b.store("global", place, b.constant(bits, reachable), written)
            probes.suspect(Suspicion.SHADE, touch, b.and_(doubtful, b.not_(written)))
