import numpy as np
import pytest
from hsa_library import OUT, fails, out
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hsapy.abi.amd.copies import CopyDirection, PitchedPtr
from hsapy.abi.hsa.system import Dim3, Status

SIZES = [0, 1, 2**16, 2**16 + 1, 3 * 2**20 + 5]
BOX = (7, 90, 1100)


def noise(*shape):
    return np.random.default_rng(shape).integers(1, 256, shape, "u1")


def copy_later(bench, to, source, size, *after):
    done, hsa = bench.signal(), bench.hsa
    signals = (len(after), list(after) or 0, done)
    hsa.amd_memory_async_copy(to.ctypes.data, bench.agent, source.ctypes.data, hsa.host, size, *signals)
    return done


@pytest.mark.parametrize("size", SIZES)
def test_copies_and_fills_touch_just_their_bytes(bench, size):
    source, now, later, filled = noise(size + 1), *np.zeros((2, size + 1), "u1"), np.zeros(size + 1, "u4")
    bench.hsa.memory_copy(now.ctypes.data, source.ctypes.data, size)
    bench.hsa.amd_memory_fill(filled.ctypes.data, 0xDEADBEEF, size)
    assert copy_later(bench, later, source, size).reaches_zero()
    assert np.array_equal(now, np.append(source[:-1], source.dtype.type(0)))
    assert np.array_equal(later, now)
    assert (filled[:-1] == 0xDEADBEEF).all()
    assert filled[-1] == 0


@pytest.mark.parametrize(("to", "source"), [(0, 0), (1, 0), (37, 6)])
def test_a_copy_that_bypasses_the_caches_needs_no_alignment(hsa, to, source):
    size = 2**24 + 77
    data, result = np.random.default_rng(0).integers(1, 256, size + 64, "u1"), np.zeros(size + 64, "u1")
    hsa.memory_copy(result.ctypes.data + to, data.ctypes.data + source, size)
    assert np.array_equal(result[to : to + size], data[source : source + size]) and np.count_nonzero(result) == size


def test_a_large_copy_may_overlap_itself(hsa):
    data = noise(3 * 2**20)
    expected = data[:-100].copy()
    hsa.memory_copy(data.ctypes.data + 100, data.ctypes.data, expected.size)
    assert np.array_equal(data[100:], expected)


def test_a_blocked_copy_holds_up_no_other(bench):
    source, target, gates = noise(8), np.zeros(8, "u1"), [bench.signal(), bench.signal()]
    blocked = copy_later(bench, target, source, 8, *gates)
    assert copy_later(bench, noise(8), source, 8).reaches_zero()
    gates[0].set(0)
    assert blocked.stays_up()
    assert not target.any()
    gates[1].set(0)
    assert blocked.reaches_zero()
    assert np.array_equal(target, source)


def test_an_engine_keeps_its_copies_in_order(bench):
    source, middle, target = noise(2**24), np.zeros(2**24, "u1"), np.zeros(8, "u1")
    bench.hsa.amd_profiling_async_copy_enable(True)
    copies = [copy_later(bench, middle, source, source.size), copy_later(bench, target, middle[-8:], 8)]
    assert copies[1].reaches_zero()
    assert np.array_equal(target, source[-8:])
    first, second = (bench.hsa.amd_profiling_get_async_copy_time(done, out("2Q")) for done in copies)
    assert 0 < first[0] < first[1] <= second[0] < second[1]


def pitched(array):
    return PitchedPtr(base=array.ctypes.data, pitch=array.strides[1], slice=array.strides[0])


def dim3(z, y, x):
    return Dim3(x=x, y=y, z=z)


def copy_box(bench, to, to_corner, source, source_corner, extent):
    done = bench.signal()
    places = (pitched(to), dim3(*to_corner), pitched(source), dim3(*source_corner), dim3(*extent))
    bench.hsa.amd_memory_async_copy_rect(*places, bench.agent, CopyDirection.DeviceToDevice, 0, 0, done)
    return done


@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.tuples(*(st.integers(0, side - 3) for side in BOX)), *[st.tuples(*[st.integers(0, 3)] * 3)] * 2)
def test_boxes(bench, extent, to_corner, source_corner):
    source, target = noise(*BOX), np.zeros([side + 4 for side in BOX], "u1")
    expected = target.copy()
    to, origin = (tuple(slice(a, a + n) for a, n in zip(c, extent, strict=True)) for c in (to_corner, source_corner))
    expected[to] = source[origin]
    assert copy_box(bench, target, to_corner, source, source_corner, extent).reaches_zero()
    assert np.array_equal(target, expected)


def test_engines(bench):
    hsa, source, target, done = bench.hsa, noise(8), np.zeros(8, "u1"), bench.signal()
    engines = hsa.amd_memory_copy_engine_status(hsa.host, bench.agent, OUT)
    preferred = hsa.amd_memory_get_preferred_copy_engine(hsa.host, bench.agent, OUT)
    assert engines & preferred
    arguments = (target.ctypes.data, hsa.host, source.ctypes.data, bench.agent, 8, 0, 0, done)
    hsa.amd_memory_async_copy_on_engine(*arguments, preferred, True)
    assert done.reaches_zero()
    assert np.array_equal(target, source)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.amd_memory_async_copy_on_engine(*arguments, engines + 1, True)


def test_bad_calls(bench):
    hsa, data = bench.hsa, noise(2, 2, 8)
    for call, *arguments in [
        (hsa.memory_copy, 0, data.ctypes.data, 1),
        (hsa.memory_copy, 0x1000, 0x2000, 2**21),
        (hsa.amd_memory_fill, data.ctypes.data + 1, 0, 1),
        (copy_box, bench, data, (0, 0, 4), data, (0, 0, 0), (1, 1, 8)),
        (copy_box, bench, data, (0, 0, 0), data, (0, 1, 0), (1, 2, 8)),
    ]:
        with fails(Status.ERROR_INVALID_ARGUMENT):
            call(*arguments)
    with fails(Status.ERROR_INVALID_SIGNAL):
        copy_later(bench, data, data, 1, 12345)
    with fails(Status.ERROR_INVALID_AGENT):
        hsa.amd_memory_async_copy(data.ctypes.data, 1, data.ctypes.data, 1, 1, 0, 0, bench.signal())
