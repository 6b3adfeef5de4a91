"""Expressions of one function."""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from hsapy.compiler.ir import Value
from hsapy.compiler.jobs import Site
from hsapy.compiler.python import arrays, host, intrinsics, joins, library
from hsapy.compiler.python.captures import MISSING, is_helper
from hsapy.compiler.python.conversions import number, truth
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import SourceError, Unsupported, excerpt
from hsapy.compiler.python.folding import FOLDED, folded, operate
from hsapy.compiler.python.items import (
    NONE,
    Array,
    Fixed,
    Item,
    Maybe,
    Method,
    Slice,
    Text,
    constant_int,
    describe,
    element_type,
    is_numeric,
    python_bool,
)
from hsapy.compiler.python.signature import HostFunction
from hsapy.compiler.python.sources import source_lines

_FUNCTIONS = library.FUNCTIONS | intrinsics.FUNCTIONS | {print: host.print_}
_LOW_BITS_ONLY = (ast.Add, ast.Sub, ast.Mult, ast.Pow, ast.LShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_PLAIN = (ast.Constant, ast.Name, ast.Load, ast.Sub, ast.Pow, ast.LShift, ast.BinOp)  # Safe to evaluate twice.
_SPECULATED = 12  # An arm of at most so many pure operations is computed whether it is chosen or not.


class Expressions:
    def __init__(self, e: Emitter, function: FunctionType, names: joins.Names) -> None:
        self.e = e
        self.function = function
        self.lines = source_lines(function.__code__, function.__globals__)
        self.names = names
        self._conditional = 0
        self._masked: set[ast.expr] = set()

    def inline(self, function: FunctionType, operands: Sequence[Item], keywords: dict[str, Item]) -> Item:
        raise NotImplementedError

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Attribute the code, and any error, to a place."""
        outer, filename = self.e.site, self.function.__code__.co_filename
        line = self.lines[node.lineno - 1]
        self.e.locate(Site(line.strip(), 0, filename, node.lineno, node.col_offset + 1))
        try:
            self.e.count_step()
            yield
        except Unsupported as error:
            raise SourceError(f"{error}\n{self._excerpt(node)}", filename, node.lineno) from None
        self.e.locate(outer)

    def _excerpt(self, node: ast.expr | ast.stmt) -> str:
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return excerpt(
            self.function.__code__.co_filename, node.lineno, self.lines[node.lineno - 1], node.col_offset, end
        )

    def evaluate(self, node: ast.expr) -> Item:
        with self.at(node):
            return self._evaluate(node)

    def test(self, node: ast.expr) -> Value:
        """An expression whose truth alone matters, so that the operands of `and` need no common type."""
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return truth(self.e, self._either(node.op, node.values, lambda each: self._bool(self.test(each))))
            return truth(self.e, self._evaluate(node))

    def _evaluate(self, node: ast.expr) -> Item:
        match node:
            case ast.Constant(value):
                return Fixed(value)
            case ast.Name(name):
                return self._name(name)
            case ast.Tuple(elements):
                return tuple(self._elements(elements))
            case ast.BinOp():
                return self._binary(node)
            case ast.UnaryOp(ast.Not(), operand):
                return self._bool(self.e.b.not_(self.test(operand)))
            case ast.UnaryOp(unary, operand):
                return operate(self.e, unary, self.evaluate(operand))
            case ast.BoolOp(boolean, values):
                return self._either(boolean, values, self.evaluate)
            case ast.Compare(left, ops, others):
                return self._chain(self.evaluate(left), ops, others)
            case ast.IfExp(test, body, orelse):
                return self._choose(self.test(test), partial(self.evaluate, body), partial(self.evaluate, orelse))
            case ast.NamedExpr(target, value) if not self._conditional:
                self.names[target.id] = self.evaluate(value)
                return self.names[target.id]
            case ast.Attribute(value, name):
                return self._attribute(self.evaluate(value), name)
            case ast.Subscript(value, index):
                return self._subscript(self.evaluate(value), self.evaluate(index))
            case ast.Slice(lower, upper, step):
                return Slice(*(NONE if part is None else self.evaluate(part) for part in (lower, upper, step)))
            case ast.JoinedStr(values):
                return Text(tuple(map(self._text, values)))
            case ast.Call():
                return self._call(node)
            case ast.List() | ast.ListComp():
                raise Unsupported("kernels have no lists; use a tuple, or hsapy.private_array")
        raise Unsupported(f"kernels have no {type(node).__name__} expressions here")

    def _bool(self, value: Value) -> Item:
        return Fixed(bool(value.attribute)) if value in (self.e.b.true, self.e.b.false) else python_bool(value)

    def _elements(self, nodes: Sequence[ast.expr]) -> Iterator[Item]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                yield from library.elements(self.evaluate(node.value))
            else:
                yield self.evaluate(node)

    def _text(self, node: ast.expr) -> str | tuple[Item, str]:
        if not isinstance(node, ast.FormattedValue):
            return str(ast.literal_eval(node))
        parts = node.format_spec.values if isinstance(node.format_spec, ast.JoinedStr) else []
        if not all(isinstance(part, ast.Constant) for part in parts):
            raise Unsupported("a format must be plain text")
        conversion = "" if node.conversion < 0 else f"!{chr(node.conversion)}"
        return self.evaluate(node.value), f"{{{conversion}:{''.join(map(ast.literal_eval, parts))}}}"

    # Names and attributes

    def _name(self, name: str) -> Item:
        code = self.function.__code__
        if name in self.names:
            item = self.names[name]
            if isinstance(item, Maybe):
                self.e.check(self.e.b.not_(item.assigned), UnboundLocalError, f"{name} has not been assigned")
                return item.item
            return item
        if name in code.co_varnames or name in code.co_cellvars:
            raise Unsupported(f"{name} is read before it is assigned")
        found = self.e.captures.read(self.function, "cell" if name in code.co_freevars else "global", name)
        if found is MISSING:
            raise Unsupported(f"name {name!r} is not defined")
        return self.outer(found)

    def outer(self, found: Any) -> Item:
        """The item for a Python object."""
        if isinstance(found, tuple) and not hasattr(found, "_fields"):
            return tuple(map(self.outer, found))
        if isinstance(found, list | dict | set):
            raise Unsupported(f"a kernel cannot use a {type(found).__name__}; use a tuple or an array")
        return self.e.arguments.captured(found) if isinstance(found, np.ndarray) else Fixed(found)

    def _attribute(self, owner: Item, name: str) -> Item:
        found = None
        if isinstance(owner, Array):
            found = arrays.attribute(self.e, owner, name)
        elif is_numeric(owner):
            found = library.attribute(self.e, number(self.e, owner), name)
        elif isinstance(owner, Fixed):
            known = self.e.captures.knows(owner.value)
            value = (
                self.e.captures.read(owner.value, "attribute", name) if known else getattr(owner.value, name, MISSING)
            )
            found = None if value is MISSING else self.outer(value)
        if found is None:
            raise Unsupported(f"{describe(owner)} has no attribute {name!r} in a kernel")
        return found

    def _subscript(self, owner: Item, index: Item) -> Item:
        e = self.e
        if isinstance(owner, Array):
            return arrays.load(e, arrays.view(e, owner, index))
        if not isinstance(owner, tuple):
            raise Unsupported(f"{describe(owner)} cannot be indexed")
        if isinstance(index, Slice):
            parts = index.start, index.stop, index.step
            return owner[slice(*(None if part == NONE else constant_int(part, "a tuple's slice") for part in parts))]
        if isinstance(index, Fixed) or not owner:
            if constant_int(index, "an index") not in range(-len(owner), len(owner)):
                raise Unsupported("tuple index out of range")
            return owner[constant_int(index, "an index")]
        position, chosen = arrays.position(e, index, e.b.constant(64, len(owner)), "the tuple"), owner[0]
        for place, element in enumerate(owner[1:], 1):
            chosen = joins.select(e, e.b.eq(position, place), element, chosen)
        return chosen

    # Operators

    def _binary(self, node: ast.BinOp) -> Item:
        """A product may outgrow 64 bits on its way to a mask, as in `(h * prime + 1) & 0xFFFFFFFF`."""
        if isinstance(node.op, ast.BitAnd | ast.Mod) and self._keeps_low_bits(node):
            self._masked.add(node.left)
        wrapping = node in self._masked and isinstance(node.op, _LOW_BITS_ONLY)
        if wrapping:
            self._masked |= {node.left} if isinstance(node.op, ast.LShift | ast.Pow) else {node.left, node.right}
        operands = self.evaluate(node.left), self.evaluate(node.right)
        self.e.wrapping = wrapping
        result = operate(self.e, node.op, *operands)
        self.e.wrapping = False
        return result

    def _keeps_low_bits(self, node: ast.BinOp) -> bool:
        if not all(isinstance(part, _PLAIN) for part in ast.walk(node.right)):
            return False
        right = self.evaluate(node.right)
        if not (isinstance(right, Fixed) and type(right.value) is int):
            return False
        return right.value >= 0 and (isinstance(node.op, ast.BitAnd) or right.value.bit_count() == 1)

    def _compare(self, op: ast.cmpop, left: Item, right: Item) -> Item:
        b = self.e.b
        if isinstance(op, ast.Is | ast.IsNot):
            if NONE not in (left, right):
                raise Unsupported("`is` compares only with None in a kernel")
            return Fixed((left == right) == isinstance(op, ast.Is))
        if isinstance(op, ast.In | ast.NotIn):
            found = b.false
            for element in library.elements(right):
                found = b.or_(found, truth(self.e, self._compare(ast.Eq(), left, element)))
            return self._bool(found if isinstance(op, ast.In) else b.not_(found))
        if isinstance(left, tuple) and isinstance(right, tuple) and isinstance(op, ast.Eq | ast.NotEq):
            same = b.constant(1, len(left) == len(right))
            for pair in zip(left, right, strict=False):
                same = b.and_(same, truth(self.e, self._compare(ast.Eq(), *pair)))
            return self._bool(same if isinstance(op, ast.Eq) else b.not_(same))
        return operate(self.e, op, left, right)

    def _chain(self, left: Item, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Item:
        right = self.evaluate(others[0])
        result = self._compare(ops[0], left, right)
        if len(ops) == 1:
            return result
        return self._choose(truth(self.e, result), lambda: self._chain(right, ops[1:], others[1:]), lambda: result)

    def _either(self, op: ast.boolop, nodes: Sequence[ast.expr], evaluate: Callable[[ast.expr], Item]) -> Item:
        result = evaluate(nodes[0])
        for node in nodes[1:]:
            arms = partial(evaluate, node), partial(lambda kept: kept, result)
            result = self._choose(truth(self.e, result), *(arms if isinstance(op, ast.And) else arms[::-1]))
        return result

    def _choose(self, condition: Value, if_true: Callable[[], Item], if_false: Callable[[], Item]) -> Item:
        e, b = self.e, self.e.b
        if condition in (b.true, b.false):
            return if_true() if condition is b.true else if_false()
        head, blocks, edges = b.block, (b.new_block(), b.new_block()), []
        b.branch(condition, *blocks)
        self._conditional += 1
        for block, arm in zip(blocks, (if_true, if_false), strict=True):
            b.start(block)
            result = arm()
            edges.append((b.block, {"the result": result}))
        self._conditional -= 1
        values = [value for block in blocks for value in block.values]
        straight = all(not block.targets for block in blocks)
        if straight and len(values) <= _SPECULATED and all(v.operation.kind in ("pure", "fixed") for v in values):
            head.values += values
            head.condition, head.targets = None, []
            e.discard(blocks)
            b.start(head)
            return joins.select(e, condition, *(names["the result"] for _, names in edges))
        return joins.join(e, edges, ["the result"])["the result"]

    # Calls

    def _call(self, node: ast.Call) -> Item:
        callee, operands = self.evaluate(node.func), list(self._elements(node.args))
        if any(keyword.arg is None for keyword in node.keywords):
            raise Unsupported("kernels have no ** in calls")
        keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        if isinstance(callee, Method) and not operands and not keywords:
            return callee.call()
        function: Any = callee.value if isinstance(callee, Fixed) else None
        if is_helper(function):
            try:
                return self.inline(function, operands, keywords)
            except SourceError as error:
                raise SourceError(
                    f"{error}\ncalled from\n{self._excerpt(node)}", error.filename, error.lineno
                ) from None
        if not keywords and any(function is each for each in FOLDED):
            result = folded(function, operands)
            if result is not MISSING:
                return Fixed(result)
        handler = _handler(function)
        if handler is None:
            raise Unsupported(f"a kernel cannot call {ast.unparse(node.func)}")
        try:
            inspect.signature(handler).bind(self.e, *operands, **keywords)
        except TypeError as error:
            raise Unsupported(f"{ast.unparse(node.func)}(): {error}") from None
        return handler(self.e, *operands, **keywords)


def _handler(function: Any) -> Callable[..., Item] | None:
    if isinstance(function, np.ufunc):
        return partial(library.call_ufunc, function)
    if isinstance(function, HostFunction):
        return partial(host.call_service, function)
    if isinstance(function, type) and function in np.sctypeDict.values():
        return partial(library.cast, element_type(np.dtype(function)))
    return next((handler for known, handler in _FUNCTIONS.items() if known is function), None)
