"""Lets one wave cover the same row of several narrow groups, so that its lanes follow one row of memory."""

from hsapy.abi.launch import Trap
from hsapy.compiler.cpu.optimised.hoping import repeatable
from hsapy.compiler.ir import Builder, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.editing import substitute


def count_fused(shape: Shape, lanes: int) -> int:
    width = shape.group_size[0]
    return lanes // width if 1 < width < lanes and lanes % width == 0 and shape.group_size[1:] != (1, 1) else 1


def fuse_groups(kernel: Kernel, shape: Shape, count: int) -> Shape:
    """Of a hopeful kernel. Its groups become `count` times as wide, and `group_id` that of the first part."""
    b, body, width = Builder(kernel), kernel.blocks[0], shape.group_size[0]
    values, early = list(kernel.values()), set(repeatable(kernel))
    b.start(b.new_block())
    kernel.blocks.insert(0, kernel.blocks.pop())
    local = [b.urem(b.local_id(0), width), b.local_id(1), b.local_id(2)]
    group = [b.add(b.group_id(0), b.udiv(b.local_id(0), width)), b.group_id(1), b.group_id(2)]
    active = b.true
    for axis, size in enumerate(shape.group_size if shape.ragged else ()):
        active = b.and_(active, b.ult(b.add(b.mul(group[axis], size), local[axis]), b.launch("grid_size", axis)))
    b.branch(b.occupied(active) if shape.ragged else b.true, body, b.new_block())
    for block in kernel.blocks:
        block.values = [
            new for old in block.values for new in (*(_expect_width(b, old, width) if old in early else ()), old)
        ]
    known = {value: active for value in values if value.operation is op.ACTIVE}
    for operation, ids in ((op.LOCAL_ID, local), (op.GROUP_ID, group)):
        known |= {value: ids[value.attribute] for value in values if value.operation is operation}
    substitute(kernel, known)
    return Shape((count * width, *shape.group_size[1:]), ragged=False)


def _expect_width(b: Builder, product: Value, width: int) -> list[Value]:
    """AMD code reads a group's width from memory. Take the factor of the group's x to be that, or give up."""
    for group, factor in (product.args, product.args[::-1]) if product.operation is ar.MUL else ():
        inner = group.args[0] if group.operation is ar.ZEXT else group
        if inner.operation is op.GROUP_ID and inner.attribute == 0 and factor.operation is not op.CONSTANT:
            product.args = (group, b.constant(product.bits, width))
            differs = Value(ar.NE, 1, (factor, product.args[1]), None, factor.uniform, product.site)
            nothing = b.constant(64, 0)
            return [differs, Value(op.TRAP, 0, (nothing, nothing, differs), Trap.ABORT, False, product.site)]
    return []
