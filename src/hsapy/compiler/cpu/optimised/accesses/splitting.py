"""Takes apart the wide accesses that a GPU compiler made of narrow neighbours.

A lane that loads `a[i]` and `a[i + 1]` at once overlaps the next lane, whereas each part is a plain run of elements.
"""

import functools

from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Builder, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.editing import substitute


def split_accesses(kernel: Kernel, strides: Strides) -> bool:
    """Whether there were any."""
    used_whole = {arg for value in kernel.values() if value.operation not in (ar.TRUNC, ar.HIGH) for arg in value.args}
    sizes = {value: size for value in kernel.values() if (size := _part_size(value, strides, value in used_whole))}
    b, loaded = Builder(kernel), {}
    for block in kernel.blocks:
        if sizes.keys().isdisjoint(block.values):
            continue
        values, block.values = block.values, []
        b.start(block)
        for value in values:
            b.site = value.site
            if value not in sizes:
                block.values.append(value)
            elif value.operation is op.LOAD:
                loaded[value] = _load(b, value, sizes[value])
            else:
                address, pair, mask = value.args
                for number, half in enumerate(pair.args):
                    b.emit(op.STORE, 0, (b.add(address, 4 * number), half, mask), value.attribute)
        b.site = block.site
        b.leave(block.condition, block.targets)
    substitute(kernel, loaded)
    return bool(sizes)


def _part_size(value: Value, strides: Strides, is_used_whole: bool) -> int | None:
    if value.operation not in (op.LOAD, op.STORE) or value.attribute.coherent or strides.uniform(value.args[0]):
        return None
    if value.operation is op.STORE:
        return 4 if value.args[1].operation is ar.PACK and value.args[1].bits == 64 else None
    pattern = strides.likely(value.args[0])
    if pattern and len(pattern.offsets) > 1 and pattern.offsets[1] in (1, 2, 4) and 8 * pattern.offsets[1] < value.bits:
        return pattern.offsets[1]
    return 4 if value.bits == 64 and not is_used_whole else None


def _load(b: Builder, load: Value, size: int) -> Value:
    (address, mask), words = load.args, []
    for start in range(0, load.bits // 8, 4):
        parts = []
        for offset in range(0, min(load.bits // 8, 4), size):
            part = b.emit(op.LOAD, 8 * size, (b.add(address, start + offset), mask), load.attribute)
            parts.append(b.shl(b.resize(part, 32), 8 * offset))
        words.append(functools.reduce(b.or_, parts))
    return b.pack(*words) if load.bits == 64 else b.resize(words[0], load.bits)
