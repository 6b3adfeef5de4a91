"""What one kernel or function declares, refers to and calls."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.model import Address, CodeList, Executable, Fbarrier, Instruction, Symbol, Variable
from hsapy.compiler.hsail.link.errors import LinkError
from hsapy.compiler.hsail.link.program import Program, signature

_MOST_BYTES_IN_REGISTERS = 256


class Call(NamedTuple):
    targets: Sequence[Executable]
    outputs: Sequence[Variable]
    inputs: Sequence[Variable]


class Usage:
    def __init__(self, program: Program, executable: Executable, rounding: str, indirect: Sequence[Executable]) -> None:
        """`rounding` is the program's default, and `indirect` all that an `icall` may lead to."""
        self.program = program
        self._indirect = indirect
        stated = (program.home[executable].round, rounding)
        self.rounding = next((mode for mode in stated if mode != "default"), "near")
        self.instructions = 0
        self.calls: dict[Instruction, Call] = {}
        self.controls: list[model.Control] = []
        self.declared: list[Variable | Fbarrier] = []  # In the body, outside argument blocks.
        self.argument_blocks: list[list[Variable]] = []
        self.referenced: dict[Symbol, None] = {}  # At module scope, in order of first use.
        self.flat_segments: set[str] = set()  # Those that it makes flat addresses of.
        self.allocates = False
        self.calls_indirectly = False
        # The arg and spill variables that cannot live in registers.
        self.in_memory = {formal for formal in executable.inputs + executable.outputs if _is_unwieldy(formal)}
        for entry in executable.body:
            if isinstance(entry, Instruction):
                self._note_instruction(entry)
            else:
                self._note_directive(entry)

    def _note_directive(self, entry: model.Entry) -> None:
        if isinstance(entry, model.Control):
            self.controls.append(entry)
        elif isinstance(entry, model.ArgBlockStart):
            self.argument_blocks.append([])
        elif isinstance(entry, Variable) and entry.segment == "arg":
            self.argument_blocks[-1].append(entry)
        elif isinstance(entry, Variable | Fbarrier):
            self.declared.append(entry)
        if isinstance(entry, Variable) and _is_unwieldy(entry):
            self.in_memory.add(entry)

    def _note_instruction(self, instruction: Instruction) -> None:
        self.instructions += 1
        for operand in instruction.operands:
            if isinstance(operand, Address) and operand.symbol:
                self._refer(operand.symbol)
                if operand.register:
                    self.in_memory.add(operand.symbol)
            elif isinstance(operand, Fbarrier):
                self._refer(operand)
        if instruction.opcode in ("call", "scall", "icall"):
            self._note_call(instruction)
        elif instruction.opcode == "stof":
            self.flat_segments.add(instruction.segment)
        elif instruction.opcode == "alloca":
            self.allocates = True

    def _note_call(self, instruction: Instruction) -> None:
        outputs, callee, inputs, *rest = instruction.operands
        if instruction.opcode == "icall":
            self.calls_indirectly = True
            wanted = signature(cast(Executable, rest[0]))
            targets = [function for function in self._indirect if signature(function) == wanted]
        else:
            named = cast(CodeList, rest[0]).elements if rest else (callee,)
            targets = [cast(Executable, self._refer(cast(Symbol, target))) for target in named]
        arguments = (cast(Sequence[Variable], cast(CodeList, actuals).elements) for actuals in (outputs, inputs))
        self.calls[instruction] = Call(targets, *arguments)

    def _refer(self, symbol: Symbol) -> Symbol:
        if symbol in self.program.home:
            symbol = self.program.resolve(symbol)
            if not symbol.is_definition and not (is_global(symbol) and symbol.linkage == "program"):
                raise LinkError(f"{symbol.name} is used, but no module of the program defines it", symbol.position)
            self.referenced[symbol] = None
        return symbol


def is_global(symbol: Symbol) -> bool:
    """Whether it is a variable that the loader allocates, or that the application defines."""
    return isinstance(symbol, Variable) and symbol.segment in ("global", "readonly")


def _is_unwieldy(variable: Variable) -> bool:
    return not 0 < variable.size <= _MOST_BYTES_IN_REGISTERS
