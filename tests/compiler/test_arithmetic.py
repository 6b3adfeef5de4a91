"""Every pure record's evaluator and LLVM form, at each width and each mix of scalars and vectors, against oracles."""

import itertools

import gmpy2
import numpy as np
import pytest
from engines import ENGINES

from hsapy.compiler.ir import Builder, Kernel
from hsapy.compiler.ir.operation import OPERATIONS

GROUPS, LANES = 128, 32
PURE = {name: operation for name, operation in OPERATIONS.items() if operation.kind == "pure"}


def unsigned(bits):
    return np.dtype(f"u{max(bits // 8, 1)}")


def width(a):
    return 8 * a.itemsize


def s(a):
    return a.view(f"i{a.itemsize}")


def f(a):
    return a.view(f"f{a.itemsize}")


def big(a):
    return a.astype(object)


def each(function, *arrays):
    return np.frompyfunc(function, len(arrays), 1)(*map(big, arrays))


def clipped(numbers, like):
    return np.clip(numbers, np.iinfo(like.dtype).min, np.iinfo(like.dtype).max)


def bit_strings(a, function):
    return each(lambda x: function(f"{x:0{width(a)}b}"), a)


def fma(a, b, c):
    with gmpy2.ieee(width(a)):
        return each(lambda *xs: float(gmpy2.fma(*map(gmpy2.mpfr, xs))), f(a), f(b), f(c)).astype(f(a).dtype)


def extreme(choose, tie):
    def oracle(a, b):
        a_value, b_value = f(a), f(b)
        chosen = np.where(a_value == b_value, f(tie(a, b)), choose(a_value, b_value))
        return np.where(np.isnan(a_value), b_value, np.where(np.isnan(b_value), a_value, chosen))

    return oracle


def byte_dot(first, second):
    return lambda a, b: big((a.view(first).astype("i4") * b.view(second)).reshape(-1, 4).sum(1))


def to_integer(a, kind):
    whole = each(int, np.nan_to_num(f(a)))
    return np.clip(whole, np.iinfo(kind).min, np.iinfo(kind).max)


def to_float(integers, bits):
    with gmpy2.ieee(bits):
        return each(lambda x: float(gmpy2.mpfr(x)), integers).astype(f"f{bits // 8}")


