"""The client, the control process, and how each may end."""

import ctypes
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from dispatching import Bench, eventually, words
from hsa_library import OUT, fails, in_child, out
from processes import marked

from hsapy.abi.hsa.system import Status, SystemInfo
from hsapy.paths import LIBRARY


def status_field(path, name):
    return int(next(line for line in path.read_text().splitlines() if line.startswith(name)).split()[1])


def wake_ups(*processes):
    threads = [path for process in processes for path in Path(f"/proc/{process}/task").glob("*/status")]
    ours = Path(f"/proc/{os.getpid()}/task/{os.getpid()}/status")
    return sum(status_field(path, f"{kind}voluntary_ctxt") for path in threads if path != ours for kind in ("", "non"))


@pytest.fixture
def mark():
    return uuid.uuid4().hex


def test_an_idle_runtime_sleeps_and_is_small(library, mark):
    def is_asleep(*processes):
        before = wake_ups(*processes), time.process_time()
        time.sleep(0.2)
        return wake_ups(*processes) == before[0] and time.process_time() - before[1] < 0.1

    def check():
        bench = Bench(library)
        [control] = marked(mark)
        gate = bench.signal()
        for _ in range(1000):
            bench.queue().barrier(gate)
        assert bench.queue().launch("count", words()).reaches_zero()
        eventually(lambda: is_asleep(os.getpid(), control))
        assert status_field(Path(f"/proc/{control}/status"), "VmRSS") < 30 * 1024

    assert in_child(check, MARK=mark) == 0


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_no_process_outlives_a_client_that_ends_during_a_dispatch(library, mark, tmp_path, ending):
    def check():
        bench, started = Bench(library), words()
        bench.queue().launch("churn", started, 2**62, grid=1000)
        eventually(lambda: started[0])
        assert len(marked(mark)) >= 2
        with pytest.raises(ChildProcessError):
            os.wait()
        if ending == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        ctypes.CDLL(None).exit(7)

    assert in_child(check, MARK=mark, HSAPY_CACHE_DIR=str(tmp_path)) == {"exit": 7, "kill": -signal.SIGKILL}[ending]
    eventually(lambda: not marked(mark))


def test_a_child_forked_during_a_dispatch_starts_afresh(bench):
    count = words()
    done = bench.queue().launch("meet", count, 2)
    eventually(lambda: count[0])

    def child():
        with fails(Status.ERROR_NOT_INITIALIZED):
            bench.signal()
        assert Bench(bench.hsa).queue().launch("count", words()).reaches_zero()

    assert in_child(child) == 0
    count[0] = 2
    assert done.reaches_zero()


def test_calls_fail_once_the_control_process_is_dead(library, mark):
    def check():
        bench = Bench(library)
        [control] = marked(mark)
        queue, unloaded = bench.queue(), bench.packet("unit", words())
        assert queue.launch("count", words()).reaches_zero()
        os.kill(control, signal.SIGKILL)
        eventually(lambda: control not in marked(mark))
        for _ in range(20):
            with fails(Status.ERROR):
                library.system_get_info(SystemInfo.VERSION_MAJOR, out("H"))
        queue.submit(unloaded)
        assert queue.error() == Status.ERROR
        library.shut_down()

    assert in_child(check, MARK=mark) == 0


def test_a_host_that_holds_its_gil(library):
    def check():
        library.library = ctypes.PyDLL(str(LIBRARY))
        counts = words()
        assert Bench(library).queue().launch("count", counts).reaches_zero()
        assert counts[0] == 1

    assert in_child(check) == 0


def test_a_missing_interpreter_is_named(library, capfd):
    def check():
        with fails(Status.ERROR):
            library.init()

    assert in_child(check, HSAPY_PYTHON="/no/such/python") == 0
    assert "cannot start /no/such/python" in capfd.readouterr().err


def test_shutting_down_ends_what_runs_and_voids_every_handle(library):
    def check():
        bench, started = Bench(library), words()
        queue = bench.queue()
        done = queue.launch("churn", started, 2**62)
        eventually(lambda: started[0])
        library.shut_down()
        library.init()
        with fails(Status.ERROR_INVALID_QUEUE):
            queue.destroy()
        with fails(Status.ERROR_INVALID_SIGNAL):
            library.signal_destroy(done)
        assert library.signal_create(0, 0, 0, OUT)

    assert in_child(check) == 0


@pytest.mark.parametrize("order", [1, -1])
def test_both_names_of_the_library_are_one_runtime(order):
    script = (
        "import ctypes, sys; a, b = map(ctypes.CDLL, sys.argv[1:]); sys.exit(a.hsa_init() or b.hsa_shut_down() > 0)"
    )
    subprocess.run([sys.executable, "-c", script, *[LIBRARY, LIBRARY.with_suffix("")][::order]], check=True)
