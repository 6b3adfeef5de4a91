"""Rewrites products, their parts and the phis that carry them as operations on tiles."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hsapy.compiler.cpu.optimised.tiles.conversions import Conversion, find_conversion
from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import Product
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.editing import incoming, rename_predecessor

PUT = Operation("put", "tile", 1, "Writes the operand at the attribute, a Spot.")
TAKE = Operation("take", "tile", 0, "What is at the attribute, a Spot.", uniformity="never")
CONVERT = Operation("convert", "tile", 0, "The attribute is an Unpacking.")
MULTIPLY = Operation("multiply", "tile", 0, "The attribute is a Multiplication.")

Words = tuple[Value, ...]


@dataclass(eq=False)
class Tile:
    count: int
    lanes: int
    bits: int
    in_frame: bool = False  # Or else on the stack, which the waves share.
    offset: int = 0

    @property
    def value_bytes(self) -> int:
        return self.lanes * self.bits // 8


class Spot(NamedTuple):
    tile: Tile
    item: int


class Unpacking(NamedTuple):
    conversion: Conversion
    source: Tile
    target: Tile


class Multiplication(NamedTuple):
    product: Product
    a: Tile
    b: Tile
    c: Tile
    d: Tile


class Copy(NamedTuple):
    """What a phi takes on one edge. The block is that edge's own, and reads all that it copies before it writes."""

    block: Block
    source: Tile | None  # If the words are one tile, in its order.
    target: Tile
    code: list[Value]


def lower_products(kernel: Kernel) -> list[Copy]:
    """Each tile that this makes holds one set of values."""
    return _Lowering(kernel).run()


def _new(operation: Operation, bits: int, args: Words, attribute: object, site: int) -> Value:
    return Value(operation, bits, args, attribute, False, site)


