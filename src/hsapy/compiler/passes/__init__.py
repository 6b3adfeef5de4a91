"""Analyses and changes of the IR that serve every front end. A pass may change or use up the kernel it is given."""

from hsapy.compiler.ir import Kernel
from hsapy.compiler.passes.linearise import linearise
from hsapy.compiler.passes.pauses import insert_pauses
from hsapy.compiler.passes.variables import demote


def to_waves(kernel: Kernel) -> Kernel:
    """The wave form, without phis, in which no wave can keep others from running by waiting for them."""
    if kernel.form == "lane":
        kernel = linearise(kernel)
    elif any(block.phis for block in kernel.blocks):
        demote(kernel)
    insert_pauses(kernel)
    return kernel
