"""Python functions that kernels call, through agent dispatch packets."""

import functools
import inspect
import struct
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from hsapy.abi.amd.queue_layout import AmdQueue
from hsapy.abi.hsa import memory, queues, signals
from hsapy.abi.hsa.packets import AgentDispatchPacket, PacketType
from hsapy.api import agents, gpu
from hsapy.api.library import Resource, call, collect, get
from hsapy.api.memory import bytes_at
from hsapy.api.signals import Signal
from hsapy.compiler.python.signature import (
    MAILBOX_HEADER_WORDS,
    MAILBOX_SLOT_WORDS,
    SERVICE_SLOTS,
    HostFunction,
    NumberType,
)

_TURN, _ANSWERED, _ANSWER, _FAILED = range(MAILBOX_SLOT_WORDS)


def _number_type(annotation: Any, what: str) -> NumberType:
    if annotation in (bool, int, float):
        return NumberType(np.dtype(annotation).str, weak=True)
    if annotation in np.sctypeDict.values() and np.dtype(annotation).kind in "biuf" and annotation is not np.longdouble:
        return NumberType(np.dtype(annotation).str)
    raise TypeError(f"annotate {what} as bool, int, float or a real NumPy scalar type")


class Service(HostFunction):
    """A function of up to four annotated numbers. A Python kernel calls it as it would a helper."""

    def __init__(self, function: Callable[..., Any]) -> None:
        signature, name = inspect.signature(function, eval_str=True), function.__name__
        if len(signature.parameters) > AgentDispatchPacket.fields["arg"].count:
            raise TypeError(f"the service {name}() has more parameters than the four that a packet holds")
        parameters = [
            _number_type(p.annotation, f"parameter {p.name} of {name}()") for p in signature.parameters.values()
        ]
        returns = signature.return_annotation not in (None, signature.empty)
        result = _number_type(signature.return_annotation, f"the result of {name}()") if returns else None
        super().__init__(name, tuple(parameters), result)
        functools.update_wrapper(self, function)
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def serve(self) -> ServiceQueue:
        """An agent dispatch queue that this function answers, for HSAIL and AMD kernels to write to."""
        return ServiceQueue(self)

    def answer(self, words: list[int]) -> bytes:
        arguments = []
        for word, kind in zip(words, self.parameters, strict=False):
            number = np.frombuffer(struct.pack("<Q", word), kind.dtype, count=1)[0]
            arguments.append(number.item() if kind.weak else number)
        result = self.function(*arguments)
        return np.array([result], self.result.dtype).tobytes() if self.result else b""

    def __repr__(self) -> str:
        return f"<hsapy.Service {self.name}>"


class ServiceQueue(Resource):
    """A queue on the host agent, and the thread that answers it. `handle` is its `hsa_queue_t *`."""

    def __init__(self, service: Service) -> None:
        self._service, self._doorbell = service, Signal(-1)
        region = collect(memory.hsa_agent_iterate_regions, agents.agent("host").handle)[0]
        kind = queues.QueueType.MULTI, queues.QueueFeature.AGENT_DISPATCH
        address = get(queues.hsa_soft_queue_create, region, SERVICE_SLOTS, *kind, self._doorbell.handle)
        super().__init__(address, call, queues.hsa_queue_destroy, address)
        ring = queues.Queue.unpack(bytes_at(address, queues.Queue.ctype.size).tobytes()).base_address
        self._ring = bytes_at(ring, SERVICE_SLOTS * AgentDispatchPacket.ctype.size).reshape(SERVICE_SLOTS, -1)
        self._pin = any(each.is_real for each in agents.agents()) and gpu.pin(ring, self._ring.nbytes)
        self.array = np.zeros(MAILBOX_HEADER_WORDS + SERVICE_SLOTS * MAILBOX_SLOT_WORDS, "u8")
        write_index = address + AmdQueue.fields["write_dispatch_id"].offset
        self.array[:MAILBOX_HEADER_WORDS] = write_index, ring, self._doorbell.handle
        self._slots = self.array[MAILBOX_HEADER_WORDS:].reshape(SERVICE_SLOTS, -1)
        self._slots[:, _TURN] = range(SERVICE_SLOTS)
        self._failure: BaseException | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, name=f"hsapy service {service.name}", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        ticket = 0
        while True:
            rung, slot = self._doorbell.value, self._ring[ticket % SERVICE_SLOTS]
            if self._stopping:
                return
            if slot[0] != PacketType.AGENT_DISPATCH:
                self._doorbell.wait("!=", rung)
                continue
            packet = AgentDispatchPacket.unpack(slot.tobytes())
            slot[:] = 0
            slot[0] = PacketType.INVALID
            mailbox = self._slots[ticket % SERVICE_SLOTS]
            try:
                answer = self._service.answer(packet.arg)
                if packet.return_address:
                    bytes_at(packet.return_address, len(answer))[:] = memoryview(answer)
            except BaseException as error:
                self._failure, mailbox[_FAILED] = self._failure or error, 1
            ticket += 1
            call(queues.hsa_queue_store_read_index, self.handle, ticket)  # Releases the answer too.
            mailbox[_ANSWERED] = ticket
            if packet.completion_signal:
                call(signals.hsa_signal_subtract, packet.completion_signal, 1)

    def finish(self) -> BaseException | None:
        if not self.closed:
            self._stopping = True
            self._doorbell.value = -(2**63)
            self._thread.join()
            self._pin = False
            super().close()
        failure, self._failure = self._failure, None
        return failure

    def close(self) -> None:
        """Stop answering, and raise the first exception that the function raised."""
        if failure := self.finish():
            raise failure


def service(function: Callable[..., Any]) -> Service:
    """Make a function callable from kernels. It runs on a thread of its own."""
    return Service(function)
