"""Keeps a copy of each wave's registers in memory, where a core file can find them whatever the tier.

A front end lists its registers in `Kernel.registers`, and starts a block before each instruction that can fault, so
that its variables are up to date there. The copy has each register in turn, with an element for each lane.
"""

from hsapy.compiler.ir import Builder, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Register


def copy_registers(kernel: Kernel) -> tuple[Register, ...]:
    """Gives the layout of a wave's copy."""
    layout, size = {}, 0
    for variable, name in kernel.registers.items():
        layout[variable] = Register(name, variable.bits, variable.uniform, size)
        size += layout[variable].width * kernel.wave_size
    b = Builder(kernel)

    def keep(variable: Variable, value: Value) -> None:
        width = layout[variable].width
        within = b.add(b.mul(b.wave_id(), size), b.mul(b.lane_id(), width))
        place = b.add(b.add(b.launch("registers"), b.resize(within, 64)), layout[variable].offset)
        b.store("global", place, b.resize(value, 8 * width))

    for block in kernel.blocks:
        changes = [value for value in block.values if value.operation is op.SET and value.attribute in layout]
        b.start(block)
        for variable in layout if block is kernel.blocks[0] else ():  # Or an earlier wave's values would show.
            keep(variable, b.constant(32, 0))
        for change in changes if block.targets else ():
            b.site = change.site
            keep(change.attribute, change.args[0])
    return tuple(layout.values())
