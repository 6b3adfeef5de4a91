"""Scalar answers about whole waves: whether a guess holds, and whether a mask is full or empty."""

from collections.abc import Sequence

from hsapy.compiler.cpu.optimised.forms import Aspect, Form
from hsapy.compiler.cpu.optimised.hoping import GIVE_UP
from hsapy.compiler.cpu.optimised.strides import Guess, Pattern, magnitude_of, sign_among
from hsapy.compiler.cpu.optimised.values import Values, apply
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.section import Section

_ORDERS = (ar.ULT, ar.ULE, ar.SLT, ar.SLE)
_NEGATED = {"ult": "uge", "ule": "ugt", "slt": "sge", "sle": "sgt"}
# The comparison that holds where the first operand is chosen.
_CHOOSES_FIRST = {ar.UMIN: (ar.ULE, True), ar.SMIN: (ar.SLE, True), ar.UMAX: (ar.ULT, False), ar.SMAX: (ar.SLT, False)}


class Checks:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.forms = values.forms
        self.strides = values.strides

    def holds(self, code: Section, value: Value) -> str:
        return "true" if self.strides.exact(value) else self.forms.use(code, Form(value, Aspect.HOLDS))

    def surely(self, code: Section, mask: Value, truth: bool) -> str:
        """If this is true, the mask is `truth` in all lanes."""
        if mask.operation in (op.CONSTANT, op.UNDEFINED):
            return "true" if bool(mask.attribute) == truth else "false"
        return self.forms.use(code, Form(mask, Aspect.ALL if truth else Aspect.NONE))

    def any(self, code: Section, mask: Value) -> str:
        return (
            self.values.first(code, mask)
            if self.strides.uniform(mask)
            else self.forms.use(code, Form(mask, Aspect.ANY))
        )

    def bits(self, code: Section, mask: Value) -> str:
        if mask.operation in (op.CONSTANT, op.UNDEFINED):
            return str(ones(self.values.lanes) if mask.attribute else 0)
        return self.forms.use(code, Form(mask, Aspect.BITS))

    def rare_bits(self, code: Section, mask: Value) -> str:
        if mask.operation.kind == "pure" and self.strides.is_predictable(mask):
            return self._bits_of(code, self.values.rare_vector(code, mask))
        return self.bits(code, mask)

    def agreed(self, code: Section, mask: Value) -> str:
        full = self.surely(code, mask, True)
        with code.unless(full, likely=False):
            code.require(self._compute_surely(code, mask, False), GIVE_UP)
        return full

    def mostly_true(self, code: Section, comparison: Value) -> str:
        """The vector of a predictable comparison that costs more than a branch."""
        full = self._compare(code, comparison.operation, comparison.args, True)
        return code.either(
            full,
            self.values.vector_type(1),
            lambda: [f"splat (i{self.values.mask_bits} -1)"],
            lambda: [self.values.rare_vector(code, comparison)],
            likely=False,
        )[0]

    def compute(self, code: Section, form: Form) -> str:
        match form.aspect:
            case Aspect.RECIPROCAL:
                return apply(code, ar.UDIV, 32, 32, 0, ["-1", self.values.first(code, form.value)])
            case Aspect.HOLDS:
                return self._compute_holds(code, form.value)
            case Aspect.BITS:
                return self._compute_bits(code, form.value)
            case Aspect.ANY:
                return self._compute_any(code, form.value)
        return self._compute_surely(code, form.value, form.aspect is Aspect.ALL)

    def _compute_bits(self, code: Section, mask: Value) -> str:
        if self.strides.exact(mask) or not self.strides.is_predictable(mask):
            return self._bits_of(code, self.values.vector(code, mask))
        return code.either(
            self.surely(code, mask, True),
            "i64",
            lambda: [str(ones(self.values.lanes))],
            lambda: [self._bits_of(code, self.values.rare_vector(code, mask))],
        )[0]

    def _bits_of(self, code: Section, vector: str) -> str:
        lanes = self.values.lanes
        bits = code.let(f"bitcast <{lanes} x i1> {self.values.booleans(code, vector)} to i{lanes}")
        return bits if lanes == 64 else code.let(f"zext i{lanes} {bits} to i64")

    def reduce(self, code: Section, vector: str, logic: str, width: int = 0) -> str:
        """The lanes' signs. Fold the vector to one register first, which is cheaper than collecting every bit."""
        lanes, width = self.values.lanes, width or self.values.mask_bits
        while lanes * width > 256:
            kind, lanes = f"<{lanes} x i{width}>", lanes // 2
            low, high = code.shuffle(kind, vector, range(lanes)), code.shuffle(kind, vector, range(lanes, 2 * lanes))
            vector = code.let(f"{logic} <{lanes} x i{width}> {low}, {high}")
        booleans = code.let(f"icmp slt <{lanes} x i{width}> {vector}, zeroinitializer")
        bits = code.let(f"bitcast <{lanes} x i1> {booleans} to i{lanes}")
        return code.let(f"icmp eq i{lanes} {bits}, -1" if logic == "and" else f"icmp ne i{lanes} {bits}, 0")

    def _compute_any(self, code: Section, mask: Value) -> str:
        if self._is_decidable(mask):
            return code.let(f"xor i1 {self.surely(code, mask, False)}, true")
        if not self.strides.is_predictable(mask):
            return self.reduce(code, self.values.vector(code, mask), "or")
        full = self.surely(code, mask, True)
        agree = code.let(f"or i1 {full}, {self.surely(code, mask, False)}")
        return code.either(
            agree, "i1", lambda: [full], lambda: [self.reduce(code, self.values.rare_vector(code, mask), "or")]
        )[0]

    def _is_decidable(self, mask: Value) -> bool:
        """Whether `surely` is never false needlessly."""
        if self.strides.exact(mask):
            return True
        if mask.operation is ar.XOR and mask.args[1].operation is op.CONSTANT:
            mask = mask.args[0]
        if mask.operation not in _ORDERS or not self.strides.is_predictable(mask):
            return False
        return all((pattern := self.strides.exact(arg)) and self._never_wraps(arg, pattern) for arg in mask.args)

    def _compute_surely(self, code: Section, mask: Value, truth: bool) -> str:
        strides, operation = self.strides, mask.operation
        if pattern := strides.exact(mask):
            rows = [self.values.first(code, mask, row) for row in self.values.rows_of(pattern)]
            return code.both(*[row if truth else code.let(f"xor i1 {row}, true") for row in rows])
        predictable = [arg for arg in mask.args if arg.bits == 1 and strides.is_predictable(arg)]
        if operation is ar.XOR and mask.args[1].operation is op.CONSTANT:
            return self.surely(code, mask.args[0], truth != bool(mask.args[1].attribute))
        if operation in (ar.AND, ar.OR) and predictable:
            if truth == (operation is ar.AND):
                return code.both(*[self.surely(code, arg, truth) for arg in mask.args])
            answers = [self.surely(code, arg, truth) for arg in predictable]
            return code.let(f"or i1 {answers[0]}, {answers[-1]}")
        if strides.is_predictable(mask):
            return self._compare(code, operation, mask.args, truth)
        if mask.operation.kind == "pure" and mask.args[0].bits == 64 and self.values.mask_bits > 1:
            # A comparison's lanes are as wide as its operands, and need not be narrowed for this.
            booleans, width = self.values.compare(code, mask), 64
            vector = code.let(f"sext <{self.values.lanes} x i1> {booleans} to {self.values.vector_type(64)}")
        else:
            vector, width = self.values.vector(code, mask), 0
        found = self.reduce(code, vector, "and" if truth else "or", width)
        return found if truth else code.let(f"xor i1 {found}, true")

    def _pattern(self, value: Value, by_rows: bool = False) -> Pattern:
        pattern = self.strides.likely(value)
        assert pattern
        return self.strides.in_rows(pattern) if by_rows else pattern

    def _compare(self, code: Section, operation: Operation, operands: Sequence[Value], truth: bool) -> str:
        a, b = operands
        by_rows = (
            not (self._pattern(a).uniform or self._pattern(b).uniform)
            or self._pattern(a).by_rows
            or self._pattern(b).by_rows
        )
        left_varies = self._pattern(b, by_rows).flat
        varying, limit = (a, b) if left_varies else (b, a)
        pattern, kind = self._pattern(varying, by_rows), f"i{a.bits}"
        answers = [self.holds(code, a), self.holds(code, b)]
        for row in self.values.rows_of(pattern):
            low, high = self._ends(code, varying, pattern, row)
            bound = self.values.first(code, limit, row)
            if operation in _ORDERS:
                end = high if truth == left_varies else low
                predicate = operation.name if truth else _NEGATED[operation.name]
                answers.append(
                    code.let(f"icmp {predicate} {kind} " + (f"{end}, {bound}" if left_varies else f"{bound}, {end}"))
                )
                answers.append(self._no_wrap(code, varying, pattern, row, operation.name[0]))
            elif truth == (operation is ar.NE):
                distance = code.let(f"sub {kind} {bound}, {low}")
                answers.append(code.let(f"icmp ugt {kind} {distance}, {max(pattern.offsets) - min(pattern.offsets)}"))
            else:
                answers.append(code.let(f"icmp eq {kind} {low}, {bound}") if pattern.flat else "false")
        return code.both(*answers)

    def _ends(self, code: Section, value: Value, pattern: Pattern, row: int) -> tuple[str, str]:
        """The least and the greatest lane of a row, or of the wave if the pattern is not by rows."""
        first, count = self.values.first(code, value, row), self.values.lanes // len(self.values.rows_of(pattern))
        offsets = pattern.offsets[row * count : (row + 1) * count]
        low, high = (
            code.let(f"add i{value.bits} {first}, {offset}") if offset else first
            for offset in (min(offsets), max(offsets))
        )
        return low, high

    def _never_wraps(self, value: Value, pattern: Pattern) -> bool:
        return pattern.span_bits <= min(pattern.alignment, value.bits - 1) or self.strides.facts.never_negative(value)

    def _no_wrap(self, code: Section, value: Value, pattern: Pattern, row: int, sign: str) -> str:
        if self._never_wraps(value, pattern):
            return "true"
        low, _ = self._ends(code, value, pattern, row)
        room = ones(value.bits - (sign == "s")) - (max(pattern.offsets) - min(pattern.offsets))
        return code.let(f"icmp {sign}le i{value.bits} {low}, {room}")

    def _in_one_period(self, code: Section, value: Value, row: int) -> str:
        (a, b), kind, operation = value.args, f"i{value.bits}", value.operation
        pattern, number = self._pattern(a), self.values.first(code, b)
        low, high = self._ends(code, a, pattern, row)
        if operation in (ar.LSHR, ar.ASHR):
            return code.let(
                f"icmp ule {kind} {code.let(f'xor {kind} {low}, {high}')}, {ones(b.attribute % value.bits)}"
            )
        if operation is ar.AND:
            gaps = code.let(f"and {kind} {number}, {code.let(f'add {kind} {number}, 1')}")
            differing = code.let(f"xor {kind} {low}, {high}")
            return code.both(code.let(f"icmp eq {kind} {gaps}, 0"), code.let(f"icmp ule {kind} {differing}, {number}"))
        column, span = (
            apply(code, ar.UREM, value.bits, value.bits, 0, [low, number]),
            max(pattern.offsets) - min(pattern.offsets),
        )
        return code.both(
            code.let(f"icmp sgt {kind} {number}, 0"),
            code.let(f"icmp ule {kind} {low}, {ones(value.bits - 1) - span}"),
            code.let(f"icmp ugt {kind} {code.let(f'sub {kind} {number}, {column}')}, {span}"),
        )

    def _compute_holds(self, code: Section, value: Value) -> str:
        guess, a = self.strides.assumed.get(value) or self.strides.guesses[value], value.args[0]
        answers = [self.holds(code, arg) for arg in value.args if arg.bits > 1]
        if guess is Guess.NO_WRAP:
            pattern, sign = self._pattern(a), "s" if value.operation is ar.SEXT else "u"
            answers += [self._no_wrap(code, a, pattern, row, sign) for row in self.values.rows_of(pattern)]
        elif guess in (Guess.SAME_TOP, Guess.SAME_QUOTIENT):
            answers += [self._in_one_period(code, value, row) for row in self.values.rows_of(self._pattern(a))]
        elif guess is Guess.POSITIVE and (x := magnitude_of(value)):
            answers.append(self._compare(code, ar.SLT, (x, Value(op.CONSTANT, x.bits, (), 0, True, 0)), False))
        elif guess is Guess.NO_SIGN and (flip := sign_among(value)):
            rows = self.values.rows_of(self._pattern(flip))
            answers += [code.let(f"icmp eq i{flip.bits} {self.values.first(code, flip, row)}, 0") for row in rows]
        elif guess is Guess.ALIGNED:
            pattern = self._pattern(a)
            for row in self.values.rows_of(pattern):
                low_bits = code.let(f"and i{a.bits} {self.values.first(code, a, row)}, {ones(pattern.span_bits)}")
                answers.append(code.let(f"icmp eq i{a.bits} {low_bits}, 0"))
        elif guess is Guess.SAME_CHOICE:
            answers.append(code.let(f"or i1 {self.surely(code, a, True)}, {self.surely(code, a, False)}"))
        elif guess is not Guess.NOTHING and value.operation is ar.SELECT:
            answers.append(self.surely(code, a, guess is Guess.FIRST_CHOICE))
        elif guess is not Guess.NOTHING:
            comparison, truth = _CHOOSES_FIRST[value.operation]
            answers.append(self._compare(code, comparison, value.args, truth == (guess is Guess.FIRST_CHOICE)))
        if value in self.strides.assumed:
            code.require(code.both(*answers), GIVE_UP)
        return code.both(*answers)
