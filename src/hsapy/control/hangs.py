"""Says who waits for what, and decides whether anything in the process could end the wait."""

import os

from .. import settings
from ..abi import wire
from ..abi.hsa.packets import BarrierAndPacket
from ..abi.hsa.signals import SignalCondition
from ..abi.hsa.system import Status
from ..abi.records import Failure, Waiter, WaiterKind
from .calls import serves_concurrently
from .client import Client
from .errors import tell_user
from .linux import AT_FDCWD, SYSCALLS
from .places import Locator, stack_lines

_CONDITIONS = {SignalCondition.EQ: "==", SignalCondition.NE: "!=", SignalCondition.LT: "<", SignalCondition.GTE: ">="}
_STATES = {
    WaiterKind.PENDING: "has not begun",
    WaiterKind.RUNNING: "is running",
    WaiterKind.WAITING: "waits for memory to change",
}
_PRIVATE_WAITS = (128, 137)  # FUTEX_WAIT and FUTEX_WAIT_BITSET, which only a thread of the same process can end.
_FUTEX_CLOCK_REALTIME = 256

_last_look: list[object] = []
verdict = ""  # For the report of each queue that a hang stops.


@serves_concurrently
def hsapy_judge_deadlock(client: Client, waiters: int, count: int, busy_looks: int) -> int:
    """The core has seen no packet that can progress. INFO_BREAK if no host thread can either, twice in a row."""
    global verdict
    found = client.read_structs(Waiter, waiters, count)
    process, caller = client.syscall("getpid"), client.syscall("gettid")
    threads = {waiter.identity for waiter in found if waiter.kind == WaiterKind.THREAD} | {caller}
    has_work = any(waiter.kind != WaiterKind.THREAD for waiter in found)
    try:
        others = _blocked_threads(client, process, threads)
        outsiders = any(waiter.kind == WaiterKind.WAITING for waiter in found) and _shares_memory(process)
    except OSError:  # A thread has just ended, or /proc is closed to us.
        return Status.SUCCESS
    if others is None or outsiders or not (has_work or process in threads):
        _last_look.clear()
        return Status.SUCCESS
    look = [
        busy_looks,
        others,
        [(waiter.kind, waiter.identity, waiter.signal, waiter.seen, waiter.place.packet_id) for waiter in found],
    ]
    if look != _last_look:
        _last_look[:] = look
        return Status.SUCCESS
    _last_look.clear()
    verdict = "\n  ".join(["deadlock: everything waits, and nothing is left to end a wait", *_describe(found)])
    return Status.INFO_BREAK


@serves_concurrently
def hsapy_report_timeout(client: Client, waiters: int, count: int) -> None:
    lines = _describe(client.read_structs(Waiter, waiters, count)) or ["no packet, copy or wait is in progress"]
    tell_user("\n  ".join([f"timeout: process {client.syscall('getpid')} has not finished", *lines]))


@serves_concurrently
def hsapy_explain_overrun(client: Client, waiters: int, count: int, record: int) -> None:
    global verdict
    (failure,) = client.read_structs(Failure, record, 1)
    headline = (
        f"timeout: kernel {Locator(failure).source_name} has run for over {settings.dispatch_timeout():g} seconds"
    )
    verdict = "\n  ".join([headline, *_describe(client.read_structs(Waiter, waiters, count))])


def _blocked_threads(client: Client, process: int, known: set[int]) -> list[list[str]] | None:
    """How often each other thread has run; None unless all are in waits with no time limit."""
    counts = []
    for thread in sorted(set(map(int, os.listdir(f"/proc/{process}/task"))) - known):
        with open(f"/proc/{process}/task/{thread}/status", errors="replace") as file:
            status = file.read().splitlines()
        if status[0].endswith("\thsapy-worker") or status[0].endswith("\thsapy-deadline"):
            continue
        number, _, operation, _, limit = (*_system_call(client, thread), *["0"] * 5)[:5]
        waits = number == str(SYSCALLS["futex"]) and int(operation, 0) & ~_FUTEX_CLOCK_REALTIME in _PRIVATE_WAITS
        if not waits or int(limit, 0):
            return None
        counts.append([line for line in status if "ctxt_switches" in line])
    return counts


def _system_call(client: Client, thread: int) -> list[str]:
    """Only the client itself is sure to be allowed to read this."""
    path = client.stage(f"/proc/self/task/{thread}/syscall\0".encode())
    file = client.syscall("openat", AT_FDCWD, path, os.O_RDONLY | os.O_CLOEXEC)
    try:
        return (
            client.read(client.scratch, client.syscall("pread", file, client.scratch, wire.SCRATCH_BYTES, 0))
            .decode()
            .split()
        )
    finally:
        client.syscall("close", file)


def _shares_memory(process: int) -> bool:
    with open(f"/proc/{process}/maps", errors="replace") as maps:
        return any(line.split()[1].startswith("rw") and line.split()[1].endswith("s") for line in maps)


def _describe(waiters: list[Waiter]) -> list[str]:
    providers = {_completion(waiter): _name(waiter) for waiter in waiters if waiter.kind != WaiterKind.THREAD}
    lines = []
    for waiter in waiters:
        if waiter.kind in _STATES:
            lines += _dispatch_lines(waiter)
            continue
        wish = f"signal {waiter.signal:#x} to be {_CONDITIONS.get(waiter.condition)} {waiter.wanted}"
        lines.append(f"{_name(waiter)} waits for {wish}; it is {waiter.seen}")
        provider = providers.get(waiter.signal)
        lines.append(
            f"  {provider} would count it down" if provider else "  no packet or copy that has begun would change it"
        )
    return lines


def _completion(waiter: Waiter) -> int:
    if waiter.kind == WaiterKind.COPY:
        return int(waiter.identity)
    return int(BarrierAndPacket.unpack(bytes(waiter.place.packet)).completion_signal)  # Every type has it there.


def _name(waiter: Waiter) -> str:
    if waiter.kind == WaiterKind.THREAD:
        return f"host thread {waiter.identity}"
    if waiter.kind == WaiterKind.COPY:
        return "an asynchronous copy"
    what = "the barrier" if waiter.kind == WaiterKind.BARRIER else f"kernel {Locator(waiter.place).source_name}"
    return f"{what} (packet {waiter.place.packet_id} of queue {waiter.identity})"


def _dispatch_lines(waiter: Waiter) -> list[str]:
    lines = [f"{_name(waiter)} {_STATES[waiter.kind]}"]
    if waiter.kind != WaiterKind.PENDING:
        place = Locator(waiter.place).place()
        lines.append(f"  work-group {place.group}{f', one of {waiter.groups},' * (waiter.groups > 1)} last used memory")
        lines += [f"  {line}" for line in stack_lines(place.stack)]
    return lines
