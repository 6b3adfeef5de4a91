"""Which names may still be read. A name that is not has no need of one type where paths meet."""

import ast
from collections.abc import Sequence

Live = frozenset[str]


def names(context: type[ast.expr_context], *nodes: ast.AST) -> Live:
    return frozenset(
        node.id
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, context)
    )


class Liveness:
    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Live] = {}
        self.at_head: dict[ast.stmt, Live] = {}
        self._block(body, frozenset(), (frozenset(), frozenset()))

    def _block(self, body: Sequence[ast.stmt], live: Live, loop: tuple[Live, Live]) -> Live:
        """`loop` is what is live after a `break`, and after a `continue`."""
        for statement in reversed(body):
            self.after[statement] = live
            live = self._before(statement, live, loop)
        return live

    def _before(self, node: ast.stmt, live: Live, loop: tuple[Live, Live]) -> Live:
        match node:
            case ast.If():
                arms = self._block(node.body, live, loop) | self._block(node.orelse, live, loop)
                return _through(node.test, arms)
            case ast.While() | ast.For():
                return self._loop(node, live, loop)
            case ast.Break() | ast.Continue():
                return loop[isinstance(node, ast.Continue)]
            case ast.Return() | ast.Raise():
                return names(ast.Load, node)
            case ast.AugAssign():
                return live | names(ast.Load, node) | names(ast.Store, node)
            case ast.AnnAssign(value=None):
                return live
        return _through(node, live)

    def _loop(self, node: ast.While | ast.For, live: Live, outer: tuple[Live, Live]) -> Live:
        finished = self._block(node.orelse, live, outer)
        head = self.at_head.get(node, frozenset())
        while True:
            body = self._block(node.body, head, (live, head))
            if isinstance(node, ast.While):
                wanted = _through(node.test, body | finished)
            else:
                wanted = _through(node.target, body) | finished
            if wanted <= head:
                self.at_head[node] = head
                return head if isinstance(node, ast.While) else _through(node.iter, head)
            head |= wanted


def _through(node: ast.AST, live: Live) -> Live:
    return live - names(ast.Store, node) | names(ast.Load, node)
