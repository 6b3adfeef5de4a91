"""What AMD's interface offers only to tools."""

from ..c_types import Callback, Const, Ptr, Type, u8, u16, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.queues import Queue, QueueType32
from ..hsa.system import Status
from ..model import Alias, Struct, array, function

MARKER_FORMAT = 0xFE
_Marker = Type("struct amd_aql_intercept_marker_s", 0)  # `InterceptMarker`, before it is complete.


class MarkerHandler(
    Alias,
    c="amd_intercept_marker_handler",
    of=Callback[void, Ptr[Const[_Marker]], Ptr[Queue], u64],  # type: ignore[valid-type]
): ...


class InterceptMarker(Struct, c="amd_aql_intercept_marker_t"):
    header: u16
    format: u8
    reserved: list[u8] = array(5)
    callback: MarkerHandler
    user_data: list[u64] = array(6)


class PacketWriter(Alias, c="hsa_amd_queue_intercept_packet_writer", of=Callback[void, Ptr[Const[void]], u64]): ...


class InterceptHandler(
    Alias, c="hsa_amd_queue_intercept_handler", of=Callback[void, Ptr[Const[void]], u64, u64, Ptr[void], PacketWriter]
): ...


class QueueNotifier(
    Alias, c="hsa_amd_runtime_queue_notifier", of=Callback[void, Ptr[Const[Queue]], Agent, Ptr[void]]
): ...


@function
def hsa_amd_queue_intercept_create(
    agent: Agent,
    size: u32,
    type: QueueType32,
    callback: Callback[void, Status, Ptr[Queue], Ptr[void]],
    data: Ptr[void],
    private_segment_size: u32,
    group_segment_size: u32,
    queue: Ptr[Ptr[Queue]],
) -> Status: ...


@function
def hsa_amd_queue_intercept_register(queue: Ptr[Queue], callback: InterceptHandler, user_data: Ptr[void]) -> Status: ...


@function
def hsa_amd_runtime_queue_create_register(callback: QueueNotifier, user_data: Ptr[void]) -> Status: ...
