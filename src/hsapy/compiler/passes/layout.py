"""How many lanes a wave gets, and which work-item is in each."""

import math
from typing import NamedTuple

from hsapy.compiler.ir import Builder, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.editing import substitute

_COMMUNICATING = (
    op.BALLOT, op.LANE_BIT, op.ANY, op.FIRST_LANE, op.READ_LANE, op.WRITE_LANE, op.PERMUTE, op.LANE_ID, op.WAVE_ID,
    op.PRODUCT,
)  # fmt: skip
MOST_ROWS = 8


class Layout(NamedTuple):
    """A wave is `rows` runs of lanes. Within one run, only the x of the work-items' ids differs."""

    lanes: int
    rows: int
    waves: int

    @property
    def columns(self) -> int:
        return self.lanes // self.rows


def lanes_communicate(kernel: Kernel) -> bool:
    """If not, the kernel gives the same at any wave size."""
    return any(
        value.operation in _COMMUNICATING or (value.operation is op.FENCE and value.attribute == "wave")
        for value in kernel.values()
    )


def row_length(shape: Shape) -> int | None:
    """The largest power of two that divides the group's width; None if the group is one row."""
    x, y, z = shape.group_size
    return None if y * z == 1 else x & -x


def lay_out(shape: Shape, lanes: int) -> Layout:
    rows = max(lanes // (row_length(shape) or lanes), 1)
    return Layout(lanes, rows if rows <= MOST_ROWS else 1, -(-math.prod(shape.group_size) // lanes))


def place_work_items(kernel: Kernel, shape: Shape, layout: Layout) -> None:
    """Say `local_id` and `active` in terms of the lane and the wave, and end at once a wave without work."""
    # Only a kernel that can tell pays for packing the work-items of a partial group.
    packed = shape.ragged and row_length(shape) is not None and lanes_communicate(kernel)
    kernel.wave_size = layout.lanes
    b, body = Builder(kernel), kernel.blocks[0]
    b.start(b.new_block())
    kernel.blocks.insert(0, kernel.blocks.pop())
    full = [b.constant(32, size) for size in shape.group_size]
    actual = [
        b.umin(size, b.sub(b.launch("grid_size", axis), b.mul(b.group_id(axis), size))) if shape.ragged else size
        for axis, size in enumerate(full)
    ]
    item = b.or_(b.mul(b.wave_id() if layout.waves > 1 else 0, layout.lanes), b.lane_id() if layout.lanes > 1 else 0)
    ids = _local_ids(b, item, actual if packed else full, shape)
    active = b.true
    for axis, size in enumerate(shape.group_size):
        is_last = math.prod(shape.group_size[axis + 1 :]) == 1
        if size > 1 and (shape.ragged or (is_last and math.prod(shape.group_size) % layout.lanes)):
            active = b.and_(active, b.ult(ids[axis], actual[axis]))
    if math.prod(shape.group_size) == 1:
        active = b.eq(item, 0)
    b.branch(b.occupied(active) if shape.ragged else b.true, body, b.new_block())
    known = {value: ids[value.attribute] for value in kernel.values() if value.operation is op.LOCAL_ID}
    substitute(kernel, known | {value: active for value in kernel.values() if value.operation is op.ACTIVE})


def _local_ids(b: Builder, item: Value, sizes: list[Value], shape: Shape) -> list[Value]:
    ids: list[Value] = []
    for axis, size in enumerate(sizes):
        if math.prod(shape.group_size[axis + 1 :]) == 1:
            return [*ids, item, b.constant(32, 0), b.constant(32, 0)][:3]
        ids.append(b.urem(item, size))
        item = b.udiv(item, size)
    return ids
