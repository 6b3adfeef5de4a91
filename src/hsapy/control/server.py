"""The control process's main loop: a thread for each channel, until the client goes away."""

import _socket
import _thread
import errno
import gc
import os
import struct

from ..abi import wire
from ..abi.hsa.system import Status
from . import warm_up
from .calls import HANDLERS, Handler, importing
from .client import ChannelClosed, Client
from .errors import tell_user

# The modules that hold handlers. They are imported in this order, and only as far as a call needs.
FAMILIES = (
    "system",
    "scheduling",
    "agents.queries",
    "agents.isas",
    "extensions",
    "statuses",
    "memory.pools",
    "memory.pointers",
    "code.code_objects",
    "code.executables",
    "kernels",
    "code.loader",
    "memory.virtual",
    "memory.sharing",
    "memory.svm",
    "memory.batches",
    "memory.storage",
    "hardware",
    "tool_libraries",
    "code.finalizer",
    "images.creation",
    "images.samplers",
    "images.transfers",
    "faults",
    "hangs",
    "checks.findings",
)
# The module to try first for a name that holds these words. Together they cover what it takes to run a kernel.
_SHORTCUTS = {
    "_executable_": "code.executables",
    "_code_object_reader_": "code.executables",
    "_kernel": "kernels",
    "_memory_": "memory.pools",
    "_pointer": "memory.pointers",
    "_adopt_": "memory.pointers",
    "_region": "memory.pools",
    "_extension_": "extensions",
}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # More than start-up makes, none of which is garbage.
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)

_ready: dict[str, Handler] = {}  # Only the handlers of modules that are wholly imported.


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    root = _socket.socket(fileno=wire.ROOT)
    names = root.recv(wire.GREETING_BYTES).decode().split()
    functions = dict(zip(names, memoryview(root.recv(wire.GREETING_BYTES)).cast("Q"), strict=False))
    try:
        while channel := next_channel(root):
            _thread.start_new_thread(serve, (channel, functions))
    except (RuntimeError, MemoryError) as error:
        tell_user(f"the control process is out of resources: {str(error) or 'no memory is left'}")
    finally:
        os._exit(0)


def next_channel(root: _socket.socket) -> _socket.socket | None:
    """None when the client has gone."""
    sent, rights, _, _ = root.recvmsg(1, _socket.CMSG_LEN(4), _socket.MSG_CMSG_CLOEXEC)
    if sent and not rights:
        raise RuntimeError("too many open files")
    return _socket.socket(fileno=struct.unpack("i", rights[0][2])[0]) if sent else None


def serve(channel: _socket.socket, functions: dict[str, int]) -> None:
    client = Client(channel, functions)
    try:
        while True:
            request = client.next_request()
            warm_up.note_call()
            client.finish(answer(client, *request))
    except ChannelClosed:
        pass
    finally:
        channel.close()


def answer(client: Client, name: str, arguments: list[int]) -> int:
    try:
        if handler := _ready.get(name) or find_handler(name):
            return handler(client, arguments)
        tell_user(f"{name} is not implemented")
    except Exception as error:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in _SHORTAGES):
            tell_user(f"{name} failed: {str(error) or 'out of memory'}")
            return Status.ERROR_OUT_OF_RESOURCES
        import traceback

        tell_user(f"{name} failed by a fault in hsapy; please report it\n{traceback.format_exc()}")
    return Status.ERROR


def find_handler(name: str) -> Handler | None:
    with importing:
        for family in (*(family for words, family in _SHORTCUTS.items() if words in name), *FAMILIES):
            if name in _ready:
                break
            __import__(f"{__package__}.{family}")
            _ready.update(HANDLERS)
    return _ready.get(name)
