"""The calling thread of the client, as a handler sees it."""

import _socket
import _thread
import itertools
import os
import struct

from ..abi import wire
from ..abi.hsa.system import Status
from .errors import HsaError, require
from .linux import SYSCALLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..abi.model import Struct


_REQUEST = struct.Struct(wire.REQUEST)
_ORDER = struct.Struct(wire.ORDER)
_WORD_MASK = 2**64 - 1
_BATCH = 256  # Orders that fit in the socket's buffer, so that sending them never waits for the answers to be read.
_VISITS = wire.SCRATCH_BYTES // 8
_CHUNK = 256 * 2**20  # A wild size then fails on the first unmapped page, before it exhausts our memory.
_BATCH_LIMIT = 2**16  # Larger writes are sent from where they lie, without a copy.

# Handlers take turns, so they need no locks of their own. One gives up its turn only inside `Client.call`.
turn = _thread.allocate_lock()


class ChannelClosed(BaseException):
    """The client has gone, or an order named memory that it cannot reach. No handler should catch this."""


class Client:
    """Orders are sent in a batch when an answer is next needed, so `write` costs no round trip."""

    def __init__(self, channel: _socket.socket, functions: dict[str, int]) -> None:
        self.functions = functions  # The library's functions and helpers, by name.
        self.scratch = 0  # The address of wire.SCRATCH_BYTES that are the handler's until it returns.
        self.has_turn = False
        self._channel = channel
        self._pending: list[bytes | memoryview] = []

    def next_request(self) -> tuple[str, list[int]]:
        name, self.scratch, *arguments = _REQUEST.unpack(self._receive(_REQUEST.size))
        return name.rstrip(b"\0").decode(), arguments

    def finish(self, result: int) -> None:
        self._order(wire.DONE, result)

    def write(self, address: int, data: bytes | memoryview) -> None:
        self._order(wire.WRITE, address, len(data))
        if len(data) < _BATCH_LIMIT:
            self._pending.append(data)
        else:
            self._send(data)

    def write_word(self, address: int, value: int) -> None:
        """Store 64 bits: a pointer, a size or a handle."""
        self.write(address, struct.pack("Q", value & _WORD_MASK))

    def stage(self, data: bytes, offset: int = 0) -> int:
        """Put `data` in the scratch memory, and give its address."""
        self.write(self.scratch + offset, data)
        return self.scratch + offset

    def read(self, address: int, size: int) -> bytes:
        chunks = []
        for offset in range(0, size, _CHUNK):
            length = min(_CHUNK, size - offset)
            self._order(wire.READ, address + offset, length)
            chunks.append(self._receive(length))
        return b"".join(chunks)

    def read_words(self, address: int, count: int) -> list[int]:
        return list(memoryview(self.read(address, 8 * count)).cast("Q"))

    def read_word(self, address: int) -> int:
        return self.read_words(address, 1)[0]

    def read_structs[S: Struct](self, layout: type[S], address: int, count: int) -> list[S]:
        data = self.read(address, layout.ctype.size * count)
        return [layout.unpack(data, offset) for offset in range(0, len(data), layout.ctype.size)]

    def read_string(self, address: int) -> str:
        length = self.helper("core_string_length", address)
        require(length >= 0)
        return self.read(address, length).decode(errors="surrogateescape")

    def call(self, function: int, *arguments: int) -> int:
        """Call a function that may block or call the library. Other handlers run meanwhile."""
        if not self.has_turn:
            return self._call(function, arguments)
        turn.release()
        try:
            return self._call(function, arguments)
        finally:
            turn.acquire()

    def call_for_status(self, function: int, *arguments: int) -> None:
        """Call a function that returns `hsa_status_t`, and end the handler with any status but success."""
        if status := self.call(function, *arguments) & 0xFFFFFFFF:
            raise HsaError(status)

    def call_each(self, function: int, calls: Iterable[tuple[int, ...]]) -> None:
        """As `call_for_status` for each list of arguments, with few round trips. The function must not call back."""
        remaining = iter(calls)
        while batch := list(itertools.islice(remaining, _BATCH)):
            for arguments in batch:
                self._order(wire.CALL, function, *arguments)
            for result in memoryview(self._receive(8 * len(batch))).cast("Q"):
                require(not result & 0xFFFFFFFF, result & 0xFFFFFFFF)

    def iterate(self, callback: int, data: int, handles: Iterable[int], *context: int) -> None:
        """Call `callback(*context, handle, data)` for each handle, until one call does not succeed."""
        every = list(handles)
        for start in range(0, len(every), _VISITS):
            part = every[start : start + _VISITS]
            staged = self.stage(struct.pack(f"{len(part)}Q", *part))
            self.call_for_status(
                self.functions["core_visit"], callback, data, staged, len(part), len(context), *context
            )

    def helper(self, name: str, *arguments: int) -> int:
        """Call one of the core's helpers that neither blocks nor calls back. The result is signed."""
        result = self._call(self.functions[name], arguments)
        return result - 2**64 if result >> 63 else result

    def syscall(self, name: str, *arguments: int) -> int:
        """Make a system call in the client. Raises `OSError`."""
        result = self.helper("core_syscall", SYSCALLS[name], *arguments)
        if result < 0:
            raise OSError(-result, os.strerror(-result))
        return result

    def helper_later(self, name: str, *arguments: int) -> None:
        """As `helper`, with no result. Like a write, it costs no round trip."""
        self._order(wire.CALL_QUIETLY, self.functions[name], *arguments)

    def constant(self, text: str) -> int:
        """The address of a C string that lasts as long as the client."""
        if text not in _constants:
            data = os.fsencode(text)
            address = self.helper("core_allocate", len(data) + 1)
            require(address, Status.ERROR_OUT_OF_RESOURCES)
            self.write(address, data)
            self.flush()
            _constants[text] = address
        return _constants[text]

    def flush(self) -> None:
        """Wait until the client has carried out every order, so that its other threads see the writes."""
        self.read(self.scratch, 1)

    def _call(self, function: int, arguments: tuple[int, ...]) -> int:
        self._order(wire.CALL, function, *arguments)
        return int.from_bytes(self._receive(8), "little")

    def _order(self, kind: int, *words: int) -> None:
        padding = (0,) * (wire.ORDER_WORDS + 1 - len(words))
        self._pending.append(_ORDER.pack(kind, *[word & _WORD_MASK for word in words], *padding))

    def _send(self, bulk: bytes | memoryview = b"") -> None:
        try:
            for data in filter(None, (b"".join(self._pending), bulk)):
                self._channel.sendall(data)
        except OSError as error:
            raise ChannelClosed from error
        self._pending.clear()

    def _receive(self, size: int) -> bytes:
        self._send()
        try:
            data = self._channel.recv(size, _socket.MSG_WAITALL)
        except OSError as error:
            raise ChannelClosed from error
        if len(data) < size:
            raise ChannelClosed
        return data


_constants: dict[str, int] = {}
