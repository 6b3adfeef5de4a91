"""The table of handlers, by opcode."""

from collections.abc import Callable

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context

Handler = Callable[[Context, Instruction], None]

HANDLERS: dict[str, Handler] = {}
FLOAT_HANDLERS: dict[str, Handler] = {}  # These come first, if the instruction's type is a float.


def translates(*opcodes: str, table: dict[str, Handler] = HANDLERS) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        table.update(dict.fromkeys(opcodes, handler))
        return handler

    return register


def handler_for(instruction: Instruction) -> Handler:
    opcode = instruction.opcode
    table = FLOAT_HANDLERS if instruction.type.kind == "f" and opcode in FLOAT_HANDLERS else HANDLERS
    if opcode not in table:
        raise HsailError(f"{opcode}, at code offset {instruction.position}, is not supported", instruction.position)
    return table[opcode]
