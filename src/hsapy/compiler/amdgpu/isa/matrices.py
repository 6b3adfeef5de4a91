"""What the name of an MFMA instruction says."""

import re
from functools import cache
from typing import NamedTuple

LANES = 64


class Shape(NamedTuple):
    """`blocks` products of a `size` by `depth` matrix and a `depth` by `size` one."""

    total_type: str
    size: int
    depth: int
    blocks: int
    a_type: str
    b_type: str
    sparse: bool  # A holds two of every four elements.

    @property
    def factors(self) -> int:
        """How many elements of B each lane holds."""
        return self.depth * self.size * self.blocks // LANES

    @property
    def totals(self) -> int:
        """How many elements of C and of D each lane holds."""
        return self.size * self.size * self.blocks // LANES

    @property
    def signature(self) -> str:
        bits, tile = self.factors * type_bits(self.a_type), f"b{self.totals * type_bits(self.total_type)}"
        return f"{tile} = b{bits // 2} b{bits} b32" if self.sparse else f"{tile} = b{bits} b{bits} {tile}"


def type_bits(name: str) -> int:
    return int(name.lstrip("bfipux"))


@cache
def shape_of(meaning: str) -> Shape:
    match = re.fullmatch(r"v_(s?)mfmac?_(\w+?)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_(\w+?)(?:_(\w+))?", meaning)
    assert match, meaning
    sparse, total_type, size, depth, blocks, a_type, b_type = match.groups()
    return Shape(total_type, int(size), int(depth), int(blocks or 1), a_type, b_type or a_type, bool(sparse))
