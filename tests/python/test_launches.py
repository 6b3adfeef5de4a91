"""Arguments, queues, signals, memory and failures, through the Python API."""

import array
import gc
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gpu_engines import not_on_gpu
from hsa_library import in_child

import hsapy


@hsapy.kernel
def add(a, x, y):
    i = hsapy.global_id(0)
    y[i] += a * x[i]


@hsapy.kernel
def spin(flag):
    while not hsapy.atomic_load(flag, 0):
        pass


class OnlyDLPack:
    def __init__(self, source):
        self.__dlpack__, self.__dlpack_device__ = source.__dlpack__, source.__dlpack_device__


def read_only(values):
    values.flags.writeable = False
    return values


def test_any_array_is_used_in_place():
    y = np.zeros(4)
    for target in (y, y[::-1], OnlyDLPack(y), memoryview(y), y.view(np.recarray)):
        add(1, array.array("h", [1] * 4), target, grid=4)
    add(1, b"\1\1\1\1", y, grid=4)
    add(1, np.broadcast_to(1.0, 4), y, grid=4)
    assert list(y) == [7] * 4


def test_repeated_calls_tell_their_arguments_apart():
    for _ in range(3):
        for a in (2, 2.5, True, np.int8(-3), np.float16(0.5), 1j):
            for x in (np.arange(6.0), np.arange(12.0)[::2], np.arange(6, dtype="q")):
                for count in (6, 0, 3):
                    y = np.zeros(6, complex if a == 1j else float)
                    add(a, x, y, grid=count)
                    assert list(y) == [*(a * x[:count]), *[0] * (6 - count)]


@pytest.mark.parametrize(
    ("arguments", "options", "exception", "words"),
    [
        ((1, np.ones(4)), {}, TypeError, "takes 3 arguments"),
        ((1, [1.0] * 4, np.ones(4)), {}, TypeError, "argument x .* not list"),
        ((1, np.ones(4, ">f8"), np.ones(4)), {}, TypeError, "dtype >f8"),
        ((1, np.ones(4, object), np.ones(4)), {}, TypeError, "dtype object"),
        ((2**64, np.ones(4), np.ones(4)), {}, OverflowError, "argument a"),
        ((1, np.ones(4), read_only(np.ones(4))), {}, ValueError, "argument y, which is read-only"),
        ((1, np.ones(4), np.ones((4, 1, 1))), {}, hsapy.CompileError, "2-d float64 array"),
        (None, {"grid": 4.0}, TypeError, "grid must be"),
        (None, {"grid": -1}, ValueError, "grid must be"),
        (None, {"grid": (1, 1, 1, 1)}, ValueError, "grid must be"),
        (None, {"group": 0}, ValueError, "group must be"),
        (None, {"grid": (4, 1), "group": (64, 64)}, ValueError, "at most 1024"),
        (None, {"blocks": 1}, TypeError, "blocks"),
        (None, {"agent": "gfx1"}, LookupError, "HSAPY_AGENTS"),
        (None, {"grid": 5}, IndexError, "index 4 is out of bounds for axis 0 with size 4"),
    ],
)
def test_wrong_calls_say_why_and_the_next_one_works(arguments, options, exception, words):
    y = np.zeros(4)
    add(1, np.ones(4), y, grid=4)
    with pytest.raises(exception, match=words):
        add(*(arguments or (1, np.ones(4), np.ones(4))), **{"grid": 4} | options)
    add(1, np.ones(4), y, grid=4)
    assert list(y) == [2] * 4


@not_on_gpu("a bad address ends a real GPU")
def test_a_bad_address_is_a_memory_fault():
    @hsapy.kernel(checked=False)
    def stray(x, index):
        x[index] = 1

    x = np.zeros(1, "u1")
    with pytest.raises(hsapy.MemoryFault) as caught:
        stray(x, 64 - x.ctypes.data - len(x), grid=1)
    assert (caught.value.address, caught.value.kernel) == (64, "stray")
    stray(x, 0, grid=1)
    assert x[0] == 1


def test_threads_get_their_own_failures():
    def work(fails):
        y = np.zeros(8)
        for _ in range(10):
            if fails:
                with pytest.raises(IndexError):
                    add(1, np.ones(8), y, grid=9)
            else:
                add(1, np.ones(8), y, grid=8)
        return y[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [False, True] * 2))[::2] == [10, 10]


@pytest.fixture
def interruptible():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_call_and_interrupts_waits(interruptible):
    flag = np.ones(1, "i4")
    spin(flag, grid=1)
    flag[0] = 0
    with hsapy.agent().queue() as queue:
        for wait in (lambda: spin(flag, grid=1), hsapy.Signal(1).wait, queue.launch(spin, flag, grid=1).wait):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            with pytest.raises(KeyboardInterrupt):
                wait()
        flag[0] = 1
    spin(flag, grid=1)


@not_on_gpu("CUDA does not survive a fork")
def test_a_forked_child_starts_afresh():
    def check():
        y = np.zeros(2)
        add(2.0, np.ones(2), y, grid=2)
        assert list(y) == [2, 2]

    check()
    assert in_child(check) == 0


