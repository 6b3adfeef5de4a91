"""Statements of one function, and the inlining of others."""

import ast
import builtins
from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from types import FunctionType
from typing import Any

from hsapy.compiler.ir import Block, Value, Variable
from hsapy.compiler.python import arrays, iteration, joins, liveness
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.expressions import Expressions
from hsapy.compiler.python.folding import operate
from hsapy.compiler.python.hoisting import hoist_checks
from hsapy.compiler.python.items import NONE, Array, Fixed, Item, describe
from hsapy.compiler.python.joins import Edge, Names
from hsapy.compiler.python.sources import statements_of

_RESULT = "the returned value"
_EXCEPTIONS = [each for each in vars(builtins).values() if isinstance(each, type) and issubclass(each, Exception)]
_RETYPINGS = 3  # After so many passes over a loop, the types at its head may only widen.


class Function(Expressions):
    """One inlined call. Statements are translated only while `reached` says that some path leads to them."""

    def __init__(self, e: Emitter, function: FunctionType, names: Names) -> None:
        super().__init__(e, function, names)
        if function not in e.definitions:
            body = statements_of(function)
            e.definitions[function] = body, liveness.Liveness(body)
        self.body: list[ast.stmt] = e.definitions[function][0]
        self.live: liveness.Liveness = e.definitions[function][1]
        self.reached = True
        self.breaks: list[Edge] = []
        self.continues: list[Edge] = []
        self.returns: list[Edge] = []

    def run(self) -> Item:
        self.e.inlining.append(self.function)
        self._block(self.body)
        self.names = {_RESULT: NONE}
        self._leave(self.returns)
        self.e.inlining.pop()
        if not self.returns:  # Every path raises.
            self.e.b.start(self.e.b.new_block())
            return NONE
        return joins.join(self.e, self.returns, [_RESULT])[_RESULT]

    def inline(self, function: FunctionType, operands: Sequence[Item], keywords: dict[str, Item]) -> Item:
        if function in self.e.inlining:
            raise Unsupported("kernels have no recursion")
        wanted = signature(function, follow_wrapped=False)
        try:
            names = dict(wanted.bind(*operands, **keywords).arguments)
        except TypeError as error:
            raise Unsupported(f"{function.__name__}(): {error}") from None
        for name, parameter in wanted.parameters.items():
            if parameter.kind is Parameter.VAR_KEYWORD:
                raise Unsupported("kernels have no ** parameters")
            if name not in names:
                many = parameter.kind is Parameter.VAR_POSITIONAL
                names[name] = () if many else self.outer(self.e.captures.read(function, "default", name))
        return Function(self.e, function, names).run()

    # Paths

    def _leave(self, edges: list[Edge]) -> None:
        if self.reached:
            edges.append((self.e.b.block, self.names))
        self.reached = False

    def _enter(self, block: Block, names: Names) -> None:
        self.e.b.start(block)
        self.names, self.reached = dict(names), True

    def _join(self, edges: Sequence[Edge], live: liveness.Live) -> None:
        self.reached = bool(edges)
        if edges:
            self.names = joins.join(self.e, edges, sorted(live))

    def _fork(self, condition: Value) -> tuple[list[Edge], list[Edge]]:
        """The edge on which the condition holds and the other one, each if it can be taken."""
        b = self.e.b
        if condition in (b.true, b.false):
            edge = [(b.block, dict(self.names))]
            return (edge, []) if condition is b.true else ([], edge)
        taken, otherwise = b.new_block(), b.new_block()
        b.branch(condition, taken, otherwise)
        return [(taken, dict(self.names))], [(otherwise, dict(self.names))]

    def _follow(self, edges: Sequence[Edge], body: Sequence[ast.stmt], ends: list[Edge]) -> None:
        for edge in edges:
            self._enter(*edge)
            self._block(body)
            self._leave(ends)

    # Statements

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            if self.reached:
                with self.at(statement):
                    self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                item = self.evaluate(value)
                for target in targets:
                    self._assign(target, item)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self.evaluate(value))
            case ast.AugAssign():
                self._augment(node)
            case ast.If(test, body, orelse):
                ends: list[Edge] = []
                for edges, arm in zip(self._fork(self.test(test)), (body, orelse), strict=True):
                    self._follow(edges, arm, ends)
                self._join(ends, self.live.after[node])
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Break():
                self._leave(self.breaks)
            case ast.Continue():
                self._leave(self.continues)
            case ast.Return(value):
                self.names = {_RESULT: NONE if value is None else self.evaluate(value)}
                if len(self.e.inlining) == 1 and self.names[_RESULT] != NONE:
                    raise Unsupported("a kernel returns nothing; write its results to an array")
                self._leave(self.returns)
            case ast.Assert(test, message):
                self.e.throw(
                    self.e.b.not_(self.test(test)), AssertionError, self._message([message] if message else [])
                )
            case ast.Raise(ast.expr() as raised, None):
                self._raise(raised)
            case _:
                raise Unsupported(f"kernels have no {type(node).__name__} statements")

    def _place(self, node: ast.Subscript) -> Array:
        owner = self.evaluate(node.value)
        if not isinstance(owner, Array):
            raise Unsupported(f"{describe(owner)} does not support item assignment")
        return arrays.view(self.e, owner, self.evaluate(node.slice))

    def _assign(self, target: ast.expr, item: Item) -> None:
        with self.at(target):
            match target:
                case ast.Name(name):
                    self.names[name] = item
                case ast.Tuple(elements) | ast.List(elements):
                    for pair in zip(elements, iteration.unpack(self.e, item, len(elements)), strict=True):
                        self._assign(*pair)
                case ast.Subscript():
                    iteration.fill(self.e, self._place(target), item)
                case _:
                    raise Unsupported("a kernel can assign only to names and to elements of arrays")

    def _augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript):
            place = self._place(node.target)
            arrays.store(self.e, place, operate(self.e, node.op, arrays.load(self.e, place), self.evaluate(node.value)))
        else:
            self._assign(node.target, operate(self.e, node.op, self.evaluate(node.target), self.evaluate(node.value)))

    def _message(self, nodes: Sequence[ast.expr]) -> str:
        items = [self.evaluate(node) for node in nodes]
        if not all(isinstance(item, Fixed) for item in items):
            raise Unsupported("an exception's message must be constant; print() the values first")
        return ", ".join(str(item.value) for item in items if isinstance(item, Fixed))

    def _raise(self, node: ast.expr) -> None:
        raised = self.evaluate(node.func if isinstance(node, ast.Call) else node)
        kind: Any = raised.value if isinstance(raised, Fixed) else None
        if not any(kind is each for each in _EXCEPTIONS):
            raise Unsupported("a kernel can raise only Python's built-in exceptions")
        self.e.throw(self.e.b.true, kind, self._message(node.args if isinstance(node, ast.Call) else []))
        self.e.b.end()
        self.reached = False

    # Loops

    def _loop(self, node: ast.While | ast.For) -> None:
        outer = self.breaks, self.continues
        self.breaks = []
        if isinstance(node, ast.While):
            finished = self._repeat(node, lambda: self.test(node.test), lambda: None, lambda: None)
        else:
            over = self.evaluate(node.iter)
            finished = self._unroll(node, over) if isinstance(over, tuple) else self._count(node, over)
        ends = self.breaks
        self.breaks, self.continues = outer
        self._follow(finished, node.orelse, ends)
        self._join(ends, self.live.after[node])

    def _one_pass(self, node: ast.While | ast.For) -> None:
        self.continues = []
        self._block(node.body)
        self._leave(self.continues)
        self._join(self.continues, self.live.at_head[node])

    def _unroll(self, node: ast.For, elements: tuple[Item, ...]) -> list[Edge]:
        for element in elements:
            if self.reached:
                self._assign(node.target, element)
                self._one_pass(node)
        finished: list[Edge] = []
        self._leave(finished)
        return finished

    def _count(self, node: ast.For, over: Item) -> list[Edge]:
        b = self.e.b
        with self.at(node.iter):
            source = iteration.iterate(self.e, over)
        counters = [Variable(start.bits) for start in source.starts]
        for counter, start in zip(counters, source.starts, strict=True):
            b.set(counter, start)

        def advance() -> None:
            for counter, step in zip(counters, source.steps, strict=True):
                b.set(counter, b.add(b.get(counter), step))

        entered, first_block = source.goes_on(source.starts), len(self.e.kernel.blocks)
        finished = self._repeat(
            node,
            lambda: source.goes_on([b.get(counter) for counter in counters]),
            lambda: self._assign(node.target, source.element([b.get(counter) for counter in counters])),
            advance,
        )
        hoist_checks(b, self.e.kernel.blocks[first_block:], entered)
        return finished

    def _repeat(
        self, node: ast.While | ast.For, test: Callable[[], Value], begin: Callable[[], None], end: Callable[[], None]
    ) -> list[Edge]:
        """Translate the loop again until the types at its head settle. Gives the edge of the failed test."""
        e, b = self.e, self.e.b
        assigned = liveness.names(ast.Store, node)
        carried = sorted(assigned & self.live.at_head[node])
        before, returns = self.names, len(self.returns)
        kept = {name: item for name, item in before.items() if name not in assigned}
        wanted = joins.templates(e, [before], carried, looping=True)
        entry = b.block
        b.jump(entry)  # For now; this writes out the counters.
        rewind, passes = e.checkpoint(), 0
        while True:
            entry.targets = [b.new_block()]
            b.start(entry.targets[0])
            head = joins.Junction(e, wanted)
            head.arrive(before)
            self.names, self.reached = kept | head.enter(), True
            going_on, finished = self._fork(test())
            self.reached = False
            for edge in going_on:
                self._enter(*edge)
                begin()
                self._one_pass(node)
            if not self.reached:
                return finished
            passes += 1
            paths = [before, self.names, *[wanted] * (passes > _RETYPINGS)]
            wanted = joins.templates(e, paths, carried, looping=True)
            if wanted == head.templates:
                end()
                head.arrive(self.names)
                return finished
            rewind()
            self.breaks.clear()
            del self.returns[returns:]
