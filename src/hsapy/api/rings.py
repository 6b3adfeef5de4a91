"""The library's queues, as launches use them."""

from hsapy.abi.hsa import queues as abi
from hsapy.abi.hsa.packets import FenceScope, PacketHeader
from hsapy.api import errors, library
from hsapy.api.agents import Agent

_NO_HINT = 2**32 - 1


def header(packet_type: int, *, ordered: bool) -> int:
    fences = 1 << PacketHeader.SCACQUIRE_FENCE_SCOPE | 1 << PacketHeader.SCRELEASE_FENCE_SCOPE
    return packet_type | ordered << PacketHeader.BARRIER | FenceScope.SYSTEM * fences


class Ring(library.Hold):
    """An `hsa_queue_t` that keeps its failure to itself. Releasing it stops whatever it is running."""

    def __init__(self, agent: Agent, size: int) -> None:
        if not agent.runs_kernels:
            raise ValueError("the host runs no kernels; it answers them through hsapy.service")
        arguments = agent.handle, size, abi.QueueType.MULTI, None, None, _NO_HINT, _NO_HINT
        address = library.get(abi.hsa_queue_create, *arguments)
        super().__init__(address, library.call, abi.hsa_queue_destroy, address)
        library.private("hsapy_queue_keep_report")(address)

    def failure(self) -> Exception | None:
        report = library.private("hsapy_queue_report")(self.handle)
        if report is None:
            return None
        import json

        return errors.from_report(json.loads(report))
