"""Calls of `libhsa-runtime64.so.1`, typed by the declarations in `hsapy.abi`.

This uses ctypes, which NumPy has imported already; cffi would first parse the headers, which takes far longer
than a cached kernel's whole first call.
"""

import ctypes
import functools
import os
import struct
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

from hsapy import settings
from hsapy.abi.c_types import Type
from hsapy.abi.hsa import system
from hsapy.abi.model import Family, Function, Struct
from hsapy.api.errors import HsaError
from hsapy.locations import LIBRARY, LIBRARY_NAME

_SCALARS: dict[str, Any] = {
    "B": ctypes.c_uint8,
    "H": ctypes.c_uint16,
    "I": ctypes.c_uint32,
    "Q": ctypes.c_void_p,  # Takes ints, bytes and buffers alike.
    "i": ctypes.c_int32,
    "q": ctypes.c_int64,
}
_VISITOR = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_uint64, ctypes.c_uint64)
_PRIVATE = {  # The result, and then the parameters.
    "hsapy_launch": (ctypes.c_uint32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64),
    "hsapy_cuda_synchronise": (ctypes.c_uint32,),
    "hsapy_queue_keep_report": (ctypes.c_uint32, ctypes.c_void_p),
    "hsapy_request": (ctypes.c_uint32, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_uint32),
    "hsapy_look_for_deadlock": (ctypes.c_uint32, ctypes.c_void_p),
    "hsapy_queue_report": (ctypes.c_char_p, ctypes.c_void_p),
}

# A forked child has a runtime of its own, in which its parent's handles mean nothing.
session: object = object()
lock = threading.RLock()


def _after_fork() -> None:
    global session, lock
    session, lock = object(), threading.RLock()


os.register_at_fork(after_in_child=_after_fork)


@functools.cache
def _library() -> ctypes.CDLL:
    try:  # Under `hsapy run`, or beside HIP, a process must still have one runtime.
        loaded = ctypes.CDLL(LIBRARY_NAME, os.RTLD_NOLOAD)
        if hasattr(loaded, "hsapy_launch"):
            return loaded
    except OSError:
        pass
    return ctypes.CDLL(LIBRARY)


def is_loaded() -> bool:
    return bool(_library.cache_info().currsize)


@functools.cache
def private(name: str) -> Any:
    entry: Any = _library()[name]
    entry.restype, *parameters = _PRIVATE[name]
    entry.argtypes = parameters
    return entry


def address_of(name: str) -> int:
    return ctypes.cast(_library()[name], ctypes.c_void_p).value or 0


@functools.cache
def _entry(function: Function) -> Any:
    entry = _library()[function.name]
    entry.argtypes = [_SCALARS[kind.code] for kind in function.parameters.values()]
    entry.restype = _result_type(function.result)
    return entry


def _result_type(kind: Type) -> Any:
    return ctypes.c_uint64 if kind.code == "Q" else _SCALARS.get(kind.code)


def start() -> None:
    settings.check()
    chosen = os.environ.get(settings.PYTHON_VARIABLE)
    os.environ[settings.PYTHON_VARIABLE] = chosen or sys.executable
    try:
        call(system.hsa_init)
    finally:
        if not chosen:
            del os.environ[settings.PYTHON_VARIABLE]


def call(declared: Function | Family, *arguments: Any) -> Any:
    """Raises `HsaError` for a failed status. Of a family, the strongest memory order is called."""
    function = declared.functions[-1] if isinstance(declared, Family) else declared
    result = _entry(function)(*[bytes(each) if isinstance(each, Struct) else each for each in arguments])
    if function.result is system.Status.ctype:
        check(result, function.name)
    return result


def check(status: int, name: str) -> None:
    if status:
        text = ctypes.c_char_p()
        _entry(system.hsa_status_string)(status, ctypes.byref(text))
        raise HsaError(f"{name}: {text.value.decode() if text.value else f'status {status:#x}'}", status)


def get(function: Function, *arguments: Any, layout: str = "Q") -> Any:
    """What a function stores through its last parameter, in a `struct` layout."""
    result = ctypes.create_string_buffer(struct.calcsize(layout))
    call(function, *arguments, result)
    values = struct.unpack(layout, result.raw)
    return values[0] if len(values) == 1 else values


def collect(function: Function, *arguments: int) -> list[int]:
    """The handles that an `iterate` function visits."""
    found: list[int] = []

    def visit(handle: int, _: int) -> int:
        found.append(handle)
        return system.Status.SUCCESS

    call(function, *arguments, _VISITOR(visit), 0)
    return found


class Hold:
    """A handle, which is given back when the last reference to this goes."""

    def __init__(self, handle: int, release: Callable[..., object], *arguments: object) -> None:
        self.handle = handle
        self.session = session
        self.release = weakref.finalize(self, _release, session, release, arguments)
        self.release.atexit = False  # Kernels may still be running.


class Resource:
    """Something that launches use. Closing it only lets go: it lasts until the last of them has ended."""

    def __init__(self, handle: int, release: Callable[..., object], *arguments: object) -> None:
        self._hold: Hold | None = Hold(handle, release, *arguments)

    @property
    def closed(self) -> bool:
        return self._hold is None or self._hold.session is not session

    def hold(self) -> Hold:
        """Keeps the resource for as long as the result lives."""
        if self._hold is None or self.closed:
            raise ValueError(f"the {type(self).__name__} is closed, or belongs to the parent process")
        return self._hold

    @property
    def handle(self) -> int:
        """As the C interface knows it."""
        return self.hold().handle

    def close(self) -> None:
        self._hold = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _release(owner: object, release: Callable[..., object], arguments: tuple[object, ...]) -> None:
    if owner is session:
        release(*arguments)


def choose(kind: Any, name: str, what: str, prefix: str = "") -> int:
    """The member of an abi enum that a user spelled in lower case."""
    members: dict[str, int] = {key.removeprefix(prefix).lower(): value for key, value in kind.members().items()}
    if name not in members:
        raise ValueError(f"{what} must be one of {', '.join(members)}, not {name!r}")
    return members[name]
