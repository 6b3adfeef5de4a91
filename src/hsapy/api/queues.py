"""Queues, and the launches in flight on them."""

import atexit
import collections
import struct
from collections.abc import Iterable, Sequence
from typing import Any, Self

from hsapy.abi.amd.queues import QueuePriority, hsa_amd_queue_set_priority
from hsapy.abi.hsa import packets
from hsapy.abi.hsa import signals as abi
from hsapy.abi.hsa.packets import PacketHeader, PacketType
from hsapy.abi.model import Struct
from hsapy.api import forms, library
from hsapy.api.agents import Agent
from hsapy.api.errors import KernelError
from hsapy.api.forms import native
from hsapy.api.rings import Ring, header
from hsapy.api.signals import Signal, slices

_PACKET = packets.KernelDispatchPacket
_PACKET_BYTES = _PACKET.ctype.size
_SIGNAL_OFFSET = _PACKET.fields["completion_signal"].offset
_FIRST_WAIT_NS = 100_000
_BARRIER_SIGNALS = packets.BarrierAndPacket.fields["dep_signal"].count
_PACKET_TYPES: dict[type, int] = {
    packets.KernelDispatchPacket: PacketType.KERNEL_DISPATCH,
    packets.AgentDispatchPacket: PacketType.AGENT_DISPATCH,
    packets.BarrierAndPacket: PacketType.BARRIER_AND,
    packets.BarrierOrPacket: PacketType.BARRIER_OR,
}

_busy: set[Queue] = set()  # Those with packets in flight, which keeps what the packets use alive.


class Event:
    """A packet that was submitted. `signal` falls to 0 when it completes."""

    def __init__(self, queue: Queue, name: str, keep: object, attachments: Sequence[forms.Attachment] = ()) -> None:
        self.name = name
        self._queue = queue
        self._keep, self._attachments = keep, attachments
        self._needs: Sequence[Event] = ()
        self._ended = self._is_shared = False
        self._failure: BaseException | None = None
        try:
            self._signal, self._held = queue._spare_signals.pop()
        except IndexError:
            self._take_new_signal()

    def _take_new_signal(self) -> None:
        self._signal = Signal()
        self._held = self._signal.hold()

    def _share(self) -> library.Hold:
        """Its signal, for good. One that nobody else has seen goes on to a later event once this has completed."""
        with library.lock:
            if not self._is_shared and self._ended and self._failure is None:
                self._take_new_signal()
            self._is_shared = True
            return self._held

    @property
    def signal(self) -> Signal:
        self._share()
        return self._signal

    def _is_complete(self, wait_ns: int = 0) -> bool:
        return self._queue._port.has_completed(self._held.handle, wait_ns)

    def _end(self, failure: BaseException | None = None) -> None:
        self._failure = (self._attachments and forms.finish(self._attachments)) or failure
        self._ended, self._keep, self._attachments, self._needs = True, None, (), ()
        if self._failure is None and not self._is_shared:
            self._queue._spare_signals.append((self._signal, self._held))

    def _retire_within(self, wait_ns: int) -> bool:
        if not self._ended and self._is_complete(wait_ns):
            with library.lock:
                self._queue._retire(self)
        return self._ended

    @property
    def done(self) -> bool:
        """Whether it has completed or failed."""
        if not self._ended:
            _settle()
        return self._ended

    def _await(self, timeout: float | None) -> None:
        if self._held.session is not library.session:
            raise ValueError("the event belongs to the parent process")
        if self._retire_within(_FIRST_WAIT_NS if timeout is None else 0):
            return
        for length in slices(timeout):
            if self._retire_within(length) or self.done:
                return
            if timeout is None:
                library.private("hsapy_look_for_deadlock")(self._held.handle)
        raise TimeoutError(f"{self.name} has not finished after {timeout} s")

    def wait(self, timeout: float | None = None) -> None:
        """Raises what made the launch fail, or `TimeoutError`, in which case it goes on running."""
        self._await(timeout)
        if self._failure is not None:
            self._queue._noticed(self._failure)
            raise self._failure

    def __repr__(self) -> str:
        return f"<hsapy.Event {self.name}, {'running' if not self.done else 'failed' if self._failure else 'done'}>"


