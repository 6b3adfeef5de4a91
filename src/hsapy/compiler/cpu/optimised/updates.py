"""Spares checked code a call where it reads memory and then writes the same bytes, as in `y[i] += a`."""

from hsapy.abi.checks import SIZE_SHIFT, USE_MASK, Trait, Use
from hsapy.compiler.ir import Access, Kernel, Value
from hsapy.compiler.ir import operations as op


def merge_updates(kernel: Kernel) -> None:
    """Whatever races with the read races with the write too. An equal value is then no excuse for it."""
    for block in kernel.blocks:
        reads: dict[object, Value] = {}
        for value in block.values:
            if value.operation is op.BARRIER or (isinstance(value.attribute, Access) and value.attribute.coherent):
                reads.clear()
            if value.operation is not op.OBSERVE or not value.attribute & Trait.MAY_RACE:
                continue
            address, state, party, *_, mask = value.args
            key = (address, mask, value.attribute >> SIZE_SHIFT & 0xFF)
            if value.attribute & USE_MASK == Use.READ:
                reads[key] = value
            elif value.attribute & USE_MASK == Use.WRITE and (read := reads.pop(key, None)):
                read.attribute -= Trait.MAY_RACE.value
                value.args = (address, state, party, mask)
