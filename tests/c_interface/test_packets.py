import ctypes

import numpy as np
import pytest
from dispatching import BARRIER, eventually, words
from hsa_library import OUT, fails, out

from hsapy.abi.amd.queues import AmdPacketType, BarrierValuePacket, QueueInfoAttribute, VendorPacketHeader
from hsapy.abi.hsa.packets import AgentDispatchPacket, BarrierAndPacket, PacketType
from hsapy.abi.hsa.queues import Queue, QueueFeature, QueueType
from hsapy.abi.hsa.signals import SignalCondition
from hsapy.abi.hsa.system import Status, SystemInfo
from hsapy.abi.model import LOAD, STORE, UPDATE


def steal(queue, number, result=None):
    result = np.zeros(1, "u8") if result is None else result
    packet = AgentDispatchPacket(
        header=PacketType.AGENT_DISPATCH, type=1, arg=[number], return_address=result.ctypes.data
    )
    return queue.submit(packet), result


def test_dispatches_go_round_the_ring_in_order(bench):
    queue, counts = bench.queue(), words(1001)
    packet = bench.packet("count", counts, grid=1000, group=64, header=PacketType.KERNEL_DISPATCH | BARRIER)
    packet.completion_signal = done = bench.signal(200)
    for _ in range(200):
        queue.submit(packet)
    assert done.reaches_zero()
    assert counts.tolist() == [200] * 1000 + [0]
    assert bench.hsa.queue_load_read_index_relaxed(queue.address) == 200


def test_an_empty_grid_completes(bench):
    assert bench.queue().launch("count", 0, grid=0).reaches_zero()


def test_the_barrier_bit_waits_and_its_absence_does_not(bench):
    queue, count = bench.queue(), words()
    first = queue.launch("meet", count, 3)
    assert queue.barrier().reaches_zero()
    second = queue.launch("meet", count, 3)
    after = queue.barrier(header=PacketType.BARRIER_AND | BARRIER)
    eventually(lambda: count[0] == 2)
    assert after.stays_up()
    count[0] = 3
    assert after.reaches_zero()
    assert first.value == second.value == 0


def test_barrier_and_remembers_each_zero(bench):
    first, second = bench.signal(), bench.signal()
    done = bench.queue().barrier(first, 0, second)
    assert done.stays_up()
    first.set(0)
    first.set(1)
    assert done.stays_up()
    second.set(0)
    assert done.reaches_zero()


def test_barrier_or(bench):
    first, second = bench.signal(), bench.signal()
    done = bench.queue().barrier(first, second, header=PacketType.BARRIER_OR)
    assert done.stays_up()
    second.set(0)
    assert done.reaches_zero()


def test_barrier_value_masks_the_signal(bench):
    signal = bench.signal(0x100)
    header = VendorPacketHeader(AmdFormat=AmdPacketType.BARRIER_VALUE)
    done = bench.queue().submit(
        BarrierValuePacket(header=header, signal=signal, value=5, mask=0xFF, cond=SignalCondition.GTE)
    )
    assert done.stays_up()
    signal.set(0x105)
    assert done.reaches_zero()


def test_a_chain_through_a_thousand_queues(bench):
    last = start = bench.signal()
    for _ in range(1000):
        last = bench.queue().barrier(last)
    assert bench.queue().barrier().reaches_zero()
    assert last.value == 1
    start.set(0)
    assert last.reaches_zero()


def test_a_gap_holds_up_later_packets(bench):
    queue, done = bench.queue(), bench.signal()
    gap = queue.reserve()
    later = queue.barrier()
    assert later.stays_up()
    queue.write(gap, BarrierAndPacket(header=PacketType.BARRIER_AND, completion_signal=done))
    queue.ring(gap)
    assert later.reaches_zero()
    assert done.value == 0


def test_packets_go_by_doorbell_and_header_alone(bench):
    queue, done = bench.queue(4), bench.signal(2)
    for index in range(2):
        queue.write(index, AgentDispatchPacket(header=PacketType.AGENT_DISPATCH, type=0, completion_signal=done))
        assert done.stays_up()
        assert done.value == 2 - index
        queue.ring(0)
    assert done.reaches_zero()