After = Event | Signal | Iterable[Event | Signal] | None


class Queue:
    """Runs packets without the caller waiting. After a failure, what was pending fails too, and the queue goes on."""

    def __init__(self, agent: Agent, *, priority: str = "normal", size: int = 1024, ordered: bool = True) -> None:
        self._priority = library.choose(QueuePriority, priority, "the priority")
        if not 64 <= size <= 2**17 or size & (size - 1):
            raise ValueError(f"the size must be a power of two from 64 to {2**17}, not {size}")
        self.agent, self.priority, self.size, self.ordered = agent, priority, size, ordered
        self._pending: collections.deque[Event] = collections.deque()
        self._spare_signals: list[tuple[Signal, library.Hold]] = []
        self._dispatch_header = header(PacketType.KERNEL_DISPATCH, ordered=ordered)
        self._unnoticed: BaseException | None = None
        self._ring: Ring | None = self._new_ring()

    def _new_ring(self) -> Ring:
        ring = Ring(self.agent, self.size)
        library.call(hsa_amd_queue_set_priority, ring.handle, self._priority)
        self._port = native.Port(ring.handle, *map(library.address_of, ("hsapy_launch", "hsa_signal_wait_scacquire")))
        return ring

    @property
    def handle(self) -> int:
        """The `hsa_queue_t *`. It changes after a failure."""
        return self._require_open().handle

    def _require_open(self) -> Ring:
        if self._ring is None or self._ring.session is not library.session:
            raise ValueError("the queue is closed, or belongs to the parent process")
        return self._ring

    def launch(
        self,
        kernel: forms.Launchable,
        *arguments: Any,
        grid: forms.Extent,
        group: forms.Extent | None = None,
        after: After = None,
        **options: Any,
    ) -> Event:
        """Start a kernel once the events in `after` are done and the signals in it are 0."""
        if not isinstance(kernel, forms.Launchable):
            raise TypeError(f"expected a kernel, from @hsapy.kernel or hsapy.load, not {type(kernel).__name__}")
        gate = [self.barrier(after)] if after is not None else []
        prepared = kernel.prepare_again(self.agent, arguments, grid, group, self.agent, options)
        if not prepared.packed:
            return self.barrier(gate)
        event = Event(self, prepared.name, prepared, prepared.attachments)
        return self._submit(prepared.packed, event, gate, self._dispatch_header)

    def barrier(self, after: After = None, *, any_of: bool = False) -> Event:
        """Hold back later packets until all of `after` (or any one) is ready; with no `after`, all earlier packets."""
        given = [after] if isinstance(after, Event | Signal) else list(after or ())
        if not all(isinstance(each, Event | Signal) for each in given):
            raise TypeError("after= takes events and signals")
        if any_of and not 0 < len(given) <= _BARRIER_SIGNALS:
            raise ValueError(f"any_of takes one to {_BARRIER_SIGNALS} events or signals")
        for start in range(0, len(given) or 1, _BARRIER_SIGNALS):
            part = given[start : start + _BARRIER_SIGNALS]
            held = [each._share() if isinstance(each, Event) else each.hold() for each in part]
            kind = PacketType.BARRIER_OR if any_of else PacketType.BARRIER_AND
            packet = packets.BarrierAndPacket(
                header=header(kind, ordered=self.ordered or not given), dep_signal=[each.handle for each in held]
            )
            needs = [each for each in part if isinstance(each, Event)]
            event = self._submit(bytes(packet), Event(self, "a barrier", held), needs)
        return event

    def submit(self, packet: Struct | bytes, *, keep: object = None) -> Event:
        """Write a raw AQL packet. A struct's header is filled in if left out; `keep` lives until it completes."""
        data = bytearray(bytes(packet)) if isinstance(packet, Struct | bytes) else bytearray()
        if len(data) != _PACKET_BYTES:
            raise ValueError(f"a packet is a packet struct or {_PACKET_BYTES} bytes")
        if type(packet) in _PACKET_TYPES and "header" not in vars(packet):
            struct.pack_into("<H", data, 0, header(_PACKET_TYPES[type(packet)], ordered=self.ordered))
        if data[PacketHeader.TYPE] == PacketType.INVALID:
            raise ValueError("a packet of the invalid type would block the queue for ever")
        return self._submit(bytes(data), Event(self, "a packet", keep), ())

    def _submit(self, packet: bytes, event: Event, needs: Sequence[Event], dispatch_header: int = 0) -> Event:
        while True:
            with library.lock:
                self._sweep()
                if 2 * len(self._pending) < self.size:  # So the library never waits for a slot, deaf to Ctrl-C.
                    self._require_open()
                    for each in needs:
                        if each._failure is not None:
                            event._end(each._failure)
                            return event
                    if not dispatch_header:
                        packet = self._pass_own_signal(packet)
                    event._needs = needs
                    self._pending.append(event)
                    _busy.add(self)
                    self._port.submit(packet, dispatch_header, event._held.handle)
                    return event
                oldest = self._pending[0]
            oldest._await(None)

    def _pass_own_signal(self, packet: bytes) -> bytes:
        """Gives the packet that is to carry the event's signal: one that has its own goes first, before a barrier."""
        own = int.from_bytes(packet[_SIGNAL_OFFSET:], "little")
        if not own:
            return packet
        library.call(abi.hsa_signal_subtract, own, 1)  # Submitting adds 1.
        self._port.submit(packet, 0, own)
        return bytes(packets.BarrierAndPacket(header=header(PacketType.BARRIER_AND, ordered=True)))

    def _retire(self, event: Event) -> None:
        if not event._ended:
            self._pending.remove(event)
            event._end()
            if not self._pending:
                _busy.discard(self)

    def _sweep(self) -> None:
        while self._pending and self._pending[0]._is_complete():
            self._retire(self._pending[0])

    def _check(self) -> bool:
        """Retire what has completed, and act on a failure here or in what is waited for. Whether there was one."""
        failure: BaseException | None = self._ring.failure() if self._ring else None
        self._sweep()
        for event in [] if self.ordered else [each for each in self._pending if each._is_complete()]:
            self._retire(event)
        if failure is None and self._pending:
            blocked = [self._pending[0]] if self.ordered else self._pending
            failure = next((each._failure for event in blocked for each in event._needs if each._failure), None)
        if failure is not None:
            self._stop(failure)
            self._unnoticed, self._ring = self._unnoticed or failure, self._new_ring()
        return failure is not None

    def _stop(self, failure: BaseException) -> None:
        if self._ring is not None:
            self._ring.release()
        self._ring = None
        self._sweep()
        while self._pending:
            self._pending.popleft()._end(failure)
        _busy.discard(self)

    def _noticed(self, failure: BaseException) -> None:
        if self._unnoticed is failure or not isinstance(failure, KernelError):
            self._unnoticed = None

    def wait(self, timeout: float | None = None) -> None:
        """Wait for all that was submitted. Raises a failure that no event's `wait` has raised."""
        if self._pending:
            (self._pending[-1] if self.ordered else self.barrier())._await(timeout)
        failure, self._unnoticed = self._unnoticed, None
        if failure is not None:
            raise failure

    def close(self) -> None:
        """Stop whatever is still running. Leaving a `with` block waits first, unless an exception leaves it."""
        with library.lock:
            if self._ring is not None and self._ring.session is library.session:
                self._stop(KernelError("the queue was closed before the launch had finished"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        try:
            if raised is None:
                self.wait()
        finally:
            self.close()

    def __repr__(self) -> str:
        state = "closed" if self._ring is None else f"{len(self._pending)} pending"
        return f"<hsapy.Queue on {self.agent.name}, {self.priority} priority, {state}>"


def _settle() -> None:
    with library.lock:
        _busy.difference_update(
            [queue for queue in _busy if queue._ring and queue._ring.session is not library.session]
        )
        while any([queue._check() for queue in list(_busy)]):  # noqa: C419 - every queue is checked.
            pass


@atexit.register
def _stop_all() -> None:
    """Before the interpreter frees the arrays that kernels are using."""
    for queue in list(_busy):
        queue.close()
