"""Tells whether a 32-bit value is the lower half of a 64-bit one, though each is computed on its own."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones

_UPWARD = (ar.ADD, ar.SUB, ar.MUL, ar.AND, ar.OR, ar.XOR, ar.SELECT)  # No bit of a result depends on a higher one.


class Halves:
    """Gives each value's lowest 32 bits a name, such that equal names mean equal bits."""

    def __init__(self) -> None:
        self._names: dict[Value, object] = {}
        self._expressions: dict[object, int] = {}

    def _name(self, value: Value) -> object:
        if value.operation is op.CONSTANT and value.bits >= 32:
            return str(value.attribute & ones(32))
        return self._names.get(value, value)

    def learn(self, value: Value) -> None:
        if value.bits < 32:
            return
        if value.operation in (ar.TRUNC, ar.PACK, ar.ZEXT, ar.SEXT) and value.args[0].bits >= 32:
            self.note_lower(value.args[0], value)
        elif value.operation in _UPWARD:
            operands = [self._name(arg) for arg in value.args]
            expression = value.operation, frozenset(operands) if value.operation.commutative else tuple(operands)
            self._names[value] = self._expressions.setdefault(expression, len(self._expressions))

    def note_lower(self, low: Value, whole: Value) -> None:
        self._names[whole] = self._name(low)

    def is_lower(self, low: Value, whole: Value) -> bool:
        return self._name(low) == self._name(whole)
