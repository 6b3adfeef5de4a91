"""The model to HSAIL text."""

from collections.abc import Iterable, Iterator

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.model import Constant, Entry, Executable, Instruction, Module, Operand, Symbol, Variable
from hsapy.compiler.hsail.brig.types import NO_TYPE, Type
from hsapy.compiler.hsail.text.literals import ESCAPES
from hsapy.compiler.hsail.text.mnemonics import spell_mnemonic
from hsapy.compiler.hsail.validate.bodies import CALLS
from hsapy.compiler.hsail.validate.instruction_set import address_bits

_INDENT = "    "
_FLOAT_PREFIXES = {16: "0H", 32: "0F", 64: "0D"}
_SPELLED_BYTES = {byte: chr(byte) if 0x20 <= byte < 0x7F else f"\\{byte:03o}" for byte in range(256)}
_SPELLED_BYTES |= {byte: f"\\{letter}" for letter, byte in ESCAPES.items() if letter not in "'?"}
_LARGEST_DECIMAL = 1 << 16


def disassemble(module: Module) -> str:
    """The text of a module that the validator has passed. It assembles to the same module."""
    lines = [_directive(entry) for entry in (*module.preamble, module)]
    for entry in module.entries:
        lines += _executable(entry, module.machine) if isinstance(entry, Executable) else [_directive(entry)]
    return "\n".join(lines) + "\n"


def _executable(executable: Executable, machine: str) -> Iterator[str]:
    lists = (executable.inputs,) if executable.kind == "kernel" else (executable.outputs, executable.inputs)
    formals = "".join(f"({', '.join(map(_variable, formals))})" for formals in lists)
    header = f"{_qualifiers(executable)}{executable.kind} {executable.name}{formals}"
    yield ""
    if executable.kind == "signature" or not executable.is_definition:
        yield header + ";"
        return
    yield from (header, "{")
    depth = 1
    for entry in executable.body:
        depth -= isinstance(entry, model.ArgBlockEnd)
        text = spell_instruction(entry, machine) if isinstance(entry, Instruction) else _directive(entry)
        yield text if isinstance(entry, model.Label) else _INDENT * depth + text
        depth += isinstance(entry, model.ArgBlockStart)
    yield "};"


def _directive(entry: Entry) -> str:
    match entry:
        case Module():
            return f"module {entry.name}:{entry.major}:{entry.minor}:${entry.profile}:${entry.machine}:${entry.round};"
        case model.Comment():
            return "//" + "".join(c if c.isprintable() or c == "\t" else " " for c in entry.text.removeprefix("//"))
        case Variable():
            return f"{_qualifiers(entry)}{_variable(entry)};"
        case model.Fbarrier():
            return f"{_qualifiers(entry)}fbarrier {entry.name};"
        case model.Label():
            return f"{entry.name}:"
        case model.Extension():
            return f"extension {_string(entry.name.encode(errors='surrogateescape'))};"
        case model.Loc():
            return f"loc {entry.line} {entry.column} {_string(entry.filename.encode(errors='surrogateescape'))};"
        case model.Pragma():
            return f"pragma {_list(entry.operands, typed=True)};"
        case model.Control():
            return f"{entry.control} {_list(entry.operands)}".rstrip() + ";"
    return "{" if isinstance(entry, model.ArgBlockStart) else "}"


def _qualifiers(symbol: Symbol) -> str:
    return "decl " * (not symbol.is_definition) + "prog " * (symbol.linkage == "program")


def _variable(variable: Variable) -> str:
    type_ = variable.type.element if variable.type.is_array else variable.type
    words = [
        "alloc(agent)" if (variable.segment, variable.allocation) == ("global", "agent") else "",
        f"align({variable.align})" if variable.align != type_.size else "",
        "const" if variable.is_const else "",
        f"{variable.segment}_{type_}",
        variable.name + (f"[{variable.dim or ''}]" if variable.type.is_array else ""),
        "" if variable.init is None else f"= {_operand(variable.init)}",
    ]
    return " ".join(filter(None, words))


def spell_instruction(instruction: Instruction, machine: str) -> str:
    operands, bits = instruction.operands, address_bits(machine, instruction.segment)
    texts = [_address(item, bits) if isinstance(item, model.Address) else _operand(item) for item in operands]
    if instruction.opcode in CALLS:
        outputs, target, inputs, *rest = texts
        tail = [f"[{text}]" if instruction.opcode == "scall" else text for text in rest]
        text = " ".join([target, f"({outputs})", f"({inputs})", *tail])
    elif instruction.opcode == "sbr":
        text = f"{texts[0]} [{texts[1]}]"
    else:
        text = ", ".join(texts)
    return f"{spell_mnemonic(instruction, machine)} {text}".rstrip() + ";"


def _address(address: model.Address, bits: int) -> str:
    offset = _signed(address.offset, bits)
    symbol = f"[{address.symbol.name}]" if address.symbol else ""
    if address.register:
        return f"{symbol}[{_operand(address.register)}{f'{offset:+}' if offset else ''}]"
    return f"{symbol}[{offset}]" if offset or not symbol else symbol


def _list(operands: Iterable[Operand], typed: bool = False) -> str:
    return ", ".join(_operand(operand, typed) for operand in operands)


def _operand(operand: Operand, typed: bool = False) -> str:
    """`typed` is for places that expect no type, where a bare number would lose its own."""
    match operand:
        case model.Register():
            return f"${operand.kind}{operand.number}"
        case Constant():
            return _constant(operand.type, operand.data, typed)
        case Symbol():
            return operand.name
        case model.Vector():
            return f"({_list(operand.elements)})"
        case model.CodeList():
            return _list(operand.elements)
        case model.String():
            return _string(operand.data)
        case model.Align():
            return f"align({operand.size})"
        case model.ConstantList():
            elements = _list(operand.elements, typed=True)
            return f"{{{elements}}}" if operand.type is NO_TYPE else f"{operand.type}({elements})"
        case model.ImageConstant() | model.SamplerConstant():
            properties = (f"{name} = {value}" for name, value in operand._asdict().items() if value and name != "type")
            return f"{operand.type}({', '.join(properties)})"
    return "WAVESIZE"


def _constant(type_: Type, data: bytes, typed: bool = False) -> str:
    if type_.element is not type_:
        size = type_.element.size
        items = [_constant(type_.element, data[start : start + size]) for start in range(0, len(data), size)]
        return f"{type_}({', '.join(items if type_.is_array else reversed(items))})"
    value = int.from_bytes(data, "little")
    if type_.kind == "f":
        text = f"{_FLOAT_PREFIXES[type_.bits]}{value:0{2 * type_.size}x}"
    elif type_.kind == "s":
        text = str(_signed(value, type_.bits))
    else:
        text = str(value) if value <= _LARGEST_DECIMAL else hex(value)
    return f"{type_}({text})" if typed or type_.is_opaque else text


def _signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


def _string(data: bytes) -> str:
    return '"' + "".join(_SPELLED_BYTES[byte] for byte in data) + '"'
