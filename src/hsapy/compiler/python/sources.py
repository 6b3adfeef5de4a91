"""Finds the text of a function, and its statements."""

import ast
import linecache
import sys
import weakref
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from hsapy.compiler.python.errors import SourceError

_sources: dict[int, list[str]] = {}  # By identity, since equal code objects may come from different text.


def source_lines(code: CodeType, namespace: dict[str, Any]) -> list[str]:
    """The function's file as it was when first asked for, since it may be edited while the program runs."""
    if id(code) not in _sources:
        linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename, namespace)
        if not lines and code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
            lines = sys.orig_argv[-len(sys.argv)].splitlines(keepends=True)
        _sources[id(code)] = lines
        weakref.finalize(code, _sources.pop, id(code))
    return _sources[id(code)]


def no_source(function: FunctionType) -> SourceError:
    return SourceError(f"the source of {function.__name__}() cannot be found; define it in a file or a notebook")


@lru_cache(maxsize=8)
def _parse(text: str) -> list[ast.FunctionDef | ast.Lambda]:
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        tree = compile(text, "", "exec", flags, dont_inherit=True)
    except SyntaxError:  # The file is being edited.
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]


def statements_of(function: FunctionType) -> list[ast.stmt]:
    code = function.__code__
    found = [
        node
        for node in _parse("".join(source_lines(code, function.__globals__)))
        if getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    if len(found) != 1:
        raise no_source(function)
    body = found[0].body
    return body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]
