"""Values as LLVM scalars and vectors."""

from hsapy.compiler.cpu.optimised.forms import Aspect, Form, Forms
from hsapy.compiler.cpu.optimised.hoping import AGREED
from hsapy.compiler.cpu.optimised.machines import Machine
from hsapy.compiler.cpu.optimised.strides import Pattern, Strides
from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.instantiate import instantiate
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.ir.operation import Operation, Types
from hsapy.compiler.section import Section, literal

_DIVISIONS = (ar.UDIV, ar.SDIV, ar.UREM, ar.SREM)


class Values:
    """Floats are kept as integers. A mask's lanes have `mask_bits` bits, all set or all clear."""

    def __init__(self, kernel: Kernel, strides: Strides, machine: Machine, suspends: bool) -> None:
        self.strides = strides
        self.layout = strides.layout
        self.lanes = strides.layout.lanes
        self.machine = machine
        self.mask_bits = machine.mask_bits
        self.record_fields: dict[Value, int] = {}
        self.seldom_used = seldom_used(kernel)
        checked = {*strides.assumed, *(value for value in kernel.values() if value.operation is AGREED)}
        self.forms = Forms(kernel, self.type_of, suspends, checked)

    def type_of(self, form: Form) -> str:
        if form.aspect is Aspect.RECORDS:
            return f"<{self.lanes * self.record_fields[form.value]} x i{form.value.bits}>"
        if form.aspect is Aspect.VECTOR:
            return self.vector_type(form.value.bits)
        if form.aspect is Aspect.RECIPROCAL:
            return "i32"
        return f"i{form.value.bits if form.aspect is Aspect.FIRST else 64 if form.aspect is Aspect.BITS else 1}"

    def element_bits(self, bits: int) -> int:
        return self.mask_bits if bits == 1 else bits

    def vector_type(self, bits: int) -> str:
        return f"<{self.lanes} x i{self.element_bits(bits)}>"

    def rows_of(self, *patterns: Pattern) -> range:
        return range(self.layout.rows if any(pattern.by_rows for pattern in patterns) else 1)

    def first(self, code: Section, value: Value, row: int = 0) -> str:
        """The first lane of a row, of a value with a pattern or a predictable mask. No guess can make it wrong."""
        if value.operation in (op.CONSTANT, op.UNDEFINED):
            number = value.attribute or 0
            return ("false", "true")[number] if value.bits == 1 else str(signed(number, value.bits))
        pattern = self.strides.exact(value)
        if not pattern or pattern.by_rows or not row:
            if value in self.strides.assumed:
                self.forms.name(Form(value, Aspect.HOLDS))
            return self.forms.use(code, Form(value, Aspect.FIRST, row))
        offset = pattern.offsets[row * self.layout.columns]
        return code.let(f"add i{value.bits} {self.first(code, value)}, {offset}") if offset else self.first(code, value)

    def vector(self, code: Section, value: Value) -> str:
        if value.operation in (op.CONSTANT, op.UNDEFINED):
            number = signed(value.attribute or 0, value.bits)
            return f"splat (i{self.element_bits(value.bits)} {number})"
        pattern = self.strides.exact(value)
        if not pattern:
            return self.forms.use(code, Form(value, Aspect.VECTOR))
        if value not in code.memo:
            code.memo[value] = self._spread(code, value, pattern)
        return code.memo[value]

    def _spread(self, code: Section, value: Value, pattern: Pattern) -> str:
        bits, firsts = self.element_bits(value.bits), [self.first(code, value, row) for row in self.rows_of(pattern)]
        if bits != value.bits:
            firsts = [code.let(f"sext i1 {first} to i{bits}") for first in firsts]
        vector = code.repeat(bits, firsts, self.lanes // len(firsts))
        return (
            vector
            if pattern.flat
            else code.let(f"add {self.vector_type(bits)} {vector}, {literal(bits, pattern.offsets)}")
        )

    def rare_vector(self, code: Section, value: Value) -> str:
        """For a path that is seldom taken: what the usual path does with scalars is computed here."""
        guessed = self.strides.is_predictable(value) if value.bits == 1 else value in self.strides.guesses
        if self.strides.exact(value) or not (guessed or value in self.seldom_used):
            return self.vector(code, value)
        if value not in code.memo:
            code.memo[value] = self.compute_vector(code, value, [self.rare_vector(code, arg) for arg in value.args])
        return code.memo[value]

    def booleans(self, code: Section, mask: str) -> str:
        return mask if self.mask_bits == 1 else code.let(f"icmp slt {self.vector_type(1)} {mask}, zeroinitializer")

    def from_booleans(self, code: Section, booleans: str) -> str:
        return (
            booleans
            if self.mask_bits == 1
            else code.let(f"sext <{self.lanes} x i1> {booleans} to {self.vector_type(1)}")
        )

    def compute_first(self, code: Section, value: Value, row: int) -> str:
        """Of a pure operation."""
        operands = [self.first(code, arg, row) for arg in value.args]
        return apply(code, value.operation, value.args[-1].bits, value.bits, 0, operands)

    def compare(self, code: Section, comparison: Value) -> str:
        """As booleans."""
        operands = [self.vector(code, arg) for arg in comparison.args]
        return apply(code, comparison.operation, comparison.args[0].bits, 1, self.lanes, operands)

    def compute_vector(self, code: Section, value: Value, operands: list[str]) -> str:
        """Of a pure operation."""
        operation, bits, result_bits = value.operation, value.args[-1].bits, value.bits
        if (
            operation in _DIVISIONS
            and value.args[1].operation is op.CONSTANT
            and signed(value.args[1].attribute, bits) > 0
        ):
            return code.let(f"{operation.name} {self.vector_type(bits)} {operands[0]}, {operands[1]}")
        if (
            operation in (ar.UDIV, ar.UREM)
            and bits == 32
            and value.args[1] in self.forms.home
            and self.strides.uniform(value.args[1])
        ):
            return self._divide(code, value, *operands)
        if operation is ar.ULT and all(map(self.strides.facts.never_negative, value.args)):
            operation = ar.SLT  # Which AVX2 has.
        if operation is ar.SELECT and bits == self.mask_bits and _counts(value):
            return code.let(f"sub {self.vector_type(bits)} {operands[2]}, {operands[0]}")
        if operation is ar.SELECT or bits == 1 != result_bits:
            operands = [self.booleans(code, operands[0]), *operands[1:]]
        if bits == result_bits == 1:
            return apply(code, operation, self.mask_bits, self.mask_bits, self.lanes, operands)
        result = apply(code, operation, bits, result_bits, self.lanes, operands)
        return self.from_booleans(code, result) if result_bits == 1 else result

    def _divide(self, code: Section, value: Value, dividend: str, divisor: str) -> str:
        """By the reciprocal, which leaves the quotient at most one too small."""

        def step(operation: Operation, *operands: str) -> str:
            return apply(code, operation, 32, 1 if operation is ar.ULT else 32, self.lanes, list(operands))

        reciprocal = code.repeat(32, [self.forms.use(code, Form(value.args[1], Aspect.RECIPROCAL))], self.lanes)
        divisor, quotient = step(ar.UMAX, divisor, "splat (i32 1)"), step(ar.UMULH, dividend, reciprocal)
        rest = step(ar.SUB, dividend, step(ar.MUL, quotient, divisor))
        if value.operation is ar.UREM:
            return step(ar.UMIN, rest, step(ar.SUB, rest, divisor))
        return step(ar.SELECT, step(ar.ULT, rest, divisor), quotient, step(ar.ADD, quotient, "splat (i32 1)"))


def _counts(choice: Value) -> bool:
    """Whether a select adds one in the lanes of its condition."""
    match choice.args:
        case _, Value(ar.ADD, (counter, Value(op.CONSTANT, _, 1))), kept:
            return counter is kept and choice.bits > 1
    return False


def seldom_used(kernel: Kernel) -> set[Value]:
    """The arithmetic that serves only the first alternatives of selects on a rare condition."""
    values = list(kernel.values())
    usual = {block.condition for block in kernel.blocks} | {
        arg for v in values if v.operation is op.PHI for arg in v.args
    }
    found = set()
    for value in reversed(values):
        if value.operation.kind == "pure" and value not in usual:
            found.add(value)
        elif value.operation is ar.SELECT and value.args[0].operation is ar.RARE:
            usual.update((value.args[0].args[0], value.args[2]))
        else:
            usual.update(value.args)
    return found


def apply(code: Section, operation: Operation, bits: int, result_bits: int, lanes: int, operands: list[str]) -> str:
    code.do(instantiate(operation, Types(bits, result_bits, lanes), operands, result := code.name()))
    return result
