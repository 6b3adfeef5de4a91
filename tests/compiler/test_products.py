"""The matrix product on every engine. tests/amdgpu/test_matrices.py checks its layouts against AMD's manuals."""

import random
import re

import gmpy2
import numpy as np
import pytest
from engines import ENGINES, copy_of

from hsapy.compiler.cpu import optimised
from hsapy.compiler.ir import Builder, Kernel, Variable
from hsapy.compiler.ir.matrices import PRODUCTS, filling_product, repeating_product
from hsapy.compiler.ir.text import parse
from hsapy.compiler.jobs import CompileError, Shape
from hsapy.compiler.nvidia.products import expand_products

SMALLEST = filling_product(32, 4, 16, 2)


class Rows:
    """A kernel whose two arguments are arrays with a row for each value, and a column for each work-item."""

    def __init__(self, product, waves=1):
        self.product, self.items = product, waves * product.lanes
        self.b = Builder(Kernel("rows", wave_size=product.lanes, form="wave"))

    def address(self, argument, row):
        b = self.b
        start = b.load("constant", 64, b.add(b.launch("kernarg"), 8 * argument))
        return b.add(start, b.resize(b.mul(b.add(b.local_id(0), row * self.items), self.product.bits // 8), 64))

    def load(self, first, count):
        return [self.b.load("global", self.product.bits, self.address(0, row)) for row in range(first, first + count)]

    def finish(self, values):
        for row, value in enumerate(values):
            self.b.store("global", self.address(1, row), value)
        self.b.end()
        self.count = len(values)

    def run(self, engine, inputs):
        outputs = np.zeros((self.count, self.items), f"u{self.product.bits // 8}")
        engine.run(self.b.kernel, inputs, outputs, grid=self.items, group=self.items)
        return outputs


def one_product(product):
    rows, factors = Rows(product), product.factors
    operands = rows.load(0, factors), rows.load(factors, factors), rows.load(2 * factors, product.totals)
    rows.finish(rows.b.product(product, *operands))
    return rows


def awkward_inputs(product):
    """Sums that round and cancel, with a few denormals and one infinity; or whole factors and any addends."""
    generator, shape = np.random.default_rng(0), (2 * product.factors + product.totals, product.lanes)
    if product.integral:
        inputs = generator.integers(-128, 256, shape).astype("f4")
        inputs[2 * product.factors :] = generator.integers(0, 1 << 32, (product.totals, product.lanes), "u4").view("f4")
        return inputs
    kind = np.finfo(f"f{product.bits // 8}")
    inputs = (generator.standard_normal(shape) * generator.choice([1, 1000, kind.tiny], shape)).astype(kind.dtype)
    inputs[0, 1] = np.inf
    return inputs


def expected(product, inputs):
    a, b, totals = np.split(inputs.copy(), [product.factors, 2 * product.factors])
    with gmpy2.context(gmpy2.ieee(product.bits)):
        for block, row, column in np.ndindex(product.blocks, product.size, product.size):
            item, lane = product.total_place(block, row)
            total = 0.0 if product.integral else float(totals[item, lane + column])
            for factor, first in (product.factor_place(block, k) for k in range(product.depth)):
                total = gmpy2.fma(float(a[factor, first + row]), float(b[factor, first + column]), total)
            if product.integral:
                totals.view("u4")[item, lane + column] = (
                    int(totals.view("u4")[item, lane + column]) + int(total)
                ) % 2**32
            else:
                totals[item, lane + column] = float(total)
    return totals


def assert_right(product, rows, engine):
    inputs = awkward_inputs(product)
    want, kind = expected(product, inputs), "u4" if product.integral else inputs.dtype
    np.testing.assert_array_equal(rows.run(engine, inputs).view(kind), want.view(kind))


@pytest.mark.parametrize(
    "product",
    [
        repeating_product(32),
        repeating_product(64, integral=True),
        filling_product(32, 32, 1, 4),
        filling_product(32, 16, 4, 4, integral=True),
        filling_product(64, 16, 1, 1),
        SMALLEST,
    ],
    ids=str,
)
def test_each_step_is_fused_and_in_the_order_of_k(engine, product):
    assert_right(product, one_product(product), engine)


@pytest.mark.parametrize("product", [product for product in PRODUCTS.values() if product.lanes == 32], ids=str)
def test_the_form_for_nvidia_gives_the_same(product):
    rows = one_product(product)
    expand_products(rows.b.kernel)
    assert_right(product, rows, ENGINES["quick"])


class Program(Rows):
    """Sums that are multiplied, copied, mixed up and scaled, in loops and branches, with barriers between."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        super().__init__(self.random.choice([SMALLEST, filling_product(32, 16, 1, 4), repeating_product(32)]), waves=2)
        self.sums = [[Variable(32) for _ in range(self.product.totals)] for _ in range(3)]
        self.factors = [[Variable(32) for _ in range(self.product.factors // 2)] for _ in range(2)]
        for variables in self.sums + self.factors:
            self.load_into(variables)
        self.statements(depth=2)
        self.finish([value for variables in self.sums[:2] for value in self.read(variables)])

    def read(self, variables):
        return [self.b.get(variable) for variable in variables]

    def write(self, variables, values):
        for variable, value in zip(variables, values, strict=False):
            self.b.set(variable, value)

    def load_into(self, variables):
        self.write(variables, self.load(self.random.randrange(8), len(variables)))

    def factor(self):
        """Packed halves, or plain values, or what was a sum."""
        b, words = self.b, self.read(self.random.choice(self.factors))
        halves = [b.fconvert(half, 32) for word in words for half in (b.low(word), b.high(word))]
        plain = self.read(self.random.choice(self.sums)) * 2
        return self.random.choice([halves, halves, words + words, plain[: len(halves)]])

    def statements(self, depth):
        for _ in range(self.random.randint(2, 4)):
            self.statement(depth)

    def statement(self, depth):
        b, target, source = self.b, self.random.choice(self.sums), self.random.choice(self.sums)
        match self.random.choice(["multiply"] * 4 + ["swap", "mix", "scale", "load", "barrier"] + ["nest"] * 3 * depth):
            case "multiply":
                addends = self.random.choice([self.read(target), self.read(source), [b.constant(32, 0)] * len(target)])
                self.write(target, b.product(self.product, self.factor(), self.factor(), addends))
            case "swap":
                self.write(target + source, self.read(source + target))
            case "mix":
                self.write(target, self.random.sample(self.read(source + target), len(target)))
            case "scale":
                self.write(target, [b.fmul(value, 0.5) for value in self.read(target)])
            case "load":
                self.load_into(self.random.choice(self.factors))
            case "barrier":
                b.barrier()
            case "nest":
                self.nest(depth)

    def nest(self, depth):
        """The count is hidden from the optimiser: the grid's height is 1."""
        b, left = self.b, Variable(32, uniform=True)
        b.set(left, b.mul(b.launch("grid_size", 1), self.random.randrange(4)))
        with (
            b.when(b.ne(b.get(left), 0)) if self.random.random() < 0.3 else b.repeat_while(lambda: b.ne(b.get(left), 0))
        ):
            b.set(left, b.sub(b.get(left), 1))
            self.statements(depth - 1)


def check_program(seed):
    program = Program(seed)
    inputs = np.random.default_rng(seed).uniform(-0.4, 0.4, (16, 2 * program.items)).astype("f2")
    want, got = (program.run(ENGINES[name], inputs).view("f4") for name in ("quick", "optimised"))
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("seed", range(24))
def test_tiles_keep_their_values_through_loops_and_barriers(seed):
    check_program(seed)


@pytest.mark.parametrize("cpu", ["x86-64-v4", "aarch64"])
def test_other_cpus_get_code(cpu):
    for rows in (
        Program(0),
        one_product(filling_product(64, 4, 4, 1)),
        one_product(repeating_product(64, integral=True)),
    ):
        assert optimised.compile_kernel(copy_of(rows.b.kernel), Shape((rows.items, 1, 1), False), cpu).image


PRODUCT = "product.64[f64_4x4x4_4b_by1_wave64] 1.0:64, 2.0:64, 3.0:64"


@pytest.mark.parametrize(
    ("head", "body", "message"),
    [
        ("wave 64", "%p = product.32[f32_3x3x3] 1", "unknown product 'f32_3x3x3'"),
        ("wave 32", f"%p = {PRODUCT}", "there is no such product"),
        ("lane 64", f"%p = {PRODUCT}", "needs the wave form"),
        ("wave 64", f"%p = {PRODUCT}, 4.0:64", "the operands must have"),
        ("wave 64", f"%p = {PRODUCT}\n%x = part.64[1] %p", "no such part"),
        ("wave 64", "%x = part.64[0] 1:64", "it takes a product"),
        ("wave 64", f"%p = {PRODUCT}\n%q = {PRODUCT}\n%x = part.64[0] %p", "latest product"),
        ("wave 64", f"%p = {PRODUCT}\n%x = add.64 %p, %p", "only parts may use"),
    ],
)
def test_what_is_wrong_is_named(head, body, message):
    with pytest.raises(CompileError, match=re.escape(message)):
        parse(f'kernel "k" {head}\nentry:\n{body}\nend')
