"""The pure operations, one record each. All are total: no operand makes one trap."""

import math
import operator
from collections.abc import Callable

from hsapy.compiler.ir import numbers
from hsapy.compiler.ir.numbers import from_float, from_ratio, ones, signed, to_float
from hsapy.compiler.ir.operation import Operation, Types

Widths = tuple[tuple[int, int], ...]
Template = Callable[[Types], str]

INTEGERS = (8, 16, 32, 64)
FLOATS = (32, 64)  # Halves are only stored and converted; the builder computes them in a wider type.
SAME: Widths = tuple((bits, bits) for bits in INTEGERS)
SAME_OR_BOOL: Widths = ((1, 1), *SAME)
SAME_FLOAT: Widths = tuple((bits, bits) for bits in FLOATS)
WIDER: Widths = tuple((narrow, wide) for narrow in (1, *INTEGERS) for wide in INTEGERS if narrow < wide)
ACROSS: Widths = tuple((source, result) for source in FLOATS for result in FLOATS)


def _pure(
    name: str,
    arity: int,
    widths: Widths,
    evaluate: Callable[..., int],
    llvm: Template,
    summary: str = "",
    *,
    commutative: bool = False,
    reads_floats: bool = False,
    makes_float: bool = False,
) -> Operation:
    operation = Operation(name, "pure", arity, summary)
    operation.widths, operation.evaluate, operation.llvm = widths, evaluate, llvm
    operation.commutative, operation.reads_floats, operation.makes_float = commutative, reads_floats, makes_float
    return operation


def _instruction(opcode: str) -> Template:
    return lambda t: f"%r = {opcode} {t.int} %a, %b"


def _call(name: str, kind: str, arity: int, extra: str = "") -> str:
    return f"%r = call {kind} @llvm.{name}({', '.join(f'{kind} %{letter}' for letter in 'abc'[:arity])}{extra})"


def _intrinsic(name: str, arity: int = 2, extra: str = "") -> Template:
    return lambda t: _call(name, t.int, arity, extra)


def _unsigned(function: Callable[..., int]) -> Callable[..., int]:
    return lambda _bits, _result, *operands: function(*operands)


def _signed(function: Callable[..., int]) -> Callable[..., int]:
    return lambda bits, _result, *operands: function(*(signed(operand, bits) for operand in operands))


# Integers


def _multiply_high(extend: str) -> Template:
    def llvm(t: Types) -> str:
        wide = t.of(2 * t.bits)
        return f"""%r.a = {extend} {t.int} %a to {wide}
            %r.b = {extend} {t.int} %b to {wide}
            %r.product = mul {wide} %r.a, %r.b
            %r.high = lshr {wide} %r.product, {t.number(t.bits, 2 * t.bits)}
            %r = trunc {wide} %r.high to {t.int}"""

    return llvm


def _division(opcode: str) -> Template:
    def llvm(t: Types) -> str:
        check = f"%r.bad = icmp eq {t.int} %b, {t.number(0)}"
        if opcode.startswith("s"):
            check = f"""%r.zero = icmp eq {t.int} %b, {t.number(0)}
                %r.least = icmp eq {t.int} %a, {t.number(1 << (t.bits - 1))}
                %r.minus = icmp eq {t.int} %b, {t.number(-1)}
                %r.overflow = and {t.bool} %r.least, %r.minus
                %r.bad = or {t.bool} %r.zero, %r.overflow"""
        check += f"\n%r.divisor = select {t.bool} %r.bad, {t.int} {t.number(1)}, {t.int} %b"
        if not t.lanes or t.bits == 64:
            return f"{check}\n%r = {opcode} {t.int} %a, %r.divisor"
        # No CPU divides vectors of integers, but a double's quotient truncates to the right one.
        sign, double = opcode[0], t.of(64, floating=True)
        quotient = "%r" if opcode.endswith("div") else "%r.quotient"
        code = f"""{check}
            %r.a = {sign}itofp {t.int} %a to {double}
            %r.b = {sign}itofp {t.int} %r.divisor to {double}
            %r.ratio = fdiv {double} %r.a, %r.b
            {quotient} = fpto{sign}i {double} %r.ratio to {t.int}"""
        if opcode.endswith("rem"):
            code += f"\n%r.whole = mul {t.int} %r.quotient, %r.divisor\n%r = sub {t.int} %a, %r.whole"
        return code

    return llvm


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b or 1) * (-1 if (a < 0) != (b < 0) else 1)


