"""AMD's packets, queue settings and timestamps."""

from ..c_types import Const, Ptr, boolean, integer, u8, u16, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.queues import Queue
from ..hsa.signals import Signal, SignalValue
from ..hsa.system import Status
from ..model import Alias, Enum, Struct, Table, function


class SignalCondition32(Alias, c="hsa_signal_condition32_t", of=u32): ...


class AmdPacketType(Enum, c="hsa_amd_packet_type_t", prefix="HSA_AMD_PACKET_TYPE_"):
    BARRIER_VALUE = 2
    AIE_ERT = 3


class PacketType8(Alias, c="hsa_amd_packet_type8_t", of=u8): ...


class VendorPacketHeader(Struct, c="hsa_amd_vendor_packet_header_t"):
    header: u16
    AmdFormat: PacketType8
    reserved: u8


class BarrierValuePacket(Struct, c="hsa_amd_barrier_value_packet_t"):
    header: VendorPacketHeader
    reserved0: u32
    signal: Signal
    value: SignalValue
    mask: SignalValue
    cond: SignalCondition32
    reserved1: u32
    reserved2: u64
    reserved3: u64
    completion_signal: Signal


class ProfilingDispatchTime(Struct, c="hsa_amd_profiling_dispatch_time_t"):
    start: u64
    end: u64


class ProfilingAsyncCopyTime(Struct, c="hsa_amd_profiling_async_copy_time_t"):
    start: u64
    end: u64


@function
def hsa_amd_profiling_set_profiler_enabled(queue: Ptr[Queue], enable: integer) -> Status: ...


@function
def hsa_amd_profiling_async_copy_enable(enable: boolean) -> Status: ...


@function
def hsa_amd_profiling_get_dispatch_time(agent: Agent, signal: Signal, time: Ptr[ProfilingDispatchTime]) -> Status: ...


@function
def hsa_amd_profiling_get_async_copy_time(signal: Signal, time: Ptr[ProfilingAsyncCopyTime]) -> Status: ...


@function
def hsa_amd_profiling_convert_tick_to_system_domain(agent: Agent, agent_tick: u64, system_tick: Ptr[u64]) -> Status: ...


@function
def hsa_amd_queue_cu_set_mask(queue: Ptr[Const[Queue]], num_cu_mask_count: u32, cu_mask: Ptr[Const[u32]]) -> Status: ...


@function
def hsa_amd_queue_cu_get_mask(queue: Ptr[Const[Queue]], num_cu_mask_count: u32, cu_mask: Ptr[u32]) -> Status: ...


class QueuePriority(Enum, c="hsa_amd_queue_priority_t", prefix="HSA_AMD_QUEUE_PRIORITY_"):
    LOW = 0
    NORMAL = 1
    HIGH = 2


@function
def hsa_amd_queue_set_priority(queue: Ptr[Queue], priority: QueuePriority) -> Status: ...


class QueueInfoAttribute(Enum, c="hsa_queue_info_attribute_t", prefix="HSA_AMD_QUEUE_INFO_"):
    AGENT = 0
    DOORBELL_ID = 1


@function
def hsa_amd_queue_get_info(queue: Ptr[Queue], attribute: QueueInfoAttribute, value: Ptr[void]) -> Status: ...


# AMD names the profiler extension but gives it no table, so this one is hsapy's own.
PROFILER_1_00 = Table(
    "hsa_amd_profiler_1_00_pfn_t",
    hsa_amd_profiling_set_profiler_enabled,
    hsa_amd_profiling_get_dispatch_time,
    hsa_amd_profiling_convert_tick_to_system_domain,
    hsa_amd_profiling_async_copy_enable,
    hsa_amd_profiling_get_async_copy_time,
)