def test_stealing_signals(bench):
    hsa, queue, thief, count = bench.hsa, bench.queue(), bench.queue(), words()
    own = queue.launch("count", words())
    queue.launch("count", words(), completion_signal=0)
    assert queue.barrier(header=PacketType.BARRIER_AND | BARRIER).reaches_zero()
    queue.launch("meet", count, 2, completion_signal=0)
    stolen = []
    for number in range(3):
        done, result = steal(thief, number)
        assert done.reaches_zero()
        stolen.append(int(result[0]))
    assert stolen[0] == own
    assert [hsa.signal_load_relaxed(signal) for signal in stolen[1:]] == [0, 1]
    eventually(lambda: count[0] == 1)
    count[0] = 2
    assert thief.barrier(stolen[2]).reaches_zero()
    steal(thief, 3)
    assert thief.error() == Status.ERROR_INVALID_ARGUMENT


def test_stealing_waits_for_a_dispatch_behind_a_barrier_bit(bench):
    queue, thief, count = bench.queue(), bench.queue(), words()
    queue.launch("meet", count, 2)
    behind = queue.launch("count", words(), header=PacketType.KERNEL_DISPATCH | BARRIER)
    done, result = steal(thief, 1)
    eventually(lambda: count[0] == 1)
    assert done.stays_up() and not thief.errors
    count[0] = 2
    assert done.reaches_zero() and result[0] == behind


def test_stealing_fails_when_the_awaited_dispatch_is_dropped(bench):
    queue, thief = bench.queue(), bench.queue()
    queue.barrier(bench.signal())
    queue.launch("count", words())
    done, _result = steal(thief, 0)
    assert done.stays_up() and not thief.errors
    queue.destroy()
    assert thief.error() == Status.ERROR_INVALID_ARGUMENT


MANY_PLANES = {"grid_size_y": 2**31, "grid_size_z": 2, "workgroup_size_y": 1, "workgroup_size_z": 1}


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"header": 0x77}, Status.ERROR_INVALID_PACKET_FORMAT),
        ({"header": 0, "setup": 0}, Status.ERROR_INVALID_PACKET_FORMAT),
        ({"header": PacketType.AGENT_DISPATCH, "setup": 9}, Status.ERROR_INVALID_PACKET_FORMAT),
        ({"setup": 0}, Status.ERROR_INCOMPATIBLE_ARGUMENTS),
        ({"group": 2000}, Status.ERROR_INVALID_ARGUMENT),
        ({"setup": 3, "grid": 2**31, **MANY_PLANES}, Status.ERROR_INVALID_ARGUMENT),
        ({"group_segment_size": 2**32 - 1}, Status.ERROR_INVALID_ALLOCATION),
        ({"private_segment_size": 2**32 - 1}, Status.ERROR_OUT_OF_RESOURCES),
        ({"kernel_object": 0}, Status.ERROR_INVALID_CODE_OBJECT),
        ({"completion_signal": 64}, Status.ERROR_INVALID_SIGNAL),
    ],
)
def test_a_bad_packet_stops_only_its_queue(bench, fields, status):
    queue = bench.queue()
    queue.launch("count", words(), **fields)
    assert queue.error() == status
    assert queue.barrier().stays_up()
    assert bench.queue().barrier().reaches_zero()


def test_dispatch_times_lie_within_the_wait(bench):
    hsa, queue = bench.hsa, bench.queue()
    hsa.amd_profiling_set_profiler_enabled(queue.address, 1)
    before = hsa.system_get_info(SystemInfo.TIMESTAMP, out("Q"))
    done = queue.launch("count", words())
    assert done.reaches_zero()
    start, end = hsa.amd_profiling_get_dispatch_time(bench.agent, done, out("2Q"))
    assert before <= start < end <= hsa.system_get_info(SystemInfo.TIMESTAMP, out("Q"))
    assert hsa.amd_profiling_convert_tick_to_system_domain(bench.agent, end, OUT) == end


