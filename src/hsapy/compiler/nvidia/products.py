"""The matrix product of a warp, as shuffles and multiply-adds. Tensor cores would round differently."""

from collections.abc import Sequence

from hsapy.compiler.ir import Builder, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import BIAS, Product
from hsapy.compiler.passes.editing import substitute


def expand_products(kernel: Kernel) -> None:
    b, totals, replacements = Builder(kernel), dict[Value, list[Value]](), {}
    for block in kernel.blocks:
        values, block.values = block.values, []
        b.start(block)
        for value in values:
            if value.operation is op.PRODUCT:
                b.site = value.site
                totals[value] = _multiply(b, value.attribute, value.args)
            elif value.operation is op.PART:
                replacements[value] = totals[value.args[0]][value.attribute]
            else:
                block.values.append(value)
    substitute(kernel, replacements)


def _multiply(b: Builder, product: Product, operands: Sequence[Value]) -> list[Value]:
    """In a wave of 32 there is one block, a lane holds every k, and the rows of D are in order."""
    size, factors, totals = product.size, product.factors, []
    column = [b.permute(y, b.urem(b.lane_id(), size)) for y in operands[factors : 2 * factors]]
    for item, addend in enumerate(operands[2 * factors :]):
        row = b.add(b.udiv(b.lane_id(), size), item * product.lanes // size)
        total = b.constant(32, BIAS) if product.integral else addend
        for x, y in zip(operands[:factors], column, strict=True):
            total = b.fma(b.permute(x, row), y, total)
        totals.append(b.add(b.sub(total, BIAS), addend) if product.integral else total)
    return totals
