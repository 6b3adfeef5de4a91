"""The matrix product."""

import itertools

from hsapy.compiler.ir.matrices import BIAS, Product
from hsapy.compiler.ir.numbers import fused_multiply_add, ones, to_float


def multiply(product: Product, operands: list[list[int]]) -> list[list[int]]:
    """The values of D."""
    bits, factors, size = product.bits, product.factors, product.size
    floats = [[to_float(number, bits) for number in operand] for operand in operands[: 2 * factors]]
    a, b, c = floats[:factors], floats[factors:], operands[2 * factors :]
    totals = [[BIAS] * product.lanes if product.integral else addends.copy() for addends in c]
    for block, row, k in itertools.product(range(product.blocks), range(size), range(product.depth)):
        (factor, first), (item, start) = product.factor_place(block, k), product.total_place(block, row)
        for column in range(size):
            x, y, total = a[factor][first + row], b[factor][first + column], totals[item][start + column]
            totals[item][start + column] = fused_multiply_add(x, y, to_float(total, bits), bits)
    if product.integral:
        return [[x + y - BIAS & ones(bits) for x, y in zip(*pair, strict=True)] for pair in zip(totals, c, strict=True)]
    return totals
