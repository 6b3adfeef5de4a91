"""Runs a kernel in this process, with no runtime, on each thing that can run one.

    def test_scale(engine):                      # Once for each entry of ENGINES.
        x = np.arange(100, dtype="f4")
        engine.run(kernel, np.float32(2), x, grid=x.size, group=64)

Arguments fill the kernarg segment at their natural alignment: an array as its address, a NumPy scalar as itself,
and bytes as they are. A trap raises `Trapped`.
"""

import ctypes
import dataclasses
import math
import struct
import time

import numpy as np

from hsapy.abi.launch import Launch, Service
from hsapy.compiler.ir.evaluate import Trapped, evaluate
from hsapy.compiler.ir.verify import verify

__all__ = ["ENGINES", "Dispatch", "Engine", "Trapped"]

DEFAULT_GROUP = 64


def aligned(size, contents=b""):
    """Bytes at a multiple of 64, full of junk after the contents."""
    block = np.full(size + 64, 0xCD, "u1")
    block = block[-block.ctypes.data % 64 :][:size]
    block[: len(contents)] = np.frombuffer(contents, "u1")
    return block


def pack_arguments(arguments, address_of):
    packed = b""
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            argument = np.uint64(address_of(argument))
        if not isinstance(argument, bytes):
            packed += bytes(-len(packed) % argument.itemsize)
            argument = argument.tobytes()
        packed += argument
    return packed


def _three(sizes):
    return (*np.atleast_1d(sizes).tolist(), 1, 1)[:3]


@dataclasses.dataclass
class Dispatch:
    arguments: tuple
    grid: int | tuple
    group: int | tuple | None = None
    group_bytes: int = 0
    private_bytes: int = 0
    symbols: tuple = ()  # Arrays, which stand for their addresses, or numbers.
    queue: int = 0
    dispatch_id: int = 0
    services: list = dataclasses.field(default_factory=list)  # Receives (service, a, b) for each call.

    def __post_init__(self):
        self.dimensions = np.size(self.grid)
        self.grid = _three(self.grid)
        self.group = _three(self.group or min(self.grid[0], DEFAULT_GROUP))
        self.private_bytes += -self.private_bytes % 16

    def launch(self):
        """The `Launch` in host memory. It keeps alive all that it points to."""
        packed = pack_arguments(self.arguments, lambda array: array.ctypes.data)
        kernarg = aligned(len(packed) + 256, packed + bytes(256))
        symbols = np.array([s.ctypes.data if isinstance(s, np.ndarray) else s for s in self.symbols], "u8")
        sizes = (*self.group, *self.grid, self.private_bytes, self.group_bytes)
        packet = aligned(64, struct.pack("<2H3H2x5I8xQ16x", 2, self.dimensions, *sizes, kernarg.ctypes.data))
        service = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint32, *[ctypes.c_uint64] * 2)(
            self._serve
        )
        launch = Launch(
            packet=packet.ctypes.data,
            kernarg=kernarg.ctypes.data,
            queue=self.queue,
            dispatch_id=self.dispatch_id,
            symbols=symbols.ctypes.data,
            service=ctypes.cast(service, ctypes.c_void_p).value,
            grid_size=self.grid,
            group_size=self.group,
            group_count=tuple(math.ceil(grid / group) for grid, group in zip(self.grid, self.group, strict=True)),
            group_bytes=self.group_bytes,
            private_bytes=self.private_bytes,
            dimensions=self.dimensions,
        )
        launch.referents = packet, kernarg, symbols, service
        return launch

    def _serve(self, _slice, which, a, b):
        self.services.append((Service(which), a, b))
        return time.monotonic_ns() if which == Service.CLOCK else 0


class Engine:
    """To add one, implement `execute` and list it in ENGINES."""

    def run(self, kernel, *arguments, **options):
        """The options are the fields of `Dispatch`, which is returned."""
        verify(kernel)
        dispatch = Dispatch(arguments, **options)
        self.execute(kernel, dispatch)
        return dispatch

    def execute(self, kernel, dispatch):
        """Must leave the kernel unchanged."""
        raise NotImplementedError


class Evaluator(Engine):
    def execute(self, kernel, dispatch):
        evaluate(kernel, dispatch.launch())


ENGINES = {"evaluator": Evaluator()}
