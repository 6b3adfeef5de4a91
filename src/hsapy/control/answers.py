"""The values that `get_info` functions give, as the bytes that the client receives."""

import struct

from .client import Client
from .errors import require

Answers = dict[int, bytes]


def reply(client: Client, answers: Answers, attribute: int, destination: int) -> None:
    require(attribute in answers)
    client.write(destination, answers[attribute])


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
