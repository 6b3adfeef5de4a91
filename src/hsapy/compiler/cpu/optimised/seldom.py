"""Arithmetic with a quick form for usual operands, and a careful one behind a branch."""

from collections.abc import Callable

from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.cpu.optimised.values import apply
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import from_float
from hsapy.compiler.ir.operation import Types
from hsapy.compiler.passes.booleans import LOGIC
from hsapy.compiler.section import Section


class Seldom:
    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.values = checks.values

    def vector(self, code: Section, value: Value) -> str:
        """Of any pure operation."""
        values, operand = self.values, value.args[0]
        if value.operation is ar.SELECT and operand.operation is ar.RARE:
            usual = values.vector(code, value.args[2])
            return self._unless(code, value, self.checks.surely(code, operand.args[0], False), lambda: usual)
        if values.mask_bits > 1 and value.operation is ar.SELECT and value.bits == 64 and self._is_wide(code, operand):
            return self._select_wide(code, value)
        if values.mask_bits > 1 and value.operation in (ar.FTOS, ar.FTOU):
            return self._to_word(code, value)
        if values.mask_bits > 1 and value.operation in (ar.STOF, ar.UTOF) and operand.bits == 64:
            return self._from_word(code, value)
        return values.compute_vector(code, value, [values.vector(code, arg) for arg in value.args])

    def _is_wide(self, code: Section, mask: Value, depth: int = 3) -> bool:
        """Whether a mask is made, in this block, only of comparisons of 64-bit vectors."""
        if mask.operation in LOGIC and depth:
            return all(arg.operation is op.CONSTANT or self._is_wide(code, arg, depth - 1) for arg in mask.args)
        is_here = self.values.forms.home.get(mask) is code.block and not self.values.strides.is_predictable(mask)
        return is_here and mask.operation.kind == "pure" and mask.args[0].bits == 64

    def _wide_mask(self, code: Section, mask: Value) -> str:
        values, kind = self.values, self.values.vector_type(64)
        if mask.operation is op.CONSTANT:
            return f"splat (i64 {-mask.attribute})"
        if mask.operation in LOGIC:
            return apply(code, mask.operation, 64, 64, values.lanes, [self._wide_mask(code, arg) for arg in mask.args])
        return code.let(f"sext <{values.lanes} x i1> {values.compare(code, mask)} to {kind}")

    def _select_wide(self, code: Section, choice: Value) -> str:
        """The mask's lanes need not be narrowed and widened again."""
        values, (mask, *alternatives) = self.values, choice.args
        chosen = code.let(f"icmp slt {values.vector_type(64)} {self._wide_mask(code, mask)}, zeroinitializer")
        operands = [chosen, *(values.vector(code, arg) for arg in alternatives)]
        return apply(code, ar.SELECT, 64, 64, values.lanes, operands)

    def _unless(self, code: Section, value: Value, is_usual: str, usual: Callable[[], str]) -> str:
        def careful() -> list[str]:
            return [self.values.compute_vector(code, value, [self.values.rare_vector(code, arg) for arg in value.args])]

        return code.either(is_usual, self.values.vector_type(value.bits), lambda: [usual()], careful)[0]

    def _to_word(self, code: Section, value: Value) -> str:
        """Before AVX-512, a vector unit converts only to signed words, and does not saturate."""
        source, words = value.args[0], self.values.vector_type(32)
        t, number = Types(source.bits, value.bits, self.values.lanes), self.values.vector(code, source)
        # Adding a limit's distance from the sign bit makes that bit the answer.
        sign = 1 << t.bits - 1
        magnitude = code.let(f"and {t.int} {number}, {t.number(sign - 1)}")
        large = code.let(f"add {t.int} {magnitude}, {t.number(sign - from_float(2.0**31, t.bits))}")
        if value.operation is ar.FTOU:
            large = code.let(f"or {t.int} {large}, {number}")

        def convert() -> str:
            word = code.let(f"fptosi {t.float} {code.let(f'bitcast {t.int} {number} to {t.float}')} to {words}")
            return word if value.bits == 32 else code.let(f"sext {words} {word} to {t.result}")

        return self._unless(
            code, value, code.let(f"xor i1 {self.checks.reduce(code, large, 'or', t.bits)}, 1"), convert
        )

    def _from_word(self, code: Section, value: Value) -> str:
        t, words = Types(64, value.bits, self.values.lanes), self.values.vector_type(32)
        number, offset = self.values.vector(code, value.args[0]), (1 << 31) * (value.operation is ar.STOF)
        beyond = code.let(
            f"lshr {t.int} {code.let(f'add {t.int} {number}, {t.number(offset)}')}, {t.number(31 + bool(offset))}"
        )
        fits = code.let(f"add {t.int} {beyond}, {t.number(-1)}")

        def convert() -> str:
            real = code.let(f"sitofp {words} {code.let(f'trunc {t.int} {number} to {words}')} to {t.float_result}")
            return code.let(f"bitcast {t.float_result} {real} to {t.result}")

        return self._unless(code, value, self.checks.reduce(code, fits, "and", 64), convert)
