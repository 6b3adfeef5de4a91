"""The rules for code blocks and argument blocks (PRM 4.3.5, 4.3.6, 4.7 and 10.2)."""

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import CodeList, Entry, Executable, Instruction, Label, Operand, Symbol, Variable
from hsapy.compiler.hsail.validate.context import Context, check_name
from hsapy.compiler.hsail.validate.directives import check_annotation, check_control
from hsapy.compiler.hsail.validate.instructions import InstructionChecker
from hsapy.compiler.hsail.validate.symbols import check_linkage, check_variable

CALLS = ("call", "scall", "icall")
_BRANCHES = ("br", "cbr", "sbr")
_CONTROL_REGISTERS = 128
_REGISTER_WORDS = 2048
_DIRECTIVES, _DEFINITIONS, _STATEMENTS = range(3)  # the parts of a block, in order


class _ArgBlock:
    def __init__(self, start: Entry) -> None:
        self.start = start
        self.variables: dict[str, Symbol] = {}
        self.call: Instruction | None = None


class BodyChecker:
    def __init__(self, context: Context, instructions: InstructionChecker, executable: Executable) -> None:
        self._context = context
        self._instructions = instructions
        self._executable = executable
        self._part = _DIRECTIVES
        self._block: _ArgBlock | None = None
        self._scope: dict[str, Symbol] = {formal.name: formal for formal in executable.outputs + executable.inputs}
        self._label_blocks = _blocks_of_labels(executable)

    def check(self) -> None:
        self._context.locals = {*self._scope.values(), *self._label_blocks}
        self._instructions.registers.clear()
        for entry in self._executable.body:
            try:
                self._check_entry(entry)
            except HsailError as error:
                error.locate(entry.position)
                raise
        if self._block:
            raise HsailError("the argument block is not closed", self._block.start.position)
        self._check_register_limits()
        self._context.locals = set()

    def _check_entry(self, entry: Entry) -> None:
        if isinstance(entry, Instruction):
            self._part = _STATEMENTS
            self._instructions.check(entry)
            self._check_placement(entry)
        elif isinstance(entry, model.ANNOTATIONS):
            check_annotation(self._context, entry, self._instructions.registers)
        elif isinstance(entry, Label):
            self._part = _STATEMENTS
            self._define(entry, "@", self._scope)
        elif isinstance(entry, Variable | model.Fbarrier):
            self._check_definition(entry)
        elif isinstance(entry, model.Control):
            if self._part != _DIRECTIVES:
                raise HsailError("control directives must come first in a code block")
            check_control(self._context, entry)
        elif isinstance(entry, model.ArgBlockStart):
            if self._block:
                raise HsailError("argument blocks do not nest")
            self._block, self._part = _ArgBlock(entry), _DEFINITIONS
        elif isinstance(entry, model.ArgBlockEnd):
            if not (self._block and self._block.call):
                raise HsailError("an argument block needs a call")
            self._context.locals.difference_update(self._block.variables.values())
            self._block = None
        else:
            raise HsailError("this directive cannot be in a code block")

    def _define(self, symbol: Symbol, sigil: str, scope: dict[str, Symbol]) -> None:
        check_name(symbol, sigil)
        if scope.setdefault(symbol.name, symbol) is not symbol:
            raise HsailError(f"{symbol.name} is already defined")
        self._context.locals.add(symbol)

    def _check_definition(self, symbol: Variable | model.Fbarrier) -> None:
        if self._part == _STATEMENTS:
            raise HsailError("definitions must come before the labels and instructions of their block")
        self._part = _DEFINITIONS
        self._define(symbol, "%", self._block.variables if self._block else self._scope)
        if not symbol.is_definition:
            raise HsailError("a declaration must be at module scope")
        if isinstance(symbol, Variable):
            check_variable(self._context, symbol, "argument block" if self._block else "code block")
        elif self._block:
            raise HsailError("an fbarrier cannot be defined in an argument block")
        check_linkage(symbol, "arg" if self._block else "function")

    def _check_placement(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode in _BRANCHES:
            here = self._block.start if self._block else None
            for label in _symbols(instruction.operands[-1]):
                if self._label_blocks[label] is not here:
                    raise HsailError(f"the branch to {label.name} enters or leaves an argument block")
        elif opcode in CALLS:
            self._check_call(instruction)
        elif opcode in ("ret", "alloca") and self._block:
            raise HsailError(f"{opcode} cannot be in an argument block")
        elif instruction.segment == "arg":
            self._check_argument_access(instruction)

    def _check_argument_access(self, instruction: Instruction) -> None:
        address = instruction.operands[1]
        assert isinstance(address, model.Address) and address.symbol
        variable = address.symbol
        if variable.linkage == "function":
            is_output = variable in self._executable.outputs
            if is_output != (instruction.opcode == "st"):
                raise HsailError(
                    f"the formal argument {variable.name} can only be {'stored' if is_output else 'loaded'}"
                )

    def _check_call(self, call: Instruction) -> None:
        if not self._block or self._block.call:
            raise HsailError("each call needs an argument block of its own")
        self._block.call = call
        outputs, inputs = _symbols(call.operands[0]), _symbols(call.operands[2])
        for callee in _symbols(call.operands[1 if call.opcode == "call" else 3]):
            assert isinstance(callee, Executable)
            _check_actuals(callee, "output", callee.outputs, outputs)
            _check_actuals(callee, "input", callee.inputs, inputs)
        if sorted(actual.name for actual in outputs + inputs) != sorted(self._block.variables):
            raise HsailError("a call must pass each variable of its argument block exactly once")

    def _check_register_limits(self) -> None:
        counts = dict.fromkeys("csdq", 0)
        for kind, number in self._instructions.registers:
            counts[kind] = max(counts[kind], number + 1)
        name = self._executable.name
        if counts["c"] > _CONTROL_REGISTERS:
            raise HsailError(f"{name} uses more than {_CONTROL_REGISTERS} control registers")
        if (words := counts["s"] + 2 * counts["d"] + 4 * counts["q"]) > _REGISTER_WORDS:
            raise HsailError(
                f"the $s, $d and $q registers of {name} take {words} words; the limit is {_REGISTER_WORDS}"
            )


def _symbols(operand: Operand) -> tuple[Symbol, ...]:
    assert isinstance(operand, CodeList | Symbol)
    return operand.elements if isinstance(operand, CodeList) else (operand,)


def _blocks_of_labels(executable: Executable) -> dict[Symbol, Entry | None]:
    """For each label, the start of the argument block that holds it."""
    blocks: dict[Symbol, Entry | None] = {}
    current = None
    for entry in executable.body:
        if isinstance(entry, Label):
            blocks[entry] = current
        elif isinstance(entry, model.ArgBlockStart | model.ArgBlockEnd):
            current = entry if isinstance(entry, model.ArgBlockStart) else None
    return blocks


def _check_actuals(callee: Executable, what: str, formals: tuple[Variable, ...], actuals: tuple[Symbol, ...]) -> None:
    if len(formals) != len(actuals):
        raise HsailError(f"{callee.name} has {len(formals)} {what} arguments, not {len(actuals)}")
    for formal, actual in zip(formals, actuals, strict=True):
        assert isinstance(actual, Variable)
        if (formal.type, formal.align) != (actual.type, actual.align) or formal.dim not in (0, actual.dim):
            raise HsailError(f"{actual.name} differs in type, size or alignment from the argument of {callee.name}")
