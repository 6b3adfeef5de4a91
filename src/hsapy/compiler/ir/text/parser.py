"""Reads a kernel from text, which may come from anywhere: the result is verified."""

import json
import re
from typing import Any, cast

from hsapy.abi.launch import Service, Trap
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import Builder
from hsapy.compiler.ir.matrices import PRODUCTS
from hsapy.compiler.ir.model import Access, Atomic, Block, Kernel, Space, Value, Variable
from hsapy.compiler.ir.operation import OPERATIONS, Operation
from hsapy.compiler.ir.order import postorder
from hsapy.compiler.ir.signatures import WIDTHS
from hsapy.compiler.ir.text.printer import usual_uniformity
from hsapy.compiler.ir.verify import verify
from hsapy.compiler.jobs import CompileError, Site

_STRING = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"[\w.]++"
_NUMBER = r"\d{1,9}"
_CODE = re.compile(rf'(?:[^"#]++|{_STRING})*+')
_KERNEL = re.compile(rf"kernel +({_STRING}) +(lane|wave) +({_NUMBER})")
_SITE = re.compile(rf"site +({_NUMBER}) +({_STRING}) +(\w{{1,18}}) +({_STRING}) +(\d{{1,10}}) +(\d{{1,10}})")
_VARIABLE = re.compile(rf"variable +(\${_NAME}) +({_NUMBER})( +uniform)?(?: +({_STRING}))?")
_INSTRUCTION = re.compile(
    rf"(?:(%{_NAME}) *+= *+)?(\w++)(?:\.({_NUMBER}))?(?:\[([^\]]*+)\])? *+([^@]*+)(?:@({_NUMBER}))?"
)
_EXITS = {"end": 0, "jump": 1, "branch": 3}  # With the number of words after each.


class _Malformed(Exception):
    """A cause, to which `parse` adds the line."""


def parse(text: str) -> Kernel:
    parser = _Parser()
    try:
        kernel = parser.read(text)
    except (_Malformed, ValueError) as error:  # The second is for bad numbers and strings.
        raise CompileError(f"IR line {parser.line}: {str(error)[:200]}") from None
    verify(kernel)
    return kernel


def _fields(pattern: re.Pattern[str], code: str, expected: str) -> tuple[Any, ...]:
    found = pattern.fullmatch(code)
    if found is None:
        raise _Malformed(f"expected {expected}, not {code!r}")
    return found.groups()


def _look_up(table: Any, name: str, kind: str) -> Any:
    if name not in table:
        raise _Malformed(f"unknown {kind} {name!r}")
    return table[name]


