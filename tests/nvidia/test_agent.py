"""The `nvidia` agent, on a real GPU. Run with HSAPY_AGENTS=nvidia,gfx1100."""

import subprocess
import sys
import time

import numpy as np
import pytest

import hsapy
from hsapy import settings
from hsapy.abi.amd import copies, queues
from hsapy.api import library

pytestmark = pytest.mark.skipif(
    not {"nvidia", "gfx1100"} <= set(settings.agents()), reason="HSAPY_AGENTS lacks nvidia or gfx1100"
)
same = np.testing.assert_array_equal


@pytest.fixture
def gpu():
    with hsapy.agent("nvidia") as agent:
        yield agent


@hsapy.kernel
def affine(x, scale, offset):
    i = hsapy.global_id(0)
    x[i] = x[i] * scale + offset


@hsapy.kernel
def wait_for(flag):
    while hsapy.atomic_load(flag, 0) == 0:
        pass


@pytest.mark.parametrize("size", [1, 33, 8192, 100_003])
def test_numpy_arrays_are_changed_in_place(gpu, size):
    whole = np.arange(2 * size)
    affine(whole[::2], 3, 1, grid=size)
    same(whole, np.where(np.arange(2 * size) % 2, np.arange(2 * size), 3 * np.arange(2 * size) + 1))


