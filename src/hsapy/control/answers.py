"""The values that `get_info` functions give, as the bytes that the client receives."""

import struct

from ..abi.records import Answer, AnswerTable
from .client import Client
from .errors import require

Answers = dict[int, bytes]


def reply(client: Client, answers: Answers, attribute: int, destination: int) -> None:
    require(attribute in answers)
    client.write(destination, answers[attribute])


def reply_for_good(client: Client, topic: int, handle: int, answers: Answers, attribute: int, destination: int) -> None:
    remember(client, topic, handle, answers)
    reply(client, answers, attribute, destination)


def remember(client: Client, topic: int, handle: int, answers: Answers) -> None:
    """The core answers all later questions about the handle itself, until `core_forget_answers`."""
    entries = [u32(key, len(value)) + value + bytes(-len(value) % Answer.ctype.size) for key, value in answers.items()]
    table = bytes(AnswerTable(handle=handle, topic=topic, count=len(entries))) + b"".join(entries)
    if address := client.helper("core_allocate", len(table)):
        client.write(address, table)
        client.helper_later("core_remember_answers", address)


def flags(*values: object) -> bytes:
    return bytes(map(bool, values))


def u16(*values: int) -> bytes:
    return struct.pack(f"{len(values)}H", *values)


def u32(*values: int) -> bytes:
    return struct.pack(f"{len(values)}I", *values)


def u64(*values: int) -> bytes:
    return struct.pack(f"{len(values)}Q", *values)


def characters(value: str) -> bytes:
    """Text with no NUL after it."""
    return value.encode(errors="surrogateescape")


def text(value: str, size: int = 0) -> bytes:
    """Text and a NUL; with a `size`, cut or padded to fill an array of that many bytes."""
    data = characters(value)
    return data[: size - 1].ljust(size, b"\0") if size else data + b"\0"


def bit_set(members: tuple[int, ...], size: int) -> bytes:
    return sum(1 << member for member in members).to_bytes(size, "little")
