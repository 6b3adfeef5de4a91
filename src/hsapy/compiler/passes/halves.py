"""Tells whether a 32-bit value is the lower half of a 64-bit one, though each is computed on its own."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones

_UPWARD = (ar.ADD, ar.SUB, ar.MUL, ar.AND, ar.OR, ar.XOR, ar.SELECT)  # No bit of a result depends on a higher one.
_WORD = ones(32)
_MOST_TERMS = 6


class Halves:
    """Gives each value's lowest 32 bits a name, such that equal names mean equal bits.

    A name is a sum of multiples of unknowns, so that the order of additions does not matter. The unknown None is 1.
    """

    def __init__(self) -> None:
        self._names: dict[Value, dict[object, int]] = {}
        self._expressions: dict[object, int] = {}

    def _name(self, value: Value) -> dict[object, int]:
        if value.operation is op.CONSTANT and value.bits >= 32:
            return {None: value.attribute & _WORD} if value.attribute & _WORD else {}
        return self._names.get(value, {value: 1})

    def learn(self, value: Value) -> None:
        if value.bits < 32:
            return
        if value.operation in (ar.TRUNC, ar.PACK, ar.ZEXT, ar.SEXT) and value.args[0].bits >= 32:
            self.note_lower(value.args[0], value)
        elif (terms := self._sum(value)) is not None and len(terms) <= _MOST_TERMS:
            self._names[value] = terms
        elif value.operation in _UPWARD:
            operands = [frozenset(self._name(arg).items()) for arg in value.args]
            expression = value.operation, frozenset(operands) if value.operation.commutative else tuple(operands)
            self._names[value] = {self._expressions.setdefault(expression, len(self._expressions)): 1}

    def _sum(self, value: Value) -> dict[object, int] | None:
        match value:
            case Value(ar.ADD | ar.SUB as operation, (a, b)):
                parts = [(a, 1), (b, 1 if operation is ar.ADD else -1)]
            case Value(ar.MUL | ar.SHL as operation, (a, Value(op.CONSTANT, _, number))):
                parts = [(a, operation.evaluate(value.bits, value.bits, 1, number))]
            case _:
                return None
        terms: dict[object, int] = {}
        for part, factor in parts:
            for unknown, multiple in self._name(part).items():
                terms[unknown] = terms.get(unknown, 0) + factor * multiple & _WORD
        return {unknown: multiple for unknown, multiple in terms.items() if multiple}

    def note_lower(self, low: Value, whole: Value) -> None:
        self._names[whole] = self._name(low)

    def is_lower(self, low: Value, whole: Value) -> bool:
        return self._name(low) == self._name(whole)
