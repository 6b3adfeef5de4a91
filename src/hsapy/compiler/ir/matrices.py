"""The shapes of the `product` operation, and which lane holds which element."""

from typing import NamedTuple

BIAS = 0x4B40_0000  # 1.5 * 2**23 as an f32. Within 2**22 of it, adding 1 to a float adds 1 to its bits.


class Product(NamedTuple):
    """D = A B + C for `blocks` separate matrices, of floats. A is `size` by `depth`, and B `depth` by `size`.

    The operands are `factors` values of A, as many of B, and `totals` of C. Each element of D starts as that of C,
    and takes one fused multiply-add for each k, in order.

    If it is `integral`, C and D are integers. Each sum then starts at `BIAS`, and what its bits have gained is added
    to C. That is exact for whole factors whose sums stay within 2**22, and far quicker than integer arithmetic.
    """

    bits: int
    lanes: int
    size: int
    blocks: int
    depth: int
    factors: int  # Consecutive elements of a row of A, or a column of B, that one lane holds.
    run: int  # Consecutive rows of C and D that are in consecutive values.
    integral: bool

    def __str__(self) -> str:
        total = f"{'i' if self.integral else 'f'}{self.bits}"
        return f"{total}_{self.size}x{self.size}x{self.depth}_{self.blocks}b_by{self.factors}_wave{self.lanes}"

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


def filling_product(bits: int, size: int, blocks: int, factors: int, *, integral: bool = False) -> Product:
    """One whose factors fill a wave of 64."""
    return Product(bits, 64, size, blocks, 64 * factors // (size * blocks), factors, 4 if bits == 32 else 1, integral)


def repeating_product(lanes: int, *, integral: bool = False) -> Product:
    """The one whose factors are in 16 lanes."""
    return Product(32, lanes, 16, 1, 16, 16, 1, integral)


PRODUCTS = {
    str(product): product
    for product in (
        *(repeating_product(lanes, integral=integral) for lanes in (32, 64) for integral in (False, True)),
        *(filling_product(32, size, 1, factors) for size in (16, 32) for factors in (1, 2, 4, 8, 16)),
        *(filling_product(32, size, 64 // size, factors) for size in (4, 16, 32) for factors in (1, 2, 4)),
        *(filling_product(32, size, 1, factors, integral=True) for size in (16, 32) for factors in (4, 8, 16)),
        *(filling_product(32, size, 64 // size, 4, integral=True) for size in (4, 16, 32)),
        filling_product(64, 16, 1, 1),
        filling_product(64, 4, 4, 1),
    )
}
