import ctypes
import operator
import os
import threading

import pytest
from dispatching import MOMENT, PATIENCE, eventually
from hsa_library import OUT, Hsa, fails, in_child, out
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hsapy.abi.amd.signal_layout import AmdSignal, SignalKind
from hsapy.abi.amd.signals import SignalAttribute
from hsapy.abi.hsa.signals import SignalCondition as Condition
from hsapy.abi.hsa.system import Status
from hsapy.abi.model import LOAD, STORE, UPDATE

LONG = PATIENCE * 10**9
NONE = 2**32 - 1
UPDATES = {"add": operator.add, "subtract": operator.sub, "and": operator.and_, "or": operator.or_, "xor": operator.xor}
COMPARISONS = {
    Condition.EQ: operator.eq,
    Condition.NE: operator.ne,
    Condition.LT: operator.lt,
    Condition.GTE: operator.ge,
}
values = st.integers(-(2**63), 2**63 - 1)
seeded = settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))


def later(action, *arguments):
    threading.Timer(MOMENT, action, arguments).start()


@seeded
@given(values, values)
def test_every_operation_in_every_order(bench, first, second):
    hsa, signal = bench.hsa, bench.signal()
    for order in UPDATE:
        for name, model in UPDATES.items():
            signal.set(first)
            getattr(hsa, f"signal_{name}_{order}")(signal, second)
            assert signal.value == ctypes.c_int64(model(first, second)).value
        signal.set(first)
        assert getattr(hsa, f"signal_cas_{order}")(signal, first ^ 1, second) == first
        assert getattr(hsa, f"signal_cas_{order}")(signal, first, second) == first
        assert getattr(hsa, f"signal_exchange_{order}")(signal, first) == second
    for store, load in zip(STORE, LOAD, strict=True):
        getattr(hsa, f"signal_store_{store}")(signal, second)
        assert getattr(hsa, f"signal_load_{load}")(signal) == second
        assert getattr(hsa, f"signal_wait_{load}")(signal, Condition.EQ, second, LONG, 0) == second
    for order, value in (("relaxed", first), ("screlease", second)):
        getattr(hsa, f"signal_silent_store_{order}")(signal, value)
        assert signal.value == value


@seeded
@given(values, st.integers(-1, 1), st.sampled_from(list(COMPARISONS)))
def test_conditions(bench, value, difference, condition):
    target = ctypes.c_int64(value + difference).value
    index = bench.hsa.amd_signal_wait_any(1, [bench.signal(value)], [condition], [target], 0, 0, 0)
    assert (index == 0) == COMPARISONS[condition](value, target)


def test_layout(bench):
    layout = AmdSignal.unpack(ctypes.string_at(bench.signal(-7), 64))
    assert (layout.kind, layout.value) == (SignalKind.USER, -7)


@pytest.mark.parametrize(("name", "operand"), [("store", 0), ("exchange", 0), ("add", -1), ("and", 2), ("xor", 1)])
def test_a_change_wakes_a_sleeper(bench, name, operand):
    signal = bench.signal()
    later(getattr(bench.hsa, f"signal_{name}_relaxed"), signal, operand)
    assert signal.reaches_zero()


def test_a_store_through_the_value_pointer_wakes_a_sleeper(bench):
    signal = bench.signal()
    later(ctypes.memset, bench.hsa.amd_signal_value_pointer(signal, OUT), 0, 1)
    assert bench.hsa.amd_signal_wait_any(1, [signal], [Condition.EQ], [0], 2**64 - 1, 0, 0) == 0


@pytest.mark.parametrize("order", ["relaxed", "scacquire"])
def test_waits_for_several(bench, order):
    hsa, signals = bench.hsa, [bench.signal(5) for _ in range(3)]
    conditions = (signals, [Condition.LT] * 3, [5] * 3)
    assert hsa.amd_signal_wait_any(3, *conditions, 10**6, 0, 0) == NONE
    later(signals[2].set, 4)
    group = hsa.signal_group_create(3, signals, 1, [hsa.host], OUT)
    wait_any = getattr(hsa, f"signal_group_wait_any_{order}")
    assert wait_any(group, *conditions[1:], 0, OUT, OUT) == [signals[2], 4]
    assert hsa.amd_signal_wait_all(3, *conditions, 10**6, 0, 0) == NONE
    later(lambda: (signals[0].set(1), signals[1].set(2)))
    assert hsa.amd_signal_wait_all(3, *conditions, LONG, 0, out("3q")) == (1, 2, 4)
    hsa.signal_group_destroy(group)
    with fails(Status.ERROR_INVALID_SIGNAL_GROUP):
        hsa.signal_group_destroy(group)
    with fails(Status.ERROR_INVALID_SIGNAL_GROUP):
        wait_any(group, *conditions[1:], 0, OUT, OUT)


def test_a_handler_runs_until_it_says_no(bench):
    signal, seen = bench.signal(0), []

    def handler(value, _):
        seen.append(value)
        signal.set(0)
        return value < 2

    bench.hsa.amd_signal_async_handler(signal, Condition.NE, 0, handler, 0)
    for value in (1, 2):
        signal.set(value)
        assert signal.reaches_zero()
    signal.set(3)
    assert signal.stays_up()
    bench.hsa.amd_async_function(seen.append, 9)
    eventually(lambda: seen == [1, 2, 9])


def test_a_signal_shared_with_another_process(hsa):
    signal = hsa.amd_signal_create(1, 0, 0, SignalAttribute.IPC, OUT)
    handle = hsa.amd_ipc_signal_create(signal, out("32s"))

    def child():
        other = Hsa()
        other.init()
        other.signal_store_screlease(other.amd_ipc_signal_attach(handle, OUT), os.getppid())

    later(in_child, child)
    assert hsa.signal_wait_scacquire(signal, Condition.NE, 1, LONG, 0) == os.getpid()
    hsa.signal_destroy(signal)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.amd_ipc_signal_attach(handle, OUT)


def test_bad_calls(bench):
    hsa, dead = bench.hsa, bench.signal()
    live = bench.signal()
    hsa.signal_destroy(dead)
    for handle in (dead, live + 8, 2**64 - 1):
        with fails(Status.ERROR_INVALID_SIGNAL):
            hsa.signal_destroy(handle)
        with fails(Status.ERROR_INVALID_SIGNAL):
            hsa.amd_signal_async_handler(handle, 0, 0, print, 0)
        with fails(Status.ERROR_INVALID_SIGNAL):
            hsa.signal_group_create(1, [handle], 1, [hsa.host], OUT)
    for call, *arguments in [
        (hsa.signal_create, 0, 2, [hsa.host] * 2, OUT),
        (hsa.signal_create, 0, 0, 0, 0),
        (hsa.amd_ipc_signal_create, live, out("32s")),
        (hsa.amd_signal_value_pointer, live, 0),
        (hsa.amd_async_function, 0, 0),
    ]:
        with fails(Status.ERROR_INVALID_ARGUMENT):
            call(*arguments)
