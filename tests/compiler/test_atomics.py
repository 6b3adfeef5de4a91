"""Each kind of atomic, in both kinds of memory that have them, against NumPy."""

from typing import get_args

import ml_dtypes
import numpy as np
import pytest

from hsapy.compiler.ir import Atomic, Builder, Kernel

ITEMS = 200


def as_type(kind, function):
    """`kind` may lack its size, which is then the operands'."""

    def oracle(old, new):
        viewed = f"{kind}{old.itemsize}" if kind in ("i", "f") else kind
        return function(old.view(viewed), new.view(viewed))

    return oracle


ORACLES = {
    "add": np.add,
    "sub": np.subtract,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "swap": lambda _, new: new,
    "smin": as_type("i", np.minimum),
    "smax": as_type("i", np.maximum),
    "umin": np.minimum,
    "umax": np.maximum,
    "inc": lambda old, new: np.where(old >= new, 0, old + 1),
    "dec": lambda old, new: np.where((old == 0) | (old > new), new, old - 1),
    "sub_sat": lambda old, new: old - np.minimum(old, new),
    "fadd": as_type("f", np.add),
    "fmin": as_type("f", np.fmin),
    "fmax": as_type("f", np.fmax),
    "fadd2": as_type(np.float16, np.add),
    "bfadd2": as_type(ml_dtypes.bfloat16, np.add),
}
CASES = [(kind, bits) for kind in get_args(Atomic) for bits in (32, 64) if bits == 32 or not kind.endswith("2")]


def operands(kind, bits):
    rng = np.random.default_rng(bits)
    if "f" not in kind:
        return rng.choice([0, 1, 2, -1, -2, 2 ** (bits - 2), -(2 ** (bits - 1))], (2, ITEMS)).astype(f"u{bits // 8}")
    element = np.dtype({"fadd2": "f2", "bfadd2": ml_dtypes.bfloat16}.get(kind, f"f{bits // 8}"))
    return rng.normal(size=(2, ITEMS * bits // 8 // element.itemsize)).astype(element).view(f"u{bits // 8}")


@pytest.mark.parametrize(("kind", "bits"), CASES)
def test_an_atomic_stores_its_result_and_returns_the_old_value(engine, kind, bits):
    b = Builder(Kernel(kind, wave_size=32, form="lane"))
    offset = b.mul(b.local_id(0), bits // 8)
    starts = (b.load("constant", 64, b.add(b.launch("kernarg"), 8 * index)) for index in range(5))
    operand_cell, global_cell, group_cell, *old_cells = (b.add(start, b.resize(offset, 64)) for start in starts)
    operand = b.load("global", bits, operand_cell)
    b.store("group", offset, b.load("global", bits, global_cell))
    b.store("global", old_cells[0], b.atomic("global", kind, global_cell, operand))
    b.store("global", old_cells[1], b.atomic("group", kind, offset, operand))
    b.store("global", group_cell, b.load("group", bits, offset))
    b.end()

    old, new = operands(kind, bits)
    rows = np.stack([new, old, *np.zeros((3, ITEMS), old.dtype)])
    engine.run(b.kernel, *rows, grid=ITEMS, group=ITEMS, group_bytes=8 * ITEMS)
    stored = ORACLES[kind](old, new).view(old.dtype)
    np.testing.assert_array_equal(rows[1:], [stored, stored, old, old])