def _remainder(a: int, b: int) -> int:
    return a - _quotient(a, b) * (b or 1)


def _shift(opcode: str) -> Template:
    return lambda t: f"%r.count = and {t.int} %b, {t.number(t.bits - 1)}\n%r = {opcode} {t.int} %a, %r.count"


def _saturating(name: str, combine: Callable[[int, int], int]) -> Operation:
    def evaluate(bits: int, _result: int, a: int, b: int) -> int:
        if name.startswith("u"):
            return min(max(combine(a, b), 0), ones(bits))
        return min(max(combine(signed(a, bits), signed(b, bits)), ~ones(bits - 1)), ones(bits - 1))

    return _pure(f"{name}_sat", 2, SAME, evaluate, _intrinsic(f"{name}.sat"), commutative=combine is operator.add)


def _byte_dot(name: str, a_signed: bool, b_signed: bool) -> Operation:
    def evaluate(_bits: int, _result: int, a: int, b: int) -> int:
        pairs = zip(a.to_bytes(4), b.to_bytes(4), strict=True)
        return sum((signed(x, 8) if a_signed else x) * (signed(y, 8) if b_signed else y) for x, y in pairs)

    def llvm(t: Types) -> str:
        """Even and odd bytes are widened where they lie, so that x86 multiplies and adds each kind in one step."""
        count = max(t.lanes, 1)
        pairs, words = Types(16, 32, 2 * count), f"<{count} x i32>"
        lines = []
        for x, shift in (("a", "ashr" if a_signed else "lshr"), ("b", "ashr" if b_signed else "lshr")):
            lines.append(f"%r.{x}.1 = bitcast {t.int} %{x} to {pairs.int}")
            lines.append(f"%r.{x}.0 = shl {pairs.int} %r.{x}.1, {pairs.number(8)}")
            for byte in (0, 1):
                lines.append(f"%r.{x}.{byte}.half = {shift} {pairs.int} %r.{x}.{byte}, {pairs.number(8)}")
                lines.append(f"%r.{x}.{byte}.word = sext {pairs.int} %r.{x}.{byte}.half to {pairs.result}")
        for byte in (0, 1):
            lines.append(f"%r.{byte} = mul {pairs.result} %r.a.{byte}.word, %r.b.{byte}.word")
            for half in (0, 1):
                chosen = ", ".join(f"i32 {2 * lane + half}" for lane in range(count))
                sources = f"{pairs.result} %r.{byte}, {pairs.result} poison"
                lines.append(f"%r.{byte}.{half} = shufflevector {sources}, {words} <{chosen}>")
            lines.append(f"%r.{byte}.sum = add {words} %r.{byte}.0, %r.{byte}.1")
        return "\n".join(
            [*lines, f"%r.sum = add {words} %r.0.sum, %r.1.sum", f"%r = bitcast {words} %r.sum to {t.int}"]
        )

    summary = "The sum of the products of four pairs of bytes."
    return _pure(name, 2, ((32, 32),), evaluate, llvm, summary, commutative=a_signed == b_signed)


def _comparison(name: str, evaluate: Callable[..., int], commutative: bool = False) -> Operation:
    widths = tuple((bits, 1) for bits in INTEGERS)
    return _pure(name, 2, widths, evaluate, _instruction(f"icmp {name}"), commutative=commutative)


