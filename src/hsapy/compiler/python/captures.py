"""Everything that a translation reads from outside the kernel's own text.

The translator looks up globals, closure cells, defaults and attributes only through `Captures`, which records
each read. Replaying the record tells, without translating, whether a cached translation still holds.
"""

import builtins
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from hsapy.compiler.python.signature import HostFunction
from hsapy.compiler.python.sources import source_lines

MISSING: Any = object()
VALUES = (bool, int, float, complex, str, type(None), np.generic, np.dtype)

Read = tuple[int, str, str]  # The index of an object read earlier; "global", "cell", "default" or "attribute"; a name.
Watch = tuple[object, str, object]  # A dictionary or other object, a key or attribute of it, and what that was.


class Captures:
    def __init__(self, function: FunctionType) -> None:
        self.objects: list[Any] = []
        self.reads: dict[Read, Any] = {}
        self.watches: list[Watch] = []
        self._indices: dict[int, int] = {}
        self._descriptions: list[object] = []
        self._add(function)

    def read(self, owner: object, how: str, name: str) -> Any:
        """Look a name up in an object that was itself read here. Gives MISSING if it is not there."""
        return self._read((self._indices[id(owner)], how, name))

    def knows(self, owner: object) -> bool:
        return id(owner) in self._indices

    def replay(self, reads: Iterable[Read]) -> bool:
        """Repeat another translation's reads. False if they make no sense now."""
        try:
            for read in reads:
                self._read(read)
        except AttributeError, IndexError, ValueError:
            return False
        return True

    def description(self) -> str:
        """Equal for two records exactly when the same translation serves both."""
        return repr(self._descriptions)

    def arguments(self) -> list[np.ndarray[Any, Any] | HostFunction]:
        """What is passed at each launch, rather than compiled in."""
        return [each for each in self.objects if isinstance(each, np.ndarray | HostFunction)]

    def _read(self, read: Read) -> Any:
        if read not in self.reads:
            index, how, name = read
            self.reads[read] = self._look_up(self.objects[index], how, name)
            self._add(self.reads[read])
        return self.reads[read]

    def _look_up(self, owner: Any, how: str, name: str) -> Any:
        if how == "global":
            found = self._watch(owner.__globals__, name)
            return getattr(builtins, name, MISSING) if found is MISSING else found
        if how == "cell":
            return self._watch(owner.__closure__[owner.__code__.co_freevars.index(name)], "cell_contents")
        if how == "default":
            names = owner.__code__.co_varnames[: owner.__code__.co_argcount]
            defaults = dict(zip(reversed(names), reversed(owner.__defaults__ or ()), strict=False))
            return (defaults | (owner.__kwdefaults__ or {})).get(name, MISSING)
        if isinstance(owner, ModuleType) and hasattr(owner, name) and name in vars(owner):
            return getattr(owner, name) if _is_library(owner.__name__) else self._watch(vars(owner), name)
        return MISSING if isinstance(owner, dict) else self._watch(owner, name)

    def _watch(self, holder: object, name: str) -> Any:
        found = peek(holder, name)
        self.watches.append((holder, name, found))
        return found

    def _add(self, found: Any) -> None:
        if id(found) in self._indices and not isinstance(found, VALUES):
            self._descriptions.append(self._indices[id(found)])
            return
        if not isinstance(found, VALUES):
            self._indices[id(found)] = len(self.objects)
            self.objects.append(found)
        self._descriptions.append(_describe(found))
        if isinstance(found, tuple):
            for element in found:
                self._add(element)
        elif is_helper(found):
            self._watch(found, "__code__")  # A notebook's autoreload swaps it.


def peek(holder: object, name: str) -> Any:
    if isinstance(holder, dict):
        return holder.get(name, MISSING)
    try:
        return getattr(holder, name)
    except AttributeError, ValueError:  # An empty cell raises the latter.
        return MISSING


def is_helper(found: object) -> bool:
    """Whether this is a function of the user's, to be inlined."""
    return isinstance(found, FunctionType) and not _is_library(found.__module__ or "")


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in ("hsapy", "math", "numpy")


def _describe(found: Any) -> object:
    kind = f"{type(found).__module__}.{type(found).__qualname__}"
    if isinstance(found, np.generic):
        return kind, found.tobytes()
    if isinstance(found, VALUES):
        return kind, repr(found)
    if isinstance(found, np.ndarray):
        return kind, found.dtype.str, found.ndim, found.strides[-1:] == (found.itemsize,)
    if isinstance(found, HostFunction):
        return kind, found.parameters, found.result
    if isinstance(found, tuple):
        return kind, len(found), getattr(found, "_fields", ())
    if isinstance(found, range):
        return kind, repr(found)
    if is_helper(found):
        code = found.__code__
        return code.co_filename, code.co_firstlineno, code.co_name, "".join(source_lines(code, found.__globals__))
    return kind, getattr(found, "__module__", ""), getattr(found, "__name__", "")