class _Lowering:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.home = {value: block for block in kernel.blocks for value in (*block.phis, *block.values)}
        self.order = {value: number for number, value in enumerate(self.home)}
        self.spots: dict[Value, Spot] = {}  # Of the values that exist only in a tile: parts, and phis.
        self.phi_tiles: dict[Words, Tile] = {}
        self.gathered: dict[tuple[Words, int], Tile] = {}  # Tiles of ordinary values, by those and their lanes.
        self.puts = defaultdict[Value | None, list[Value]](list)  # By the value that they follow; None is the start.

    def run(self) -> list[Copy]:
        products = [value for value in self.kernel.values() if value.operation is op.PRODUCT]
        results = {value: Tile(value.attribute.totals, value.attribute.lanes, value.bits) for value in products}
        parts = defaultdict[Value, dict[int, Value]](dict)
        for value in self.kernel.values():
            if value.operation is op.PART:
                self.spots[value] = Spot(results[value.args[0]], value.attribute)
                parts[value.args[0]][value.attribute] = value
        whole = [found for product, found in parts.items() if len(found) == product.attribute.totals]
        self._find_phis(
            [tuple(found[item] for item in sorted(found)) for found in whole]
            + [tuple(value.args[2 * value.attribute.factors :]) for value in products]
        )
        for value, result in results.items():
            product, words = value.attribute, tuple(value.args)
            a, b = (self._tile(words[n : n + product.factors], product.factor_lanes) for n in (0, product.factors))
            c = self._tile(words[2 * product.factors :], product.lanes)
            value.operation, value.bits, value.args = MULTIPLY, 0, ()
            value.attribute = Multiplication(product, a, b, c, result)
        blocks = list(self.kernel.blocks)
        copies = [copy for block in blocks for copy in self._enter(block)]
        for block in blocks:
            self._rebuild(block)
        return copies

    def _find_phis(self, pending: list[Words]) -> None:
        """Follows sums both ways through phis."""
        phis_of = defaultdict[Value, dict[tuple[Block, Block], Value]](dict)  # By edge.
        for block in self.kernel.blocks:
            for phi in block.phis:
                for source, arg in zip(phi.attribute, phi.args, strict=True):
                    phis_of[arg][source, block] = phi
        seen = set(pending)
        while pending:
            words, found = pending.pop(), list[Words]()
            if self._are_free_phis(words):
                tile = self.phi_tiles[words] = Tile(len(words), self.kernel.wave_size, words[0].bits)
                self.spots |= {phi: Spot(tile, item) for item, phi in enumerate(words)}
                found += [tuple(incoming(phi, source) for phi in words) for source in words[0].attribute]
            if self._held(words):
                edges = [edge for edge in phis_of[words[0]] if all(edge in phis_of[word] for word in words)]
                found += [tuple(phis_of[word][edge] for word in words) for edge in edges]
            pending += [each for each in found if each not in seen]
            seen.update(found)

    def _are_free_phis(self, words: Words) -> bool:
        free = all(word.operation is op.PHI and not word.uniform and word not in self.spots for word in words)
        return free and len(set(words)) == len(words) and len({self.home[word] for word in words}) == 1

    def _held(self, words: Words) -> Tile | None:
        """The tile that is these values."""
        tile = self.spots[words[0]].tile if words[0] in self.spots else None
        if tile and [self.spots.get(word) for word in words] == [Spot(tile, item) for item in range(tile.count)]:
            return tile
        return None

    def _tile(self, words: Words, lanes: int) -> Tile:
        if (tile := self._held(words)) and tile.lanes == lanes:
            return tile
        if (words, lanes) not in self.gathered:
            tile = self.gathered[words, lanes] = Tile(len(words), lanes, words[0].bits)
            self._fill(tile, words)
        return self.gathered[words, lanes]

    def _fill(self, tile: Tile, words: Words) -> None:
        """Each value is written as soon as it is made, so that it need not stay in registers."""
        if all(word in self.home for word in words) and (found := find_conversion(words, tile.lanes)):
            (conversion, sources), last = found, max(words, key=self.order.__getitem__)
            unpacking = Unpacking(conversion, self._tile(sources, tile.lanes), tile)
            self.puts[last].append(_new(CONVERT, 0, (), unpacking, last.site))
            return
        for item, word in enumerate(words):
            self.puts[word if word in self.home else None].append(_new(PUT, 0, (word,), Spot(tile, item), word.site))

    def _enter(self, block: Block) -> list[Copy]:
        """Gives each edge into the block a block of its own, if any of the block's phis concerns a tile."""
        if not any(value in self.spots for phi in block.phis for value in (phi, *phi.args)):
            return []
        copies, tiles = [], [(words, tile) for words, tile in self.phi_tiles.items() if self.home[words[0]] is block]
        for source in list(block.phis[0].attribute):
            edge = Block()
            edge.targets, edge.site = [block], source.site
            self.kernel.blocks.insert(self.kernel.blocks.index(source) + 1, edge)
            source.targets = [edge if target is block else target for target in source.targets]
            rename_predecessor(block, source, edge)
            for phi in block.phis:
                if phi not in self.spots:
                    pairs = zip(phi.attribute, phi.args, strict=True)
                    phi.args = tuple([self._taken([arg], edge.values)[0] if by is edge else arg for by, arg in pairs])
            puts = []
            for phis, tile in tiles:
                words, takes = tuple(incoming(phi, edge) for phi in phis), list[Value]()
                taken = self._taken(words, takes)
                own = [_new(PUT, 0, (word,), Spot(tile, item), edge.site) for item, word in enumerate(taken)]
                edge.values += takes
                puts += own
                copies.append(Copy(edge, self._held(words), tile, takes + own))
            edge.values += puts
        return copies

    def _rebuild(self, block: Block) -> None:
        old, block.values = [*block.phis, *block.values], []
        block.phis = [phi for phi in block.phis if phi not in self.spots]
        self._append(block, self.puts[None] if block is self.kernel.blocks[0] else ())
        for value in old:
            if value.operation not in (op.PHI, op.PART):
                self._append(block, [value])
            self._append(block, self.puts.get(value, ()))

    def _append(self, block: Block, values: Iterable[Value]) -> None:
        for value in values:
            value.args = self._taken(value.args, block.values)
            block.values.append(value)

    def _taken(self, words: Sequence[Value], code: list[Value]) -> Words:
        """Ordinary values for these. Each use reads the tile anew, which is cheaper than a spill."""
        takes = {word: _new(TAKE, word.bits, (), self.spots[word], word.site) for word in words if word in self.spots}
        code += takes.values()
        return tuple([takes.get(word, word) for word in words])
