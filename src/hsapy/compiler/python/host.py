"""A kernel's ways to the host: `print`, and calls of services. `signature` describes the memory that they use."""

from collections.abc import Iterator

import numpy as np

from hsapy.abi.amd.signal_layout import AmdSignal
from hsapy.abi.hsa.packets import AgentDispatchPacket, PacketType
from hsapy.abi.launch import Service
from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.python.conversions import convert, number
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import NONE, Fixed, Item, Number, Text, part_bits
from hsapy.compiler.python.signature import (
    MAILBOX_HEADER_WORDS,
    MAILBOX_SLOT_WORDS,
    PRINT_BYTES,
    SERVICE_SLOTS,
    HostFunction,
    Piece,
    show,
)

_SPACE, _NEWLINE = Fixed(" "), Fixed("\n")


def print_(e: Emitter, *objects: Item, sep: Item = _SPACE, end: Item = _NEWLINE, flush: Item = NONE) -> Item:
    b = e.b
    items = [each for item in objects for each in (sep, item)][1:]
    pieces: list[Piece] = []
    words = []
    for piece in (piece for item in (*items, end) for piece in _pieces(e, item, "{!s}")):
        if isinstance(piece, str):
            pieces.append(piece)
        else:
            given, field = piece
            pieces.append((given.dtype.str, given.weak, field))
            words += [b.resize(part, 64) for part in given.parts]
    words.insert(0, b.constant(64, e.formats.setdefault(tuple(pieces), len(e.formats))))
    buffer, size = e.arguments.print_buffer(), 8 * len(words)
    offset = b.atomic("global", "add", buffer, b.constant(64, size))
    e.throw(
        b.ugt(offset, PRINT_BYTES - 8 - size), BufferError, f"a launch can print {PRINT_BYTES >> 20} MiB of numbers"
    )
    words[0] = b.add(words[0], 1)
    for index, word in reversed(list(enumerate(words, 1))):
        b.store("global", b.add(b.add(buffer, offset), 8 * index), word)
    return NONE


def _pieces(e: Emitter, item: Item, field: str) -> Iterator[str | tuple[Number, str]]:
    if isinstance(item, Text):
        for piece in item.pieces:
            yield from [piece] if isinstance(piece, str) else _pieces(e, *piece)
    elif isinstance(item, tuple):
        yield "("
        for index, element in enumerate(item):
            yield ", " * (index > 0)
            yield from _pieces(e, element, "{!r}")
        yield ",)" if len(item) == 1 else ")"
    else:
        try:
            if isinstance(item, Fixed):
                yield field.format(item.value)
            else:
                given = number(e, item)
                show(bytes(given.dtype.itemsize), given.dtype.str, given.weak, field)
                yield given, field
        except (TypeError, ValueError) as error:
            raise Unsupported(str(error)) from None


def call_service(function: HostFunction, e: Emitter, *operands: Item) -> Item:
    """Send an agent dispatch packet, and wait for the answer.

    All happens inside one loop, so that a lane that waits for a slot never holds up the lane that has it.
    """
    if len(operands) != len(function.parameters):
        raise Unsupported(f"{function.name}() takes {len(function.parameters)} arguments, not {len(operands)}")
    b, mailbox = e.b, e.arguments.captured(function).base
    words = [
        b.resize(convert(e, number(e, item), np.dtype(kind.dtype)).value, 64)
        for item, kind in zip(operands, function.parameters, strict=True)
    ]
    write_index, ring, doorbell = (b.load("global", 64, b.add(mailbox, 8 * word)) for word in range(3))
    ticket = b.atomic("global", "add", write_index, b.constant(64, 1), system=True)
    slot = b.and_(ticket, SERVICE_SLOTS - 1)
    turn = b.add(b.add(mailbox, 8 * MAILBOX_HEADER_WORDS), b.mul(slot, 8 * MAILBOX_SLOT_WORDS))
    answered, answer, failed = (b.add(turn, 8 * word) for word in range(1, MAILBOX_SLOT_WORDS))
    sent, done, result = Variable(1), Variable(1), Variable(64)
    for variable in (sent, done, result):
        b.set(variable, 0)
    with b.repeat_while(lambda: b.not_(b.get(done))):
        with b.when(b.and_(b.not_(b.get(sent)), b.eq(b.load("global", 64, turn, coherent=True), ticket))):
            _send(e, b.add(ring, b.mul(slot, AgentDispatchPacket.ctype.size)), answer, words)
            value = b.add(doorbell, AmdSignal.fields["value"].offset)
            b.atomic("global", "add", value, b.constant(64, 1), system=True)
            b.service(Service.NOTIFY, doorbell)
            b.set(sent, 1)
        with b.when(b.eq(b.load("global", 64, answered, coherent=True), b.add(ticket, 1))):
            b.fence("system")
            e.throw(b.ne(b.load("global", 64, failed, coherent=True), 0), RuntimeError, "a service failed")
            b.set(result, b.load("global", 64, answer, coherent=True))
            b.store("global", turn, b.add(ticket, SERVICE_SLOTS), coherent=True)
            b.set(done, 1)
        b.sleep()
    if function.result is None:
        return NONE
    dtype = np.dtype(function.result.dtype)
    return Number(dtype, (b.resize(b.get(result), part_bits(dtype)[0]),), function.result.weak)


def _send(e: Emitter, packet: Value, answer: Value, words: list[Value]) -> None:
    b, fields = e.b, AgentDispatchPacket.fields
    b.store("global", b.add(packet, fields["return_address"].offset), answer)
    for index, word in enumerate(words):
        b.store("global", b.add(packet, fields["arg"].offset + 8 * index), word)
    b.fence("system")
    b.store("global", packet, b.constant(32, PacketType.AGENT_DISPATCH), coherent=True)
