"""Decides when to run a row of groups in several sweeps, each with one row of waves from every group.

A group with several short rows touches as many places in memory, often a power of two apart, so that they evict each
other and the processor cannot fetch ahead. A sweep follows whole rows of memory instead.
"""

from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Access, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.layout import Layout


def count_sweeps(kernel: Kernel, shape: Shape, layout: Layout, strides: Strides) -> int:
    """A divisor of the number of waves. A kernel with loops is left alone: its waves may share what they load."""
    waves_in_row = max(shape.group_size[0] // layout.lanes, 1)
    if layout.waves % waves_in_row or shape.group_size[1:] == (1, 1) or Flow(kernel).loops:
        return 1
    return layout.waves // waves_in_row if all(_streams(value, strides) for value in kernel.values()) else 1


def _streams(value: Value, strides: Strides) -> bool:
    if not isinstance(value.attribute, Access):
        return value.operation.kind != "effect" or value.operation in (op.TRAP, op.OBSERVE)
    is_plain = value.operation in (op.LOAD, op.STORE) and not value.attribute.coherent
    return is_plain and value.attribute.space != "group" and strides.likely(value.args[0]) is not None
