"""A track carries one dispatch at a time to an NVIDIA GPU. See `hsapy.abi.cuda_launch`."""

from typing import Annotated, Final

from ..abi.amd.queues import QueuePriority
from ..abi.cuda_driver import NON_BLOCKING, REGISTER_MAPPED
from ..abi.cuda_launch import CHANGE_COUNT_SHIFT, CHANGE_INDEX_SHIFT, CHANGE_TICKET_SHIFT, GONE, MOST_CHANGES
from ..abi.cuda_launch import MOST_PARAMETER_BYTES, Claims, Mailbox, Parameters
from ..abi.launch import Launch
from .c import NULL, Array, Inline, Struct, address, at, atomic_load, atomic_release, blank, call, memcpy, memset, nth
from .c import sizeof, u32, u64, word
from .cuda import core_cuda_call, driver, enter_context, leave_context
from .dispatches import Dispatch, count_groups
from .jobs import PRIORITIES
from .memory import Slab, round_up


TRACK_LIMIT: Final = 32
PARAMETER_WORDS: Final = MOST_PARAMETER_BYTES // 4
WIDEST_LAUNCH: Final = 2**31 - 1
TALLEST_LAUNCH: Final = 2**16 - 1
PIN_STEP: Final = 2**20


class ParameterBlock(Struct):
    words: Annotated[Array[u32], PARAMETER_WORDS]


class Track(Struct):
    block: Inline[ParameterBlock]  # As the GPU has it.
    mailbox: Mailbox
    claims: u64
    streams: Annotated[Array[u64], PRIORITIES]
    stream: u64
    events: Annotated[Array[u64], 2]  # Around a timed launch.
    timed: bool
    dispatch: Dispatch  # NULL once it has ended, though its blocks may linger.
    function: u64
    threads: u64
    blocks: int  # How many words of `finished` are in use.
    ticket: u32
    launched_at: int


class Post(Struct):
    changes: Annotated[Array[u64], MOST_CHANGES]


class Tracks(Struct):
    all: Annotated[Array[Inline[Track]], TRACK_LIMIT]
    pinned_signals: u64
    pinned_queues: u64


tracks = blank(Tracks)


def parameters_of(block: ParameterBlock) -> Parameters:
    return at(Parameters, block)


def set_up_tracks(mailboxes: u64, claims: u64) -> None:
    for index in range(TRACK_LIMIT):
        nth(tracks.all, index).mailbox = at(Mailbox, mailboxes + index * sizeof(Mailbox))
        nth(tracks.all, index).claims = claims + index * sizeof(Claims)


