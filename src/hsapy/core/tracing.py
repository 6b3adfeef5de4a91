"""Records events for `--trace` and `--profile`; see `hsapy.abi.trace`. Nothing here needs the lock."""

from ..abi.launch import Launch
from ..abi.trace import EVENT_LIMIT, FILE_BYTES, TraceEvent, TraceHeader, TraceKind
from .c import MAP_FAILED, MAP_SHARED, NULL, O_CLOEXEC, O_RDWR, PROT_READ, PROT_WRITE, Array, Inline, Struct, address
from .c import array_at, at, atomic_add, blank, close, getpid, memcpy, mmap, nth, open, pthread_self, sizeof, u32, u64
from .c import word
from .signals import Signal
from .threads import core_timestamp


class Tracer(Struct):
    routes_calls: bool  # The exported functions test this, and if it is set go through the tools' tables.
    records_calls: bool
    header: TraceHeader
    events: Array[Inline[TraceEvent]]  # NULL while nothing is traced.


tracer = blank(Tracer)


def core_map_file(path: bytes, offset: u64, size: u64) -> u64:
    """Shared and writable, or 0."""
    file = open(path, O_RDWR | O_CLOEXEC)
    pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset)
    close(file)
    return 0 if pages == MAP_FAILED else word(pages)


def core_start_trace(path: bytes, with_calls: bool) -> u64:
    """Gives whether it could."""
    start = core_map_file(path, 0, FILE_BYTES)
    if start:
        tracer.header = at(TraceHeader, start)
        tracer.header.process = getpid()
        tracer.events = array_at(Inline[TraceEvent], start + sizeof(TraceEvent))
        tracer.routes_calls = tracer.records_calls = with_calls
    return start != 0


def open_event(kind: u32, track: u64, subject: u64, signal: u64) -> TraceEvent:
    """NULL once the file is full."""
    number: u64 = atomic_add(address(tracer.header.count), 1)
    if number >= EVENT_LIMIT:
        return NULL
    event = nth(tracer.events, number)
    event.track = track
    event.subject = subject
    event.signal = signal
    event.began = core_timestamp()
    event.kind = kind
    return event


def close_event(event: TraceEvent, began: int) -> None:
    """Call this before its signal is completed. `began`, unless 0, is when it stopped waiting and ran."""
    if event:
        event.ended = core_timestamp()
        if began:
            event.began = began


def trace_dependency(event: TraceEvent, signal: Signal) -> None:
    if event:
        open_event(TraceKind.DEPENDENCY, 0, (word(event) - word(tracer.events)) // sizeof(TraceEvent), word(signal))


def trace_dispatch(queue_id: u64, kernel_object: u64, launch: Launch, shape: u64, completion: Signal) -> TraceEvent:
    event = open_event(TraceKind.DISPATCH, queue_id, kernel_object, word(completion))
    if event:
        memcpy(event.grid, launch.grid_size, 12)
        event.detail = shape
    return event


def trace_copy(agent: u64, size: u64, count: u32, dependencies: Array[Signal], completion: Signal) -> TraceEvent:
    if not tracer.events:
        return NULL
    event = open_event(TraceKind.COPY, agent, size, word(completion))
    for index in range(count):
        trace_dependency(event, dependencies[index])
    return event


def open_call(function: u64, first_argument: u64) -> TraceEvent:
    return open_event(TraceKind.CALL, pthread_self(), function, first_argument) if tracer.records_calls else NULL


def close_call(event: TraceEvent, result: u64) -> None:
    if event and tracer.records_calls:  # Not in a child that the call forked.
        event.detail = result
        close_event(event, 0)
