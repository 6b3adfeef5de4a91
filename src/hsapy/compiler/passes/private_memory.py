"""Keeps private memory in values, if a kernel uses it only at constant offsets: spills, and code built without -O."""

from hsapy.abi.launch import Trap
from hsapy.compiler.ir import Builder, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.editing import remove_dead, substitute
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.variables import promote


def promote_private_memory(kernel: Kernel) -> bool:
    """Whether it could. The kernel is promoted."""
    accesses = {
        value
        for value in kernel.values()
        if value.operation in (op.LOAD, op.STORE) and value.attribute.space == "private"
    }
    if not accesses or not all(map(_is_fixed, accesses)):
        return False
    b, words, loaded = Builder(kernel), dict[int, Variable](), dict[Value, Value]()
    checked: dict[Value, int] = {}
    for block in kernel.blocks:
        values, block.values = block.values, []
        b.start(block)
        checked.clear()
        for value in values:
            if value not in accesses:
                block.values.append(value)
                continue
            b.site = value.site
            _check_size(b, value, checked)
            offset = value.args[0].attribute
            own = [words.setdefault(offset // 4 + word, Variable(32)) for word in range(-(-_size(value) // 4))]
            if value.operation is op.LOAD:
                loaded[value] = _load(b, own, offset, value.bits)
            else:
                _store(b, own, offset, *value.args[1:])
        b.site = block.site
        b.leave(block.condition, block.targets)
    substitute(kernel, loaded)
    promote(kernel, Flow(kernel))
    remove_dead(kernel)
    return True


def _size(access: Value) -> int:
    return access.data_bits // 8


def _is_fixed(access: Value) -> bool:
    offset = access.args[0]
    return (
        offset.operation is op.CONSTANT and offset.attribute % min(_size(access), 4) == 0 and offset.attribute < 1 << 24
    )


def _check_size(b: Builder, access: Value, checked: dict[Value, int]) -> None:
    """The dispatch may still give too little memory. `checked` has the most that each mask has needed in this block."""
    offset, mask = access.args[0].attribute, access.args[-1]
    end = offset + _size(access)
    if end > checked.get(mask, 0):
        checked[mask] = end + -end % 16  # The granule of private memory.
        b.trap(Trap.PRIVATE_OVERFLOW, b.and_(mask, b.ult(b.launch("private_bytes"), end)), (offset,))


def _load(b: Builder, words: list[Variable], offset: int, bits: int) -> Value:
    if bits == 64:
        return b.pack(*map(b.get, words))
    return b.resize(b.lshr(b.get(words[0]), offset % 4 * 8), bits)


def _store(b: Builder, words: list[Variable], offset: int, data: Value, mask: Value) -> None:
    parts = [b.low(data), b.high(data)] if data.bits == 64 else [data]
    for word, part in zip(words, parts, strict=True):
        if part.bits < 32:
            shift = offset % 4 * 8
            part = b.or_(b.and_(b.get(word), ~(ones(part.bits) << shift)), b.shl(b.resize(part, 32), shift))
        b.set(word, b.select(mask, part, b.get(word)))
