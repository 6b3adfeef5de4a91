"""What the checks share: the module's header and extensions, and the symbols in scope."""

import re

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Module, Symbol
from hsapy.compiler.hsail.brig.types import Type

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_.]*"
_NAME = re.compile(f"[&%@]{IDENTIFIER}")


class Context:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.extensions: set[str] = set()
        self.module_scope: dict[str, Symbol] = {}
        self.locals: set[Symbol] = set()
        self._canonical = model.canonical_symbols(module) | {module: module}

    def resolve(self, symbol: Symbol) -> Symbol:
        """What a reference means, once it is shown to be in scope."""
        if symbol in self.locals:
            return symbol
        if symbol in self._canonical and symbol.name in self.module_scope:
            return self._canonical[symbol]
        raise HsailError(f"{symbol.name!r} is not in scope")

    def check_type(self, type_: Type) -> None:
        """Refuse a type that the module's profile, machine model or extensions leave out."""
        scalar = type_.element.element
        if scalar.name == "f64" and self.module.profile == "base":
            raise HsailError(f"the base profile has no {type_}")
        if scalar.kind == "sig":
            if (scalar.name == "sig64") != (self.module.machine == "large"):
                raise HsailError(f"the {self.module.machine} machine model has no {scalar}")
        elif scalar.is_opaque:
            self.check_extension("IMAGE", scalar.name)

    def check_extension(self, extension: str, user: str) -> None:
        if extension not in self.extensions:
            raise HsailError(f'{user} needs the directive extension "{extension}";')


def check_name(symbol: Symbol, sigil: str) -> None:
    if not _NAME.fullmatch(symbol.name):
        raise HsailError(f"{symbol.name!r} is not a valid name")
    if symbol.name[0] != sigil:
        raise HsailError(f"{symbol.name} must begin with {sigil} here")