ADD = _pure("add", 2, SAME, _unsigned(operator.add), _instruction("add"), commutative=True)
SUB = _pure("sub", 2, SAME, _unsigned(operator.sub), _instruction("sub"))
MUL = _pure("mul", 2, SAME, _unsigned(operator.mul), _instruction("mul"), commutative=True)
UMULH = _pure("umulh", 2, SAME, lambda n, _, a, b: a * b >> n, _multiply_high("zext"), commutative=True)
SMULH = _pure(
    "smulh", 2, SAME, lambda n, _, a, b: signed(a, n) * signed(b, n) >> n, _multiply_high("sext"), commutative=True
)
UDIV = _pure("udiv", 2, SAME, _unsigned(_quotient), _division("udiv"), "A divisor of 0 counts as 1.")
SDIV = _pure("sdiv", 2, SAME, _signed(_quotient), _division("sdiv"), "Rounds toward zero, and wraps.")
UREM = _pure("urem", 2, SAME, _unsigned(_remainder), _division("urem"))
SREM = _pure("srem", 2, SAME, _signed(_remainder), _division("srem"), "Has the dividend's sign.")
AND = _pure("and", 2, SAME_OR_BOOL, _unsigned(operator.and_), _instruction("and"), commutative=True)
OR = _pure("or", 2, SAME_OR_BOOL, _unsigned(operator.or_), _instruction("or"), commutative=True)
XOR = _pure("xor", 2, SAME_OR_BOOL, _unsigned(operator.xor), _instruction("xor"), commutative=True)
SHL = _pure("shl", 2, SAME, lambda n, _, a, b: a << b % n, _shift("shl"), "Every shift count is modulo the width.")
LSHR = _pure("lshr", 2, SAME, lambda n, _, a, b: a >> b % n, _shift("lshr"))
ASHR = _pure("ashr", 2, SAME, lambda n, _, a, b: signed(a, n) >> b % n, _shift("ashr"))
FUNNEL = _pure(
    "funnel", 3, SAME, lambda n, _, a, b, c: (a << n | b) >> c % n, _intrinsic("fshr", 3), "a:b shifted right by c."
)
UMIN = _pure("umin", 2, SAME, _unsigned(min), _intrinsic("umin"), commutative=True)
UMAX = _pure("umax", 2, SAME, _unsigned(max), _intrinsic("umax"), commutative=True)
SMIN = _pure("smin", 2, SAME, _signed(min), _intrinsic("smin"), commutative=True)
SMAX = _pure("smax", 2, SAME, _signed(max), _intrinsic("smax"), commutative=True)
UADD_SAT = _saturating("uadd", operator.add)
SADD_SAT = _saturating("sadd", operator.add)
USUB_SAT = _saturating("usub", operator.sub)
SSUB_SAT = _saturating("ssub", operator.sub)
UDOT = _byte_dot("udot", a_signed=False, b_signed=False)
SDOT = _byte_dot("sdot", a_signed=True, b_signed=True)
SUDOT = _byte_dot("sudot", a_signed=True, b_signed=False)
CLZ = _pure("clz", 1, SAME, lambda n, _, a: n - a.bit_length(), _intrinsic("ctlz", 1, ", i1 0"), "The width for 0.")
CTZ = _pure(
    "ctz", 1, SAME, lambda n, _, a: ((a - 1) & ~a & ones(n)).bit_count(), _intrinsic("cttz", 1, ", i1 0"), "As clz."
)
POPCOUNT = _pure("popcount", 1, SAME, _unsigned(int.bit_count), _intrinsic("ctpop", 1))
REVERSE = _pure("reverse", 1, SAME, lambda n, _, a: int(f"{a:0{n}b}"[::-1], 2), _intrinsic("bitreverse", 1))

EQ = _comparison("eq", _unsigned(operator.eq), commutative=True)
NE = _comparison("ne", _unsigned(operator.ne), commutative=True)
ULT = _comparison("ult", _unsigned(operator.lt))
ULE = _comparison("ule", _unsigned(operator.le))
SLT = _comparison("slt", _signed(operator.lt))
SLE = _comparison("sle", _signed(operator.le))
CARRY = _pure(
    "carry",
    2,
    EQ.widths,
    lambda n, _, a, b: (a + b) >> n,
    lambda t: f"%r.sum = add {t.int} %a, %b\n%r = icmp ult {t.int} %r.sum, %a",
    "Whether the unsigned sum overflows.",
    commutative=True,
)
SELECT = _pure(
    "select",
    3,
    SAME_OR_BOOL,
    _unsigned(lambda condition, a, b: a if condition else b),
    lambda t: f"%r = select {t.bool} %a, {t.int} %b, {t.int} %c",
)
RARE = _pure(
    "rare",
    1,
    ((1, 1),),
    _unsigned(int),
    lambda t: f"%r = bitcast {t.int} %a to {t.int}",
    "Its operand, which seldom holds. A select on it may leave its first alternative behind a branch.",
)

