"""Calls an installed rocBLAS, and compares its results with NumPy's.

    hsapy run --agent gfx90a -- python tests/suites/rocblas.py [--size M N K]... [ROUTINE...]

Elements are small integers, so every product is exact in any order, in half precision too.
"""

import ctypes
import functools
import itertools
import sys
import time

import click
import ml_dtypes
import numpy as np

# rocBLAS's numbers for its options and types.
OPERATIONS = {"N": 111, "T": 112}
FILLS = {"U": 121, "L": 122}
SIDES = {"L": 141, "R": 142}
NOT_UNIT = 131
TYPES = {np.float16: 150, np.float32: 151, np.int8: 160, np.int32: 162, ml_dtypes.bfloat16: 168}

SIZES = [(5, 3, 7), (64, 64, 64), (131, 77, 205), (512, 384, 256)]
CHANCE = np.random.default_rng(0)
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


class Library:
    """Its functions take NumPy scalars by address, and arrays as copies on the device. The last array comes back."""

    def __init__(self):
        self.library = ctypes.CDLL("librocblas.so")  # HIP's functions are found through it.
        self.handle = ctypes.c_void_p()
        self.call("rocblas_create_handle", ctypes.byref(self.handle))
        self.seconds = 0.0

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            raise click.ClickException(f"{name} gave status {status}")

    def run(self, routine, *arguments):
        copies = {id(each): self.upload(each) for each in arguments if isinstance(each, np.ndarray)}
        passed = [each.tobytes() if isinstance(each, np.generic) else copies.get(id(each), each) for each in arguments]
        start = time.perf_counter()
        self.call(f"rocblas_{routine}", self.handle, *passed)
        self.call("hipDeviceSynchronize")
        self.seconds += time.perf_counter() - start
        last = next(each for each in reversed(arguments) if isinstance(each, np.ndarray))
        result = np.empty_like(last, order="F")
        self.call("hipMemcpy", result.ctypes, copies[id(last)], ctypes.c_size_t(last.nbytes), DEVICE_TO_HOST)
        for copy in copies.values():
            self.call("hipFree", copy)
        return result

    def upload(self, array):
        address, size = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes)
        self.call("hipMalloc", ctypes.byref(address), size)
        self.call("hipMemcpy", address, array.tobytes("F"), size, HOST_TO_DEVICE)
        return address


def random(kind, *shape):
    real, imaginary = CHANCE.integers(-2, 3, (2, *shape))
    return (real + 1j * imaginary if np.dtype(kind).kind == "c" else real).astype(kind)


def exact(array):
    return array.astype("c16" if array.dtype.kind == "c" else "f8")


def products(kind, result_kind, m, n, k):
    """For each way to transpose: its name, the first five arguments, the matrices, and 2 A B - C."""
    for first, second in itertools.product(OPERATIONS, repeat=2):
        a, b, c = random(kind, m, k), random(kind, k, n), random(result_kind, m, n)
        expected = (2 * exact(a) @ exact(b) - exact(c)).astype(result_kind)
        stored = (a if first == "N" else a.T, b if second == "N" else b.T, c)
        yield first + second, (OPERATIONS[first], OPERATIONS[second], m, n, k), stored, expected


def gemm(letter, kind, blas, *size):
    for name, shape, (a, b, c), expected in products(kind, kind, *size):
        yield name, blas.run(f"{letter}gemm", *shape, kind(2), a, len(a), b, len(b), kind(-1), c, len(c)), expected


def mixed_gemm(kind, result_kind, sum_kind, blas, *size):
    for name, shape, stored, expected in products(kind, result_kind, *size):
        a, b, c = ((each, TYPES[each.dtype.type], len(each)) for each in stored)
        yield (
            name,
            blas.run("gemm_ex", *shape, sum_kind(2), *a, *b, sum_kind(-1), *c, *c, TYPES[sum_kind], 0, 0, 0),
            expected,
        )


def gemv(letter, kind, blas, m, _, n):
    for name, operation in OPERATIONS.items():
        a = random(kind, m, n)
        used = a if name == "N" else a.T
        x, y = random(kind, used.shape[1]), random(kind, len(used))
        result = blas.run(f"{letter}gemv", operation, m, n, kind(2), a, m, x, 1, kind(-1), y, 1)
        yield name, result, 2 * exact(used) @ x - y


def trsm(letter, kind, blas, m, n, _):
    """The right side is made from a known solution. A heavy diagonal keeps rounding errors small."""
    for side, fill, transposed in itertools.product(SIDES, FILLS, OPERATIONS):
        order = m if side == "L" else n
        a, x = random(kind, order, order) + 4 * order * np.eye(order, dtype=kind), random(kind, m, n)
        triangle = np.triu(a) if fill == "U" else np.tril(a)
        used = triangle if transposed == "N" else triangle.T
        b = used @ x if side == "L" else x @ used
        options = SIDES[side], FILLS[fill], OPERATIONS[transposed], NOT_UNIT
        result = blas.run(f"{letter}trsm", *options, m, n, kind(2), a, order, b, m)
        close = abs(result - 2 * x) < 200 * np.finfo(kind).eps
        yield side + fill + transposed, np.where(close, 2 * x, result), 2 * x


KINDS = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
ROUTINES = {
    **{
        letter + routine.__name__: functools.partial(routine, letter, kind)
        for routine in (gemm, gemv, trsm)
        for letter, kind in KINDS.items()
    },
    "hgemm": functools.partial(gemm, "h", np.float16),
    "gemm_ex_f16": functools.partial(mixed_gemm, np.float16, np.float16, np.float32),
    "gemm_ex_bf16": functools.partial(mixed_gemm, ml_dtypes.bfloat16, np.float32, np.float32),
    "gemm_ex_i8": functools.partial(mixed_gemm, np.int8, np.int32, np.int32),
}


@click.command()
@click.argument("routines", nargs=-1, type=click.Choice(list(ROUTINES)))
@click.option("--size", "sizes", type=(int, int, int), multiple=True, default=SIZES, metavar="M N K")
def main(routines, sizes):
    """Try these routines, or all of them, with every transposition, side and triangle."""
    blas, all_right = Library(), True
    for routine, size in itertools.product(routines or ROUTINES, sizes):
        blas.seconds = 0.0
        right = {name: np.array_equal(result, expected) for name, result, expected in ROUTINES[routine](blas, *size)}
        wrong = "".join(f" {name} is wrong." for name in right if not right[name])
        click.echo(
            f"{routine:13}{size!s:20}{sum(right.values())} of {len(right)} right in {blas.seconds:.2f} s.{wrong}"
        )
        all_right &= not wrong
    sys.exit(not all_right)


if __name__ == "__main__":
    main()
