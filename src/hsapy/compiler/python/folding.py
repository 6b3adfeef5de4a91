"""Python's operators, and the calls that are done while compiling if their operands are known."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hsapy.compiler.python.captures import MISSING
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import Fixed, Item
from hsapy.compiler.python.operators import apply

_OPERATORS: dict[type, tuple[Callable[..., Any], np.ufunc]] = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.Div: (operator.truediv, np.divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
}
FOLDED = (abs, bool, complex, float, int, len, max, min, round, np.dtype, np.finfo, np.iinfo)
_FOLDED_BITS = 4096


def folded(function: Callable[..., Any], operands: Sequence[Item]) -> Any:
    """The result if it can be had now. Where Python would raise, the kernel does, but only if it gets there."""
    values = [item.value for item in operands if isinstance(item, Fixed)]
    if len(values) < len(operands):
        return MISSING
    if function in (operator.pow, operator.lshift) and all(type(value) is int for value in values):
        bits = values[1] * (values[0].bit_length() - 1 if function is operator.pow else 1)
        if bits > _FOLDED_BITS:
            raise Unsupported("this integer does not fit in 64 bits")
    try:
        with np.errstate(all="ignore"):
            return function(*values)
    except ArithmeticError, TypeError, ValueError:
        return MISSING


def operate(e: Emitter, op: ast.AST, *operands: Item) -> Item:
    if type(op) not in _OPERATORS:
        raise Unsupported(f"kernels have no {type(op).__name__} operator")
    function, ufunc = _OPERATORS[type(op)]
    result = folded(function, operands)
    item: Item = apply(e, ufunc, *operands) if result is MISSING else Fixed(result)
    return item
