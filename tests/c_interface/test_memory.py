"""Regions, pools, allocation, guards and what is known of a pointer."""

import ctypes
import faulthandler
import mmap
import random
import signal
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from dispatching import PROGRAMS, build_client
from hsa_library import OUT, fails, in_child, out, own_runtime

from hsapy.abi.amd.agents import AmdAgentInfo
from hsapy.abi.amd.pools import (
    AgentMemoryPoolInfo,
    MemoryPoolAccess,
    MemoryPoolFlag,
    MemoryPoolGlobalFlag,
    MemoryPoolInfo,
    MemoryPoolLinkInfo,
    PointerInfo,
    PointerType,
)
from hsapy.abi.amd.system import AmdStatus, EventType, MemoryErrorReason
from hsapy.abi.hsa.memory import RegionGlobalFlag, RegionInfo, RegionSegment
from hsapy.abi.hsa.system import AccessPermission, Status

BAD_ARGUMENT = Status.ERROR_INVALID_ARGUMENT
PAGE = mmap.PAGESIZE
MIB = 2**20


def pointer_info(hsa, pointer):
    buffer = ctypes.create_string_buffer(bytes(PointerInfo(size=PointerInfo.ctype.size)))
    hsa.amd_pointer_info(pointer, buffer, 0, 0, 0)
    return PointerInfo.unpack(buffer.raw)


def agents_with_access(hsa, pointer):
    array = (ctypes.c_uint64 * 64)()
    info = PointerInfo(size=PointerInfo.ctype.size)
    count, address = hsa.amd_pointer_info(pointer, info, lambda size: ctypes.addressof(array), OUT, OUT)
    assert address == ctypes.addressof(array)
    return set(array[:count])


def available(hsa):
    return hsa.agent_get_info(hsa.gpu, AmdAgentInfo.MEMORY_AVAIL, out("Q"))


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * PAGE


def test_a_kernel_agent_has_kernarg_and_group_regions(hsa):
    regions = hsa.collect("agent_iterate_regions", hsa.gpu)
    assert any(hsa.region_get_info(r, RegionInfo.GLOBAL_FLAGS, out("I")) & RegionGlobalFlag.KERNARG for r in regions)
    (group,) = [r for r in regions if hsa.region_get_info(r, RegionInfo.SEGMENT, out("I")) == RegionSegment.GROUP]
    assert hsa.region_get_info(group, RegionInfo.SIZE, out("Q")) == 65536
    assert not hsa.region_get_info(group, RegionInfo.RUNTIME_ALLOC_ALLOWED, out("?"))
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.memory_allocate(group, 16, OUT)
    with fails(BAD_ARGUMENT):
        hsa.region_get_info(group, 99, out("Q"))


def test_pools_of_every_grain(hsa):
    grain = MemoryPoolGlobalFlag
    flags = {hsa.amd_memory_pool_get_info(pool, MemoryPoolInfo.GLOBAL_FLAGS, out("I")) for pool in hsa.pools(hsa.host)}
    fine = {grain.FINE_GRAINED | more for more in (0, grain.EXTENDED_SCOPE_FINE_GRAINED, grain.KERNARG_INIT)}
    assert flags == {*fine, grain.COARSE_GRAINED}
    pool = hsa.pools(hsa.gpu)[0]
    answers = {a: hsa.amd_memory_pool_get_info(pool, a, out("Q")) for a in MemoryPoolInfo.members().values()}
    assert answers[MemoryPoolInfo.RUNTIME_ALLOC_GRANULE] == PAGE
    assert answers[MemoryPoolInfo.RUNTIME_ALLOC_REC_GRANULE] == 2 * MIB


def test_the_link_to_the_host_has_atomics(hsa):
    pool, ask = hsa.pools(hsa.host)[0], hsa.amd_agent_memory_pool_get_info
    assert ask(hsa.host, pool, AgentMemoryPoolInfo.ACCESS, out("I")) == MemoryPoolAccess.ALLOWED_BY_DEFAULT
    assert ask(hsa.gpu, pool, AgentMemoryPoolInfo.NUM_LINK_HOPS, out("I")) == 1
    link = MemoryPoolLinkInfo.unpack(ask(hsa.gpu, pool, AgentMemoryPoolInfo.LINK_INFO, out("28s")))
    assert link.atomic_support_32bit and link.atomic_support_64bit


