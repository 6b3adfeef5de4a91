"""The C interface to single signals. One function serves every memory order, since all get the strongest."""

from typing import Annotated

from ..abi.amd.signals import SignalAttribute
from ..abi.hsa.system import Status
from .agents import AGENT_LIMIT
from .c import MFD_CLOEXEC, NULL, O_CLOEXEC, O_RDWR, Array, FileStatus, Struct, address, at, atomic_add, atomic_and
from .c import atomic_cas, atomic_load, atomic_or, atomic_release, atomic_swap, atomic_xor, blank, close, fstat
from .c import ftruncate, getpid, i32, memfd_create, memset, open, sizeof, snprintf, stat, u8, u32, u64
from .memory import PAGE
from .queue_state import ring_again
from .signals import Sharing, Signal, disown_signal, is_shared, is_signal, map_shared_signal, new_signal, set_up_signal
from .watches import lock, notify, start_polling, unlock


class SignalExport(Struct):
    """Fits an `hsa_amd_ipc_signal_t`. The inode tells a stale handle from one whose descriptor has been reused."""

    process: i32
    file: i32
    inode: u64
    unused: Annotated[Array[u64], 2]


class DescriptorPath(Struct):
    text: Annotated[Array[u8], 64]


def hsa_signal_create(value: int, consumer_count: u32, consumers: Array[u64], result: Array[Signal]) -> u32:
    return hsa_amd_signal_create(value, consumer_count, consumers, 0, result)


def hsa_amd_signal_create(
    value: int, consumer_count: u32, consumers: Array[u64], attributes: u64, result: Array[Signal]
) -> u32:
    if not result or (not attributes and not are_distinct(consumer_count, consumers)):
        return Status.ERROR_INVALID_ARGUMENT
    lock()
    signal = new_shared_signal(value) if attributes & SignalAttribute.IPC else new_signal(value)
    if signal:
        signal.owned = True
        result[0] = signal
    unlock()
    return Status.SUCCESS if signal else Status.ERROR_OUT_OF_RESOURCES


def are_distinct(count: u32, handles: Array[u64]) -> bool:
    if count and (not handles or count > AGENT_LIMIT):
        return False
    for later in range(count):
        for earlier in range(later):
            if handles[earlier] == handles[later]:
                return False
    return True


def new_shared_signal(value: int) -> Signal:
    file = memfd_create(b"hsapy-signal", MFD_CLOEXEC)
    if file >= 0 and ftruncate(file, PAGE):
        close(file)
        return NULL
    signal = map_shared_signal(file) if file >= 0 else NULL
    if signal:
        set_up_signal(signal, value)
    return signal


def inode_of(file: i32) -> u64:
    status = blank(FileStatus)
    fstat(file, status)
    return status.st_ino


def hsa_amd_ipc_signal_create(signal: Signal, export: SignalExport) -> u32:
    if signal and not is_signal(signal):
        return Status.ERROR_INVALID_SIGNAL
    if not export or not is_shared(signal):
        return Status.ERROR_INVALID_ARGUMENT
    memset(export, 0, sizeof(SignalExport))
    export.process = getpid()
    export.file = at(Sharing, signal).file
    export.inode = inode_of(export.file)
    return Status.SUCCESS


def hsa_amd_ipc_signal_attach(export: SignalExport, result: Array[Signal]) -> u32:
    if not export or not result:
        return Status.ERROR_INVALID_ARGUMENT
    path = blank(DescriptorPath)
    snprintf(path.text, sizeof(DescriptorPath), b"/proc/%d/fd/%d", export.process, export.file)
    status = blank(FileStatus)
    if stat(at(bytes, path.text), status) or status.st_ino != export.inode or status.st_size != PAGE:
        return Status.ERROR_INVALID_ARGUMENT
    file = open(at(bytes, path.text), O_RDWR | O_CLOEXEC)
    lock()
    signal = map_shared_signal(file) if file >= 0 else NULL
    if signal:
        signal.owned = True
        result[0] = signal
    unlock()
    return Status.SUCCESS if signal else Status.ERROR_OUT_OF_RESOURCES


def hsa_signal_destroy(signal: Signal) -> u32:
    if not signal:
        return Status.ERROR_INVALID_ARGUMENT
    lock()
    known = disown_signal(signal)
    unlock()
    return Status.SUCCESS if known else Status.ERROR_INVALID_SIGNAL


def hsa_amd_signal_value_pointer(signal: Signal, result: Array[Array[int]]) -> u32:
    if not is_signal(signal):
        return Status.ERROR_INVALID_SIGNAL
    if not result:
        return Status.ERROR_INVALID_ARGUMENT
    lock()
    signal.polled = True
    if signal.watches.first:
        start_polling()
    unlock()
    result[0] = value_of(signal)
    return Status.SUCCESS


def value_of(signal: Signal) -> Array[int]:
    return address(signal.public.value)


def hsa_signal_load(signal: Signal) -> int:
    return atomic_load(value_of(signal))


def hsa_signal_silent_store(signal: Signal, value: int) -> None:
    atomic_release(value_of(signal), value)


def hsa_signal_store(signal: Signal, value: int) -> None:
    if signal.public.queue_ptr:
        ring(signal, value)
    else:
        hsa_signal_exchange(signal, value)


def ring(doorbell: Signal, packet_id: int) -> None:
    """Producers may ring out of order, so a doorbell keeps the highest value."""
    expected = packet_id - 1
    while expected < packet_id:
        found = atomic_cas(value_of(doorbell), expected, packet_id)
        if found == expected:
            notify(doorbell)
            return
        expected = found
    ring_again(doorbell)


def hsa_signal_exchange(signal: Signal, value: int) -> int:
    found = atomic_swap(value_of(signal), value)
    notify(signal)
    return found


def hsa_signal_cas(signal: Signal, expected: int, value: int) -> int:
    found = atomic_cas(value_of(signal), expected, value)
    if found == expected:
        notify(signal)
    return found


def hsa_signal_add(signal: Signal, value: int) -> None:
    atomic_add(value_of(signal), value)
    notify(signal)


def hsa_signal_subtract(signal: Signal, value: int) -> None:
    hsa_signal_add(signal, -value)


def hsa_signal_and(signal: Signal, value: int) -> None:
    atomic_and(value_of(signal), value)
    notify(signal)


def hsa_signal_or(signal: Signal, value: int) -> None:
    atomic_or(value_of(signal), value)
    notify(signal)


def hsa_signal_xor(signal: Signal, value: int) -> None:
    atomic_xor(value_of(signal), value)
    notify(signal)
