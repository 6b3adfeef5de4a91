"""Checks one instruction against its form."""

from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Address, Constant, Instruction, Operand, Register, Symbol, Variable, Vector
from hsapy.compiler.hsail.brig.types import Type
from hsapy.compiler.hsail.validate.constants import check_constant
from hsapy.compiler.hsail.validate.context import Context
from hsapy.compiler.hsail.validate.forms import ANY_LENGTH, MODIFIERS, Form, Slot, choose_form
from hsapy.compiler.hsail.validate.instruction_set import address_bits, extension_of, instruction_set

_mnemonic = attrgetter("opcode", "format", *MODIFIERS)
_REGISTER_KINDS = {1: "c", 8: "s", 16: "s", 32: "s", 64: "d", 128: "q"}
_BASE_ROUNDINGS = ("", "default", "zeroi", "zeroi_sat", "szeroi", "szeroi_sat")
_FUNCTIONS = ("function", "indirect function")

# The roles that stand for a value: what each may be, and the largest constant if there is one.
_VALUE_ROLES: dict[str, tuple[str, tuple[type, ...], int | None]] = {
    "dest": ("a register", (Register,), None),
    "reg": ("a register", (Register,), None),
    "src": ("a register or a constant", (Register, Constant, model.Wavesize), None),
    "mask": ("a register or a constant", (Register, Constant), None),
    "immediate": ("a constant", (Constant, model.Wavesize), None),
    "const": ("a constant", (Constant,), None),
    "axis": ("0, 1 or 2", (Constant,), 2),
    "byte": ("0, 1, 2 or 3", (Constant,), 3),
    "anyfbarrier": ("an fbarrier or a register", (Register, model.Fbarrier), None),
}
# The roles that stand for a symbol. A role's plural stands for a list of them.
_SYMBOL_ROLES: dict[str, Callable[[Symbol], bool]] = {
    "label": lambda symbol: isinstance(symbol, model.Label),
    "fbarrier": lambda symbol: isinstance(symbol, model.Fbarrier),
    "function": lambda symbol: isinstance(symbol, model.Executable) and symbol.kind in _FUNCTIONS,
    "signature": lambda symbol: isinstance(symbol, model.Executable) and symbol.kind == "signature",
    "argument": lambda symbol: isinstance(symbol, Variable) and symbol.linkage == "arg",
}


def form_of(instruction: Instruction, machine: str) -> Form:
    return _form(_mnemonic(instruction), machine)


@lru_cache(maxsize=4096)
def _form(mnemonic: tuple[str, ...], machine: str) -> Form:
    opcode, format_, *values = mnemonic
    given = dict(zip(MODIFIERS, values, strict=True))
    forms = instruction_set(machine)[opcode]
    if (format_, forms[0].format) == ("basic", "mod"):  # the short layout, for when all modifiers are defaults
        del given["round"]
    elif format_ != forms[0].format:
        raise HsailError(f"{opcode} cannot be stored in BRIG's {format_} layout")
    return choose_form(forms, opcode, given)