class _Parser:
    kernel: Kernel
    builder: Builder

    def __init__(self) -> None:
        self.line = 1
        self.block: Block | None = None  # Until its way out.
        self.blocks: dict[str, Block] = {}
        self.variables: dict[str, Variable] = {}
        self.values: dict[str, Value] = {}
        # Names may be used before the line that defines them, so each use waits here with its line.
        self.uses: list[tuple[int, Value | Block, list[str]]] = []
        self.unmarked: set[Value] = set()

    def read(self, text: str) -> Kernel:
        for self.line, line in enumerate(text.removeprefix("\ufeff").replace("\t", " ").split("\n"), 1):
            code = (_without_comment(line) if "#" in line else line).strip()
            if code:
                self._statement(code)
        if self.block is not None or not self.blocks:
            raise _Malformed("the text ends before the kernel does")
        self.kernel.blocks = list(self.blocks.values())
        for number, user, words in self.uses:
            self.line = number
            self._resolve(user, words)
        for block in reversed(postorder(self.kernel.blocks[0])):
            for value in block.values:
                if value in self.unmarked:
                    value.uniform = usual_uniformity(value)
        return self.kernel

    def _statement(self, code: str) -> None:
        if self.block is not None:
            self._instruction(self.block, code)
        elif not hasattr(self, "kernel"):
            name, form, wave_size = _fields(_KERNEL, code, 'kernel "NAME" FORM WAVE_SIZE')
            self.kernel = Kernel(json.loads(name), wave_size=int(wave_size), form=form)
            self.builder = Builder(self.kernel)
        elif code.startswith("site "):
            index, text, address, file, line, column = _fields(_SITE, code, 'site N "TEXT" ADDRESS "FILE" LINE COLUMN')
            if int(index) not in (0, len(self.kernel.sites)):
                raise _Malformed(f"expected site {len(self.kernel.sites)}")
            site = Site(json.loads(text), int(address, 0), json.loads(file), int(line), int(column))
            self.kernel.sites[int(index) : int(index) + 1] = [site]
        elif code.startswith("variable "):
            name, bits, uniform, quoted = _fields(_VARIABLE, code, "variable $NAME WIDTH")
            variable = Variable(int(bits), json.loads(quoted) if quoted else name[1:], uniform=bool(uniform))
            _define(self.variables, name, variable)
        else:
            (label,) = _fields(re.compile(rf"({_NAME}):"), code, "a label")
            self.block = Block()
            _define(self.blocks, label, self.block)

    def _instruction(self, block: Block, code: str) -> None:
        result, name, bits, attribute, rest, site = _fields(_INSTRUCTION, code, "an instruction")
        words = rest.replace(",", " ").split()
        if name in _EXITS:
            if len(words) != _EXITS[name] or result or bits or attribute:
                raise _Malformed(f"{name} takes {_EXITS[name]} operands, and nothing else")
            block.site, self.block = int(site or 0), None
            self.uses.append((self.line, block, words))
            return
        operation = _look_up(OPERATIONS, name, "operation")
        mark = words.pop() if words and words[-1] in ("uniform", "varying") else None
        if operation.masked and len(words) == operation.arity - 1:
            words.append("true")
        if operation.arity not in (len(words), -1):
            raise _Malformed(f"{name} takes {operation.arity} operands")
        meaning = self._attribute(operation, (attribute or "").split())
        value = Value(operation, int(bits or 0), (), meaning, mark == "uniform", int(site or 0))
        (block.phis if operation is op.PHI and not block.values else block.values).append(value)
        self.uses.append((self.line, value, words))
        if mark is None:
            self.unmarked.add(value)
        if result:
            _define(self.values, result, value)

    def _attribute(self, operation: Operation, words: list[str]) -> object:
        match operation, words:
            case op.PHI, _:
                return words
            case op.GET | op.SET, [name]:
                return _look_up(self.variables, name, "variable")
            case op.LOAD | op.STORE | op.ATOMIC | op.COMPARE_SWAP, [space, *flags]:
                atomic = " ".join(flag for flag in flags if flag not in ("coherent", "system")) or None
                coherent = "coherent" in flags or operation in (op.ATOMIC, op.COMPARE_SWAP)
                return Access(cast(Space, space), coherent, cast(Atomic | None, atomic), "system" in flags)
            case op.LAUNCH, [field] | [field, _]:
                return field, int([*words, "0"][1])
            case op.PRODUCT, [name]:
                return _look_up(PRODUCTS, name, "product")
            case op.SYMBOL | op.GROUP_ID | op.LOCAL_ID | op.PART, [index]:
                return int(index)
            case op.FENCE, [scope]:
                return scope
            case op.PAUSE, ["now" | "sometimes" as when]:
                return when == "now"
            case op.TRAP | op.SERVICE, [kind]:
                return _look_up((Trap if operation is op.TRAP else Service).__members__, kind.upper(), "kind")
            case _, [] if operation not in (op.GET, op.LOAD):
                return None
        raise _Malformed(f"{operation.name} does not take the attribute {' '.join(words)!r}")

    def _resolve(self, user: Value | Block, words: list[str]) -> None:
        if isinstance(user, Block):
            user.targets = [_look_up(self.blocks, label, "label") for label in words[-2:]]
            user.condition = self._operand(words[0]) if len(words) == 3 else None
            return
        user.args = tuple([self.values.get(word) or self._operand(word) for word in words])
        if user.operation is op.PHI:
            user.args = list(user.args)
            user.attribute = [_look_up(self.blocks, label, "label") for label in user.attribute]

    def _operand(self, word: str) -> Value:
        if word not in self.values and not word.startswith("%"):
            self.values[word] = self._constant(word)
        return cast(Value, _look_up(self.values, word, "value"))

    def _constant(self, word: str) -> Value:
        if word in ("true", "false"):
            return self.builder.constant(1, word == "true")
        digits, _, suffix = word.partition(":")
        bits = int(suffix or 32)
        if bits not in WIDTHS:
            raise _Malformed(f"{word!r} has an unknown width")
        if digits == "undefined":
            return self.builder.undefined(bits)
        if bits >= 16 and ("." in digits or digits.lstrip("-") in ("inf", "nan")):
            return self.builder.constant(bits, float(digits))
        if not -(1 << bits - 1) <= int(digits, 0) < 1 << bits:
            raise _Malformed(f"{word!r} does not fit its width")
        return self.builder.constant(bits, int(digits, 0))


def _without_comment(line: str) -> str:
    found = _CODE.match(line)
    return found[0] if found and line.startswith("#", found.end()) else line


def _define(table: dict[str, Any], name: str, meaning: object) -> None:
    if table.setdefault(name, meaning) is not meaning:
        raise _Malformed(f"{name!r} is defined twice")
