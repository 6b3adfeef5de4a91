"""Runs a kernel in this process, with no runtime, on each thing that can run one.

    def test_scale(engine):                      # Once for each entry of ENGINES.
        x = np.arange(100, dtype="f4")
        engine.run(kernel, np.float32(2), x, grid=x.size, group=64)

Arguments fill the kernarg segment at their natural alignment: an array as its address, a NumPy scalar as itself,
and bytes as they are. A trap raises `Trapped`.
"""

import collections
import ctypes
import dataclasses
import functools
import itertools
import math
import mmap
import struct
import time
from pathlib import Path

import numpy as np

from hsapy.abi.launch import GROUP_LIMIT, SLACK, Launch, Outcome, Service, Slice, Trap
from hsapy.compiler import pipeline
from hsapy.compiler.cpu import optimised
from hsapy.compiler.cpu.host import host_cpu
from hsapy.compiler.cpu.quick import library
from hsapy.compiler.cpu.quick.build import build_routines
from hsapy.compiler.ir.evaluate import Trapped, evaluate
from hsapy.compiler.ir.text import parse, to_text
from hsapy.compiler.ir.verify import InvalidKernel, verify
from hsapy.compiler.jobs import Shape

__all__ = ["ENGINES", "Dispatch", "Engine", "Trapped"]

DEFAULT_GROUP = 64
JUNK = 0xCD
ENTRY = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.POINTER(Launch), ctypes.POINTER(Slice))


def aligned(size, contents=b""):
    """Bytes at a multiple of 64, full of junk after the contents."""
    block = np.full(size + 64, JUNK, "u1")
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

    @property
    def ragged(self):
        return any(grid % group for grid, group in zip(self.grid, self.group, strict=True))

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


class Tier(Engine):
    """Does the core's part of `hsapy.abi.launch`, on one thread."""

    def compile(self, kernel, shape):
        """Returns the binary, and the address from which its entry counts if that is not its image's."""
        raise NotImplementedError

    def execute(self, kernel, dispatch):
        run_binary(*self.compile(copy_of(kernel), Shape(dispatch.group, dispatch.ragged)), dispatch.launch())


class Quick(Tier):
    @functools.cached_property
    def routines(self):
        build_routines(library.BUILT)
        return Executable(Path(library.ROUTINES_PATH).read_bytes())

    def compile(self, kernel, shape):
        address = self.routines.address
        return pipeline.compile_kernel(kernel, "quick"), address


class Optimised(Tier):
    other_cpus = ()  # Each kernel must compile for these too.

    def __init__(self, lanes=None):
        self.lanes = lanes

    def compile(self, kernel, shape):
        for cpu in self.other_cpus:
            optimised.compile_kernel(copy_of(kernel), shape, cpu, lanes=self.lanes)
        return optimised.compile_kernel(kernel, shape, host_cpu(), lanes=self.lanes, observe=verify_after), None


def verify_after(name, kernel):
    try:
        verify(kernel)
    except InvalidKernel as error:
        raise AssertionError(f"after the pass {name}: {error}") from None


def copy_of(kernel):
    return parse(to_text(kernel))


class Executable:
    def __init__(self, code):
        self.pages = mmap.mmap(-1, len(code), prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
        self.pages.write(code)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.pages))


def run_binary(binary, routines, launch, cuts=()):
    """Each cut is a group at which a new slice begins."""
    image = Executable(binary.image)
    entry = ENTRY((routines or image.address) + binary.entry)
    waves = math.ceil(math.prod(launch.group_size) / binary.wave_lanes)

    def new_slice(first, end):
        group = aligned(GROUP_LIMIT + 2 * SLACK)
        private = aligned(waves * binary.wave_lanes * launch.private_bytes + 2 * SLACK)
        frames = aligned(binary.fixed_bytes + waves * binary.wave_bytes + 64)
        addresses = group.ctypes.data + SLACK, frames.ctypes.data, private.ctypes.data + SLACK
        part = Slice(first, end, image.address, *addresses)
        part.referents = group, private, frames
        return part

    bounds = sorted({0, *cuts, math.prod(launch.group_count)})
    slices = collections.deque(itertools.starmap(new_slice, itertools.pairwise(bounds)))
    while slices:
        part = slices.popleft()
        outcome = Outcome(entry(launch, part))
        assert (part.referents[-1][-64:] == JUNK).all(), "the kernel wrote past its frames"
        if outcome is Outcome.TRAPPED:
            raise Trapped(Trap(part.trap), tuple(part.details), part.site, part.next, part.item)
        if outcome is Outcome.YIELDED:
            if part.next + 1 < part.end:
                slices.append(new_slice(part.next + 1, part.end))
            part.end, part.resuming = part.next + 1, 1
            slices.append(part)


ENGINES = {"evaluator": Evaluator(), "quick": Quick(), "optimised": Optimised()}
