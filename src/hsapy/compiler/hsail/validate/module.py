"""The rules for a module's header and its module-scope entries (PRM 4.3, 13.1 and chapter 14)."""

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.container import check_version
from hsapy.compiler.hsail.brig.errors import HsailError, blaming
from hsapy.compiler.hsail.brig.model import Entry, Executable, Module, Symbol, Variable
from hsapy.compiler.hsail.validate.bodies import BodyChecker
from hsapy.compiler.hsail.validate.context import Context, check_name
from hsapy.compiler.hsail.validate.directives import check_annotation
from hsapy.compiler.hsail.validate.instructions import InstructionChecker
from hsapy.compiler.hsail.validate.symbols import are_compatible, check_formals, check_linkage, check_variable


def validate(module: Module) -> None:
    """Raise `HsailError` for the first rule that the module breaks."""
    checker = _ModuleChecker(module)
    for entry in (*module.preamble, module, *module.entries):
        with blaming(entry.position):
            checker.check(entry)
    for symbol in checker.context.module_scope.values():
        if symbol.linkage == "module" and not symbol.is_definition:
            raise HsailError(f"{symbol.name} is declared without prog, but never defined", symbol.position)


class _ModuleChecker:
    def __init__(self, module: Module) -> None:
        self.context = Context(module)
        self._instructions = InstructionChecker(self.context)

    def check(self, entry: Entry) -> None:
        if isinstance(entry, model.ANNOTATIONS):
            check_annotation(self.context, entry, None)
        elif entry is self.context.module:
            self._check_header(self.context.module)
        elif isinstance(entry, model.Extension):
            self._check_extension(entry.name)
        elif isinstance(entry, Executable):
            self._declare(entry)
            self._check_executable(entry)
        elif isinstance(entry, Variable):
            self._declare(entry)
            check_variable(self.context, entry, "module", may_be_open=not entry.is_definition)
        elif isinstance(entry, model.Fbarrier):
            self._declare(entry)
        else:
            raise HsailError("this cannot stand at module scope")

    def _check_header(self, module: Module) -> None:
        check_name(module, "&")
        check_version("HSAIL", module.major, module.minor)
        if module.round not in ("default", "zero", "near"):
            raise HsailError("a module's rounding must be $default, $zero or $near")
        self.context.module_scope[module.name] = module

    def _check_extension(self, name: str) -> None:
        extensions = self.context.extensions
        if len(self.context.module_scope) > 1:
            raise HsailError("extensions must come straight after the module header")
        extensions.add(name)
        if "CORE" in extensions and len(extensions) > 1:
            raise HsailError('the extension "CORE" excludes all others')

    def _declare(self, symbol: Symbol) -> None:
        check_name(symbol, "&")
        is_signature = isinstance(symbol, Executable) and symbol.kind == "signature"
        check_linkage(symbol, *(("",) if is_signature else ("program", "module")))
        if is_signature and not symbol.is_definition:
            raise HsailError("a signature cannot be a declaration")
        scope = self.context.module_scope
        known = scope.setdefault(symbol.name, symbol)
        if known is symbol:
            return
        if known.is_definition and symbol.is_definition:
            raise HsailError(f"{symbol.name} is already defined")
        if not are_compatible(known, symbol):
            raise HsailError(f"{symbol.name} does not match its earlier declaration")
        says_more = symbol.is_definition or (isinstance(symbol, Variable) and symbol.dim > 0)
        if says_more and not known.is_definition:
            scope[symbol.name] = symbol

    def _check_executable(self, executable: Executable) -> None:
        check_formals(self.context, executable)
        if executable.is_definition and executable.kind != "signature":
            BodyChecker(self.context, self._instructions, executable).check()
        elif executable.body:
            raise HsailError(f"{executable.name} cannot have a body")
