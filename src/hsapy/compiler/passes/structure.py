"""Gives a kernel one last block, and each loop one entry and one backward edge. It must be demoted first."""

from hsapy.compiler.ir import Block, Builder, Kernel, Variable
from hsapy.compiler.passes.flow import Flow, Loop


def structure(kernel: Kernel) -> Flow:
    b = Builder(kernel)
    flow = Flow(kernel)
    while loop := next((loop for loop in flow.loops if len(flow.entries(loop)) > 1), None):
        _enter_by_switch(b, flow, loop)
        flow = Flow(kernel)
    last = b.new_block()
    for block in flow.blocks:
        block.targets = block.targets or [last]
    for loop in flow.loops:
        sources = [source for source in flow.predecessors[loop.header] if flow.contains(loop, source)]
        if len(sources) > 1 or sources[0].condition:
            latch = b.new_block()
            latch.targets = [loop.header]
            for source in sources:
                _redirect(source, loop.header, latch)
    return Flow(kernel)


def _enter_by_switch(b: Builder, flow: Flow, loop: Loop) -> None:
    """Route every edge to one of the loop's entries through a new header."""
    entries, choice, header = flow.entries(loop), Variable(32), b.new_block()
    for number, entry in enumerate(entries):
        for source in flow.predecessors[entry]:
            b.start(b.new_block())
            _redirect(source, entry, b.block)
            b.set(choice, number)
            b.jump(header)
    b.start(header)
    b.switch(b.get(choice), dict(enumerate(entries[:-1])), entries[-1])


def _redirect(source: Block, old: Block, new: Block) -> None:
    source.targets = [new if target is old else target for target in source.targets]
