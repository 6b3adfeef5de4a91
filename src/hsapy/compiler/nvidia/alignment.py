"""Which accesses are aligned, provided that some kernel arguments are.

The GPU faults on an address that is not aligned, and a test at each access would cost a loop most of its speed. So a
kernel tests those arguments once, and has a second, careful body for when they fail.
"""

from collections.abc import Container, Iterable

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import trailing_zeros

Needs = dict[Value, int]  # Arguments, and how many of the low bits of each must be 0.

_ALL_OPERANDS = (ar.ADD, ar.SUB, ar.OR, ar.XOR, ar.UMIN, ar.UMAX, ar.SMIN, ar.SMAX, ar.ZEXT, ar.SEXT, ar.TRUNC, op.PHI)
_FIRST_OPERAND = (ar.PACK, op.FIRST_LANE, op.READ_LANE, op.PERMUTE)
_MOST_STEPS = 300  # For one access.


def aligned_accesses(values: Iterable[Value], arguments: Container[Value]) -> tuple[set[Value], Needs]:
    """For a promoted kernel. A symbol counts as an argument."""
    aligned: set[Value] = set()
    needs: Needs = {}
    for value in values:
        if value.operation in (op.LOAD, op.STORE) and value not in arguments:
            zeros = (value.data_bits // 8).bit_length() - 1
            found = _Search(arguments).needs(value.args[0], zeros)
            if found is not None:
                aligned.add(value)
                _merge(needs, found)
    return aligned, needs


def _merge(needs: Needs, more: Needs) -> None:
    for argument, zeros in more.items():
        needs[argument] = max(zeros, needs.get(argument, 0))


class _Search:
    def __init__(self, arguments: Container[Value]) -> None:
        self.arguments = arguments
        self.supposed: list[tuple[Value, int]] = []  # What is being shown, or has been. A loop may lean on it.
        self.steps = 0

    def needs(self, value: Value, zeros: int) -> Needs | None:
        """What makes so many low bits of the value 0; None if nothing does."""
        if zeros <= 0 or value.operation is op.UNDEFINED or (value, zeros) in self.supposed:
            return {}
        if value.operation is op.CONSTANT:
            return {} if trailing_zeros(value.attribute) >= zeros else None
        if value in self.arguments or value.operation is op.SYMBOL:
            return {value: zeros}
        self.steps += 1
        mark = len(self.supposed)
        self.supposed.append((value, zeros))
        found = self._from_operands(value, zeros) if self.steps < _MOST_STEPS else None
        if found is None:
            del self.supposed[mark:]
        return found

    def _from_operands(self, value: Value, zeros: int) -> Needs | None:
        operation, args = value.operation, value.args
        constant = args[1].attribute if len(args) == 2 and args[1].operation is op.CONSTANT else None
        if operation in _ALL_OPERANDS or operation is ar.SELECT:
            return self._all(args[operation is ar.SELECT :], zeros)
        if operation in _FIRST_OPERAND:
            return self.needs(args[0], zeros)
        if operation is ar.SHL:
            return self.needs(args[0], zeros - (constant or 0) % value.bits)
        if operation is ar.MUL and constant is not None:
            return self.needs(args[0], zeros - trailing_zeros(constant))
        if operation in (ar.MUL, ar.AND):
            found = self.needs(args[1], zeros)  # A stride or a mask comes second.
            return self.needs(args[0], zeros) if found is None else found
        return None

    def _all(self, values: Iterable[Value], zeros: int) -> Needs | None:
        needs: Needs = {}
        for value in values:
            if (found := self.needs(value, zeros)) is None:
                return None
            _merge(needs, found)
        return needs
