"""A divergent loop collects the lanes that have left it. They are just those that entered and no longer run."""

import itertools

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.booleans import ALWAYS, table_of, truth_tables
from hsapy.compiler.passes.editing import incoming, substitute
from hsapy.compiler.passes.flow import Flow

_MOST_MASKS = 8


def derive_finished_lanes(kernel: Kernel) -> None:
    flow, replacements = Flow(kernel), {}
    for loop in flow.loops:
        header = loop.header
        sources = sorted(flow.predecessors[header], key=flow.number.__getitem__)
        if len(sources) != 2 or len(flow.entries(loop)) > 1:
            continue
        entry, latch = sources
        masks = [phi for phi in header.phis if phi.bits == 1 and not phi.uniform][:_MOST_MASKS]
        for running, finished in itertools.permutations(masks, 2):
            none = incoming(finished, entry)
            if none.operation is op.CONSTANT and not none.attribute and _trade_lanes(running, finished, latch):
                stopped = Value(ar.XOR, 1, (running, Value(op.CONSTANT, 1, (), 1, True, 0)), None, False, 0)
                replacements[finished] = Value(ar.AND, 1, (incoming(running, entry), stopped), None, False, 0)
                header.values[:0] = stopped, replacements[finished]
                break
    substitute(kernel, replacements)


def _trade_lanes(running: Value, finished: Value, latch: Block) -> bool:
    """Whether two masks without a common lane stay so in a turn of the loop, and keep their union."""
    masks = running, finished, incoming(running, latch), incoming(finished, latch)
    tables = truth_tables(masks)
    a, b, next_a, next_b = (table_of(mask, tables) for mask in masks)
    return not (ALWAYS ^ a & b) & (next_a & next_b | (a | b) ^ (next_a | next_b))
