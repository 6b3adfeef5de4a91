"""Makes IR.

Wherever a method takes an `Operand`, a Python number stands for a constant as wide as the other operands:
an int for that bit pattern, a float for that float. The builder folds constants, reuses equal values within a
block, and keeps variables out of the code until a block ends, so front ends need not.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from hsapy.abi.launch import Service, Trap
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import Product
from hsapy.compiler.ir.model import Access, Atomic, Block, Kernel, Space, Value, Variable
from hsapy.compiler.ir.numbers import from_float, ones
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.jobs import Site

Operand = Value | int | float
Unary = Callable[["Builder", Value], Value]
Binary = Callable[["Builder", Operand, Operand], Value]

_LAUNCH_ADDRESSES = ("packet", "kernarg", "queue", "dispatch_id", "checks", "counts", "registers")


def _unary(operation: Operation) -> Unary:
    return lambda self, a: self.pure(operation, a.bits, (a,))


def _binary(operation: Operation, result_bits: int = 0) -> Binary:
    def build(self: Builder, a: Operand, b: Operand) -> Value:
        operands = (a, b) if type(a) is Value and type(b) is Value else self.alike(a, b)
        return self.pure(operation, result_bits or operands[0].bits, operands)

    return build


def _shift(operation: Operation) -> Binary:
    """The count may have any width."""

    def build(self: Builder, a: Operand, count: Operand) -> Value:
        value, count = self.alike(a, count)
        return self.pure(operation, value.bits, (value, self.resize(count, value.bits)))

    return build


def _float_unary(operation: Operation) -> Unary:
    return lambda self, a: self._floating(operation, (a,))


def _float_binary(operation: Operation) -> Binary:
    return lambda self, a, b: self._floating(operation, self.alike(a, b))


def _swapped(method: Binary) -> Binary:
    return lambda self, a, b: method(self, b, a)


class Builder:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.block = kernel.blocks[0]
        self.site = 0
        self._constants: dict[tuple[int, int], Value] = {}
        self._known: dict[tuple[Any, ...], Value] = {}
        self._held: dict[Variable, Value] = {}
        self._changed: dict[Variable, None] = {}
        self.true, self.false = self.constant(1, 1), self.constant(1, 0)

    def locate(self, site: Site) -> None:
        """Say which source instruction the following code comes from."""
        self.site = len(self.kernel.sites)
        self.kernel.sites.append(site)

    # Values

    def constant(self, bits: int, number: int | float) -> Value:
        pattern = from_float(number, bits) if isinstance(number, float) else int(number) & ones(bits)
        value = self._constants.get((bits, pattern))
        if value is None:
            value = self._constants[bits, pattern] = Value(op.CONSTANT, bits, (), pattern, True, 0)
        return value

    def undefined(self, bits: int) -> Value:
        return self._constants.setdefault((bits, -1), Value(op.UNDEFINED, bits, (), None, True, 0))

    def sized(self, operand: Operand, bits: int) -> Value:
        return operand if isinstance(operand, Value) else self.constant(bits, operand)

    def alike(self, *operands: Operand) -> tuple[Value, ...]:
        """Give numbers the width of the first value, or 32 bits if there is none."""
        bits = next((operand.bits for operand in operands if isinstance(operand, Value)), 32)
        return tuple([self.sized(operand, bits) for operand in operands])

    def pure(self, operation: Operation, bits: int, args: tuple[Value, ...]) -> Value:
        key = (operation, bits, args)
        value = self._known.get(key)
        if value is None:
            uniform = constant = True
            for arg in args:
                if arg.operation is not op.CONSTANT:
                    constant = False
                    uniform = uniform and arg.uniform
            if constant:
                return self.constant(bits, operation.evaluate(args[-1].bits, bits, *[arg.attribute for arg in args]))
            value = self._known[key] = Value(operation, bits, args, None, uniform, self.site)
            self.block.values.append(value)
        return value

    def emit(self, operation: Operation, bits: int, args: tuple[Value, ...] = (), attribute: Any = None) -> Value:
        """Any operation but a phi, `get` or `set`."""
        if operation.kind == "pure":
            return self.pure(operation, bits, args)
        key = (operation, bits, args, attribute)
        value = self._known.get(key)
        if value is None:
            value = Value(operation, bits, args, attribute, False, self.site)
            value.uniform = is_uniform(value)
            self.block.values.append(value)
            if operation.kind in ("fixed", "wave"):
                self._known[key] = value
        return value

    # Variables

    def get(self, variable: Variable) -> Value:
        value = self._held.get(variable)
        if value is None:
            value = self._held[variable] = Value(op.GET, variable.bits, (), variable, variable.uniform, self.site)
            self.block.values.append(value)
        return value

    def set(self, variable: Variable, value: Operand) -> None:
        self._held[variable] = self.sized(value, variable.bits)
        self._changed[variable] = None

    # Control flow. After `jump`, `branch`, `switch` or `end`, `start` a block before building more.

    def new_block(self) -> Block:
        self.kernel.blocks.append(Block())
        return self.kernel.blocks[-1]

    def start(self, block: Block) -> None:
        self.block = block
        self._known, self._held, self._changed = {}, {}, {}

    def jump(self, target: Block) -> None:
        self.leave(None, [target])

    def branch(self, condition: Value, taken: Block, otherwise: Block) -> None:
        if condition.operation is op.CONSTANT or taken is otherwise:
            self.jump(otherwise if condition.attribute == 0 else taken)
        else:
            self.leave(condition, [taken, otherwise])

    def switch(self, selector: Value, cases: Mapping[int, Block], default: Block) -> None:
        """The cases are unsigned."""
        keys = sorted(cases)
        if len(keys) <= 1:
            self.branch(
                self.eq(selector, keys[0]) if keys else self.false, cases[keys[0]] if keys else default, default
            )
            return
        halves = keys[: len(keys) // 2], keys[len(keys) // 2 :]
        blocks = self.new_block(), self.new_block()
        self.branch(self.ult(selector, halves[1][0]), *blocks)
        for block, half in zip(blocks, halves, strict=True):
            self.start(block)
            self.switch(selector, {key: cases[key] for key in half}, default)

    def end(self) -> None:
        self._changed.clear()
        self.leave(None, [])

    def leave(self, condition: Value | None, targets: list[Block]) -> None:
        block = self.block
        for variable in self._changed:
            value = self._held[variable]
            if value.operation is not op.GET or value.attribute is not variable or value not in block.values:
                block.values.append(Value(op.SET, 0, (value,), variable, value.uniform, self.site))
        block.condition, block.targets, block.site = condition, targets, self.site

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """Build code that runs only if the condition holds. Results leave it through variables."""
        body, after = self.new_block(), self.new_block()
        self.branch(condition, body, after)
        self.start(body)
        yield
        self.jump(after)
        self.start(after)

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        head, body, after = self.new_block(), self.new_block(), self.new_block()
        self.jump(head)
        self.start(head)
        self.branch(condition(), body, after)
        self.start(body)
        yield
        self.jump(head)
        self.start(after)

    # Integers and booleans

    add, sub, mul = _binary(ar.ADD), _binary(ar.SUB), _binary(ar.MUL)
    umulh, smulh = _binary(ar.UMULH), _binary(ar.SMULH)
    udiv, sdiv, urem, srem = _binary(ar.UDIV), _binary(ar.SDIV), _binary(ar.UREM), _binary(ar.SREM)
    and_, or_, xor = _binary(ar.AND), _binary(ar.OR), _binary(ar.XOR)
    shl, lshr, ashr = _shift(ar.SHL), _shift(ar.LSHR), _shift(ar.ASHR)
    umin, umax, smin, smax = _binary(ar.UMIN), _binary(ar.UMAX), _binary(ar.SMIN), _binary(ar.SMAX)
    uadd_sat, sadd_sat = _binary(ar.UADD_SAT), _binary(ar.SADD_SAT)
    usub_sat, ssub_sat = _binary(ar.USUB_SAT), _binary(ar.SSUB_SAT)
    udot, sdot, sudot = _binary(ar.UDOT), _binary(ar.SDOT), _binary(ar.SUDOT)
    clz, ctz, popcount, reverse = _unary(ar.CLZ), _unary(ar.CTZ), _unary(ar.POPCOUNT), _unary(ar.REVERSE)
    eq, ne, carry = _binary(ar.EQ, 1), _binary(ar.NE, 1), _binary(ar.CARRY, 1)  # Compare booleans with xor.
    ult, ule, slt, sle = _binary(ar.ULT, 1), _binary(ar.ULE, 1), _binary(ar.SLT, 1), _binary(ar.SLE, 1)
    ugt, uge, sgt, sge = _swapped(ult), _swapped(ule), _swapped(slt), _swapped(sle)

    def not_(self, a: Value) -> Value:
        return self.xor(a, -1)

    def neg(self, a: Value) -> Value:
        return self.sub(0, a)

    def funnel(self, high: Operand, low: Operand, count: Operand) -> Value:
        operands = self.alike(high, low, count)
        return self.pure(ar.FUNNEL, operands[0].bits, operands)

    def select(self, condition: Value, a: Operand, b: Operand) -> Value:
        chosen, other = (a, b) if type(a) is Value and type(b) is Value else self.alike(a, b)
        if condition.operation is op.CONSTANT or chosen is other:
            return other if condition.attribute == 0 else chosen
        return self.pure(ar.SELECT, chosen.bits, (condition, chosen, other))

    def rarely(self, condition: Value, careful: Operand, usual: Operand) -> Value:
        """A select whose first alternative is costly and seldom chosen."""
        return self.select(self.pure(ar.RARE, 1, (condition,)), careful, usual)

    def resize(self, a: Value, bits: int, *, signed: bool = False) -> Value:
        """Cut or extend to a width."""
        if a.bits == bits:
            return a
        if a.operation in (ar.PACK, ar.ZEXT, ar.SEXT) and a.args[0].bits == bits:
            return a.args[0]
        return self.pure(ar.TRUNC if bits < a.bits else ar.SEXT if signed else ar.ZEXT, bits, (a,))

    def low(self, a: Value) -> Value:
        return self.resize(a, a.bits // 2)

    def high(self, a: Value) -> Value:
        return a.args[1] if a.operation is ar.PACK else self.pure(ar.HIGH, a.bits // 2, (a,))

    def pack(self, low: Operand, high: Operand) -> Value:
        low, high = self.alike(low, high)
        if high.operation is ar.HIGH and low.operation is ar.TRUNC and low.args[0] is high.args[0]:
            return low.args[0]
        return self.pure(ar.PACK, 2 * low.bits, (low, high))

    # Floats of 16, 32 and 64 bits

    fadd, fsub = _float_binary(ar.FADD), _float_binary(ar.FSUB)
    fmul, fdiv = _float_binary(ar.FMUL), _float_binary(ar.FDIV)
    fmin, fmax = _float_binary(ar.FMIN), _float_binary(ar.FMAX)
    fsqrt, rint, ftrunc = _float_unary(ar.FSQRT), _float_unary(ar.RINT), _float_unary(ar.FTRUNC)
    floor, ceil, flush = _float_unary(ar.FLOOR), _float_unary(ar.CEIL), _unary(ar.FLUSH)
    feq, fne, unordered = _float_binary(ar.FEQ), _float_binary(ar.FNE), _float_binary(ar.UNORDERED)
    flt, fle = _float_binary(ar.FLT), _float_binary(ar.FLE)  # Of the comparisons, only fne holds for a NaN.
    fgt, fge = _swapped(flt), _swapped(fle)

    def _floating(self, operation: Operation, args: tuple[Value, ...]) -> Value:
        if args[0].bits != 16:
            return self.pure(operation, args[0].bits if operation.makes_float else 1, args)
        result = self._floating(operation, tuple([self.fconvert(arg, 32) for arg in args]))
        return self.fconvert(result, 16) if operation.makes_float else result

    def fma(self, a: Operand, b: Operand, c: Operand) -> Value:
        operands = self.alike(a, b, c)
        if operands[0].bits != 16:
            return self._floating(ar.FMA, operands)
        x, y, z = (self.fconvert(operand, 32) for operand in operands)
        product = self.fmul(x, y)  # It is exact.
        total = self.fadd(product, z)
        # One term is what the sum lost. The other is 0, or has its sign.
        lost = self.fadd(self.fsub(z, self.fsub(total, product)), self.fsub(product, self.fsub(total, z)))
        outward = self.fmul(lost, total)
        return self.fconvert(self._to_odd(total, self.flt(outward, 0.0), self.fgt(outward, 0.0)), 16)

    def fneg(self, a: Value) -> Value:
        return self.xor(a, 0x8000) if a.bits == 16 else self.pure(ar.FNEG, a.bits, (a,))

    def fabs(self, a: Value) -> Value:
        return self.and_(a, 0x7FFF) if a.bits == 16 else self.pure(ar.FABS, a.bits, (a,))

    def copysign(self, magnitude: Operand, sign: Value) -> Value:
        top = 1 << (sign.bits - 1)
        return self.or_(self.and_(self.sized(magnitude, sign.bits), top - 1), self.and_(sign, top))

    def fconvert(self, a: Value, bits: int) -> Value:
        if a.bits == bits:
            return a
        if (a.bits, bits) == (16, 64):
            a = self.fconvert(a, 32)
        elif (a.bits, bits) == (64, 16):
            a = self.narrow_to_odd(a)
        return self.pure(ar.FCONVERT, bits, (a,))

    def narrow_to_odd(self, double: Value) -> Value:
        """A float that rounds to any narrower format, in any direction, as the double itself would."""
        nearest = self.fconvert(double, 32)
        wanted, got = self.fabs(double), self.fabs(self.fconvert(nearest, 64))
        return self._to_odd(nearest, self.fgt(got, wanted), self.flt(got, wanted))

    def _to_odd(self, nearest: Value, too_large: Value, too_small: Value) -> Value:
        inexact = self.or_(too_large, too_small)
        return self.or_(self.add(nearest, self.resize(too_large, 32, signed=True)), self.resize(inexact, 32))

    def to_integer(self, a: Value, bits: int, *, signed: bool) -> Value:
        """Toward zero, saturating; a NaN gives 0."""
        result = self.pure(ar.FTOS if signed else ar.FTOU, max(bits, 32), (self.fconvert(a, max(a.bits, 32)),))
        if bits < 32:
            most = ones(bits - signed)
            result = self.smax(self.smin(result, most), ~most) if signed else self.umin(result, most)
        return self.resize(result, bits)

    def to_float(self, a: Value, bits: int, *, signed: bool) -> Value:
        wide = self.resize(a, max(a.bits, 32), signed=signed)
        # Any integer that a float must round is too large for a half.
        return self.fconvert(self.pure(ar.STOF if signed else ar.UTOF, max(bits, 32), (wide,)), bits)

    # Where the wave is; 32 bits unless an address

    def launch(self, field: str, index: int = 0) -> Value:
        return self.emit(op.LAUNCH, 64 if field in _LAUNCH_ADDRESSES else 32, (), (field, index))

    def symbol(self, index: int) -> Value:
        return self.emit(op.SYMBOL, 64, (), index)

    def group_id(self, dimension: int) -> Value:
        return self.emit(op.GROUP_ID, 32, (), dimension)

    def local_id(self, dimension: int) -> Value:
        return self.emit(op.LOCAL_ID, 32, (), dimension)

    def global_id(self, dimension: int) -> Value:
        first = self.mul(self.group_id(dimension), self.launch("group_size", dimension))
        return self.add(first, self.local_id(dimension))

    def current_group_size(self, dimension: int) -> Value:
        """Less than the launch's group size in a partial group."""
        size = self.launch("group_size", dimension)
        return self.umin(size, self.sub(self.launch("grid_size", dimension), self.mul(self.group_id(dimension), size)))

    def wave_id(self) -> Value:
        return self.emit(op.WAVE_ID, 32)

    def lane_id(self) -> Value:
        return self.emit(op.LANE_ID, 32)

    def unit(self) -> Value:
        return self.emit(op.UNIT, 32)

    # Across lanes

    def active(self) -> Value:
        return self.emit(op.ACTIVE, 1)

    def ballot(self, mask: Value) -> Value:
        if mask.operation is op.LANE_BIT and self.kernel.form == "wave":
            return mask.args[0]
        return self.emit(op.BALLOT, self.kernel.wave_size, (mask,))

    def lane_bit(self, ballot: Value) -> Value:
        if ballot.operation is op.BALLOT and self.kernel.form == "wave":
            return ballot.args[0]
        if ballot.operation is op.CONSTANT and ballot.attribute in (0, ones(ballot.bits)):
            return self.constant(1, ballot.attribute)
        return self.emit(op.LANE_BIT, 1, (ballot,))

    def any(self, mask: Value) -> Value:
        return self.emit(op.ANY, 1, (mask,))

    def occupied(self, mask: Value) -> Value:
        return self.emit(op.OCCUPIED, 1, (mask,))

    def first_lane(self, value: Value, mask: Value | None = None) -> Value:
        return value if value.uniform else self.emit(op.FIRST_LANE, value.bits, (value, mask or self.true))

    def read_lane(self, value: Value, lane: Operand) -> Value:
        return value if value.uniform else self.emit(op.READ_LANE, value.bits, (value, self.sized(lane, 32)))

    def write_lane(self, old: Value, lane: Operand, new: Operand) -> Value:
        return self.emit(op.WRITE_LANE, old.bits, (old, self.sized(lane, 32), self.sized(new, old.bits)))

    def permute(self, value: Value, lane: Value) -> Value:
        return self.read_lane(value, lane) if lane.uniform else self.emit(op.PERMUTE, value.bits, (value, lane))

    def product(self, product: Product, a: Sequence[Value], b: Sequence[Value], c: Sequence[Value]) -> list[Value]:
        """The values of A B + C."""
        whole = self.emit(op.PRODUCT, product.bits, (*a, *b, *c), product)
        return [self.emit(op.PART, product.bits, (whole,), item) for item in range(product.totals)]

    # Memory and control. With no mask, all lanes take part.

    def load(
        self, space: Space, bits: int, address: Value, mask: Value | None = None, *, coherent: bool = False
    ) -> Value:
        return self.emit(op.LOAD, bits, (address, mask or self.true), Access(space, coherent))

    def store(
        self, space: Space, address: Value, value: Value, mask: Value | None = None, *, coherent: bool = False
    ) -> None:
        self.emit(op.STORE, 0, (address, value, mask or self.true), Access(space, coherent))

    def atomic(
        self,
        space: Space,
        kind: Atomic,
        address: Value,
        operand: Value,
        mask: Value | None = None,
        *,
        system: bool = False,
    ) -> Value:
        """Relaxed, like every coherent access: order it with fences. Private memory has no atomics."""
        return self.emit(
            op.ATOMIC, operand.bits, (address, operand, mask or self.true), Access(space, True, kind, system)
        )

    def compare_swap(
        self,
        space: Space,
        address: Value,
        expected: Value,
        new: Value,
        mask: Value | None = None,
        *,
        system: bool = False,
    ) -> Value:
        args = (address, expected, new, mask or self.true)
        return self.emit(op.COMPARE_SWAP, new.bits, args, Access(space, True, None, system))

    def fence(self, scope: Literal["wave", "group", "agent", "system"]) -> None:
        self.emit(op.FENCE, 0, (), scope)

    def barrier(self) -> None:
        self.emit(op.BARRIER, 0)

    def sleep(self) -> None:
        """Give way now. A loop around a coherent load or an atomic needs no call: a pass makes it pause."""
        self.emit(op.PAUSE, 0, (), True)

    def trap(self, kind: Trap, mask: Value | None = None, details: Sequence[Operand] = ()) -> None:
        first, second = (self.resize(self.sized(detail, 64), 64) for detail in (*details, 0, 0)[:2])
        self.emit(op.TRAP, 0, (first, second, mask or self.true), kind)

    def service(self, which: Service, a: Operand = 0, b: Operand = 0, mask: Value | None = None) -> Value:
        return self.emit(op.SERVICE, 64, (self.sized(a, 64), self.sized(b, 64), mask or self.true), which)


def is_uniform(value: Value) -> bool:
    """Whether a value is uniform, given what its operands are. Not for a phi or `get`."""
    operation = value.operation
    if operation.uniformity != "operands":
        return operation.uniformity == "always"
    if operation is op.LOAD:
        return value.args[0].uniform and value.attribute.space != "private"
    return all(arg.uniform for arg in value.args)
