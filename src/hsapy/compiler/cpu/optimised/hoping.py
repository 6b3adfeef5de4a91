"""Makes a *hopeful* version of a kernel, which takes guesses for facts and bounds checks for flags.

Until a wave has changed something, it can give up and start again in the *careful* version. So up to that point a
failed check is one jump, and the hopeful code is free of the rare paths that would crowd its registers.
"""

from collections.abc import Iterator
from typing import Literal

from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Access, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.editing import substitute
from hsapy.compiler.passes.flow import Flow

AGREED = Operation(
    "agreed", "wave", 1, "What all lanes of a mask are; or the wave gives up.", uniformity="always", shared=False
)
GIVE_UP = "%give_up"

Role = Literal["only", "hopeful", "careful"]  # Of a version.

_LARGEST_KERNEL = 1500  # Two versions take nearly twice as long to compile.


def may_hope(kernel: Kernel) -> bool:
    """Of a kernel whose lanes do not communicate."""
    for value in kernel.values():
        if value.operation in (op.BARRIER, op.PAUSE) or getattr(value.attribute, "space", "") in ("group", "private"):
            return False
    return kernel.size() <= _LARGEST_KERNEL and not kernel.checked


def repeatable(kernel: Kernel) -> Iterator[Value]:
    """The values before which the wave has changed nothing, on any path."""
    flow = Flow(kernel)
    pending = [block for block in flow.blocks if any(map(_is_final, block.values))]
    too_late = set()
    for block in pending:
        pending += [target for target in block.targets if target not in too_late]
        too_late.update(block.targets)
    for block in flow.blocks:
        for value in () if block in too_late else block.values:
            if _is_final(value):
                break
            yield value


def _is_final(value: Value) -> bool:
    if value.operation is op.LOAD:
        return bool(value.attribute.coherent)
    return value.operation.kind == "effect" and value.operation is not op.TRAP


def agree_on_bounds(kernel: Kernel, strides: Strides) -> bool:
    """Turn the comparisons that split few waves into flags. Whether there were any."""
    flags = {}
    for value in repeatable(kernel):
        if not value.uniform and _seldom_splits(value, strides):
            comparison = Value(value.operation, 1, value.args, None, False, value.site)
            flags[value] = Value(AGREED, 1, (comparison,), None, True, value.site)
    for block in kernel.blocks:
        block.values = [
            new for old in block.values for new in ((*flags[old].args, flags[old]) if old in flags else (old,))
        ]
    substitute(kernel, flags)
    return bool(flags)


def _seldom_splits(value: Value, strides: Strides) -> bool:
    if value.operation not in (ar.EQ, ar.ULT, ar.SLT) or not strides.is_predictable(value):
        return False
    for arg in value.args:
        pattern = strides.likely(arg)
        if not pattern:
            return False
        row = pattern.offsets[: strides.layout.columns]
        counts = sorted(row) in (list(row), list(row[::-1]))
        if not arg.uniform and (
            not counts or strides.facts[arg].most < 4 * max(map(abs, pattern.offsets), default=0) + 4
        ):
            return False
    return True


def trustworthy(kernel: Kernel, strides: Strides) -> set[Value]:
    """The guesses on which an address or a flag depends, and that can still be taken back."""
    roots = [value.args[0] for value in kernel.values() if isinstance(value.attribute, Access)]
    pending = roots + [arg for value in kernel.values() if value.operation is AGREED for arg in value.args[0].args]
    needed = set()
    for value in pending:
        if value in strides.guesses and value not in needed:
            needed.add(value)
            pending += value.args
    return needed.intersection(repeatable(kernel))
