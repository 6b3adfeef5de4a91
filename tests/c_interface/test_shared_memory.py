"""Memory that other processes see: IPC handles, descriptors, and the virtual memory functions."""

import ctypes
import errno
import faulthandler
import mmap
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hsa_library import OUT, fails, in_child, out

from hsapy.abi.amd.signals import SignalAttribute
from hsapy.abi.amd.virtual import MemoryAccessDesc, MemoryType, ReserveFlag
from hsapy.abi.hsa.system import AccessPermission, Status

BAD_ARGUMENT = Status.ERROR_INVALID_ARGUMENT
BAD_ALLOCATION = Status.ERROR_INVALID_ALLOCATION
PAGE = mmap.PAGESIZE


def descriptors():
    return len(os.listdir("/proc/self/fd"))


def physical(hsa, size):
    return hsa.amd_vmem_handle_create(hsa.pools(hsa.gpu)[0], size, MemoryType.PINNED, 0, OUT)


def permit(hsa, start, size, permission=AccessPermission.RW):
    hsa.amd_vmem_set_access(start, size, [MemoryAccessDesc(permissions=permission, agent_handle=hsa.gpu)], 1)


def mapped(hsa, handle, size, offset=0):
    start = hsa.amd_vmem_address_reserve(OUT, size, 0, 0)
    hsa.amd_vmem_map(start, size, offset, handle, 0)
    permit(hsa, start, size)
    return start


@pytest.mark.parametrize("size", [100, 3 * 2**20])
def test_another_process_attaches_an_allocation(hsa, size):
    pointer = hsa.allocate(size)
    ctypes.memmove(pointer + size - 4, b"ping", 4)
    handle = hsa.amd_ipc_memory_create(pointer, size, out("32s"))

    def answer():
        hsa.init()
        theirs = hsa.amd_ipc_memory_attach(handle, size, 0, 0, OUT)
        assert theirs != pointer and ctypes.string_at(theirs + size - 4, 4) == b"ping"
        ctypes.memmove(theirs, b"pong", 4)
        hsa.amd_ipc_memory_detach(theirs)

    assert in_child(answer) == 0
    assert ctypes.string_at(pointer, 4) == b"pong"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_attaches_neither_memory_nor_a_signal(hsa):
    memory = hsa.amd_ipc_memory_create(hsa.allocate(PAGE), PAGE, out("32s"))
    shared_signal = hsa.amd_ipc_signal_create(hsa.amd_signal_create(1, 0, 0, SignalAttribute.IPC, OUT), out("32s"))

    def try_both():
        hsa.init()
        os.setuid(65534)
        with fails(BAD_ARGUMENT):
            hsa.amd_ipc_memory_attach(memory, PAGE, 0, 0, OUT)
        with fails(BAD_ARGUMENT):
            hsa.amd_ipc_signal_attach(shared_signal, OUT)

    assert in_child(try_both) == 0


def test_an_attachment_outlives_the_allocation_but_the_handle_does_not(hsa):
    pointer = hsa.allocate(8)
    before = descriptors()
    ctypes.memmove(pointer, b"kept", 4)
    handle = hsa.amd_ipc_memory_create(pointer, 8, out("32s"))
    attached = hsa.amd_ipc_memory_attach(handle, 8, 1, [hsa.gpu], OUT)
    hsa.memory_free(pointer)
    assert (ctypes.string_at(attached, 4), descriptors()) == (b"kept", before)
    hsa.amd_ipc_memory_detach(attached)
    hsa.amd_ipc_memory_create(hsa.allocate(8), 8, out("32s"))  # Takes the same descriptor.
    for call in (
        lambda: hsa.amd_ipc_memory_attach(handle, 8, 0, 0, OUT),
        lambda: hsa.amd_ipc_memory_attach(bytes(32), 8, 0, 0, OUT),
        lambda: hsa.amd_ipc_memory_detach(attached),
        lambda: hsa.amd_ipc_memory_create(pointer, 8, out("32s")),
    ):
        with fails(BAD_ARGUMENT):
            call()


