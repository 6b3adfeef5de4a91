"""Kernels, blocks and values.

A kernel is one function: front ends inline calls, or share a body and return through a switch.

A value has one element for each lane of a wave, and is *uniform* when they are known to be equal. Its type
is only a width (1, 8, 16, 32 or 64 bits); each operation says whether it reads integers or floats.

A value may be used wherever its definition dominates. What changes is kept in a `Variable`, which the
`promote` pass turns into phis. The quick tier runs variables, and never sees a phi.

A kernel has one of two forms:

- In the *lane form* (HSAIL, Python) each lane follows its own path, and lanes meet again where paths join.
  Operations concern only the lanes that are there.
- In the *wave form* (AMD code, and all CPU code after the `linearise` pass) every branch condition is
  uniform and every operation covers the whole wave, lanes that hold no work-item included. Only the mask
  operands keep a lane from touching memory; `active` tells the lanes that hold a work-item.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.jobs import Site

# "global" takes 64-bit addresses, as does "constant", whose memory does not change during a dispatch.
# "group" takes 32-bit offsets into the work-group's memory; past GROUP_LIMIT it reads 0 and ignores writes.
# "private" takes 32-bit offsets into the lane's own memory; an access past its end traps.
Space = Literal["global", "constant", "group", "private"]

# "inc" stores 0 if old >= operand, else old + 1; "dec" stores operand if old == 0 or old > operand, else
# old - 1; "sub_sat" stops at 0. "fadd2" adds two packed halves, and "bfadd2" two packed bfloat16 values.
Atomic = Literal[
    "add", "sub", "and", "or", "xor", "swap", "smin", "smax", "umin", "umax", "inc", "dec", "sub_sat",
    "fadd", "fmin", "fmax", "fadd2", "bfadd2",
]  # fmt: skip


class Access(NamedTuple):
    """The attribute of a memory operation. Only atomic and coherent accesses need an aligned address."""

    space: Space
    coherent: bool = False  # Atomic or volatile: done as written, and indivisible. A loop around it may be waiting.
    atomic: Atomic | None = None
    system: bool = False  # Whether the other party may be the host or another agent.


class Value:
    """An instruction and its result. `bits` is 0 if it has none. Constants belong to no block."""

    __slots__ = ("args", "attribute", "bits", "operation", "site", "uniform")
    __match_args__ = ("operation", "args", "attribute")

    def __init__(
        self, operation: Operation, bits: int, args: Sequence[Value], attribute: Any, uniform: bool, site: int
    ) -> None:
        self.operation = operation
        self.bits = bits
        self.args = args
        self.attribute = attribute
        self.uniform = uniform
        self.site = site  # An index into Kernel.sites.

    @property
    def data_bits(self) -> int:
        """The width of what a masked operation moves."""
        return self.bits or self.args[1].bits

    def __repr__(self) -> str:
        attribute = "" if self.attribute is None else f" {self.attribute!r}"
        return f"<{self.operation.name}.{self.bits}{attribute}>"


class Variable:
    """A register. It is undefined until set, and a uniform one takes only uniform values."""

    __slots__ = ("bits", "name", "uniform")

    def __init__(self, bits: int, name: str = "", *, uniform: bool = False) -> None:
        self.bits = bits
        self.name = name
        self.uniform = uniform

    def __repr__(self) -> str:
        return f"${self.name}"


class Block:
    """Phis, then straight-line code, then a way out.

    With no target the wave (or lane) ends. With two, the first is taken if `condition` holds; they differ.
    """

    __slots__ = ("condition", "phis", "site", "targets", "values")

    def __init__(self) -> None:
        self.phis: list[Value] = []
        self.values: list[Value] = []
        self.condition: Value | None = None
        self.targets: list[Block] = []
        self.site = 0  # Of the branch.


class Kernel:
    """The first block is the entry, and is no block's target. Blocks that cannot be reached are ignored."""

    def __init__(self, name: str, *, wave_size: int, form: Literal["lane", "wave"]) -> None:
        self.name = name
        self.wave_size = wave_size
        self.form = form
        self.checked = False  # Whether it is for the passes of `hsapy.compiler.checks`.
        self.registers: dict[Variable, str] = {}  # The source's own, if a core file may want them.
        self.blocks = [Block()]
        self.sites = [Site()]

    def values(self) -> Iterator[Value]:
        for block in self.blocks:
            yield from block.phis
            yield from block.values

    def size(self) -> int:
        return sum(len(block.values) for block in self.blocks)
