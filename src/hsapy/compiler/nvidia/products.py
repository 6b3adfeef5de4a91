"""The matrix product of a warp, as shuffles and multiply-adds. Tensor cores would round differently."""

from hsapy.compiler.ir import Builder, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import repeating_product
from hsapy.compiler.passes.editing import substitute

_PRODUCT = repeating_product(32)  # A wave of 32 has no other.


def expand_products(kernel: Kernel) -> None:
    b, totals, replacements = Builder(kernel), dict[Value, list[Value]](), {}
    for block in kernel.blocks:
        values, block.values = block.values, []
        b.start(block)
        for value in values:
            if value.operation is op.PRODUCT and value.attribute == _PRODUCT:
                b.site = value.site
                totals[value] = _multiply(b, value)
            elif value.operation is op.PART and value.args[0] in totals:
                replacements[value] = totals[value.args[0]][value.attribute]
            else:
                block.values.append(value)
    substitute(kernel, replacements)


def _multiply(b: Builder, product: Value) -> list[Value]:
    size, factors = _PRODUCT.size, _PRODUCT.factors
    column = [b.permute(y, b.urem(b.lane_id(), size)) for y in product.args[factors : 2 * factors]]
    totals = list(product.args[2 * factors :])
    for item in range(len(totals)):
        row = b.add(b.udiv(b.lane_id(), size), item * _PRODUCT.lanes // size)
        for x, y in zip(product.args[:factors], column, strict=True):
            totals[item] = b.fma(b.permute(x, row), y, totals[item])
    return totals