# Changes of width


def _cast(opcode: str) -> Template:
    return lambda t: f"%r = {opcode} {t.int} %a to {t.result}"


def _pack(t: Types) -> str:
    return f"""%r.low = zext {t.int} %a to {t.result}
        %r.wide = zext {t.int} %b to {t.result}
        %r.high = shl {t.result} %r.wide, {t.number(t.bits, t.result_bits)}
        %r = or disjoint {t.result} %r.high, %r.low"""


def _high(t: Types) -> str:
    return f"%r.down = lshr {t.int} %a, {t.number(t.result_bits)}\n%r = trunc {t.int} %r.down to {t.result}"


ZEXT = _pure("zext", 1, WIDER, _unsigned(int), _cast("zext"))
SEXT = _pure("sext", 1, WIDER, _signed(int), _cast("sext"))
TRUNC = _pure("trunc", 1, tuple((wide, narrow) for narrow, wide in WIDER), _unsigned(int), _cast("trunc"))
PACK = _pure("pack", 2, ((8, 16), (16, 32), (32, 64)), lambda n, _, a, b: a | b << n, _pack, "Low half first.")
HIGH = _pure("high", 1, ((16, 8), (32, 16), (64, 32)), lambda _, n, a: a >> n, _high, "The upper half.")

# Floats: IEEE 754, to nearest even, with denormals. A NaN that arithmetic makes has any sign and payload.


def _float(name: str, arity: int, evaluate: Callable[..., int], llvm: Template | str, summary: str = "") -> Operation:
    template = llvm if callable(llvm) else lambda t: _call(llvm, t.float, arity)
    commutative = name in ("fadd", "fmul", "fmin", "fmax")
    return _pure(
        name,
        arity,
        SAME_FLOAT,
        evaluate,
        template,
        summary,
        commutative=commutative,
        reads_floats=True,
        makes_float=True,
    )


def _real(function: Callable[..., float]) -> Callable[..., int]:
    """Rounding a double again is harmless for the five basic operations: it has over twice a float's digits."""
    return lambda bits, result, *operands: from_float(function(*(to_float(x, bits) for x in operands)), result)


def _float_instruction(opcode: str) -> Template:
    return lambda t: f"%r = {opcode} {t.float} %a, %b"


def _integral(function: Callable[[float], int]) -> Callable[..., int]:
    return _real(lambda x: math.copysign(function(x), x) if math.isfinite(x) else x)


def _fma(bits: int, _result: int, a: int, b: int, c: int) -> int:
    return numbers.fused_multiply_add(to_float(a, bits), to_float(b, bits), to_float(c, bits), bits)


def _float_comparison(name: str, predicate: str, function: Callable[[float, float], bool]) -> Operation:
    def evaluate(bits: int, _result: int, a: int, b: int) -> int:
        return function(to_float(a, bits), to_float(b, bits))

    return _pure(name, 2, ((32, 1), (64, 1)), evaluate, _float_instruction(f"fcmp {predicate}"), reads_floats=True)


def _flush(t: Types) -> str:
    magnitude = ones(t.bits - 1)
    return f"""%r.magnitude = and {t.int} %a, {t.number(magnitude)}
        %r.tiny = icmp slt {t.int} %r.magnitude, {t.number(1 << numbers.FRACTION_BITS[t.bits])}
        %r.drop = select {t.bool} %r.tiny, {t.int} %r.magnitude, {t.int} {t.number(0)}
        %r = xor {t.int} %a, %r.drop"""


