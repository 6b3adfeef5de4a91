"""The reference evaluator: what the IR means, in plain Python. It is the tests' oracle, and very slow.

It shares nothing with the passes or the back ends. It runs both forms, phis and variables, on real memory,
so a bad global address is as fatal here as anywhere. What the IR leaves undefined reads as junk.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator

from hsapy.abi.launch import GROUP_LIMIT, Launch
from hsapy.compiler.ir.evaluate.memory import Trapped, junk_bytes
from hsapy.compiler.ir.evaluate.paths import Nest, loop_nest
from hsapy.compiler.ir.evaluate.wave import Group, Wave
from hsapy.compiler.ir.model import Kernel

__all__ = ["Trapped", "evaluate"]


def evaluate(kernel: Kernel, launch: Launch) -> None:
    """Run a whole dispatch. Raises `Trapped` if the kernel traps."""
    nest = loop_nest(kernel.blocks[0]) if kernel.form == "lane" else []
    places = itertools.product(*(range(count) for count in reversed(launch.group_count)))
    groups = deque(_run_group(kernel, nest, launch, number, place[::-1]) for number, place in enumerate(places))
    while groups:
        if next(groups[0], False):
            groups.rotate(-1)
        else:
            groups.popleft()


def _run_group(kernel: Kernel, nest: Nest, launch: Launch, number: int, place: tuple[int, ...]) -> Iterator[bool]:
    """Yields whenever a wave has paused."""
    extents = zip(launch.grid_size, launch.group_size, place, strict=True)
    size = tuple(min(full, grid - full * index) for grid, full, index in extents)
    group = Group(launch, number, place, size, junk_bytes(GROUP_LIMIT))
    ready = [Wave(kernel, group, first).run(nest) for first in range(0, math.prod(size), kernel.wave_size)]
    at_barrier = []
    while ready:
        stops = [(wave, next(wave, "ended")) for wave in ready]
        at_barrier += [wave for wave, stop in stops if stop == "barrier"]
        ready = [wave for wave, stop in stops if stop == "paused"]
        if ready:
            yield True
        else:
            ready, at_barrier = at_barrier, []