def test_profiling_refuses_bad_handles(bench):
    hsa, signal = bench.hsa, bench.signal()
    with fails(Status.ERROR_INVALID_QUEUE):
        hsa.amd_profiling_set_profiler_enabled(signal, 1)
    with fails(Status.ERROR_INVALID_AGENT):
        hsa.amd_profiling_get_dispatch_time(hsa.host, signal, out("2Q"))
    with fails(Status.ERROR_INVALID_AGENT):
        hsa.amd_profiling_convert_tick_to_system_domain(hsa.host, 0, OUT)
    with fails(Status.ERROR_INVALID_SIGNAL):
        hsa.amd_profiling_get_async_copy_time(8, out("2Q"))


def test_every_index_operation_in_every_order(bench):
    hsa = bench.hsa
    region = hsa.collect("agent_iterate_regions", hsa.host)[0]
    queue = hsa.soft_queue_create(region, 4, QueueType.MULTI, QueueFeature.AGENT_DISPATCH, bench.signal(), OUT)
    for value, (store, load) in enumerate(zip(STORE, LOAD, strict=True), 2**40):
        getattr(hsa, f"queue_store_write_index_{store}")(queue, value)
        getattr(hsa, f"queue_store_read_index_{store}")(queue, value - 3)
        assert getattr(hsa, f"queue_load_write_index_{load}")(queue) == value
        assert getattr(hsa, f"queue_load_read_index_{load}")(queue) == value - 3
    for order in UPDATE:
        hsa.queue_store_write_index_relaxed(queue, 1)
        assert getattr(hsa, f"queue_add_write_index_{order}")(queue, 2) == 1
        swap = getattr(hsa, f"queue_cas_write_index_{order}")
        assert [swap(queue, expected, 5) for expected in (2, 3, 0)] == [3, 3, 5]


def test_a_soft_queue_is_left_to_the_client(bench):
    hsa, doorbell = bench.hsa, bench.signal(9)
    region = hsa.collect("agent_iterate_regions", hsa.host)[0]
    address = hsa.soft_queue_create(region, 4, QueueType.SINGLE, QueueFeature.AGENT_DISPATCH, doorbell, OUT)
    layout = Queue.unpack(ctypes.string_at(address, Queue.ctype.size))
    assert (layout.size, layout.features, layout.doorbell_signal) == (4, QueueFeature.AGENT_DISPATCH, doorbell)
    assert ctypes.string_at(layout.base_address, 256)[::64] == bytes([PacketType.INVALID] * 4)
    hsa.queue_store_write_index_screlease(address, 3)
    hsa.queue_store_read_index_relaxed(address, 2)
    doorbell.set(0)
    assert (doorbell.value, hsa.queue_load_read_index_acquire(address)) == (0, 2)
    hsa.queue_destroy(address)
    with fails(Status.ERROR_INVALID_REGION):
        hsa.soft_queue_create(doorbell, 4, QueueType.SINGLE, QueueFeature.AGENT_DISPATCH, doorbell, OUT)


def test_bad_calls(bench):
    hsa, queue = bench.hsa, bench.queue()
    assert hsa.amd_queue_get_info(queue.address, QueueInfoAttribute.AGENT, out("Q")) == bench.agent
    for status, agent, size, kind in [
        (Status.ERROR_INVALID_ARGUMENT, bench.agent, 65, 0),
        (Status.ERROR_INVALID_ARGUMENT, bench.agent, 64, 3),
        (Status.ERROR_OUT_OF_RESOURCES, bench.agent, 2**31, 0),
        (Status.ERROR_INVALID_QUEUE_CREATION, hsa.host, 64, 0),
    ]:
        with fails(status):
            hsa.queue_create(agent, size, kind, 0, 0, 0, 0, OUT)
    calls = [
        (hsa.amd_queue_set_priority, 3),
        (hsa.amd_queue_cu_set_mask, 31, [1]),
        (hsa.amd_queue_get_info, 2, out("Q")),
    ]
    for call, *arguments in calls:
        with fails(Status.ERROR_INVALID_ARGUMENT):
            call(queue.address, *arguments)
    queue.destroy()
    for call, *arguments in [*calls, (hsa.queue_destroy,), (hsa.queue_inactivate,)]:
        with fails(Status.ERROR_INVALID_QUEUE):
            call(queue.address, *arguments)
