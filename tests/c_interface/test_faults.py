import ctypes
import faulthandler
import json
import os
import signal
import threading
import time

import pytest
from dispatching import PATIENCE, Bench, eventually, words
from hsa_library import in_child

from hsapy import settings
from hsapy.abi.amd.system import AmdStatus, Event, EventType
from hsapy.abi.hsa.signals import SignalCondition

NOWHERE = 0x1000
SIZE = 2**16


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_bad_address_is_reported_and_the_process_goes_on(library, capfd, tier):
    def check():
        bench, events = Bench(library), []
        library.amd_register_system_event_handler(
            lambda event, _: events.append(Event.unpack(ctypes.string_at(event, Event.ctype.size))), 0
        )
        queue, past_the_end = bench.queue(), library.allocate(SIZE) + SIZE + 8
        done = queue.launch("poke", past_the_end, grid=128, group=64)
        assert queue.error() == AmdStatus.ERROR_MEMORY_FAULT
        assert events[0].event_type == EventType.MEMORY_FAULT_EVENT
        assert (events[0].memory_fault.agent, events[0].memory_fault.virtual_address) == (bench.agent, past_the_end)
        assert done.value == 1
        assert bench.queue().launch("poke", words(), grid=128, group=64).reaches_zero()

    assert in_child(check, HSAPY_TIER=tier) == 0
    report = capfd.readouterr().err
    for part in (
        "8 bytes past the end",
        f"of {SIZE} bytes",
        "poke\n",
        "work-group (1, 0, 0)",
        "poke.cl:12:5",
        "st_global",
    ):
        assert part in report


def test_with_nobody_listening_the_process_aborts(library, capfd):
    def check():
        faulthandler.disable()
        Bench(library).queue(listening=False).launch("poke", NOWHERE, grid=128).reaches_zero()

    assert in_child(check) == -signal.SIGABRT
    assert "memory fault at address 0x1000\n" in capfd.readouterr().err


def test_a_callback_may_destroy_its_queue(bench):
    queue, destroyed = bench.queue(), bench.signal()

    class Destroyer(list):
        def append(self, _status):
            queue.destroy()
            destroyed.set(0)

    queue.errors = Destroyer()
    queue.launch("poke", NOWHERE, grid=128)
    assert destroyed.reaches_zero()


def test_a_report_can_be_kept_as_data(bench, capfd):
    exports, queue, done = bench.hsa.library, bench.queue(listening=False), bench.signal(0)
    address, patience = ctypes.c_uint64(queue.address), ctypes.c_uint64(PATIENCE * 10**9)
    exports.hsapy_queue_report.restype = ctypes.c_char_p
    assert exports.hsapy_queue_keep_report(address) == 0
    for target, status in [(words(), 0), (NOWHERE, AmdStatus.ERROR_MEMORY_FAULT)]:
        assert exports.hsapy_queue_report(address) is None
        packet = bench.packet("poke", target, grid=128, completion_signal=done)
        assert exports.hsapy_launch(address, bytes(packet), patience) == status
    report = json.loads(exports.hsapy_queue_report(address))
    assert (report["address"], report["work_item"], report["site"]["line"]) == (NOWHERE, [70, 0, 0], 12)
    assert capfd.readouterr().err == ""


def test_the_hosts_handler_gets_the_hosts_faults_only(library, capfd):
    def check():
        bench = Bench(library)
        faulthandler.disable()
        assert bench.queue().launch("count", words()).reaches_zero()
        faulthandler.enable(2)
        time.sleep(0.01)
        queue = bench.queue()
        queue.launch("poke", NOWHERE, grid=128)
        eventually(lambda: queue.errors)
        os.write(2, b"survived\n")
        ctypes.string_at(NOWHERE, 8)

    assert in_child(check) == -signal.SIGSEGV
    before, after = capfd.readouterr().err.split("survived\n")
    assert (before.count("Fatal Python error"), after.count("Fatal Python error")) == (0, 1)


def test_a_copy_from_a_bad_address_ends_negative(bench):
    hsa, done, target = bench.hsa, bench.signal(), words(2**20)
    faults = []
    hsa.amd_register_system_event_handler(lambda *event: faults.append(event), 0)
    hsa.amd_memory_async_copy(target.ctypes.data, bench.agent, NOWHERE, hsa.host, 2**17, 0, 0, done)
    eventually(lambda: faults and done.value < 0)


@pytest.mark.parametrize("ending", ["fault", "stop"])
def test_a_waiting_thread_that_runs_the_kernel_itself_gets_out_of_it(bench, ending):
    hsa, queue, started = bench.hsa, bench.queue(), words()
    assert queue.launch("churn", started, 1).reaches_zero()
    started[0] = 0
    for _ in range(settings.threads()):  # Leave no worker free.
        busy = words()
        bench.queue().launch("churn", busy, 2**62)
        eventually(lambda busy=busy: busy[0])
    done = queue.launch("churn", NOWHERE if ending == "fault" else started, 2**62)

    def end_the_wait():
        eventually(lambda: queue.errors or started[0])
        hsa.queue_inactivate(queue.address)
        done.set(-1)

    threading.Thread(target=end_the_wait).start()
    assert hsa.signal_wait_scacquire(done, SignalCondition.LT, 1, 2**64 - 1, 0) == -1
    assert queue.errors == [AmdStatus.ERROR_MEMORY_FAULT] * (ending == "fault")
