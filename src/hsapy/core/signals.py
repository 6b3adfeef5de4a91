"""Where signals live, and how long. The caller holds the core's lock."""

from typing import Final

from ..abi.amd.signal_layout import AmdSignal, SignalKind
from .c import MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, MAP_SHARED, NULL, PROT_READ, PROT_WRITE, Inline
from .c import Struct, address, at, blank, close, field, i32, memset, mmap, raw, sizeof, u8, u32, u64, word
from .lists import Link, List
from .memory import PAGE, Slab, is_taken_slot, open_slab, return_slot, slab_slot, take_slot, take_zeroed_slot


SIGNAL_LIMIT: Final = 2**22
SHARED_SIGNAL_LIMIT: Final = 2**14


class Signal(Struct):
    public: Inline[AmdSignal]  # Its `reserved1` counts the watches, so that a change looks at one cache line.
    watches: Inline[List]
    link: Inline[Link]  # Among the signals that have watches.
    mailbox: u64  # Kernels write an event's number here, for nobody. With no mailbox they would send no interrupt.
    references: u32
    owned: u8  # The client has not destroyed it.
    polled: u8  # Its value may change with no word to us.


class Signals(Struct):
    private: Inline[Slab]
    # A shared signal straddles two pages: `public` ends one that other processes map, and the rest is ours alone.
    shared: Inline[Slab]


class Sharing(Struct):
    signal: Inline[Signal]
    file: i32


signal_store = blank(Signals)


def open_signals() -> bool:
    return open_slab(signal_store.private, sizeof(Signal), SIGNAL_LIMIT)


def new_signal(value: int) -> Signal:
    """The caller has its one reference."""
    signal = at(Signal, take_zeroed_slot(signal_store.private, sizeof(Signal)))
    if signal:
        signal.references = 1
        set_up_signal(signal, value)
        signal.public.event_mailbox_ptr = word(address(signal.mailbox))
        signal.public.event_id = 1
    return signal


def set_up_signal(signal: Signal, value: int) -> None:
    signal.public.kind = field(SignalKind.USER)
    signal.public.value = value


def map_shared_signal(file: i32) -> Signal:
    """It takes over `file`."""
    slot = take_slot(signal_store.shared) if open_slab(signal_store.shared, 2 * PAGE, SHARED_SIGNAL_LIMIT) else 0
    if slot and mmap(raw(slot), PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED:
        memset(raw(slot + PAGE), 0, PAGE)
        sharing = at(Sharing, slot + PAGE - sizeof(AmdSignal))
        sharing.file = file
        sharing.signal.references = 1
        sharing.signal.polled = True
        return sharing.signal
    if slot:
        return_slot(signal_store.shared, slot)
    close(file)
    return NULL


def shared_slot(signal: Signal) -> u64:
    return word(signal) + sizeof(AmdSignal) - PAGE


def is_shared(signal: Signal) -> bool:
    return is_taken_slot(signal_store.shared, shared_slot(signal))


def is_signal(signal: Signal) -> bool:
    return is_taken_slot(signal_store.private, word(signal)) or is_shared(signal)


def hold_signal(signal: Signal) -> Signal:
    if signal:
        signal.references += 1
    return signal


def drop_signal(signal: Signal) -> None:
    if not signal:
        return
    signal.references -= 1
    if signal.references:
        return
    if is_shared(signal):
        close(at(Sharing, signal).file)
        mmap(raw(shared_slot(signal)), PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
        return_slot(signal_store.shared, shared_slot(signal))
    else:
        return_slot(signal_store.private, word(signal))


def disown_signal(signal: Signal) -> bool:
    """Drop the client's reference, if it has one."""
    if not is_signal(signal) or not signal.owned:
        return False
    signal.owned = False
    drop_signal(signal)
    return True


def disown_all_signals() -> None:
    for index in range(signal_store.private.used):
        disown_signal(at(Signal, slab_slot(signal_store.private, index)))
    for index in range(signal_store.shared.used):
        disown_signal(at(Signal, slab_slot(signal_store.shared, index) + PAGE - sizeof(AmdSignal)))
