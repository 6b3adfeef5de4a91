"""What a translated kernel and its launcher agree on.

The kernel arguments are 64-bit words: first the parameters, then what the kernel captures, then the print
buffer if it prints. A number takes a word (a complex128 two). An array takes its address, its shape, and its
strides in bytes. A tuple takes what its elements take, and None takes nothing.
"""

from typing import NamedTuple

import numpy as np

# The print buffer is a word that counts the bytes in use after it, and then records of words: one more
# than the index of a format, and each part of each of its numbers.
PRINT_BYTES = 64 << 20

# A service's mailbox holds the addresses of its queue's write index, of the ring and of the doorbell; then for
# each slot of the ring the packet number whose turn it is, the last one answered plus 1, the answer, and
# whether the function raised.
SERVICE_SLOTS = 256
MAILBOX_HEADER_WORDS = 3
MAILBOX_SLOT_WORDS = 4


class NumberType(NamedTuple):
    dtype: str
    weak: bool = False  # Python's own bool, int, float or complex, which yields to NumPy's types.


class ArrayType(NamedTuple):
    dtype: str
    dimensions: int
    contiguous: bool  # Along the last axis.


class TupleType(NamedTuple):
    elements: tuple[ArgumentType, ...]


type ArgumentType = NumberType | ArrayType | TupleType | None

# Plain text, or a number: its dtype, whether it is weak, and a `str.format` field.
type Piece = str | tuple[str, bool, str]


class Translation(NamedTuple):
    """Only built-in types, so that `marshal` can store it."""

    name: str
    ir: str
    kernarg_bytes: int
    group_bytes: int
    private_bytes: int
    written: tuple[int, ...]  # The arrays that the kernel may write, counted in the order of their words.
    formats: tuple[tuple[Piece, ...], ...]


class HostFunction:
    """A function that kernels call through an agent dispatch packet: up to four numbers in, and one or none out."""

    def __init__(self, name: str, parameters: tuple[NumberType, ...], result: NumberType | None) -> None:
        self.name = name
        self.parameters = parameters
        self.result = result


def show(data: bytes, dtype: str, weak: bool, field: str) -> str:
    """Format a number, given its bytes, as plain Python would."""
    number = np.frombuffer(data, dtype, count=1)[0]
    return field.format(number.item() if weak else number)
