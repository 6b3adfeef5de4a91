"""`hsa_amd_memory_async_batch_copy`"""

import ctypes

from hsa_library import OUT, fails

from hsapy.abi.amd.preview import CopyKind, CopyOperation
from hsapy.abi.amd.system import AmdStatus
from hsapy.abi.hsa.signals import SignalCondition, WaitState
from hsapy.abi.hsa.system import Status


def test_each_operation_takes_one_from_its_signal(hsa):
    source, target, gpu, arrays = hsa.allocate(8), hsa.allocate(8), hsa.gpu, []
    ctypes.memmove(source, b"abcdefgh", 8)
    gate, done = hsa.signal_create(1, 0, 0, OUT), hsa.signal_create(3, 0, 0, OUT)

    def array(*words):
        arrays.append((ctypes.c_uint64 * len(words))(*words))
        return ctypes.addressof(arrays[-1])

    common = {"version": 1, "completion_signal": done, "source_agent": gpu}
    two = common | {"entries": 2, "destination_agent": array(gpu, gpu)}
    batch = [
        CopyOperation(**common, source=source + 7, destination=target, destination_agent=gpu, size=1),
        CopyOperation(
            **two, source=array(source, source + 4), destination=array(target + 1, target + 2), size=array(1, 2)
        ),
        CopyOperation(
            **two, kind=CopyKind.BROADCAST, source=source + 1, destination=array(target + 4, target + 6), size=2
        ),
    ]
    assert len(bytes(batch[0])) == 128
    hsa.amd_memory_async_batch_copy(batch, 3, 1, [gate])
    assert ctypes.string_at(target, 8) == bytes(8)
    hsa.signal_store_screlease(gate, 0)
    assert hsa.signal_wait_scacquire(done, SignalCondition.LT, 1, 10**10, WaitState.BLOCKED) == 0
    assert ctypes.string_at(target, 8) == b"haefbcbc"


def test_bad_operations(hsa):
    done = hsa.signal_create(1, 0, 0, OUT)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.amd_memory_async_batch_copy([CopyOperation(version=1, completion_signal=done)], 1, 0, 0)
    with fails(AmdStatus.ERROR_NOT_SUPPORTED):
        hsa.amd_memory_async_batch_copy([CopyOperation(version=1, completion_signal=done, kind=2)], 1, 0, 0)