@pytest.mark.parametrize("size", [1, PAGE, PAGE + 1, MIB + 1, 2 * MIB, 5 * MIB + 3])
def test_memory_is_aligned_usable_and_counted(hsa, size):
    before = available(hsa)
    pointer = hsa.allocate(size)
    assert pointer % PAGE == 0
    assert ctypes.string_at(pointer, size) == bytes(size)
    ctypes.memset(pointer, 1, size)
    assert before - available(hsa) == size + -size % PAGE
    hsa.amd_memory_pool_free(pointer)
    assert available(hsa) == before


def test_bad_allocations_and_frees(hsa):
    pool, pointer = hsa.pools(hsa.gpu)[0], hsa.allocate(2 * PAGE)
    with fails(BAD_ARGUMENT):
        hsa.amd_memory_pool_allocate(pool, 0, 0, OUT)
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.amd_memory_pool_allocate(pool, 2**64 - 1, 0, OUT)
    with fails(Status.ERROR_OUT_OF_RESOURCES):
        hsa.amd_memory_pool_allocate(pool, MIB, MemoryPoolFlag.CONTIGUOUS_FLAG, OUT)
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.memory_free(pointer + PAGE)
    hsa.memory_free(0)
    hsa.memory_free(pointer)
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.amd_memory_pool_free(pointer)


def test_all_of_an_agents_memory_costs_nothing_until_touched(hsa):
    size, resident = available(hsa), resident_bytes()
    pointer = hsa.allocate(size)
    ctypes.memset(pointer + size - 1, 1, 1)
    assert size > 16 * 2**30 and resident_bytes() - resident < 16 * MIB
    with fails(Status.ERROR_OUT_OF_RESOURCES):
        hsa.allocate(1)
    hsa.memory_free(pointer)


@own_runtime()
def test_more_allocations_than_a_process_has_mappings(library):
    library.init()
    allocate, pool, pointer = library.library.hsa_memory_allocate, library.pools(library.gpu)[0], ctypes.c_uint64()
    pointers = set()
    for _ in range(33_000):
        assert allocate(ctypes.c_uint64(pool), ctypes.c_size_t(8), ctypes.byref(pointer)) == 0
        pointers.add(pointer.value)
    assert len(pointers) == 33_000
    ctypes.memset(pointer.value, 1, 8)


@pytest.mark.parametrize("size", [PAGE, 3 * PAGE, 4 * MIB])
@pytest.mark.parametrize("mistake", ["none", "before", "after", "freed"])
def test_guards(library, size, mistake):
    def touch():
        faulthandler.disable()
        library.init()
        _, pointer, _ = (library.allocate(size) for _ in range(3))
        if mistake == "freed":
            library.memory_free(pointer)
        ctypes.memset(pointer + {"before": -1, "after": size}.get(mistake, size - 1), 1, 1)

    assert in_child(touch) == (0 if mistake == "none" else -signal.SIGSEGV)


def test_guards_on_a_kernel_that_has_no_markers(tmp_path):
    subprocess.run([build_client(PROGRAMS / "old_kernel.c", tmp_path)], check=True)


def test_blocks_look_the_same_before_and_after_the_control_process_adopts_them(hsa):
    pool, gpu, host, before = hsa.pools(hsa.gpu)[0], hsa.gpu, hsa.host, available(hsa)

    def churn(seed):
        chance, live = random.Random(seed), {}
        for _ in range(600):
            if not live or chance.random() < 0.65:
                size, is_shared = chance.choice((1, 5000, 3 * MIB)), chance.random() < 0.5
                pointer = hsa.amd_memory_pool_allocate(pool, size, 0, OUT)
                live[pointer] = size, {gpu, host} if is_shared else {gpu}
                if is_shared:
                    hsa.amd_agents_allow_access(1, [host], 0, pointer)
                continue
            pointer = chance.choice(list(live))
            size, admitted = live.pop(pointer)
            info = pointer_info(hsa, pointer + size - 1)
            assert (info.agentBaseAddress, info.sizeInBytes, info.agentOwner) == (pointer, size, gpu)
            if seed and chance.random() < 0.2:
                assert agents_with_access(hsa, pointer) == admitted
                assert bytes(pointer_info(hsa, pointer)) == bytes(info)
            hsa.memory_free(pointer)
        for pointer in live:
            hsa.memory_free(pointer)

    churn(0)  # It never asks the control process, and so fills the core's table.
    with ThreadPoolExecutor() as threads:
        list(threads.map(churn, (1, 2, 3)))
    assert available(hsa) == before


