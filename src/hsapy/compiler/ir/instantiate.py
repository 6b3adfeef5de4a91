"""The LLVM forms of constants, and of pure operations on integer operands with names of the caller's choice."""

import re
from collections.abc import Sequence

from hsapy.compiler.ir.model import Value
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.ir.operation import Operation, Types

_PLACEHOLDER = re.compile(r"%([abcr])\b")


def scalar_constant(value: Value) -> str:
    """An undefined value is 0."""
    number = value.attribute or 0
    return ("false", "true")[number] if value.bits == 1 else str(signed(number, value.bits))


def instantiate(operation: Operation, types: Types, operands: Sequence[str], result: str) -> str:
    """The result is an integer too. Temporaries are named `result.*`."""
    names = dict(zip("abc", operands, strict=False), r=f"{result}.float" if operation.makes_float else result)
    lines = []
    if operation.reads_floats:
        for letter in "abc"[: operation.arity]:
            lines.append(f"{result}.in_{letter} = bitcast {types.int} {names[letter]} to {types.float}")
            names[letter] = f"{result}.in_{letter}"
    lines.append(_PLACEHOLDER.sub(lambda found: names[found[1]], operation.llvm(types)))
    if operation.makes_float:
        lines.append(f"{result} = bitcast {types.float_result} {names['r']} to {types.result}")
    return "\n".join(lines)
