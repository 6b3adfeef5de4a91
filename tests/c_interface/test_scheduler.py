import os
import subprocess
import time

import pytest
from dispatching import EXAMPLES, PROGRAMS, Bench, brig, build_client, eventually, words
from hsa_library import in_child, out, own_runtime

from hsapy.abi.amd.agents import AmdAgentInfo
from hsapy.abi.amd.queues import QueuePriority
from hsapy.compiler.hsail.load import assemble

ENDLESS = 2**62


def executable_mappings():
    with open("/proc/self/maps") as maps:
        return [line for line in maps if line.split()[1] == "r-xp" and line.split()[4] == "0" and "[" not in line]


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_groups_that_wait_for_each_other_on_one_worker(library, tier):
    def check():
        bench = Bench(library)
        queue, flags, count, totals = bench.queue(), words(), words(), words(256)
        assert queue.launch("first_waits_for_last", flags, grid=64 * 5000, group=64).reaches_zero()
        assert flags.tolist() == [1, 1]
        assert queue.launch("meet", count, 300 * 64, grid=300 * 64, group=64).reaches_zero()
        assert count[0] == 300 * 64
        assert queue.launch("recurse", totals, grid=256, group=128).reaches_zero()
        assert set(totals) == {128 * (3 + 5 + 6 + 6)}

    assert in_child(check, HSAPY_THREADS="1", HSAPY_TIER=tier) == 0


@own_runtime(HSAPY_THREADS="1")
def test_no_priority_starves_another(library):
    bench = Bench(library)
    for busy, other in [(QueuePriority.HIGH, QueuePriority.LOW), (QueuePriority.LOW, QueuePriority.HIGH)]:
        queues, started = [bench.queue(), bench.queue()], words()
        library.amd_queue_set_priority(queues[0].address, busy)
        library.amd_queue_set_priority(queues[1].address, other)
        long = queues[0].launch("churn", started, 10000, grid=2**31)
        eventually(lambda started=started: started[0])
        assert queues[1].launch("count", words()).reaches_zero()
        assert long.value == 1
        queues[0].destroy()


@own_runtime(HSAPY_THREADS="1")
def test_higher_priority_goes_first(library):
    bench = Bench(library)
    low, high, gate = bench.queue(), bench.queue(), bench.signal()
    library.amd_queue_set_priority(high.address, QueuePriority.HIGH)
    assert low.launch("churn", words(), 1).reaches_zero()
    ends = []
    for queue, groups in [(low, 2000), (high, 4000)]:
        library.amd_profiling_set_profiler_enabled(queue.address, 1)
        queue.barrier(gate)
        ends.append(queue.launch("churn", words(), 1000, grid=groups))
    gate.set(0)
    assert all(done.reaches_zero() for done in ends)
    low_end, high_end = (library.amd_profiling_get_dispatch_time(bench.agent, done, out("2Q"))[1] for done in ends)
    assert high_end < low_end


def test_a_mask_chooses_the_compute_units(bench):
    queue, units = bench.queue(), words(5000)
    bench.hsa.amd_queue_cu_set_mask(queue.address, 32, [0b10100])
    assert bench.hsa.amd_queue_cu_get_mask(queue.address, 64, out("2I")) == (0b10100, 0)
    assert queue.launch("unit", units, grid=units.size).reaches_zero()
    assert set(units) == {2, 4}


@pytest.mark.parametrize("stop", ["queue_destroy", "queue_inactivate"])
@pytest.mark.parametrize("kernel", ["churn", "meet"])
def test_stopping_a_queue_ends_an_endless_kernel_and_no_other(bench, stop, kernel):
    queue, started, count = bench.queue(), words(), words()
    bystander = bench.queue().launch("meet", count, 2)
    eventually(lambda: count[0])
    done = queue.launch(kernel, started, ENDLESS + 2**31, grid=8)
    eventually(lambda: started[0])
    getattr(bench.hsa, stop)(queue.address)
    count[0] = 2
    assert bystander.reaches_zero()
    assert (done.value, queue.errors) == (1, [])


def test_a_long_dispatch_moves_to_the_optimised_tier(library, tmp_path):
    def check():
        bench, before, result = Bench(library), executable_mappings(), words()
        queue = bench.queue()
        assert queue.launch("churn", result, 2).reaches_zero()
        assert executable_mappings() == before
        done = queue.launch("churn", result, 1000, grid=2**31)
        eventually(lambda: executable_mappings() != before)
        assert done.stays_up()
        queue.destroy()
        assert bench.queue().launch("churn", result, 2).reaches_zero()
        assert result[1] == ((1664525 + 1013904223) * 1664525 + 1013904223) % 2**32

    assert in_child(check, HSAPY_CACHE_DIR=str(tmp_path), HSAPY_TIER="auto") == 0


def test_the_scratch_limit_can_be_lowered_to_nothing(bench):
    bench.hsa.amd_agent_set_async_scratch_limit(bench.agent, 0)
    assert bench.hsa.agent_get_info(bench.agent, AmdAgentInfo.SCRATCH_LIMIT_CURRENT, out("Q")) == 0
    counts = words(64)
    assert bench.queue().launch("count", counts, grid=64, group=64, private_segment_size=2**20).reaches_zero()
    assert counts.all()


@pytest.mark.parametrize("arguments", [("mix", "64", "40"), ("cycles", "20000")])
def test_stress(tmp_path, arguments):
    (tmp_path / "kernels.brig").write_bytes(brig().raw[:-1])
    program = build_client(PROGRAMS / "stress.c", tmp_path)
    subprocess.run(
        [program, tmp_path / "kernels.brig", *arguments], check=True, env=os.environ | {"HSAPY_THREADS": "3"}
    )


def test_the_steal_signal_example(tmp_path):
    (tmp_path / "kernel.brig").write_bytes(assemble((EXAMPLES / "steal_signal.hsail").read_text()))
    said = subprocess.check_output([build_client(EXAMPLES / "steal_signal.c", tmp_path), tmp_path / "kernel.brig"])
    assert said == b"While the kernel runs, the stolen signal is 1.\nOnce it is 0, the kernel has written 3.\n"


def test_a_time_limit_leaves_out_a_second_of_compiling(library, tmp_path):
    def check():
        bench = Bench(library)
        queue, packet = bench.queue(), bench.packet("count", words())
        entries, began = set(tmp_path.glob("kernels/*/*")), time.monotonic()
        done = queue.submit(packet)
        reached = done.reaches_zero(0.001)
        assert reached or set(tmp_path.glob("kernels/*/*")) > entries or time.monotonic() - began >= 1

    assert in_child(check, HSAPY_CACHE_DIR=str(tmp_path), HSAPY_TIER="optimised") == 0


@pytest.mark.parametrize("pause", [0, 0.002] * 4)
@own_runtime(HSAPY_THREADS="3")
def test_a_kernel_that_was_brief_before_holds_up_no_other_queue(library, pause):
    bench, counts = Bench(library), [words() for _ in range(3)]
    queues = [bench.queue() for _ in counts]
    for _ in range(20):
        assert queues[0].launch("churn", words(), 1).reaches_zero()
    for queue, count in zip(queues, counts, strict=True):
        time.sleep(pause)
        queue.launch("churn", count, ENDLESS)
    eventually(lambda: all(count[0] for count in counts))  # This thread waits on no signal.