def test_a_result_that_cannot_be_written_is_refused(hsa):
    pool = hsa.pools(hsa.gpu)[0]
    for _ in range(2):  # The second time, the core knows the answer.
        with fails(BAD_ARGUMENT):
            hsa.amd_memory_pool_get_info(pool, MemoryPoolInfo.SIZE, 8)
    with fails(BAD_ARGUMENT):
        hsa.amd_memory_pool_allocate(pool, 8, 0, 8)


def test_pointer_info(hsa):
    pointer = hsa.allocate(100)
    hsa.amd_pointer_info_set_userdata(pointer, 77)
    info = pointer_info(hsa, pointer + 99)
    assert (info.type, info.agentBaseAddress, info.sizeInBytes) == (PointerType.HSA, pointer, 100)
    assert (info.agentOwner, info.userData, info.global_flags) == (hsa.gpu, 77, MemoryPoolGlobalFlag.COARSE_GRAINED)
    assert pointer_info(hsa, pointer + 100).type == PointerType.UNKNOWN
    short = ctypes.create_string_buffer(b"\x08\0\0\0" + b"x" * 12)
    hsa.amd_pointer_info(pointer, short, 0, 0, 0)
    assert short.raw[4:16] == b"\1\0\0\0" + b"x" * 8
    with fails(BAD_ARGUMENT):
        hsa.amd_pointer_info(pointer, PointerInfo(), 0, 0, 0)
    with fails(BAD_ARGUMENT):
        hsa.amd_pointer_info_set_userdata(8, 0)


def test_access_is_recorded(hsa):
    first, second = hsa.allocate(8), hsa.allocate(8)
    assert agents_with_access(hsa, first) == {hsa.gpu}
    hsa.amd_agents_allow_access(1, [hsa.host], 0, first)
    hsa.memory_assign_agent(second, hsa.host, AccessPermission.RW)
    assert agents_with_access(hsa, first) == agents_with_access(hsa, second) == {hsa.gpu, hsa.host}
    with fails(Status.ERROR_INVALID_AGENT):
        hsa.amd_agents_allow_access(2, [hsa.host, 5], 0, first)
    with fails(BAD_ARGUMENT):
        hsa.memory_assign_agent(second, hsa.host, AccessPermission.NONE)


def test_locks_nest(hsa):
    buffer = ctypes.create_string_buffer(100)
    pointer, pool = ctypes.addressof(buffer), hsa.pools(hsa.host)[0]
    assert hsa.amd_memory_lock(pointer, 100, 0, 0, OUT) == pointer
    assert hsa.amd_memory_lock_to_pool(pointer, 10, [hsa.gpu], 1, pool, 0, OUT) == pointer
    for _ in range(2):
        assert pointer_info(hsa, pointer + 50).type == PointerType.LOCKED
        hsa.amd_memory_unlock(pointer)
    assert pointer_info(hsa, pointer).type == PointerType.UNKNOWN
    with fails(Status.ERROR):
        hsa.amd_memory_lock(PAGE, 100, 0, 0, OUT)
    with fails(AmdStatus.ERROR_INVALID_MEMORY_POOL):
        hsa.amd_memory_lock_to_pool(pointer, 10, 0, 0, hsa.pools(hsa.gpu)[0], 0, OUT)