def _to_integer(name: str, sign: str) -> Operation:
    def limits(bits: int) -> tuple[int, int]:
        return (~ones(bits - 1), ones(bits - 1)) if sign == "s" else (0, ones(bits))

    def evaluate(bits: int, result: int, a: int) -> int:
        return numbers.saturate(to_float(a, bits), *limits(result))

    def llvm(t: Types) -> str:
        if not t.lanes:
            return f"%r = call {t.result} @llvm.fpto{sign}i.sat({t.float} %a)"
        # LLVM takes vectors through the intrinsic one lane at a time.
        low, high = limits(t.result_bits)
        floor, ceiling = (t.number(f"{limit}.0", floating=True) for limit in (low, high + 1))
        return f"""%r.raw = fpto{sign}i {t.float} %a to {t.result}
            %r.inside = fcmp oge {t.float} %a, {floor}
            %r.below = fcmp olt {t.float} %a, {floor}
            %r.above = fcmp oge {t.float} %a, {ceiling}
            %r.outside = select {t.bool} %r.below, {t.result} {t.number(low, t.result_bits)}, {t.result} zeroinitializer
            %r.floored = select {t.bool} %r.inside, {t.result} %r.raw, {t.result} %r.outside
            %r = select {t.bool} %r.above, {t.result} {t.number(high, t.result_bits)}, {t.result} %r.floored"""

    return _pure(name, 1, ACROSS, evaluate, llvm, "Toward zero, saturating; a NaN gives 0.", reads_floats=True)


def _from_integer(name: str, sign: str) -> Operation:
    def evaluate(bits: int, result: int, a: int) -> int:
        return from_ratio(signed(a, bits) if sign == "s" else a, 1, result)

    return _pure(
        name, 1, ACROSS, evaluate, lambda t: f"%r = {sign}itofp {t.int} %a to {t.float_result}", makes_float=True
    )


FADD = _float("fadd", 2, _real(operator.add), _float_instruction("fadd"))
FSUB = _float("fsub", 2, _real(operator.sub), _float_instruction("fsub"))
FMUL = _float("fmul", 2, _real(operator.mul), _float_instruction("fmul"))
FDIV = _float("fdiv", 2, _real(numbers.divide), _float_instruction("fdiv"))
FMA = _float("fma", 3, _fma, "fma")
FSQRT = _float("fsqrt", 1, _real(lambda x: math.sqrt(x) if x >= 0 else math.nan), "sqrt")
FNEG = _float("fneg", 1, lambda n, _, a: a ^ 1 << (n - 1), lambda t: f"%r = fneg {t.float} %a", "Keeps NaN payloads.")
FABS = _float("fabs", 1, lambda n, _, a: a & ones(n - 1), "fabs", "Keeps NaN payloads.")
FMIN = _float("fmin", 2, _real(numbers.minimum), "minimumnum", "Any NaN loses, and -0 is below +0.")
FMAX = _float("fmax", 2, _real(lambda a, b: -numbers.minimum(-a, -b)), "maximumnum", "As fmin.")
FLOOR = _float("floor", 1, _integral(math.floor), "floor")
CEIL = _float("ceil", 1, _integral(math.ceil), "ceil")
FTRUNC = _float("ftrunc", 1, _integral(math.trunc), "trunc")
RINT = _float("rint", 1, _integral(round), "roundeven")
FLUSH = _pure(
    "flush",
    1,
    ((16, 16), *SAME_FLOAT),
    lambda n, _, a: a if (a & ones(n - 1)) >> numbers.FRACTION_BITS[n] else a & ~ones(n - 1),
    _flush,
    "A denormal becomes a zero of the same sign.",
)

FEQ = _float_comparison("feq", "oeq", operator.eq)
FNE = _float_comparison("fne", "une", operator.ne)
FLT = _float_comparison("flt", "olt", operator.lt)
FLE = _float_comparison("fle", "ole", operator.le)
UNORDERED = _float_comparison("unordered", "uno", lambda a, b: math.isnan(a) or math.isnan(b))

FCONVERT = _pure(
    "fconvert",
    1,
    ((16, 32), (32, 16), (32, 64), (64, 32)),
    _real(float),
    lambda t: f"%r = {'fpext' if t.bits < t.result_bits else 'fptrunc'} {t.float} %a to {t.float_result}",
    reads_floats=True,
    makes_float=True,
)
FTOS = _to_integer("ftos", "s")
FTOU = _to_integer("ftou", "u")
STOF = _from_integer("stof", "s")
UTOF = _from_integer("utof", "u")