class InstructionChecker:
    """Checks instructions, and notes the registers that they use."""

    def __init__(self, context: Context) -> None:
        self.registers: set[Register] = set()
        self._context = context
        self._slots: dict[tuple[object, ...], tuple[Slot, ...]] = {}

    def check(self, instruction: Instruction) -> None:
        mnemonic = _mnemonic(instruction)
        slots = self._slots.get(mnemonic)
        if slots is None:
            slots = self._slots[mnemonic] = self._check_mnemonic(instruction)
        if len(instruction.operands) != len(slots):
            raise HsailError(f"{instruction.opcode} takes {len(slots)} operands here, not {len(instruction.operands)}")
        for index, slot in enumerate(slots):
            try:
                self._check_operand(instruction, instruction.operands[index], slot)
            except HsailError as error:
                position = instruction.operand_positions[index] if instruction.operand_positions else None
                raise HsailError(f"operand {index + 1} of {instruction.opcode}: {error}", position) from None

    def _check_mnemonic(self, instruction: Instruction) -> tuple[Slot, ...]:
        context, opcode = self._context, instruction.opcode
        form = form_of(instruction, context.module.machine)
        if extension := extension_of(opcode):
            context.check_extension(extension, opcode)
        for type_ in (instruction.type, instruction.source_type):
            context.check_type(type_)
        if context.module.profile == "base":
            if True in form.choices("ftz") and not instruction.ftz:
                raise HsailError(f"the base profile needs ftz on {opcode}")
            if instruction.round not in _BASE_ROUNDINGS:
                raise HsailError(f"the base profile has no rounding {instruction.round}")
            if opcode == "icall":
                raise HsailError("the base profile has no icall")
        return form.slots(instruction)

    def _check_operand(self, instruction: Instruction, operand: Operand, slot: Slot) -> None:
        if slot.role == "address":
            self._check_address(instruction, operand)
        elif slot.role not in _VALUE_ROLES:
            self._check_symbols(operand, slot.role)
        elif slot.length > 0 or (slot.length == ANY_LENGTH and isinstance(operand, Vector)):
            self._check_vector(operand, slot)
        else:
            self._check_value(operand, slot.role, slot.type)

    def _check_vector(self, operand: Operand, slot: Slot) -> None:
        lengths = (2, 3, 4) if slot.length == ANY_LENGTH else (slot.length,)
        if not isinstance(operand, Vector) or len(operand.elements) not in lengths:
            raise HsailError(f"expected a vector of {' or '.join(map(str, lengths))} elements")
        for element in operand.elements:
            self._check_value(element, slot.role, slot.type)
        if slot.role == "dest" and len(set(operand.elements)) < len(operand.elements):
            raise HsailError("a destination cannot name a register twice")

    def _check_value(self, operand: Operand, role: str, type_: Type) -> None:
        description, classes, largest = _VALUE_ROLES[role]
        if not isinstance(operand, classes):
            raise HsailError(f"expected {description}")
        if isinstance(operand, Register):
            self._check_register(operand, type_.bits)
        elif isinstance(operand, Constant):
            check_constant(self._context, operand, type_)
            if largest is not None and operand.value > largest:
                raise HsailError(f"expected {description}")
        elif isinstance(operand, Symbol):
            self._context.resolve(operand)
        elif type_.kind not in ("u", "s", "b") or type_.is_packed or type_.bits > 64:
            raise HsailError(f"WAVESIZE cannot stand for {type_}")

    def _check_register(self, register: Register, bits: int) -> None:
        if register.kind != _REGISTER_KINDS[bits]:
            raise HsailError(f"expected a ${_REGISTER_KINDS[bits]} register, not ${register.kind}{register.number}")
        self.registers.add(register)

    def _check_symbols(self, operand: Operand, role: str) -> None:
        symbols: tuple[Operand, ...] = (operand,)
        if role not in _SYMBOL_ROLES:
            if not isinstance(operand, model.CodeList) or not (operand.elements or role == "arguments"):
                raise HsailError(f"expected a list of {role}")
            symbols, role = operand.elements, role.removesuffix("s")
        for symbol in symbols:
            if not isinstance(symbol, Symbol) or not _SYMBOL_ROLES[role](self._context.resolve(symbol)):
                raise HsailError("expected a variable of this block" if role == "argument" else f"expected the {role}")

    def _check_address(self, instruction: Instruction, address: Operand) -> None:
        if not isinstance(address, Address):
            raise HsailError("expected an address")
        bits = address_bits(self._context.module.machine, instruction.segment)
        if address.register:
            self._check_register(address.register, bits)
        if address.offset >> bits:
            raise HsailError(f"the offset does not fit in {bits} bits")
        if address.symbol is None:
            if instruction.segment in ("arg", "spill"):
                raise HsailError(f"an address in the {instruction.segment} segment must name a variable")
            return
        variable = self._context.resolve(address.symbol)
        if not isinstance(variable, Variable) or variable.segment != instruction.segment:
            raise HsailError(f"{variable.name} is not in the {instruction.segment} segment")
        if instruction.opcode != "lda":
            _check_access(instruction, variable, None if address.register else address.offset)


def _check_access(instruction: Instruction, variable: Variable, offset: int | None) -> None:
    held = variable.type.element if variable.type.is_array else variable.type
    is_handle = held.is_opaque or instruction.type.is_opaque
    if is_handle and instruction.format == "mem" and held is not instruction.type:
        raise HsailError(f"{variable.name} holds {held}, not {instruction.type}")
    # A dispatch may pass more kernel arguments than the kernel declares.
    if offset is not None and variable.size and variable.segment != "kernarg":
        data = instruction.operands[0]
        size = instruction.type.size * (len(data.elements) if isinstance(data, Vector) else 1)
        if offset + size > variable.size:
            raise HsailError(f"{size} bytes at offset {offset} lie outside {variable.name}, which has {variable.size}")