def test_an_unlock_takes_the_latest_lock_at_its_address(hsa):
    buffer = ctypes.create_string_buffer(100)
    pointer, pool = ctypes.addressof(buffer), hsa.pools(hsa.host)[0]
    for offset, size in ((0, 10), (0, 50), (20, 80), (0, 100)):
        assert hsa.amd_memory_lock_to_pool(pointer + offset, size, 0, 0, pool, 0, OUT) == pointer + offset
    hsa.amd_memory_unlock(pointer + 20)
    hsa.amd_memory_unlock(pointer)
    assert (pointer_info(hsa, pointer).sizeInBytes, pointer_info(hsa, pointer + 50).type) == (50, PointerType.UNKNOWN)
    assert agents_with_access(hsa, pointer) == {hsa.host, hsa.gpu}
    with fails(Status.ERROR):
        hsa.amd_memory_lock_to_pool(PAGE, 100, 0, 0, pool, 0, OUT)


def test_registration(hsa):
    buffer = ctypes.create_string_buffer(100)
    hsa.memory_register(buffer, 100)
    hsa.memory_deregister(buffer, 100)
    with fails(BAD_ARGUMENT):
        hsa.memory_register(buffer, 0)


def test_deallocation_callbacks_see_the_memory_once_more(hsa):
    pointer, heard = hsa.allocate(8), []
    ctypes.memmove(pointer, b"abcdefgh", 8)

    def hear(address, data):
        heard.append((ctypes.string_at(address, 1), data, hsa.allocate(8) != pointer))

    for offset in (1, 2):
        hsa.amd_register_deallocation_callback(pointer + offset, hear, offset)
    hsa.amd_deregister_deallocation_callback(pointer + 1, hear)
    with fails(BAD_ARGUMENT):
        hsa.amd_deregister_deallocation_callback(pointer + 1, hear)
    hsa.memory_free(pointer)
    assert heard == [(b"c", 2, True)]
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.amd_register_deallocation_callback(pointer, hear, 0)


def test_migration_changes_the_owner(hsa):
    before, pointer, target = available(hsa), hsa.allocate(PAGE), hsa.pools(hsa.host)[0]
    assert hsa.amd_memory_pool_can_migrate(hsa.pools(hsa.gpu)[0], target, OUT)
    hsa.amd_memory_migrate(pointer, target, 0)
    assert (pointer_info(hsa, pointer).agentOwner, available(hsa)) == (hsa.host, before)
    with fails(BAD_ARGUMENT):
        hsa.amd_memory_migrate(pointer, target, 1)


@own_runtime()
def test_freeing_a_queues_ring_is_refused_and_raises_an_event(library):
    def note(event, _):
        events.append(struct.unpack("I4xQQI", ctypes.string_at(event, 28)))

    events = []
    library.init()
    library.amd_register_system_event_handler(note, 0)
    queue = library.queue_create(library.gpu, 64, 0, 0, 0, 0, 0, OUT)
    ring = ctypes.c_uint64.from_address(queue + 8).value
    for pointer in (ring + 64, ring):
        with fails(Status.ERROR_INVALID_ALLOCATION):
            library.memory_free(pointer)
    assert events == [(EventType.MEMORY_ERROR_EVENT, library.gpu, ring, MemoryErrorReason.MEMORY_IN_USE)]


def test_what_is_known_of_a_pointer_follows_every_change(hsa):
    def kind_of(pointer):
        info = ctypes.create_string_buffer(bytes(PointerInfo(size=PointerInfo.ctype.size)))
        hsa.amd_pointer_info(pointer, info, 0, 0, 0)
        return PointerInfo.unpack(info.raw).type

    block, own = hsa.allocate(100), ctypes.create_string_buffer(100)
    start = ctypes.addressof(own)
    pointers = [block, block - 1, block + 99, block + 100, start + 99, start + 100]
    ours, unknown, locked = PointerType.HSA, PointerType.UNKNOWN, PointerType.LOCKED
    assert list(map(kind_of, pointers)) == [ours, unknown, ours, unknown, unknown, unknown]
    hsa.amd_memory_lock(start, 100, 0, 0, OUT)
    hsa.memory_free(block)
    assert list(map(kind_of, pointers[::-1])) == [unknown, locked, unknown, unknown, unknown, unknown]


def test_memory_from_a_region_is_usable(hsa):
    pointer = hsa.memory_allocate(hsa.collect("agent_iterate_regions", hsa.host)[0], 4, OUT)
    hsa.memory_copy(pointer, b"four", 4)
    assert ctypes.string_at(pointer, 4) == b"four"
    hsa.memory_free(pointer)
