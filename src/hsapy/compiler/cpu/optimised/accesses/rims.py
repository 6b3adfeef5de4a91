"""Stores to group memory by a few lanes of each row, as at the rim of a tile."""

from collections.abc import Sequence

from hsapy.compiler.cpu.optimised.accesses.bundles import Bundle
from hsapy.compiler.cpu.optimised.accesses.pieces import Piece
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.cpu.optimised.strides import Pattern, Strides
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.section import Section


def find_rim(strides: Strides, bundle: Bundle, pattern: Pattern) -> list[tuple[int, ...]] | None:
    """The offsets within each row, if each goes to one element or to a run of them."""
    store, mask, columns = bundle.members[0], bundle.members[0].args[-1], strides.layout.columns
    if store.operation is not op.STORE or bundle.space != "group" or len(bundle.members) > 1:
        return None
    if not strides.is_often_partial(mask):
        return None
    offsets = strides.in_rows(pattern).offsets
    rows = [offsets[start : start + columns] for start in range(0, len(offsets), columns)]
    return rows if all(not any(row) or Piece("", row).is_run(bundle.fields) for row in rows) else None


def write_rim(
    code: Section, checks: Checks, bundle: Bundle, offsets: Sequence[tuple[int, ...]], pointers: Sequence[str]
) -> None:
    """Row after row, since they may overlap. No other thread uses this memory, so idle lanes may write back."""
    values, (_, data, mask) = checks.values, bundle.members[0].args
    whole, count = values.vector_type(bundle.bits), values.lanes // len(pointers)
    vector, bits, kind = values.vector(code, data), checks.bits(code, mask), f"<{count} x i{bundle.bits}>"
    for row, (pointer, places) in enumerate(zip(pointers, offsets, strict=True)):
        own, lanes = code.let(f"and i64 {bits}, {ones(count) << row * count}"), range(row * count, (row + 1) * count)
        with code.unless(code.let(f"icmp eq i64 {own}, 0"), likely=False):
            if any(places):
                start, booleans = code.at(pointer, places[0]), values.booleans(code, values.vector(code, mask))
                chosen = code.shuffle(f"<{values.lanes} x i1>", booleans, lanes)
                new, old = code.shuffle(whole, vector, lanes), code.load(kind, start, "volatile")
                code.store(kind, code.let(f"select <{count} x i1> {chosen}, {kind} {new}, {kind} {old}"), start)
            else:
                last = code.let(f"xor i64 {code.let(f'call i64 @llvm.ctlz(i64 {own}, i1 true)')}, 63")
                code.store(f"i{bundle.bits}", code.let(f"extractelement {whole} {vector}, i64 {last}"), pointer)
