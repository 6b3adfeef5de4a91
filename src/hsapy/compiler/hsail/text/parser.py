"""HSAIL text to the model. Only the grammar is checked here; the language's rules are the validator's."""

from functools import partial
from typing import Any

from hsapy.compiler.hsail.brig import model, names
from hsapy.compiler.hsail.brig.errors import HsailError, VersionError
from hsapy.compiler.hsail.brig.model import Entry, Executable, Module, Operand, Symbol, Variable
from hsapy.compiler.hsail.brig.types import NO_TYPE, TYPES, Type
from hsapy.compiler.hsail.text.constants import ConstantParser
from hsapy.compiler.hsail.text.operands import OperandParser
from hsapy.compiler.hsail.text.tokens import Tokens
from hsapy.compiler.hsail.validate.directives import CONTROL_OPERANDS

_VARIABLE_SEGMENTS = names.SEGMENTS[2:]
_DEFINITION_WORDS = {"alloc", "align", "const", "fbarrier", *_VARIABLE_SEGMENTS}
_DEFAULT_ALLOCATIONS = {"global": "program", "readonly": "agent"}


def parse_module(source: str) -> Module:
    return _Parser(source).module()


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


class _Parser:
    def __init__(self, source: str) -> None:
        self._tokens = Tokens(source)
        self._constants = ConstantParser(self._tokens)
        self._operands = OperandParser(self._tokens, self._constants)
        self._filename = ""  # that of the last `loc`
        self._machine = ""

    def module(self) -> Module:
        preamble = self._annotations()
        module = self._header()
        entries = self._annotations()
        while self._tokens.current:
            entries.append(self._module_statement())
            entries += self._annotations()
        module.preamble, module.entries = tuple(preamble), tuple(entries)
        return module

    def _header(self) -> Module:
        tokens = self._tokens
        if tokens.current == "version":
            message = "a version directive marks HSAIL 0.9x or 1.0 Provisional; only 1.0 Final is supported"
            raise VersionError(message, tokens.position)
        if tokens.current != "module":
            raise tokens.unexpected("a header such as module &name:1:0:$full:$large:$default;")
        module = Module(position=tokens.position)
        tokens.take()
        module.name = tokens.name("&")
        for field in ("major", "minor"):
            tokens.expect(":")
            setattr(module, field, self._constants.integer(32))
        options = {"profile": names.PROFILES, "machine": names.MACHINE_MODELS, "round": ("default", "zero", "near")}
        for field, choices in options.items():
            tokens.expect(":")
            setattr(module, field, tokens.choice([f"${choice}" for choice in choices])[1:])
        tokens.expect(";")
        self._machine = module.machine
        self._declare(module)
        return module

    def _declare(self, symbol: Symbol) -> None:
        self._operands.scope[symbol.name] = symbol

    def _annotations(self) -> list[Entry]:
        tokens = self._tokens
        entries: list[Entry] = []
        while True:
            while tokens.comments:
                position, text = tokens.comments.popleft()
                lines = (
                    [text] if text.startswith("//") else ["//" + line.rstrip("\r") for line in text[2:-2].split("\n")]
                )
                entries += (model.Comment(text=line, position=position) for line in lines)
            position = tokens.position
            if tokens.accept("pragma"):
                entries.append(model.Pragma(operands=tuple(tokens.separated(self._pragma_operand)), position=position))
            elif tokens.accept("loc"):
                entries.append(self._loc(position))
            else:
                return entries
            tokens.expect(";")

    def _pragma_operand(self) -> Operand:
        if self._tokens.current.startswith('"'):
            return model.String(self._constants.string())
        return self._operands.operand(None)

    def _loc(self, position: int) -> model.Loc:
        line = self._constants.integer(32)
        column = self._constants.integer(32) if self._tokens.current[:1].isdigit() else 1
        if self._tokens.current != ";":
            self._filename = _text(self._constants.string())
        return model.Loc(line=line, column=column, filename=self._filename, position=position)

    def _module_statement(self) -> Entry:
        tokens = self._tokens
        common: dict[str, Any] = {"position": tokens.position}
        entry: Entry
        if tokens.accept("extension"):
            entry = model.Extension(name=_text(self._constants.string()), **common)
        elif tokens.current == "signature":
            entry = self._executable(common)
        else:
            common["is_definition"] = not tokens.accept("decl")
            common["linkage"] = "program" if tokens.accept("prog") else "module"
            is_executable = tokens.current in ("kernel", "function", "indirect")
            entry = self._executable(common) if is_executable else self._definition(common)
        tokens.expect(";")
        return entry

    def _definition(self, common: dict[str, Any]) -> Symbol:
        symbol: Symbol
        if self._tokens.accept("fbarrier"):
            symbol = model.Fbarrier(name=self._tokens.name("&%"), **common)
        else:
            symbol = self._variable(common)
        self._declare(symbol)
        return symbol

    def _variable(self, common: dict[str, Any], may_be_unnamed: bool = False) -> Variable:
        tokens = self._tokens
        variable = Variable(**common)
        if tokens.accept("alloc"):
            for token in ("(", "agent", ")"):
                tokens.expect(token)
            variable.allocation = "agent"
        align = self._constants.alignment() if tokens.accept("align") else 0
        variable.is_const = tokens.accept("const")
        segment, _, type_name = tokens.current.partition("_")
        type_ = TYPES.get(type_name, NO_TYPE)
        if segment not in _VARIABLE_SEGMENTS or type_.bits < 8:
            raise tokens.unexpected("a segment and a variable's type, such as global_u32")
        if variable.allocation and segment != "global":
            raise HsailError("only a global variable can have alloc(agent)", variable.position)
        tokens.take()
        variable.segment, variable.type, variable.align = segment, type_, align or type_.size
        variable.allocation = variable.allocation or _DEFAULT_ALLOCATIONS.get(segment, "automatic")
        if not may_be_unnamed or tokens.current.startswith("%"):
            variable.name = tokens.name("&%")
        if tokens.accept("["):
            variable.type = TYPES[f"{type_}[]"]
            if tokens.current != "]":
                position, variable.dim = tokens.position, self._constants.integer()
                if not variable.dim:
                    raise HsailError("an array cannot have size 0", position)
            tokens.expect("]")
        if tokens.accept("="):
            variable.init = self._constants.constant(variable.type)
            if variable.type.is_array and not variable.dim:
                variable.dim = -(-model.constant_size(variable.init) // type_.size)
        return variable

    def _executable(self, common: dict[str, Any]) -> Executable:
        tokens = self._tokens
        kind = tokens.take()
        if kind == "indirect":
            tokens.expect("function")
            kind = "indirect function"
        executable = Executable(kind=kind, name=tokens.name("&"), **common)
        self._declare(executable)
        has_body = executable.is_definition and kind != "signature"

        def formal() -> Variable:
            fields = {"position": tokens.position, "linkage": "function" if has_body else ""}
            return self._variable(fields, may_be_unnamed=kind == "signature")

        if kind != "kernel":
            executable.outputs = tuple(tokens.enclosed("()", formal))
        executable.inputs = tuple(tokens.enclosed("()", formal))
        if has_body:
            executable.body = self._body(executable)
        return executable

    def _body(self, executable: Executable) -> tuple[Entry, ...]:
        operands = self._operands
        module_scope = operands.scope
        operands.scope = module_scope.new_child(
            {formal.name: formal for formal in executable.outputs + executable.inputs}
        )
        labels = operands.labels = {}
        body: list[Entry] = []
        self._block(body, "function")
        for label in labels.values():
            if not label.is_definition:
                raise HsailError(f"{label.name} is not defined", label.position)
        operands.scope, operands.labels = module_scope, None
        return tuple(body)

    def _block(self, body: list[Entry], linkage: str) -> int:
        """Add a code block or an argument block to `body`. Gives the position of its closing brace."""
        tokens = self._tokens
        tokens.expect("{")
        while True:
            body += self._annotations()
            position = tokens.position
            if tokens.accept("}"):
                return position
            if tokens.current == "{":
                self._arg_block(body, linkage)
                continue
            try:
                body.append(self._statement(linkage))
            except HsailError as error:
                error.locate(position)
                raise

    def _arg_block(self, body: list[Entry], outer_linkage: str) -> None:
        if outer_linkage == "arg":
            raise self._tokens.error("argument blocks do not nest")
        body.append(model.ArgBlockStart(position=self._tokens.position))
        self._operands.scope = self._operands.scope.new_child()
        end = self._block(body, "arg")
        self._operands.scope = self._operands.scope.parents
        body.append(model.ArgBlockEnd(position=end))

    def _statement(self, linkage: str) -> Entry:
        tokens = self._tokens
        position, word = tokens.position, tokens.current
        entry: Entry
        if word.startswith("@"):
            label = self._operands.label()
            if label.is_definition:
                raise HsailError(f"{label.name} is already defined")
            label.is_definition, label.position = True, position
            tokens.expect(":")
            return label
        if word in CONTROL_OPERANDS:
            tokens.take()
            types = CONTROL_OPERANDS[word]
            operands = tokens.separated(partial(self._control_operand, types[0])) if types else []
            entry = model.Control(control=word, operands=tuple(operands), position=position)
        elif word.partition("_")[0] in _DEFINITION_WORDS:
            entry = self._definition({"position": position, "linkage": linkage})
        elif word[:1].isalpha():
            return self._operands.instruction(self._machine)
        else:
            raise tokens.unexpected("a statement or '}'")
        tokens.expect(";")
        return entry

    def _control_operand(self, type_: Type) -> Operand:
        if self._tokens.current != "WAVESIZE" and not self._tokens.current[:1].isdigit():
            raise self._tokens.unexpected("an integer with no sign")
        return self._operands.operand(type_)
