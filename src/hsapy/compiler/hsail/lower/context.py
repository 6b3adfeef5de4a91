"""The state of one kernel's translation, and access to operands."""

from collections.abc import Callable, Sequence
from typing import cast

from hsapy.compiler.hsail.brig.model import Constant, Executable, Instruction, Label, Operand, Register, Vector
from hsapy.compiler.hsail.brig.types import Type
from hsapy.compiler.hsail.link.controls import BREAK, DETECT, enabled_exceptions
from hsapy.compiler.hsail.link.finalized import Finalized
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.link.usage import Usage
from hsapy.compiler.hsail.lower.frames import Frame, Region
from hsapy.compiler.ir import Block, Builder, Kernel, Value, Variable
from hsapy.compiler.routines.flat import APERTURES
from hsapy.compiler.routines.rounding import Mode

_REGISTER_BITS = {"c": 1, "s": 32, "d": 64, "q": 64}  # A q register is two variables.


class Context:
    def __init__(self, finalized: Finalized, name: str) -> None:
        self.finalized = finalized
        self.kernel, self.graph, self.layout, self.controls = finalized.plan(finalized.kernels[name])
        self.wave_size = finalized.options.wave_size
        self.b = Builder(Kernel(name, wave_size=self.wave_size, form="lane"))
        self.flat_spaces = [
            space for space in APERTURES if any(space in self.usage(f).flat_segments for f in self.graph.functions)
        ]
        self.exceptions = enabled_exceptions(self.controls, BREAK) | enabled_exceptions(self.controls, DETECT)
        self.detected = Variable(32, "detected")
        self.stack = Variable(32, "stack")
        self.frames: list[Frame] = []
        self.regions: list[Region] = []
        self.frame = Frame(self.b, self.kernel, None)  # The one being translated; at first, the kernel's caller.

    def usage(self, function: Executable) -> Usage:
        return self.finalized.usage[function]

    @property
    def program(self) -> Program:
        """The one that the current function belongs to."""
        return self.usage(self.frame.function).program

    def block_at(self, label: Operand) -> Block:
        block = self.frame.labels.get(cast(Label, label))
        if block is None:
            block = self.frame.labels[cast(Label, label)] = self.b.new_block()
        return block

    def meet(self, *, whole_wave: bool = True) -> None:
        """Call this first in the handler of an instruction that involves other lanes."""
        if region := self.frame.region:
            resumed = self.frame.detours[self.b.block] = self.b.new_block()
            region.go(region.number(resumed, whole_wave=whole_wave))
            self.b.start(resumed)

    def rounding(self, instruction: Instruction) -> Mode:
        stated = instruction.round not in ("", "default")
        return cast(Mode, instruction.round if stated else self.usage(self.frame.function).rounding)

    # Operands of up to 64 bits

    def read(self, operand: Operand, bits: int) -> Value:
        """The low bits of a register or an immediate."""
        if type(operand) is Register:
            return self.b.resize(self.b.get(self._register(operand)), bits)
        number = self.immediate(operand)
        return self.b.constant(bits, number != 0 if bits == 1 else number)

    def immediate(self, operand: Operand) -> int:
        return operand.value if isinstance(operand, Constant) else self.wave_size

    def sources(self, instruction: Instruction, *widths: int) -> list[Value]:
        """All operands but the first. The last width serves for the rest, and by default that is the type's."""
        widths = widths or (instruction.type.bits,)
        last = len(widths) - 1
        return [self.read(operand, widths[min(n, last)]) for n, operand in enumerate(instruction.operands[1:])]

    def write(self, register: Operand, value: Value, *, signed: bool = False) -> None:
        """Extends the value to fill the register."""
        variable = self._register(register)
        self.b.set(variable, self.b.resize(value, variable.bits, signed=signed))

    def _register(self, register: Operand, half: int = 0) -> Variable:
        key = (register, half) if half else register
        variable = self.frame.variables.get(key)
        if variable is None:
            kind, number = cast(Register, register)
            variable = self.frame.variable(key, _REGISTER_BITS[kind], f"{kind}{number}{'_high' * half}")
        return variable

    def named_registers(self) -> dict[Variable, str]:
        """Those of the current function, whose name they bear unless it is the kernel."""
        owner = "" if self.frame.function is self.kernel else f"{self.frame.function.name} "
        found = {}
        for key, variable in self.frame.variables.items():
            register = key[0] if type(key) is tuple else key
            if isinstance(register, Register):
                found[register, variable.name] = variable
        return {variable: f"{owner}${variable.name}" for _, variable in sorted(found.items())}

    # Operands of any size, in parts, the lowest first

    def read_words(self, operand: Operand, bits: int) -> list[Value]:
        """One value, or two for 128 bits."""
        if bits <= 64:
            return [self.read(operand, bits)]
        if type(operand) is Register:
            return [self.b.get(self._register(operand, half)) for half in (0, 1)]
        return [self.b.constant(64, self.immediate(operand) >> shift) for shift in (0, 64)]

    def read_parts(self, operand: Operand, bits: int, part_bits: int) -> list[Value]:
        parts = self.read_words(operand, bits)
        while parts[0].bits > part_bits:
            parts = [half for part in parts for half in (self.b.low(part), self.b.high(part))]
        return parts

    def read_elements(self, operand: Operand, packed: Type) -> list[Value]:
        return self.read_parts(operand, packed.bits, packed.element.bits)

    def write_parts(self, register: Operand, parts: Sequence[Value], *, signed: bool = False) -> None:
        while len(parts) > 1 and parts[0].bits < 64:
            parts = [self.b.pack(low, high) for low, high in zip(parts[::2], parts[1::2], strict=True)]
        self.write(register, parts[0], signed=signed)
        if len(parts) > 1:
            self.b.set(self._register(register, 1), parts[1])

    def apply(self, instruction: Instruction, function: Callable[..., Value], source: Type | None = None) -> None:
        """Set the destination to `function(*sources)`, for each element that the packing control selects."""
        source = source or instruction.type
        destination, *operands = instruction.operands
        if not source.is_packed:
            self.write(destination, function(*[self.read(operand, source.bits) for operand in operands]))
            return
        controls = instruction.pack.removesuffix("_sat") or "p" * len(operands)
        columns = [self.read_elements(operand, source) for operand in operands]
        if "p" in controls:
            pairs = zip(columns, controls, strict=True)
            columns = [column if control == "p" else column[:1] * source.lanes for column, control in pairs]
            results = list(map(function, *columns, strict=False))
        else:
            results = [function(*(column[0] for column in columns)), *self.read_elements(destination, source)[1:]]
        self.write_parts(destination, results)


def elements_of(operand: Operand) -> Sequence[Operand]:
    return operand.elements if isinstance(operand, Vector) else (operand,)