def pin_slab(slab: Slab, pinned: Array[u64]) -> None:
    """Kernels read signals and queues. Some more are pinned than exist, for those made while a kernel runs."""
    wanted: u64 = min(round_up((slab.used << slab.shift) + PIN_STEP // 2, PIN_STEP), slab.capacity << slab.shift)
    if wanted > pinned[0]:
        core_cuda_call(b"cuMemHostRegister_v2", slab.base + pinned[0], wanted - pinned[0], REGISTER_MAPPED, 0, 0)
        pinned[0] = wanted


def finished_word(track: Track, index: int) -> u32:
    return atomic_load(address(track.mailbox.finished[index]))


def count_gone(track: Track) -> int:
    gone = 0
    for index in range(track.blocks):
        gone += finished_word(track, index) & GONE != 0
    return gone


def free_track() -> Track:
    for index in range(TRACK_LIMIT):
        track = nth(tracks.all, index)
        if not track.dispatch and count_gone(track) == track.blocks:
            return track
    return NULL


def lingering_track(function: u64, launch: Launch) -> Track:
    """One whose blocks are all waiting for such a dispatch."""
    for index in range(TRACK_LIMIT):
        track = nth(tracks.all, index)
        if not track.function:
            break
        if track.function == function and not track.dispatch and not track.mailbox.trap and not track.mailbox.stop:
            held = parameters_of(track.block).launch
            same: bool = held.group_bytes == launch.group_bytes
            for axis in range(3):
                same = same and held.group_count[axis] == launch.group_count[axis]
            if same and not count_gone(track):
                return track
    return NULL


def post_changes(track: Track, block: ParameterBlock, size: u64) -> bool:
    """Gives whether they were few enough."""
    post = blank(Post)
    count: u64 = 0
    for index in range(size // 4):
        if block.words[index] != track.block.words[index]:
            if count == MOST_CHANGES:
                return False
            post.changes[count] = block.words[index] | word(index) << CHANGE_INDEX_SHIFT
            count += 1
    track.ticket = parameters_of(block).ticket
    stamp = count << CHANGE_COUNT_SHIFT | word(track.ticket) << CHANGE_TICKET_SHIFT
    for row in range(track.blocks):
        for place in range(count):
            atomic_release(address(track.mailbox.changes[row * MOST_CHANGES + place]), post.changes[place] | stamp)
    memcpy(track.block, block, size)
    return True


def prepare_track(track: Track, priority: int) -> u32:
    result: u32 = 0
    if not track.streams[priority]:
        urgency = word(QueuePriority.LOW - priority)  # CUDA counts down from 0, and clamps.
        place = word(address(track.streams[priority]))
        result = core_cuda_call(b"cuStreamCreateWithPriority", place, NON_BLOCKING, urgency, 0, 0)
    track.stream = track.streams[priority]
    if not result and (track.mailbox.stop or not track.function):
        result = core_cuda_call(b"cuMemsetD8Async", track.claims, 0, sizeof(Claims), track.stream, 0)
    rows: u64 = track.blocks if track.ticket > 1 else 0
    memset(track.mailbox, 0, word(track.mailbox.changes) - word(track.mailbox) + rows * sizeof(Post))
    return result


def launch_blocks(track: Track, width: u64, height: u64, depth: u64) -> u32:
    """Those from the parameter's `first_group` on."""
    block = word(track.block)
    shared = word(parameters_of(track.block).launch.group_bytes)
    one = word(1)
    enter_context()
    result: u32 = call(
        driver.launch_kernel, track.function, width, height, depth, track.threads, one, one, shared, track.stream,
        word(address(block)), word(0),
    )  # fmt: skip
    leave_context()
    return result


def launch_grid(track: Track) -> u32:
    first = parameters_of(track.block).first_group
    count = parameters_of(track.block).launch.group_count
    for z in range((word(count[2]) - 1) // TALLEST_LAUNCH + 1):
        for y in range((word(count[1]) - 1) // TALLEST_LAUNCH + 1):
            for x in range((word(count[0]) - 1) // WIDEST_LAUNCH + 1):
                first[0] = x * WIDEST_LAUNCH
                first[1] = y * TALLEST_LAUNCH
                first[2] = z * TALLEST_LAUNCH
                height: u64 = min(count[1] - first[1], TALLEST_LAUNCH)
                depth: u64 = min(count[2] - first[2], TALLEST_LAUNCH)
                result = launch_blocks(track, min(count[0] - first[0], WIDEST_LAUNCH), height, depth)
                if result:
                    return result
    return 0


def record_event(track: Track, which: int) -> u32:
    if not track.timed:
        return 0
    if not track.events[which]:
        core_cuda_call(b"cuEventCreate", word(address(track.events[which])), 0, 0, 0, 0)
    return core_cuda_call(b"cuEventRecord", track.events[which], track.stream, 0, 0, 0)


def launch_resident(track: Track) -> u32:
    track.blocks = count_groups(parameters_of(track.block).launch)
    return launch_grid(track)


def launch_large(track: Track) -> u32:
    """The stream itself reports the end."""
    track.blocks = 1
    result: u32 = record_event(track, 0) or launch_grid(track) or record_event(track, 1)
    if not result:
        enter_context()
        result = call(driver.write_value, track.stream, word(track.mailbox.finished), track.ticket | GONE, word(0))
        leave_context()
    return result


def launch_straggler(track: Track, number: u32) -> u32:
    """For a block that gave up just before a post."""
    parameters = parameters_of(track.block)
    track.mailbox.finished[number] = 0
    parameters.linger = 0
    for axis in range(3):
        parameters.first_group[axis] = number % parameters.launch.group_count[axis]
        number //= parameters.launch.group_count[axis]
    return launch_blocks(track, 1, 1, 1)
