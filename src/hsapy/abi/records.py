"""What the native core and the control process tell each other about kernels and memory. Clients never see these."""

from .amd.pools import PointerInfo
from .c_types import i64, u32, u64
from .hsa.packets import KernelDispatchPacket
from .model import Enum, Struct, array

# A real GPU adds these to the bits of a shape: a 1, whether the form is resident, and the private bytes over 16.
GPU_SHIFT = 49
RESIDENT_SHIFT = 50
PRIVATE_SHIFT = 51


class LoadedCode(Struct, c="hsapy_loaded_code_t"):
    """A `compiler.jobs.Binary` in the client's memory."""

    entry: u64
    image: u64  # The core unmaps it.
    image_bytes: u64
    symbols: u64
    counts: u64
    wave_lanes: u64
    wave_bytes: u64  # On a GPU, the least group memory.
    fixed_bytes: u64
    least_private_bytes: u64  # For each work-item, whatever the packet says.
    optimised: u64
    patience: u64  # How many ticks of work are worth optimising for; 0 if none are.
    kernarg_bytes: u64
    checks: u64  # A `checks.Mode`.
    written_arguments: u64
    names_parties: u64
    register_bytes: u64


class PointerRange(Struct, c="hsapy_pointer_range_t"):
    """What `hsa_amd_pointer_info` says of every address from `start` up to `end`."""

    start: u64
    end: u64
    info: PointerInfo


class Pages(Struct, c="hsapy_pages_t"):
    """A block that the core has taken from a pool, or a range that it has locked."""

    start: u64
    size: u64
    pool: u64
    guests: u64  # A bit for the node of each agent that was given access.
    slot: u64  # What `core_return_pages` takes; 0 for a lock.
    mapping_start: u64  # Of the arena that holds it, or of the block with its guards.
    mapping_bytes: u64
    status: u64  # Unless this is success, there is no block.


class Topic(Enum):
    """Which function an `AnswerTable` is for."""

    AGENT = 0
    POOL = 1
    REGION = 2
    SYMBOL = 3
    LISTING = 4  # Of an executable. The one answer is the handles of its symbols.


class AnswerTable(Struct, c="hsapy_answer_table_t"):
    """Every attribute of one handle. The answers follow it."""

    next: u64  # For the core's use.
    handle: u64
    topic: u32
    count: u32


class Answer(Struct, c="hsapy_answer_t"):
    """Its value follows it, padded to a multiple of its own size."""

    attribute: u32
    size: u32


class Cause(Enum):
    """Why a queue or a copy failed."""

    PACKET_TYPE = 1
    SIGNAL = 2
    CONDITION = 3
    DIMENSIONS = 4
    GROUP_SIZE = 5
    GRID_SIZE = 6
    GROUP_MEMORY = 7
    PRIVATE_MEMORY = 8
    KERNEL = 9
    AGENT_DISPATCH_TYPE = 10
    DISPATCH_NUMBER = 11
    RETURN_ADDRESS = 12
    OUT_OF_MEMORY = 13
    TRAP = 14
    MEMORY_FAULT = 15
    COPY_FAULT = 16
    GPU_LOST = 17  # For these three, the first detail is the driver's error.
    GPU_REFUSED = 18
    GPU_COPY = 19
    HANG = 20  # A deadlock, or a dispatch that has outlasted its limit.


class Failure(Struct, c="hsapy_failure_t"):
    packet: KernelDispatchPacket  # Whatever its type.
    status: u32
    cause: u32
    agent: u64
    queue_id: u64
    packet_id: u64
    address: u64  # Of a memory fault.
    protected: u32  # Whether that address is mapped, but not for this access.
    # The rest says where a kernel was. See `launch.Slice`.
    optimised: u32
    shape: u64  # As `control.kernels.shape_of` reads it.
    group: u64
    site: u32
    item: u32
    base: u64
    addresses: list[u32] = array(64)
    trap: u64
    details: list[u64] = array(2)
    remains: u64  # The address of a copy of the group's memory and then the wave's registers, or 0.


class Finding(Struct, c="hsapy_finding_t"):
    """What a check has found. See `hsapy.abi.checks`."""

    place: Failure  # Its packet, its address and where the kernel was.
    is_for_python: u32
    wave_lanes: u32
    suspicion: u32
    use: u32
    size: u32
    other_use: u32
    other_site: u32  # In a race, the access's number.
    other_party: u32  # A work-group, a wave, or at a barrier a work-item.
    other_is_unknown: u32
    reached: u64  # The first of its addresses that is in doubt.
    array_start: u64  # The array of Python's that it is just outside, if any.
    array_end: u64


class WaiterKind(Enum):
    THREAD = 0
    BARRIER = 1
    COPY = 2
    # The states of a dispatch:
    PENDING = 3
    RUNNING = 4
    WAITING = 5


class Waiter(Struct, c="hsapy_waiter_t"):
    place: Failure  # For a packet.
    kind: u32
    condition: u32
    identity: u64  # A thread's or a queue's number, or a copy's completion signal.
    signal: u64
    wanted: i64
    seen: i64
    groups: u64  # Those that have begun and not ended.
