"""Seeded random kernels give what the same function gives as plain Python."""

import random

import numpy as np
import pytest
from plain_python import agree, from_source

import hsapy

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8"]
ITEMS = 70


class Writer:
    """Writes a kernel over three arrays of one type, and Python ints that stay small."""

    def __init__(self, seed, dtype):
        self.random, self.dtype, self.floats = random.Random(seed), np.dtype(dtype), dtype in FLOATS

    def pick(self, *choices):
        return self.random.choice(choices)

    def whole(self, depth=2):
        if depth == 0:
            return self.pick("i", "j", "n", str(self.random.randint(-9, 9)))
        a, b = self.whole(depth - 1), self.whole(depth - 1)
        divisor = self.pick("4", "7", "-3", f"({b} | 1)")
        return self.pick(
            f"({a} {self.pick('+', '-', '*', '&', '|', '^')} {b})",
            f"({a} {self.pick('//', '%')} {divisor})",
            f"({a} {self.pick('<<', '>>')} ({b} & 3))",
            f"{self.pick('min', 'max')}({a}, {b})",
            f"{self.pick('abs', '-', '~')}({a})",
            f"({a} {self.pick('and', 'or')} {b})",
        )

    def typed(self, depth=3):
        if depth == 0:
            return self.pick("p", "q", "x[i]", "y[-1 - i]", f"x[{self.whole(1)} % (2 * len(x)) - len(x)]")
        a, b = self.typed(depth - 1), self.typed(self.random.randrange(depth))
        small = self.pick("0.1", "2", self.whole(1)) if self.floats else f"({self.whole(1)} % 100)"
        operators = ["+", "-", "*", "//", "%", *(["/"] if self.floats else ["&", "|", "^", "<<", ">>"])]
        return self.pick(
            f"({a} {self.pick(*operators)} {b})",
            f"({a} {self.pick(*operators)} {small})",
            f"({small} {self.pick(*operators)} {a})",
            f"({a} if {self.condition(depth - 1)} else {b})",
            f"{self.pick('min', 'max', 'np.minimum', 'np.maximum', 'helper')}({a}, {b})",
            f"{self.pick('abs', '-', 'np.sign')}({a})",
        )

    def condition(self, depth=1):
        compare = self.pick("<", "<=", "==", "!=", ">", ">=")
        simple = self.pick(f"{self.typed(depth)} {compare} {self.typed(0)}", f"-5 < {self.whole(1)} {compare} 9")
        return self.pick(simple, f"not {simple}", f"({simple} {self.pick('and', 'or')} {self.typed(0)} > j)")

    def block(self, depth, looping=False):
        return [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, looping)]

    def statement(self, depth, looping):
        def nested(looping=looping):
            return [f"    {line}" for line in self.block(depth - 1, looping)]

        kind = self.random.randrange(9 if depth else 5)
        if kind < 4:
            simple = f"p = {self.typed()}", f"p, q = q, {self.typed()}", f"j = {self.whole()} % 50 - 9"
            return [(*simple, f"out[i, {self.pick(0, -1)}] += {self.typed(1)}")[kind]]
        if kind == 4:
            return [f"if {self.condition()}:", f"    {self.pick('break', 'continue') if looping else 'pass'}"]
        if kind < 7:
            return [f"if {self.condition()}:", *nested(), "else:", *nested()]
        if kind == 7:
            steps = f"range({self.whole(1)} % 5, {self.whole(1)} % 7, {self.pick('1', '2', '-1', 'i % 2 * 3 - 1')})"
            heads = f"j in {steps}", f"j in reversed({steps})", "j, q in enumerate(y[j : j + 5 : 2])", "p in (p, q)"
            return [f"for {self.pick(*heads)}:", *nested(True), *self.pick([], ["else:", *nested()])]
        left = f"left{depth}"
        return [f"{left} = i % 4", f"while {left} > 0 and {self.condition()}:", f"    {left} -= 1", *nested(True)]

    def source(self):
        body = ["i = hsapy.global_id(0)", "j, p, q = 3, x[i], y[i]", *self.block(2), *self.block(2)]
        body += ["out[i, 1:3] = p, q", "counts[i] = j"]
        helper = "def helper(a, b):\n    if a > b:\n        return a - b\n    return b\n"
        return helper + "def f(x, y, n, out, counts):\n" + "".join(f"    {line}\n" for line in body)


def values(generator, dtype):
    if dtype in FLOATS:
        return (generator.standard_normal(ITEMS) * 10).round(generator.integers(3)).astype(dtype)
    anything = np.frombuffer(generator.bytes(ITEMS * np.dtype(dtype).itemsize), dtype)
    return np.where(generator.random(ITEMS) < 0.5, anything, generator.integers(-3, 9, ITEMS).astype(dtype))


@pytest.mark.parametrize("seed", range(66))
def test_random_kernels(seed, tmp_path):
    dtype, generator = (INTEGERS + FLOATS)[seed % 11], np.random.default_rng(seed)
    kernel = hsapy.kernel(from_source(tmp_path, Writer(seed, dtype).source()))
    outputs = np.zeros((ITEMS, 4), dtype), np.zeros(ITEMS, int)
    agree(kernel, values(generator, dtype), values(generator, dtype), seed - 30, *outputs, grid=ITEMS)


@pytest.mark.parametrize("first", ["b1", *INTEGERS, *FLOATS])
def test_promotion_is_numpys(first):
    @hsapy.kernel
    def mix(x, others, out):
        i = hsapy.global_id(0)
        for index, y in enumerate(others):
            out[i, index] = x[i] + y[i], x[i] * y[i], x[i] / y[i], x[i] < y[i], x[i] == y[i], x[i] * 0.1 + 3

    generator = np.random.default_rng(0)
    x = values(generator, "i1") > 0 if first == "b1" else values(generator, first)
    others = tuple(values(generator, dtype) for dtype in INTEGERS + FLOATS)
    agree(mix, x, others, np.zeros((ITEMS, len(others), 6)), grid=ITEMS)
