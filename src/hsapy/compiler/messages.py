"""What the compile service and its workers send each other: plain tuples, each after its length."""

import marshal
from io import BufferedIOBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHANNEL = 3  # The worker's descriptor for its socket.
_LENGTH_BYTES = 8


def framed(message: tuple[Any, ...]) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(_LENGTH_BYTES, "little") + data


def receive(stream: BufferedIOBase) -> Any:
    """Raises EOFError if the other side has gone."""
    return marshal.loads(stream.read(int.from_bytes(stream.read(_LENGTH_BYTES), "little")))
