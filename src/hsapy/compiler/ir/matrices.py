"""The shapes of the `product` operation, and which lane holds which element."""

from typing import NamedTuple


class Product(NamedTuple):
    """D = A B + C for `blocks` separate matrices, of floats. A is `size` by `depth`, and B `depth` by `size`.

    The operands are `factors` values of A, as many of B, and `totals` of C. Each element of D starts as that of C,
    and takes one fused multiply-add for each k, in order.
    """

    bits: int
    lanes: int
    size: int
    blocks: int
    depth: int
    factors: int  # Consecutive elements of a row of A, or a column of B, that one lane holds.
    run: int  # Consecutive rows of C and D that are in consecutive values.

    def __str__(self) -> str:
        return f"f{self.bits}_{self.size}x{self.size}x{self.depth}_{self.blocks}b_by{self.factors}_wave{self.lanes}"

    @property
    def totals(self) -> int:
        return self.blocks * self.size * self.size // self.lanes

    @property
    def factor_lanes(self) -> int:
        """The lanes of A and B beyond these are ignored."""
        return self.blocks * self.size * self.depth // self.factors

    def factor_place(self, block: int, k: int) -> tuple[int, int]:
        """The value and the lane where a column of A starts, or a row of B. The rest is in the following lanes."""
        step, value = divmod(k, self.factors)
        return value, (step * self.blocks + block) * self.size

    def total_place(self, block: int, row: int) -> tuple[int, int]:
        """Likewise for a row of C or D."""
        rows_at_once = self.lanes // self.size
        sharing = min(rows_at_once, self.size // self.run)  # Of those rows, so many are one block's.
        later_blocks, block = divmod(block, rows_at_once // sharing)
        later_runs, row = divmod(row, self.run * sharing)
        value = later_blocks * self.size // sharing + later_runs * self.run + row % self.run
        return value, (block * sharing + row // self.run) * self.size


def filling_product(bits: int, size: int, blocks: int, factors: int) -> Product:
    """One whose factors fill a wave of 64."""
    return Product(bits, 64, size, blocks, 64 * factors // (size * blocks), factors, 4 if bits == 32 else 1)


def repeating_product(lanes: int) -> Product:
    """The one whose factors are in 16 lanes."""
    return Product(32, lanes, 16, 1, 16, 16, 1)


PRODUCTS = {
    str(product): product
    for product in (
        *map(repeating_product, (32, 64)),
        *(filling_product(32, size, 1, factors) for size in (16, 32) for factors in (1, 2, 4, 8, 16)),
        *(filling_product(32, size, 64 // size, factors) for size in (4, 16, 32) for factors in (1, 2, 4)),
        filling_product(64, 16, 1, 1),
        filling_product(64, 4, 4, 1),
    )
}
