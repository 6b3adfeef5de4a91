"""The passes that prepare a kernel for an optimising back end, in order."""

import math
from collections.abc import Callable

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes import to_waves
from hsapy.compiler.passes.demand import drop_needless_merges
from hsapy.compiler.passes.editing import remove_dead, substitute
from hsapy.compiler.passes.finished_lanes import derive_finished_lanes
from hsapy.compiler.passes.flatten import flatten_skips
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.private_memory import promote_private_memory
from hsapy.compiler.passes.rewriter import Rewriter, Rules
from hsapy.compiler.passes.rules.assumptions import ASSUMPTIONS
from hsapy.compiler.passes.rules.basic import BASIC
from hsapy.compiler.passes.rules.choices import CHOICES
from hsapy.compiler.passes.rules.floats import FLOATS
from hsapy.compiler.passes.rules.lane_widths import LANE_WIDTHS
from hsapy.compiler.passes.rules.masks import MASKS
from hsapy.compiler.passes.rules.pairs import PAIRS, narrowed
from hsapy.compiler.passes.rules.quotients import QUOTIENTS
from hsapy.compiler.passes.rules.shuffles import SHUFFLES
from hsapy.compiler.passes.rules.sums import SUMS
from hsapy.compiler.passes.schedule import delay_barriers, delay_loads
from hsapy.compiler.passes.uniformity import mark_uniform, separate_steps
from hsapy.compiler.passes.unroll import unroll
from hsapy.compiler.passes.variables import promote

# Reordering sums hides the halves of a 64-bit one, so it comes last.
_RECOVERY = Rules(BASIC, MASKS, CHOICES, PAIRS, SHUFFLES)
_DIVISIONS = Rules(BASIC, QUOTIENTS)
_ALGEBRA = Rules(BASIC, MASKS, CHOICES, FLOATS, SUMS, ASSUMPTIONS, LANE_WIDTHS, {ar.TRUNC: [narrowed]})

_DEEPEST_UNROLLING = 3

Observer = Callable[[str, Kernel], None]


def ignore(_name: str, _kernel: Kernel) -> None:
    pass


def optimise(kernel: Kernel, shape: Shape | None, observe: Observer = ignore) -> Kernel:
    """The promoted wave form, for one shape or for any. `observe` sees the kernel after each pass."""
    recovery_rounds = 3 if kernel.form == "wave" else 1  # Each round uncovers masks and halves for the next.
    if shape:
        fix_sizes(kernel, shape)
    kernel = to_waves(kernel)
    observe("to_waves", kernel)
    if shape and not shape.ragged and math.prod(shape.group_size) % kernel.wave_size == 0:
        substitute(kernel, {value: _constant(1, 1) for value in kernel.values() if value.operation is op.ACTIVE})
    promote(kernel, Flow(kernel))
    remove_dead(kernel)
    observe("promote", kernel)
    group_size = shape.group_size if shape else None
    Rewriter(kernel, _RECOVERY, group_size).run()
    observe("recover", kernel)
    for _ in range(recovery_rounds):
        _round(kernel, _RECOVERY, group_size, observe)
    if promote_private_memory(kernel):
        observe("promote_private_memory", kernel)
        for _ in range(recovery_rounds + 1):
            _round(kernel, _RECOVERY, group_size, observe)
    if any(value.operation in (ar.UMULH, ar.SMULH, ar.FTOU) for value in kernel.values()):
        Rewriter(kernel, _DIVISIONS, group_size).run()
        observe("find_divisions", kernel)
    _round(kernel, _ALGEBRA, group_size, observe)
    for _ in range(_DEEPEST_UNROLLING):
        if not unroll(kernel):
            break
        observe("unroll", kernel)
        simplify(kernel, group_size)
        simplify(kernel, group_size)
    separate_steps(kernel)
    observe("separate_steps", kernel)
    simplify(kernel, group_size)
    observe("simplify", kernel)
    delay_barriers(kernel)
    delay_loads(kernel)
    observe("schedule", kernel)
    return kernel


def _round(kernel: Kernel, rules: Rules, group_size: tuple[int, int, int] | None, observe: Observer) -> None:
    flatten_skips(kernel)
    derive_finished_lanes(kernel)
    Rewriter(kernel, rules, group_size).run()
    observe("rewrite", kernel)
    mark_uniform(kernel)
    drop_needless_merges(kernel)
    mark_uniform(kernel)
    observe("drop_needless_merges", kernel)


def simplify(kernel: Kernel, group_size: tuple[int, int, int] | None) -> None:
    Rewriter(kernel, _ALGEBRA, group_size).run()
    mark_uniform(kernel)


def _constant(bits: int, number: int) -> Value:
    return Value(op.CONSTANT, bits, (), number, True, 0)


def fix_sizes(kernel: Kernel, shape: Shape) -> None:
    known = {}
    for value in kernel.values():
        if value.operation is op.LAUNCH and value.attribute[0] == "group_size":
            known[value] = _constant(32, shape.group_size[value.attribute[1]])
        elif value.operation is op.LOCAL_ID and shape.group_size[value.attribute] == 1:
            known[value] = _constant(32, 0)
    substitute(kernel, known)
