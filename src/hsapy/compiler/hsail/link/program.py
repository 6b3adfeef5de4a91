"""A set of modules, and which of their names mean the same thing (PRM 4.12)."""

from collections.abc import Iterable
from typing import cast

from hsapy.compiler.hsail.brig.model import Executable, Extension, Module, Symbol, Variable
from hsapy.compiler.hsail.link.errors import IncompatibleModuleError, SymbolMismatchError


class Program:
    def __init__(self, profile: str = "full", machine: str = "large") -> None:
        self.profile = profile
        self.machine = machine
        self.extensions: set[str] = set()
        self.home: dict[Symbol, Module] = {}
        self._symbols: dict[str, Symbol] = {}

    def add(self, module: Module) -> None:
        """Take a valid module. If it is refused, the program stays as it was."""
        if (module.profile, module.machine) != (self.profile, self.machine):
            raise IncompatibleModuleError(
                f"module {module.name} is ${module.profile}:${module.machine}, "
                f"but the program is ${self.profile}:${self.machine}"
            )
        symbols = [entry for entry in module.entries if isinstance(entry, Symbol)]
        merged: dict[str, Symbol] = {}
        for symbol in symbols:
            key = _full_name(module, symbol)
            earlier = merged.get(key) or self._symbols.get(key)
            merged[key] = _merge(earlier, symbol) if earlier else symbol
        self.extensions.update(entry.name for entry in module.entries if isinstance(entry, Extension))
        self.home.update(dict.fromkeys(symbols, module))
        self._symbols.update(merged)

    def symbols(self) -> Iterable[Symbol]:
        """One for each module-scope object: its definition, or else a declaration."""
        return self._symbols.values()

    def resolve[S: Symbol](self, symbol: S) -> S:
        module = self.home.get(symbol)
        return cast(S, self._symbols[_full_name(module, symbol)]) if module else symbol

    def full_name(self, symbol: Symbol) -> str:
        return _full_name(self.home[symbol], symbol)


def signature(executable: Executable) -> object:
    """Equal for two executables that are called in the same way."""
    return [[(v.type, v.dim, v.align) for v in formals] for formals in (executable.outputs, executable.inputs)]


def _full_name(module: Module, symbol: Symbol) -> str:
    return symbol.name if symbol.linkage == "program" else f"{module.name}::{symbol.name}"


def _merge(earlier: Symbol, later: Symbol) -> Symbol:
    if earlier.is_definition and later.is_definition:
        raise SymbolMismatchError(f"{later.name} is defined twice", later.position)
    if not _agree(earlier, later):
        raise SymbolMismatchError(f"{later.name} does not match its earlier declaration", later.position)
    is_open = isinstance(earlier, Variable) and not earlier.is_definition and not earlier.size
    return later if later.is_definition or is_open else earlier


def _agree(a: Symbol, b: Symbol) -> bool:
    if isinstance(a, Variable) and isinstance(b, Variable):
        first, second = ((v.type, v.segment, v.align, v.is_const, v.allocation) for v in (a, b))
        return first == second and (a.dim == b.dim or 0 in (a.dim, b.dim))
    if isinstance(a, Executable) and isinstance(b, Executable):
        return a.kind == b.kind and signature(a) == signature(b)
    return type(a) is type(b)
