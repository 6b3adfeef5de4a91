"""Queues and kernels for tests of the native core, through the C interface."""

import ctypes
import functools
import subprocess
import time
from pathlib import Path

import numpy as np
from hsa_library import OUT, out
from outside_tools import need

from hsapy.abi.extensions.finalizer import ControlDirectives
from hsapy.abi.hsa.agents import AgentInfo
from hsapy.abi.hsa.executables import ExecutableSymbolInfo
from hsapy.abi.hsa.packets import BarrierAndPacket, KernelDispatchPacket, PacketHeader, PacketType
from hsapy.abi.hsa.queues import Queue as QueueLayout
from hsapy.abi.hsa.signals import SignalCondition
from hsapy.abi.hsa.system import MachineModel, Profile
from hsapy.abi.wire import TIMESTAMP_HZ
from hsapy.compiler.hsail.load import assemble
from hsapy.paths import INCLUDE, LIBRARY

EXAMPLES = Path(__file__).parents[1] / "examples"
PROGRAMS = Path(__file__).parent / "c_interface" / "programs"
PATIENCE = 60  # Seconds. Only a test that fails waits so long.
MOMENT = 0.02  # How long something must fail to happen.
BARRIER = 1 << PacketHeader.BARRIER


@functools.cache
def brig(source="kernels.hsail"):
    return ctypes.create_string_buffer(assemble((PROGRAMS / source).read_text()))


def build_client(source, folder):
    program = folder / source.stem
    options = ["-O1", "-pthread", "-ffp-contract=off", "-Wall", "-Werror", f"-I{INCLUDE / 'hsa'}", f"-I{EXAMPLES}"]
    subprocess.run([need("cc"), *options, source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-o", program], check=True)
    return program


def words(count=2):
    return np.zeros(count, "u4")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


class Signal(int):
    hsa = None

    @property
    def value(self):
        return self.hsa.signal_load_scacquire(self)

    def set(self, value):
        self.hsa.signal_store_screlease(self, value)

    def reaches_zero(self, seconds=PATIENCE):
        return self.hsa.signal_wait_scacquire(self, SignalCondition.EQ, 0, int(seconds * TIMESTAMP_HZ), 0) == 0

    def stays_up(self):
        return not self.reaches_zero(MOMENT)


class Bench:
    """A runtime, which this initialises, and the kernels of a file in `programs` on its first kernel agent."""

    def __init__(self, hsa, source="kernels.hsail"):
        hsa.init()
        self.source = source
        self.hsa = hsa
        self.agent = hsa.gpu
        self.alive = []

    @functools.cached_property
    def executable(self):
        hsa = self.hsa
        program = hsa.ext_program_create(MachineModel.LARGE, Profile.FULL, 0, 0, OUT)
        hsa.ext_program_add_module(program, ctypes.addressof(brig(self.source)))
        isa = hsa.agent_get_info(self.agent, AgentInfo.ISA, out("Q"))
        code = hsa.ext_program_finalize(program, isa, 0, ControlDirectives(), 0, 0, OUT)
        executable = hsa.executable_create(Profile.FULL, 0, 0, OUT)
        hsa.executable_load_code_object(executable, self.agent, code, 0)
        hsa.executable_freeze(executable, 0)
        return executable

    def signal(self, value=1):
        signal = Signal(self.hsa.signal_create(value, 0, 0, OUT))
        signal.hsa = self.hsa
        return signal

    def queue(self, size=64, listening=True):
        return Queue(self, size, listening)

    def packet(self, name, *arguments, grid=1, group=1, **fields):
        symbol = self.hsa.executable_get_symbol(self.executable, 0, f"&{name}", self.agent, 0, OUT)
        kernarg = np.array([a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments], "u8")
        self.alive += [kernarg, arguments]
        usual = {
            "header": PacketType.KERNEL_DISPATCH,
            "setup": 1,
            "workgroup_size_x": group,
            "grid_size_x": grid,
            "group_segment_size": 16,
            "private_segment_size": 1024,
            "kernel_object": self.hsa.executable_symbol_get_info(symbol, ExecutableSymbolInfo.KERNEL_OBJECT, out("Q")),
            "kernarg_address": kernarg.ctypes.data,
        }
        return KernelDispatchPacket(**usual | fields)


class Queue:
    def __init__(self, bench, size, listening):
        self.bench, self.hsa = bench, bench.hsa
        self.errors = []
        callback = (lambda status, _queue, _data: self.errors.append(status)) if listening else 0
        self.address = self.hsa.queue_create(bench.agent, size, 0, callback, 0, 0, 0, OUT)
        self.layout = QueueLayout.unpack(ctypes.string_at(self.address, QueueLayout.ctype.size))

    def reserve(self):
        return self.hsa.queue_add_write_index_relaxed(self.address, 1)

    def write(self, index, packet):
        slot, data = self.layout.base_address + 64 * (index % self.layout.size), bytes(packet)
        eventually(lambda: index - self.hsa.queue_load_read_index_scacquire(self.address) < self.layout.size)
        ctypes.memmove(slot + 4, data[4:], 60)
        ctypes.c_uint32.from_address(slot).value = int.from_bytes(data[:4], "little")

    def ring(self, index):
        self.hsa.signal_store_screlease(self.layout.doorbell_signal, index)

    def submit(self, packet):
        """Gives its completion signal, which is a new one unless the packet names one, or 0."""
        done = vars(packet).setdefault("completion_signal", self.bench.signal())
        index = self.reserve()
        self.write(index, packet)
        self.ring(index)
        return done

    def launch(self, *arguments, **options):
        return self.submit(self.bench.packet(*arguments, **options))

    def barrier(self, *signals, header=PacketType.BARRIER_AND):
        return self.submit(BarrierAndPacket(header=header, dep_signal=signals))

    def error(self):
        eventually(lambda: self.errors)
        return self.errors[0]

    def destroy(self):
        self.hsa.queue_destroy(self.address)