ORACLES = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "umulh": lambda a, b: big(a) * big(b) // 2 ** width(a),
    "smulh": lambda a, b: big(s(a)) * big(s(b)) // 2 ** width(a),
    "udiv": lambda a, b: a // np.maximum(b, 1),
    "urem": lambda a, b: a % np.maximum(b, 1),
    "sdiv": lambda a, b: each(lambda x, y: int(gmpy2.t_div(x, y or 1)), s(a), s(b)),
    "srem": lambda a, b: each(lambda x, y: int(gmpy2.t_mod(x, y or 1)), s(a), s(b)),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": lambda a, b: a << b % width(a),
    "lshr": lambda a, b: a >> b % width(a),
    "ashr": lambda a, b: s(a) >> s(b % width(a)),
    "funnel": lambda a, b, c: (big(a) * 2 ** width(a) + big(b)) // 2 ** big(c % width(a)),
    "umin": np.minimum,
    "umax": np.maximum,
    "smin": lambda a, b: np.minimum(s(a), s(b)),
    "smax": lambda a, b: np.maximum(s(a), s(b)),
    "uadd_sat": lambda a, b: clipped(big(a) + big(b), a),
    "usub_sat": lambda a, b: clipped(big(a) - big(b), a),
    "sadd_sat": lambda a, b: clipped(big(s(a)) + big(s(b)), s(a)),
    "ssub_sat": lambda a, b: clipped(big(s(a)) - big(s(b)), s(a)),
    "udot": byte_dot("u1", "u1"),
    "sdot": byte_dot("i1", "i1"),
    "sudot": byte_dot("i1", "u1"),
    "clz": lambda a: bit_strings(a, lambda text: (text + "1").index("1")),
    "ctz": lambda a: bit_strings(a, lambda text: (text[::-1] + "1").index("1")),
    "popcount": np.bitwise_count,
    "reverse": lambda a: sum((big(a) >> n & 1) << (width(a) - 1 - n) for n in range(width(a))),
    "eq": np.equal,
    "ne": np.not_equal,
    "ult": np.less,
    "ule": np.less_equal,
    "slt": lambda a, b: s(a) < s(b),
    "sle": lambda a, b: s(a) <= s(b),
    "carry": lambda a, b: a > ~b,
    "select": np.where,
    "rare": np.copy,
    "zext": big,
    "trunc": big,
    "pack": lambda a, b: np.stack([a, b], 1).view(unsigned(2 * width(a))).ravel(),
    "high": lambda a: a.view(unsigned(width(a) // 2))[1::2],
    "fadd": lambda a, b: f(a) + f(b),
    "fsub": lambda a, b: f(a) - f(b),
    "fmul": lambda a, b: f(a) * f(b),
    "fdiv": lambda a, b: f(a) / f(b),
    "fma": fma,
    "fsqrt": lambda a: np.sqrt(f(a)),
    "fneg": lambda a: np.negative(f(a)).view(a.dtype),
    "fabs": lambda a: np.abs(f(a)).view(a.dtype),
    "fmin": extreme(np.minimum, np.bitwise_or),
    "fmax": extreme(np.maximum, np.bitwise_and),
    "floor": lambda a: np.floor(f(a)),
    "ceil": lambda a: np.ceil(f(a)),
    "ftrunc": lambda a: np.trunc(f(a)),
    "rint": lambda a: np.rint(f(a)),
    "flush": lambda a: np.where(np.abs(f(a)) < np.finfo(f(a).dtype).smallest_normal, (f(a) * 0).view(a.dtype), a),
    "feq": lambda a, b: f(a) == f(b),
    "fne": lambda a, b: f(a) != f(b),
    "flt": lambda a, b: f(a) < f(b),
    "fle": lambda a, b: f(a) <= f(b),
    "unordered": lambda a, b: np.isnan(f(a)) | np.isnan(f(b)),
}
CONVERSIONS = {  # These take the widths too.
    "sext": lambda bits, _, a: -big(a) if bits == 1 else big(s(a)),
    "fconvert": lambda _, bits, a: f(a).astype(f"f{bits // 8}"),
    "ftos": lambda _, bits, a: to_integer(a, f"i{bits // 8}"),
    "ftou": lambda _, bits, a: to_integer(a, f"u{bits // 8}"),
    "stof": lambda _, bits, a: to_float(s(a), bits),
    "utof": lambda _, bits, a: to_float(a, bits),
}


def samples(rng, bits, floats):
    """A mix of edges, their neighbours, moderate numbers and random bits."""
    kind, count = unsigned(bits), GROUPS * LANES
    noise = rng.integers(0, 2**bits, count, kind)
    if bits == 1:
        return noise
    if floats:
        info = np.finfo(f(noise).dtype)
        edges = [
            0,
            0.5,
            1,
            1.5,
            2.5,
            65504,
            65520,
            2**31,
            2**32,
            2**63,
            2**64,
            info.max,
            info.smallest_normal,
            np.inf,
            np.nan,
        ]
        edges = np.array(edges + [-edge for edge in edges], "f8").astype(info.dtype).view(kind)
        moderate = (rng.normal(size=count) * 4.0 ** rng.integers(-14, 18, count)).astype(info.dtype).view(kind)
    else:
        edges = np.array(
            [0, 0, 2, bits, 2 ** (bits - 1), 2 ** (bits - 1) + 2 ** (bits // 2 + bits // 8 - 1), 2**bits - 2], kind
        )
        moderate = noise >> rng.integers(0, bits, count, kind)
    near = rng.choice(edges, count) + rng.choice([0, 0, 1, -1], count).astype(kind)
    return np.choose(rng.integers(0, 4, count), [noise, moderate, near, near])


def operands_of(operation, bits):
    rng = np.random.default_rng(bits)
    widths = (1, bits, bits) if operation.name == "select" else (bits,) * operation.arity
    with np.errstate(all="ignore"):
        return widths, [samples(rng, each, operation.reads_floats or operation.name == "flush") for each in widths]


def check(operation, bits, result_bits, operands, results):
    with np.errstate(all="ignore"):
        name = operation.name
        wanted = CONVERSIONS[name](bits, result_bits, *operands) if name in CONVERSIONS else ORACLES[name](*operands)
    if wanted.dtype.kind == "f":
        right = (wanted.view(results.dtype) == results) | (np.isnan(wanted) & np.isnan(f(results)))
    else:
        right = big(wanted) % 2**result_bits == big(results)
    row = np.argmin(right)
    assert right.all(), (
        f"{bits} to {result_bits} bits: {[hex(a[row]) for a in operands]} gave {results[row]:#x}, not {wanted[row]}"
    )


@pytest.mark.parametrize("operation", PURE.values(), ids=PURE)
def test_the_evaluator(operation):
    for bits, result_bits in operation.widths:
        operands = operands_of(operation, bits)[1]
        rows = zip(*(operand.tolist() for operand in operands), strict=True)
        results = [operation.evaluate(bits, result_bits, *row) % 2**result_bits for row in rows]
        check(operation, bits, result_bits, operands, np.array(results, unsigned(result_bits)))


@pytest.mark.parametrize("tier", [name for name in ENGINES if name != "evaluator"])
@pytest.mark.parametrize("operation", PURE.values(), ids=PURE)
def test_the_llvm_form(operation, tier):
    """A uniform operand is the same for a whole group."""
    b, arrays, cases = Builder(Kernel(operation.name, wave_size=LANES, form="lane")), [], []

    def element(array, index):
        arrays.append(array)
        start = b.load("constant", 64, b.add(b.launch("kernarg"), 8 * len(arrays) - 8))
        return b.add(start, b.mul(b.resize(index, 64), array.itemsize))

    for bits, result_bits in operation.widths:
        widths, operands = operands_of(operation, bits)
        shapes = list(itertools.product((False, True), repeat=operation.arity))
        for shape in shapes if tier == "quick" else (shapes[0], shapes[-1]):
            args, seen = [], []
            for operand, operand_bits, uniform in zip(operands, widths, shape, strict=True):
                address = element(operand, b.group_id(0) if uniform else b.global_id(0))
                args.append(b.resize(b.load("global", width(operand), address), operand_bits))
                seen.append(operand[:GROUPS].repeat(LANES) if uniform else operand)
            results = np.zeros(GROUPS * LANES, unsigned(result_bits))
            result = b.resize(b.pure(operation, result_bits, tuple(args)), width(results))
            b.store("global", element(results, b.global_id(0)), result)
            cases.append((bits, result_bits, seen, results))
    b.end()
    ENGINES[tier].run(b.kernel, *arrays, grid=GROUPS * LANES, group=LANES)
    for case in cases:
        check(operation, *case)
