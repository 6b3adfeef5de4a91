"""Calls the built library from tests, by the signatures in `hsapy.abi`.

`hsa.amd_memory_pool_allocate(pool, 64, 0, OUT)` calls `hsa_amd_memory_pool_allocate`, raises `Failure` unless it
succeeds, and returns what it stored through each `OUT`. Handles and addresses are ints. For a pointer, pass bytes,
text, a list or an abi struct; for a callback, a Python function. `out("3H")` is an OUT with a `struct` format.
"""

import contextlib
import ctypes
import functools
import os
import struct
import traceback
from typing import NamedTuple

import pytest

from hsapy.abi.c_types import FunctionPointer
from hsapy.abi.hsa.agents import AgentInfo, DeviceType
from hsapy.abi.interface import FUNCTIONS
from hsapy.abi.model import Alias, Struct
from hsapy.paths import LIBRARY

_SCALARS = {
    "?": ctypes.c_bool,
    "B": ctypes.c_uint8,
    "H": ctypes.c_uint16,
    "I": ctypes.c_uint32,
    "Q": ctypes.c_uint64,
    "i": ctypes.c_int32,
    "q": ctypes.c_int64,
}


class Failure(Exception):
    def __init__(self, name, status):
        super().__init__(f"{name} returned {status:#x}")
        self.status = status


class out(NamedTuple):
    format: str = ""


OUT = out()


@contextlib.contextmanager
def fails(status):
    with pytest.raises(Failure) as caught:
        yield
    assert caught.value.status == status, caught.value


class Hsa:
    def __init__(self):
        self.library = ctypes.CDLL(str(LIBRARY))
        self._callbacks = {}  # Kept alive, and the same address for the same function.

    def __getattr__(self, name):
        return functools.partial(self.call, FUNCTIONS[f"hsa_{name}"])

    def call(self, function, *arguments):
        types = list(function.parameters.values())
        converted = [self._convert(ctype, argument) for ctype, argument in zip(types, arguments, strict=True)]
        entry = self.library[function.name]
        entry.restype = _scalar(function.result)
        result = entry(*converted)
        if function.result.name == "hsa_status_t" and result:
            raise Failure(function.name, result)
        stored = [
            _unpack(argument.format or ctype.target.code, buffer)
            for ctype, argument, buffer in zip(types, arguments, converted, strict=True)
            if isinstance(argument, out)
        ]
        return result if not stored else stored[0] if len(stored) == 1 else stored

    def collect(self, name, *arguments):
        """The handles that an `iterate` function visits."""
        found = []
        getattr(self, name)(*arguments, lambda *visited: found.append(visited[-2]), 0)
        return found

    @property
    def agents(self):
        return self.collect("iterate_agents")

    @property
    def host(self):
        return self.agents[0]

    @property
    def gpu(self):
        return next(a for a in self.agents if self.agent_get_info(a, AgentInfo.DEVICE, out("I")) == DeviceType.GPU)

    def pools(self, agent):
        return self.collect("amd_agent_iterate_memory_pools", agent)

    def allocate(self, size, agent=None):
        return self.amd_memory_pool_allocate(self.pools(agent or self.gpu)[0], size, 0, OUT)

    def _convert(self, ctype, argument):
        if isinstance(argument, out):
            return ctypes.create_string_buffer(struct.calcsize(argument.format or ctype.target.code))
        if isinstance(argument, int):
            return _scalar(ctype)(argument)
        if isinstance(argument, ctypes.Array):
            return argument
        if callable(argument):
            return self._callback(ctype, argument)
        if isinstance(argument, Struct) and not ctype.code:
            return _by_value(ctype.size).from_buffer_copy(bytes(argument))
        return ctypes.create_string_buffer(_pack(ctype, argument))

    def _callback(self, ctype, function):
        if not isinstance(ctype, FunctionPointer):
            ctype = next(alias.base for alias in Alias.__subclasses__() if alias.ctype is ctype)
        if function not in self._callbacks:
            prototype = ctypes.CFUNCTYPE(_scalar(ctype.result), *map(_scalar, ctype.parameters))
            self._callbacks[function] = prototype(lambda *arguments: function(*arguments) or 0)
        return self._callbacks[function]


def in_child(action, **environment):
    """Run `action` in a forked child, which gets a fresh runtime. Gives its exit code, or minus its signal."""
    child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        os.environ.update(environment)
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def own_runtime(**environment):
    """Decorates a test to run in a process of its own, with these settings. It calls `hsa.init()` itself."""

    def decorate(test):
        @functools.wraps(test)
        def run(*arguments, **fixtures):
            assert in_child(lambda: test(*arguments, **fixtures), **environment) == 0

        return run

    return decorate


def _scalar(ctype):
    return _SCALARS[ctype.code] if ctype.size else None


def _by_value(size):
    return type("ByValue", (ctypes.Structure,), {"_fields_": [("words", ctypes.c_uint64 * (size // 8))]})


def _pack(ctype, value):
    if isinstance(value, list):
        return b"".join(struct.pack(ctype.target.code, v) if isinstance(v, int) else bytes(v) for v in value)
    return os.fsencode(value) if isinstance(value, str) else bytes(value)


def _unpack(layout, buffer):
    values = struct.unpack(layout, buffer.raw)
    return values[0] if len(values) == 1 else values
