"""Follows the dispatches on an NVIDIA GPU: their ends, their traps, and what they ask of the host.

The GPU only writes to mailboxes, so somebody has to look. A thread that spins for a signal does, and otherwise a
thread of our own, which sleeps once the GPU is idle.
"""

from typing import Final

from ..abi.cuda_driver import REGISTER_MAPPED, CudaResult
from ..abi.cuda_launch import COMPARE_SWAP_32, COMPARE_SWAP_64, GONE, Claims, Mailbox
from ..abi.records import Cause, Failure
from .agents import find_agent
from .c import NULL, Raw, Struct, address, array_at, at, atomic_cas, atomic_load, atomic_release, atomic_swap, blank
from .c import memcpy, memset, nth, sizeof, u32, u64, word
from .cuda import Driver, core_cuda_call, driver
from .cuda_dispatches import GpuWork, abandon, first_waiting, gpu_work, notice_loss, try_on_gpu, vacate
from .cuda_tracks import TRACK_LIMIT, Track, Tracks, finished_word, launch_straggler, set_up_tracks, tracks
from .dispatches import Dispatch, answer_service, name_dispatch, status_of_trap
from .failures import fail
from .jobs import Job
from .memory import PAGE, core_map, round_up
from .queue_state import resume_queue
from .threads import MICROSECOND, MILLISECOND, NEVER, core_timestamp, name_thread, sleep_while, start_thread
from .watches import lock, unlock, wake
from .workers import relax


GPU_SPIN_TIME: Final = 5 * MILLISECOND
GPU_NAP: Final = 100 * MICROSECOND
GPU_IDLE_TIME: Final = 20 * MILLISECOND
HEALTH_INTERVAL: Final = MILLISECOND
TURNS_BETWEEN_CHECKS: Final = 512


class Follower(Struct):
    woken: u32
    asleep: bool  # Until it is woken.
    started: u64  # How many dispatches have.
    looking: u32  # Held by the one thread that acts on news.
    looks: u64  # Those of waiting threads.
    checked_at: int


follower = blank(Follower)


def core_cuda_attach(handle: u64, context: u64) -> u32:
    """Has an agent's dispatches run in this context."""
    find_agent(handle).start = start_on_gpu
    find_agent(handle).is_gpu = True
    if driver.context:
        return 0
    driver.context = context
    size = round_up(TRACK_LIMIT * sizeof(Mailbox), PAGE)
    mailboxes = core_map(size)
    claims: u64 = 0
    result = core_cuda_call(b"cuMemHostRegister_v2", mailboxes, size, REGISTER_MAPPED, 0, 0)
    result = result or core_cuda_call(b"cuMemAlloc_v2", word(address(claims)), TRACK_LIMIT * sizeof(Claims), 0, 0, 0)
    set_up_tracks(mailboxes, claims)
    if result or not start_thread(follow_gpu, NULL):
        driver.context = 0
    return 0 if driver.context else result or CudaResult.OUT_OF_MEMORY


def forget_gpu() -> None:
    """In a forked child, where the parent's context is of no use."""
    memset(driver, 0, sizeof(Driver))
    memset(tracks, 0, sizeof(Tracks))
    memset(gpu_work, 0, sizeof(GpuWork))
    memset(follower, 0, sizeof(Follower))


def start_on_gpu(job: Job) -> None:
    queue = at(Dispatch, job).queue
    if try_on_gpu(job) and at(Dispatch, job).launch.dispatch_id < queue.next_packet:  # It had to wait for its kernel.
        resume_queue(queue)
    follower.started += 1
    if follower.asleep:
        rouse_follower()


def rouse_follower() -> None:
    if gpu_work.busy or first_waiting():
        follower.asleep = False
        wake(address(follower.woken))


def has_news(track: Track) -> bool:
    """Needs no lock, but may then be wrong."""
    mailbox = track.mailbox
    if atomic_load(address(mailbox.request)) or (atomic_load(address(mailbox.trap)) and not mailbox.stop):
        return True
    pending = False
    for index in range(track.blocks):
        report = finished_word(track, index)
        if report & ~GONE != track.ticket:
            if report & GONE:
                return True
            pending = True
    return not pending


