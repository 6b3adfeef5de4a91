"""Gives tiles their places. Those that are never needed at once share one, which makes copies between them needless.

Sets of tiles are kept as bits.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from hsapy.compiler.cpu.optimised.tiles.lowering import CONVERT, MULTIPLY, PUT, TAKE, Copy, Tile
from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir.order import postorder

ALIGNMENT = 64


@dataclass(eq=False)
class _Place:
    tiles: list[Tile]
    members: int
    rivals: int  # Tiles that are needed where a member is written.

    @property
    def size(self) -> int:
        return self.tiles[0].count * self.tiles[0].value_bytes

    def absorb(self, other: _Place) -> bool:
        if other.size != self.size or self.rivals & other.members or other.rivals & self.members:
            return False
        self.tiles += other.tiles
        self.members |= other.members
        self.rivals |= other.rivals
        return True


def place_tiles(kernel: Kernel, copies: list[Copy], suspending: list[Block], frame_start: int) -> tuple[int, int]:
    """Gives where the tiles end in the frame, and on the stack."""
    lifetimes = _Lifetimes(kernel, copies)
    places = {tile: _Place([tile], bit, lifetimes.rivals[tile]) for tile, bit in lifetimes.bits.items()}
    pairs = [(copy.source, copy.target) for copy in copies if copy.source]
    pairs += [(value.attribute.c, value.attribute.d) for value in kernel.values() if value.operation is MULTIPLY]
    for first, second in pairs:
        if places[first] is not places[second] and places[first].absorb(places[second]):
            places |= dict.fromkeys(places[second].tiles, places[first])
    for copy in copies:
        if copy.source and places[copy.source] is places[copy.target]:
            needless = set(copy.code)
            copy.block.values = [value for value in copy.block.values if value not in needless]

    kept = 0
    for block in suspending:
        kept |= lifetimes.needed_after(block)
    distinct = list(dict.fromkeys(places.values()))
    frame_end = _lay_out([place for place in distinct if place.members & kept], frame_start, in_frame=True)
    return frame_end, _lay_out([place for place in distinct if not place.members & kept], 0, in_frame=False)


def _lay_out(places: list[_Place], end: int, *, in_frame: bool) -> int:
    shared: list[_Place] = []
    for place in places:
        if not any(other.absorb(place) for other in shared):
            shared.append(place)
    for place in shared:
        start = end + -end % ALIGNMENT
        for tile in place.tiles:
            tile.in_frame, tile.offset = in_frame, start
        end = start + place.size
    return end


class _Lifetimes:
    """A tile is needed from where its first value is written to where it is last read."""

    def __init__(self, kernel: Kernel, copies: list[Copy]) -> None:
        self.bits: dict[Tile, int] = {}
        self.rivals = defaultdict[Tile, int](int)
        blocks = postorder(kernel.blocks[0])
        self._firsts = {next(value for value in copy.code if value.operation is PUT) for copy in copies}
        written = {copy.target for copy in copies}
        for block in reversed(blocks):  # A tile's values are made in blocks that dominate one another.
            for value in block.values:
                if value.operation is PUT and value.attribute.tile not in written:
                    written.add(value.attribute.tile)
                    self._firsts.add(value)
        self._needed = dict.fromkeys(blocks, 0)  # At a block's start.
        while any([self._visit(block) for block in blocks]):  # noqa: C419 (every block, each round)
            pass

    def needed_after(self, block: Block) -> int:
        needed = 0
        for target in block.targets:
            needed |= self._needed[target]
        return needed

    def _bit(self, tile: Tile) -> int:
        return self.bits.setdefault(tile, 1 << len(self.bits))

    def _visit(self, block: Block) -> bool:
        needed = self.needed_after(block)
        for value in reversed(block.values):
            for tile, begins in self._steps(value):
                if begins:
                    needed &= ~self._bit(tile)
                    self.rivals[tile] |= needed
                else:
                    needed |= self._bit(tile)
        changed, self._needed[block] = needed != self._needed[block], needed
        return changed

    def _steps(self, value: Value) -> Iterator[tuple[Tile, bool]]:
        """Last first: the tiles that an operation touches, and whether their life begins there."""
        if value.operation is MULTIPLY:
            _, a, b, c, d = value.attribute
            yield from ((a, False), (b, False), (d, True), (c, False))  # Only C can be overwritten as it is read.
        elif value.operation is CONVERT:
            yield from ((value.attribute.source, False), (value.attribute.target, True))
        elif value.operation in (PUT, TAKE):
            yield value.attribute.tile, value in self._firsts
