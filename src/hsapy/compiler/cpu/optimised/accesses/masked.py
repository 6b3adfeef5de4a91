"""Moves runs of global memory under a mask that is often partial. Each row of lanes has a pointer to its run."""

from collections.abc import Sequence

from hsapy.compiler.cpu.optimised.accesses import pieces
from hsapy.compiler.cpu.optimised.accesses.bundles import Bundle
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section


class MaskedRuns:
    def __init__(self, checks: Checks, *, at_edges: bool) -> None:
        self.checks = checks
        self.values = checks.values
        self.at_edges = at_edges  # Whether this code runs only the waves that a hopeful version gave up on.

    def suits(self, bundle: Bundle, offsets: list[tuple[int, ...]]) -> bool:
        access, mask, strides = bundle.members[0], bundle.members[0].args[-1], self.values.strides
        if strides.uniform(mask) or not (self.at_edges or strides.is_often_partial(mask)):
            return False
        runs = len(bundle.members) == 1 and all(pieces.Piece("", row).is_run(bundle.fields) for row in offsets)
        return runs and (access.operation is op.LOAD or self._can_mask(bundle.bits))

    def _can_mask(self, bits: int) -> bool:
        """A load of narrower elements reads each run whole."""
        return bits >= 32 or self.values.mask_bits == 1

    def is_safe(self, code: Section, access: Value, pointers: Sequence[str]) -> str:
        if access.operation is op.STORE or self._can_mask(access.bits):
            return "true"
        size = self.values.lanes // len(pointers) * access.bits // 8
        return code.both(
            *[pieces.on_one_page(code, code.let(f"ptrtoint ptr {each} to i64"), size) for each in pointers]
        )

    def move(self, code: Section, access: Value, pointers: Sequence[str]) -> list[str]:
        mask, count = access.args[-1], self.values.lanes // len(pointers)
        if access.operation is op.LOAD and not self._can_mask(access.bits):
            bits, busy = self.checks.bits(code, mask), []
            for row, pointer in enumerate(pointers):
                is_busy = code.let(f"icmp ne i64 {code.let(f'and i64 {bits}, {ones(count) << row * count}')}, 0")
                busy.append(code.let(f"select i1 {is_busy}, ptr {pointer}, ptr @zeros"))
            return self._move(code, access, busy, None)

        def partly() -> list[str]:
            if access.operation is op.LOAD:
                return self._move(code, access, pointers, mask)
            with code.unless(self.checks.surely(code, mask, False), likely=False):
                return self._move(code, access, pointers, mask)

        if self.at_edges and access.operation is op.LOAD:
            return partly()
        full, kind = self.checks.surely(code, mask, True), self.values.vector_type(access.bits)
        return code.either(full, kind, lambda: self._move(code, access, pointers, None), partly, likely=False)

    def _move(self, code: Section, access: Value, pointers: Sequence[str], mask: Value | None) -> list[str]:
        values, count, parts = self.values, self.values.lanes // len(pointers), []
        bits = access.bits or access.args[1].bits
        kind = f"<{count} x i{bits}>"
        for row, pointer in enumerate(pointers):
            lanes, chosen = range(row * count, (row + 1) * count), ""
            if mask:
                booleans = values.booleans(code, values.vector(code, mask))
                chosen = f"<{count} x i1> {code.shuffle(f'<{values.lanes} x i1>', booleans, lanes)}"
            if access.operation is op.LOAD:
                parts.append(pieces.read_masked(code, pointer, kind, chosen) if mask else code.load(kind, pointer))
                continue
            data = code.shuffle(values.vector_type(bits), values.vector(code, access.args[1]), lanes)
            if mask:
                pieces.write_masked(code, pointer, kind, chosen, data)
            else:
                code.store(kind, data, pointer)
        return parts and [code.join(bits, parts, count)]