def test_an_exported_descriptor_maps_the_same_memory(hsa):
    pointer = hsa.allocate(2 * PAGE)
    descriptor, offset = hsa.amd_portable_export_dmabuf(pointer + 16, 4, OUT, OUT)
    with mmap.mmap(descriptor, 2 * PAGE) as view:
        view[offset : offset + 4] = b"seen"
    assert ctypes.string_at(pointer + 16, 4) == b"seen"
    hsa.amd_portable_close_dmabuf(descriptor)
    with fails(Status.ERROR_RESOURCE_FREE):
        hsa.amd_portable_close_dmabuf(descriptor)
    descriptor, offset = hsa.amd_portable_export_dmabuf_v2(pointer + 18, 2, OUT, OUT, 0)
    assert os.pread(descriptor, 2, offset) == b"en"
    hsa.amd_portable_close_dmabuf(descriptor)
    with fails(BAD_ALLOCATION):
        hsa.amd_portable_export_dmabuf(pointer + 1, 2 * PAGE, OUT, OUT)
    with fails(BAD_ALLOCATION):
        hsa.amd_portable_export_dmabuf_v2(pointer + 1, 2 * PAGE, OUT, OUT, 0)


def test_sharing_leaves_untouched_pages_uncommitted(hsa):
    size = 2**32
    pointer = hsa.allocate(size)
    ctypes.memmove(pointer + size // 2, b"here", 4)
    descriptor, _ = hsa.amd_portable_export_dmabuf(pointer, size, OUT, OUT)
    assert os.pread(descriptor, 4, size // 2) == b"here"
    assert os.fstat(descriptor).st_blocks * 512 <= 2**22
    os.close(descriptor)
    hsa.memory_free(pointer)


@pytest.mark.parametrize("export", ["ipc", "dmabuf"])
def test_no_write_is_lost_while_an_allocation_is_first_shared(hsa, export):
    size = 2**25
    pointer = hsa.allocate(size)
    ctypes.memset(pointer, 0, size // 2)  # The other half is first touched by the writer.
    counters = np.frombuffer((ctypes.c_char * size).from_address(pointer), "u8")[:: 16 * PAGE // 8]
    started, shared = threading.Event(), threading.Event()

    def count():
        rounds = 0
        while not shared.is_set():
            counters[rounds % len(counters)] += 1
            rounds += 1
            started.set()
        return rounds

    with ThreadPoolExecutor(1) as pool:
        rounds = pool.submit(count)
        started.wait()
        try:
            if export == "ipc":
                hsa.amd_ipc_memory_create(pointer, size, out("32s"))
            else:
                os.close(hsa.amd_portable_export_dmabuf(pointer, size, OUT, OUT)[0])
        finally:
            shared.set()
    assert counters.sum() == rounds.result()


def test_a_write_to_read_only_memory_still_faults_after_sharing(library):
    def write():
        faulthandler.disable()
        library.init()
        library.amd_ipc_memory_create(library.allocate(8), 8, out("32s"))
        start = mapped(library, physical(library, PAGE), PAGE)
        permit(library, start, PAGE, AccessPermission.RO)
        ctypes.memset(start, 1, 1)

    assert in_child(write) == -signal.SIGSEGV


def test_two_mappings_share_physical_memory_until_the_last_goes(hsa):
    handle = physical(hsa, 2 * PAGE)
    before = descriptors()
    whole, half = mapped(hsa, handle, 2 * PAGE), mapped(hsa, handle, PAGE, offset=PAGE)
    hsa.amd_vmem_handle_release(handle)
    ctypes.memmove(whole + PAGE, b"same", 4)
    assert ctypes.string_at(half, 4) == b"same"
    assert hsa.amd_vmem_retain_alloc_handle(OUT, half + 5) == handle
    properties = hsa.amd_vmem_get_alloc_properties_from_handle(handle, OUT, OUT)
    assert properties == [hsa.pools(hsa.gpu)[0], MemoryType.PINNED]
    hsa.amd_vmem_handle_release(handle)
    with fails(Status.ERROR_RESOURCE_FREE):
        hsa.amd_vmem_address_free(half, PAGE)
    for start, size in ((whole, 2 * PAGE), (half, PAGE)):
        hsa.amd_vmem_unmap(start, size)
        hsa.amd_vmem_address_free(start, size)
    assert descriptors() == before - 1
    with fails(BAD_ALLOCATION):
        hsa.amd_vmem_handle_release(handle)


def test_access_spans_mappings_and_is_kept_for_each_agent(hsa):
    start = hsa.amd_vmem_address_reserve_align(OUT, 3 * PAGE, 0, 2**24, 0)
    assert start % 2**24 == 0
    for offset in (0, PAGE):
        hsa.amd_vmem_map(start + offset, PAGE, 0, physical(hsa, PAGE), 0)
    permit(hsa, start, 2 * PAGE, AccessPermission.RO)
    assert hsa.amd_vmem_get_access(start + PAGE + 1, OUT, hsa.gpu) == AccessPermission.RO
    assert hsa.amd_vmem_get_access(start, OUT, hsa.host) == AccessPermission.NONE
    assert ctypes.string_at(start, 2 * PAGE) == bytes(2 * PAGE)
    assert in_child(lambda: (faulthandler.disable(), ctypes.memset(start, 1, 1))) == -signal.SIGSEGV
    hsa.amd_vmem_unmap(start, 2 * PAGE)
    with fails(BAD_ALLOCATION):
        hsa.amd_vmem_get_access(start + PAGE, OUT, hsa.gpu)


def test_bad_virtual_memory_calls(hsa):
    handle = physical(hsa, PAGE)
    start = hsa.amd_vmem_address_reserve(OUT, 4 * PAGE, 0, 0)
    hsa.amd_vmem_map(start, PAGE, 0, handle, 0)
    for status, call in (
        (BAD_ARGUMENT, lambda: physical(hsa, PAGE + 1)),
        (BAD_ALLOCATION, lambda: physical(hsa, 2**50)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_address_reserve_align(OUT, PAGE, 0, 3, 0)),
        (Status.ERROR_OUT_OF_RESOURCES, lambda: hsa.amd_vmem_address_reserve(OUT, 2**62, 0, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_address_free(start, PAGE)),
        (BAD_ALLOCATION, lambda: hsa.amd_vmem_address_free(start + PAGE, PAGE)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_map(start, PAGE, 0, handle, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_map(start + PAGE, 2 * PAGE, 0, handle, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_map(hsa.allocate(PAGE), PAGE, 0, handle, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_unmap(start, 2 * PAGE)),
        (BAD_ALLOCATION, lambda: permit(hsa, start + PAGE, PAGE)),
        (BAD_ARGUMENT, lambda: permit(hsa, start, PAGE, 9)),
        (BAD_ALLOCATION, lambda: hsa.amd_vmem_retain_alloc_handle(OUT, start + PAGE)),
        (BAD_ALLOCATION, lambda: hsa.amd_vmem_export_shareable_handle(OUT, 1, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_vmem_import_shareable_handle(-1, OUT)),
    ):
        with fails(status):
            call()


def test_another_process_imports_physical_memory(hsa):
    handle = physical(hsa, PAGE)
    start, descriptor = mapped(hsa, handle, PAGE), hsa.amd_vmem_export_shareable_handle(OUT, handle, 0)

    def answer():
        hsa.init()
        imported = hsa.amd_vmem_import_shareable_handle(descriptor, OUT)
        os.close(descriptor)
        ctypes.memmove(mapped(hsa, imported, PAGE), b"over", 4)

    assert in_child(answer) == 0
    assert ctypes.string_at(start, 4) == b"over"
    os.close(descriptor)


def test_an_unregistered_reservation_is_ordinary_memory(hsa):
    start = hsa.amd_vmem_address_reserve(OUT, 10, 0, ReserveFlag.NO_REGISTER)
    ctypes.memmove(start, b"mine", 4)
    assert ctypes.string_at(start, 5) == b"mine\0"
    hsa.amd_vmem_address_free(start, 10)


def test_transfers_between_a_file_and_memory(hsa, tmp_path):
    pointer = hsa.allocate(16)
    ctypes.memmove(pointer, b"abcd", 4)
    with open(tmp_path / "file", "w+b") as file:
        assert hsa.amd_ais_file_write(file.fileno(), pointer, 4, 2, OUT, OUT) == [4, 0]
        assert hsa.amd_ais_file_read(file.fileno(), pointer + 4, 12, 3, OUT, OUT) == [3, 0]
    assert ctypes.string_at(pointer, 7) == b"abcdbcd"
    for transfer in (hsa.amd_ais_file_read, hsa.amd_ais_file_write):
        error = (ctypes.c_int32 * 1)()
        with fails(Status.ERROR):
            transfer(9999, pointer, 4, 0, 0, error)
        assert error[0] == -errno.EBADF