def look_at_gpu() -> bool:
    """Takes the lock if there is news, and gives whether there was."""
    busy: u32 = atomic_load(address(gpu_work.busy))
    found = False
    index = 0
    while busy:
        track = nth(tracks.all, index)
        if busy & 1 and has_news(track) and not atomic_swap(address(follower.looking), 1):
            answer_request(track.mailbox)
            lock()
            if track.dispatch:
                act_on_news(track)
            start_waiting()
            atomic_release(address(follower.looking), 0)
            unlock()
            found = True
        busy >>= 1
        index += 1
    return found


def help_follower() -> bool:
    """For a thread that spins anyway, so that none has to be woken. Gives whether the GPU has work."""
    if not atomic_load(address(gpu_work.busy)):
        return False
    follower.looks += 1
    look_at_gpu()
    return True


def answer_request(mailbox: Mailbox) -> None:
    asked: u64 = atomic_load(address(mailbox.request))
    operands = mailbox.operands
    if asked == COMPARE_SWAP_32:
        mailbox.answer = atomic_cas(array_at(u32, operands[0]), operands[1], operands[2])
    elif asked == COMPARE_SWAP_64:
        mailbox.answer = atomic_cas(array_at(u64, operands[0]), operands[1], operands[2])
    elif asked:
        mailbox.answer = answer_service(asked - 1, operands[0])
    if asked:
        atomic_release(address(mailbox.request), 0)


def act_on_news(track: Track) -> None:
    pending = False
    for index in range(track.blocks):
        report = finished_word(track, index)
        if report & ~GONE != track.ticket:
            pending = True
            result: u32 = launch_straggler(track, index) if report & GONE else 0
            if result:
                abandon(track, result)
                return
    if atomic_load(address(track.mailbox.trap)):
        track.mailbox.stop = 1  # Others may be waiting for the thread that has ended.
        if not pending:
            report_trap(track.dispatch, track.mailbox)
    if not pending:
        vacate(track)


def report_trap(dispatch: Dispatch, mailbox: Mailbox) -> None:
    failure = blank(Failure)
    count = dispatch.launch.group_count
    name_dispatch(failure, dispatch)
    failure.cause = Cause.TRAP
    failure.status = status_of_trap(mailbox.trap)
    failure.trap = mailbox.trap
    failure.site = mailbox.site
    failure.item = mailbox.item
    failure.group = mailbox.group[0] + count[0] * (mailbox.group[1] + word(count[1]) * mailbox.group[2])
    memcpy(failure.details, mailbox.details, 16)
    fail(dispatch.queue, failure)


def start_waiting() -> None:
    job = first_waiting()
    while job:
        queue = at(Dispatch, job).queue
        if not try_on_gpu(job):
            return
        resume_queue(queue)
        job = first_waiting()


def check_health(now: int) -> None:
    """For what no mailbox tells: a hard fault, or a stopped queue."""
    for index in range(TRACK_LIMIT):
        track = nth(tracks.all, index)
        if track.dispatch and track.dispatch.job.cancelled:
            track.mailbox.stop = 1
        if track.dispatch and now - track.launched_at > HEALTH_INTERVAL:
            notice_loss(track)


def follow_gpu(_: Raw) -> Raw:
    name_thread(b"hsapy-gpu")
    active_at = 0
    started: u64 = 0
    while True:
        looks = follower.looks
        turn = 0
        now = core_timestamp()
        turns = TURNS_BETWEEN_CHECKS if now - active_at < GPU_SPIN_TIME else 0
        while atomic_load(address(follower.looks)) == looks and turn < turns:
            turn += 1
            if look_at_gpu():
                active_at = now
            relax(turn)
        found = look_at_gpu()
        lock()
        start_waiting()
        if now - follower.checked_at > HEALTH_INTERVAL:
            follower.checked_at = now
            check_health(now)
        if found or started != follower.started:
            active_at = now
            started = follower.started
        idle: bool = not gpu_work.busy and not first_waiting()
        follower.asleep = idle and now - active_at > GPU_IDLE_TIME
        deadline: int = NEVER if follower.asleep else now + GPU_NAP
        follower.woken = 0
        unlock()
        if follower.looks != looks or now - active_at >= (GPU_NAP if idle else GPU_SPIN_TIME):
            sleep_while(address(follower.woken), 0, deadline)