def test_launches_wait_for_signals_and_other_queues():
    x, y, z, gates = np.ones(9), np.zeros(9), np.zeros(9), [hsapy.Signal(1) for _ in range(7)]
    with hsapy.agent().queue(priority="high") as first, hsapy.agent().queue(ordered=False) as second:
        produced = first.launch(add, 2, x, y, grid=9, after=gates)
        consumed = second.launch(add, 3, y, z, grid=9, after=produced)
        for gate in gates[1:]:
            gate.subtract(1)
        with pytest.raises(TimeoutError):
            consumed.wait(timeout=0.02)
        assert not produced.done
        assert "running" in repr(consumed)
        gates[0].value = 0
    assert list(z) == [6] * 9


def test_more_launches_than_slots():
    y = np.zeros(1)
    with hsapy.agent().queue(size=64) as queue:
        for _ in range(300):
            queue.launch(add, 1, np.ones(1), y, grid=1)
    assert y[0] == 300


def test_a_launch_keeps_its_arguments_alive():
    gate, x, y = hsapy.Signal(1), np.ones(5), np.zeros(5)
    event, watcher = hsapy.agent().queue().launch(add, 1, x, y, grid=5, after=gate), weakref.ref(x)
    del x
    gc.collect()
    assert watcher() is not None
    gate.value = 0
    event.wait()
    assert watcher() is None
    assert list(y) == [1] * 5


def test_a_failure_reaches_what_depends_on_it_and_queues_go_on():
    gate, x, y = hsapy.Signal(1), np.ones(4), np.zeros(4)
    with hsapy.agent().queue() as first, hsapy.agent().queue() as second:
        failing = first.launch(add, 1, x, x.copy(), grid=5, after=gate)
        events = [second.launch(add, 1, x, y, grid=4, after=failing), first.launch(add, 1, x, y, grid=4), failing]
        gate.value = 0
        for event in events:
            with pytest.raises(IndexError):
                event.wait(timeout=60)
        with pytest.raises(IndexError):
            second.launch(add, 1, x, y, grid=4, after=failing).wait(timeout=60)
        assert not y.any()
        second.launch(add, 1, x, y, grid=4, after=first.launch(add, 1, x, y, grid=4))
    assert list(y) == [2] * 4


def test_a_failure_that_nobody_waited_for_is_raised_on_leaving():
    with pytest.raises(IndexError), hsapy.agent().queue() as queue:
        queue.launch(add, 1, np.ones(1), np.ones(1), grid=2)
    with pytest.raises(ValueError, match="closed"):
        queue.barrier()


def test_an_events_signal_is_its_own_for_good():
    x, y, gate = np.ones(1), np.zeros(1), hsapy.Signal(1)
    with hsapy.agent().queue() as queue:
        early, late = (queue.launch(add, 1.0, x, y, grid=1) for _ in range(2))
        seen_early = early.signal
        late.wait()
        blocked = [queue.launch(add, 1.0, x, y, grid=1, after=gate) for _ in range(3)]
        assert (seen_early.value, late.signal.value, blocked[0].signal.value) == (0, 0, 1)
        assert late.done and early.signal is seen_early
        gate.value = 0
    assert y[0] == 5


def test_raw_packets():
    gates, finished = [hsapy.Signal(1), hsapy.Signal(1)], hsapy.Signal(1)
    with hsapy.agent().queue() as queue:
        packet = hsapy.BarrierOrPacket(dep_signal=[gate.handle for gate in gates], completion_signal=finished.handle)
        event = queue.submit(packet)
        assert finished.value == 1
        gates[1].value = 0
        event.wait(timeout=60)
        assert finished.value == 0
        with pytest.raises(hsapy.KernelError, match="dimensions"):
            queue.submit(hsapy.KernelDispatchPacket()).wait(timeout=60)


def test_signals():
    with hsapy.Signal(5) as counter:
        counter.add(2)
        counter.xor(1)
        assert (counter.exchange(-4), counter.compare_exchange(-4, 9), repr(counter)) == (6, -4, "<hsapy.Signal 9>")
        assert counter.wait(">=", 9) == 9
        with pytest.raises(TimeoutError, match="to be < 9, but it is 9"):
            counter.wait("<", 9, timeout=0)
    with pytest.raises(ValueError, match="closed"):
        counter.add(1)


@not_on_gpu("the host cannot reach a real GPU's memory")
def test_views_keep_a_buffer_alive():
    with hsapy.agent().allocate((4,), "f4") as buffer:
        view = np.asarray(buffer)
        view[:] = 1
        add(2, buffer, buffer, grid=4)
    assert list(view) == [3] * 4


@not_on_gpu("the host cannot reach a real GPU's memory")
def test_virtual_memory_grows_in_place_and_aliases():
    size = 2 << 20
    with hsapy.AddressRange(4 * size) as addresses, hsapy.PhysicalMemory(size) as memory:
        addresses.map(memory)
        addresses.array()[3] = 7
        addresses.map(memory)
        assert list(addresses.array()[3::size]) == [7, 7]
