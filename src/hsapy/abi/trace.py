"""The files in which each process records what `--trace` and `--profile` show. They last only as long as the run.

    NAME.events    a `TraceHeader`, then `TraceEvent`s
    NAME.counts    for each kernel, STRIPES rows of the 64-bit counters that `Counter` numbers
    NAME.kernels   a line of JSON for each compilation

The first two are mapped shared, so they outlive a crash.
"""

from .c_types import u32, u64
from .model import Enum, Struct, array

EVENT_LIMIT = 2**24
STRIPES = 64  # Compute units count in different rows, so that workers seldom share a cache line.
STRIPE_BYTES = 128
COUNTS_BYTES = STRIPES * STRIPE_BYTES


class TraceKind(Enum):
    """The comments give an event's `track`, `subject` and `detail`."""

    CALL = 1  # The thread, the function's place in `FUNCTIONS`, its result. `signal` is its first argument.
    DISPATCH = 2  # The queue, the kernel object, the shape of a group.
    BARRIER = 3  # The queue.
    COPY = 4  # The agent, the bytes.
    DEPENDENCY = 5  # The subject is the number of the event that waits for `signal`.


class TraceHeader(Struct, c="hsapy_trace_header_t", alignment=64):
    count: u64  # It goes on past EVENT_LIMIT.
    process: u64


class TraceEvent(Struct, c="hsapy_trace_event_t"):
    kind: u32
    grid: list[u32] = array(3)
    track: u64
    began: u64
    ended: u64  # 0 until it has.
    subject: u64
    signal: u64
    detail: u64


FILE_BYTES = (1 + EVENT_LIMIT) * TraceEvent.ctype.size


class Counter(Enum):
    """First, how many instructions of each class the waves ran."""

    VECTOR = 0
    SCALAR = 1
    GLOBAL = 2
    GROUP = 3
    PRIVATE = 4
    ATOMIC = 5
    BARRIER = 6
    LANES_USED = 7  # By all but scalar instructions.
    LANES_OFFERED = 8
    BYTES_READ = 9  # Of global memory.
    BYTES_WRITTEN = 10