def test_arrays_that_share_pages_come_and_go(gpu):
    arrays = [np.full(size, size) for size in (3, 700, 5, 2000, 9) * 4]
    while arrays:
        x = arrays.pop(len(arrays) // 2)
        affine(x, 0, x.size, grid=x.size)
        for other in arrays:
            affine(other, 1, 1, grid=other.size)
            affine(other, 1, -1, grid=other.size)
            assert (other == other.size).all()


@pytest.mark.parametrize("size", [1, 1000, 8192])
def test_each_of_a_run_of_dispatches_happens_once(gpu, size):
    """The gaps straddle the time for which blocks linger, and the host writes between dispatches."""
    x, expected = np.zeros(size, "i8"), 0
    for step, gap in enumerate(np.random.default_rng(0).uniform(0, 70e-6, 5000)):
        affine(x, 1, step, grid=size)
        x[:] += 1
        expected += step + 1
        until = time.perf_counter() + gap
        while time.perf_counter() < until:
            pass
    same(x, expected)


def test_a_pipeline_of_cpu_gpu_and_cpu(gpu):
    x, start = np.arange(100_000), hsapy.Signal(1)
    cpu = hsapy.agent("gfx1100")
    with cpu.queue() as before, gpu.queue() as middle, cpu.queue() as after:
        first = before.launch(affine, x, 2, 1, grid=x.size, after=start)
        second = middle.launch(affine, x, 3, 2, grid=x.size, after=first)
        last = after.launch(affine, x, 5, 3, grid=x.size, after=second)
        assert not second.done
        start.value = 0
        last.wait(60)
    same(x, ((np.arange(100_000) * 2 + 1) * 3 + 2) * 5 + 3)


@pytest.mark.parametrize("priority", ["low", "normal", "high"])
def test_more_dispatches_at_once_than_there_are_tracks(gpu, priority):
    x = gpu.allocate((200, 20_000), "i4").copy_from(0)
    with gpu.queue(priority=priority, ordered=False) as queue:
        for row in range(200):
            queue.launch(affine, x[row], 1, row, grid=20_000 if row % 2 else 1000)
    same(x.to_numpy()[:, 0], range(200))
    same(x.to_numpy()[:, -1], np.arange(200) * (np.arange(200) % 2))


def test_a_grid_taller_than_cuda_allows(gpu):
    @hsapy.kernel
    def number(x):
        x[hsapy.global_id(1)] = hsapy.group_id(1)

    x = np.zeros(70_000, "i4")
    number(x, grid=(1, x.size), group=(1, 1))
    same(x, range(x.size))


@pytest.mark.parametrize("grid", [11, 100_000])
def test_a_trap_spares_the_agent(gpu, grid):
    x = gpu.allocate(10, "f4")
    for _ in range(3):
        with pytest.raises(IndexError, match="size 10"):
            affine(x, 1.0, 1.0, grid=grid)
    affine(x.copy_from(1), 2.0, 1.0, grid=10)
    same(x.to_numpy(), 3)


@hsapy.kernel
def total(x, n, out):
    for k in range(n):
        out[0] += x[k]


def test_arguments_that_fail_the_first_test_take_the_careful_path(gpu):
    x, out = np.zeros(41, "u1")[1:].view("i4"), np.zeros(1, "i4")
    x[:] = range(10)
    total(x, 10, out, grid=1)
    assert out[0] == 45
    with pytest.raises(IndexError, match="index 10 "):
        total(x.copy(), 11, out, grid=1)
    assert out[0] == 90


def test_closing_a_queue_ends_a_kernel_that_waits(gpu):
    queue = gpu.queue()
    event = queue.launch(wait_for, np.zeros(1, "i4"), grid=1)
    with pytest.raises(TimeoutError):
        event.wait(2)
    queue.close()
    assert event.done


def test_dispatch_times_lie_within_the_wait(gpu):
    x = gpu.allocate(1 << 26, "f4")
    affine(x, 1.0, 1.0, grid=len(x))
    with gpu.queue() as queue:
        library.call(queues.hsa_amd_profiling_set_profiler_enabled, queue.handle, 1)
        before = time.monotonic_ns()
        event = queue.launch(affine, x, 1.0, 1.0, grid=len(x))
        event.wait()
    start, end = library.get(queues.hsa_amd_profiling_get_dispatch_time, gpu.handle, event.signal.handle, layout="2Q")
    assert before < start < end < time.monotonic_ns()
    assert end - start > 2 * x.nbytes / 20_000  # No memory moves 20 TB a second.


def test_copies_and_fills(gpu):
    source, back = np.arange(1 << 20, dtype="u4"), np.zeros(1 << 20, "u4")
    affine(source, 1, 0, grid=1)  # Now it is pinned, in several runs.
    x, start, uploaded, done = gpu.allocate(source.shape, "u4"), hsapy.Signal(1), hsapy.Signal(1), hsapy.Signal(1)
    host = hsapy.agent("host").handle
    for to, origin, after, signal in (
        ((x.address, gpu.handle), (source.ctypes.data, host), start, uploaded),
        ((back.ctypes.data, host), (x.address, gpu.handle), uploaded, done),
    ):
        waits = np.array([after.handle], "u8")
        library.call(copies.hsa_amd_memory_async_copy, *to, *origin, x.nbytes, 1, waits.ctypes.data, signal.handle)
    start.value = 0
    done.wait("==", 0)
    same(back, source)
    library.call(copies.hsa_amd_memory_fill, x.address + 4, 7, 2)
    same(x[:4].to_numpy(), [0, 7, 7, 3])


def test_virtual_memory_grows_in_place(gpu):
    piece = 2 << 20
    with hsapy.AddressRange(2 * piece) as addresses:
        addresses.map(hsapy.PhysicalMemory(piece))
        addresses.array("i4").copy_from(5)
        addresses.map(hsapy.PhysicalMemory(piece))
        x = addresses.array("i4")
        x[piece // 4 :].copy_from(6)
        affine(x, 2, 0, grid=len(x))
        same(x.to_numpy(), np.repeat([10, 12], piece // 4))


def test_the_host_never_touches_device_memory(gpu):
    x = gpu.allocate(4, "f4")
    with pytest.raises(TypeError, match="to_numpy"):
        np.asarray(x)
    with pytest.raises(TypeError, match="cannot reach"):
        affine(x, 1.0, 1.0, grid=4, agent="gfx1100")


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_dlpack_shares_memory_both_ways(gpu, name):
    other = pytest.importorskip(name)
    ours = gpu.allocate((3, 4), "f4").copy_from(1)
    theirs = other.from_dlpack(ours)
    theirs += 1
    affine(theirs[:, 1], 2.0, 1.0, grid=3)
    assert hsapy.from_dlpack(theirs).address == ours.address
    assert theirs.tolist() == ours.to_numpy().tolist() == [[2, 5, 2, 2]] * 3


HARD_FAULT = """
import ctypes, numpy as np, hsapy
from hsapy.abi.amd import system
from hsapy.abi.hsa import queues
from hsapy.api import library

@hsapy.kernel(checked=False)
def poke(x, i):
    x[i] = 1

def run(index, agent):
    try:
        poke(np.zeros(1), index, grid=1, agent=agent)
        print("ran")
    except hsapy.KernelError as error:
        print(str(error).splitlines()[0])

run(0, "nvidia"), run(1 << 42, "nvidia"), run(0, "nvidia"), run(0, "gfx1100")

gpu, told = hsapy.agent("nvidia"), hsapy.Signal(1)

@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_uint64), ctypes.c_void_p)
def on_event(event, _):
    print(event[0] == system.EventType.HW_EXCEPTION_EVENT, event[1] == gpu.handle)
    told.value = 0
    return 0

library.call(system.hsa_amd_register_system_event_handler, on_event, None)
queue = library.get(queues.hsa_queue_create, gpu.handle, 64, 0, None, None, 0, 0)
library.private("hsapy_launch")(queue, poke.prepare(gpu, (np.zeros(1), 0), 1, None).packed, 0)
told.wait("==", 0)
"""


def test_a_hard_fault_ends_only_that_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    (tmp_path / "fault.py").write_text(HARD_FAULT)
    done = subprocess.run([sys.executable, tmp_path / "fault.py"], capture_output=True, text=True, timeout=100)
    lost = "the NVIDIA GPU has faulted (CUDA error 700, illegal address), and is lost to this process"
    assert done.stdout.splitlines() == ["ran", lost, lost, "ran", "True True"], done.stderr
