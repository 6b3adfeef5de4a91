"""AQL packets."""

from ..c_types import Ptr, u16, u32, u64, void
from ..model import Enum, Struct, array
from .signals import Signal


class PacketType(Enum, c="hsa_packet_type_t", prefix="HSA_PACKET_TYPE_"):
    VENDOR_SPECIFIC = 0
    INVALID = 1
    KERNEL_DISPATCH = 2
    BARRIER_AND = 3
    AGENT_DISPATCH = 4
    BARRIER_OR = 5


class FenceScope(Enum, c="hsa_fence_scope_t", prefix="HSA_FENCE_SCOPE_"):
    NONE = 0
    AGENT = 1
    SYSTEM = 2


class PacketHeader(Enum, c="hsa_packet_header_t", prefix="HSA_PACKET_HEADER_"):
    TYPE = 0
    BARRIER = 8
    SCACQUIRE_FENCE_SCOPE = 9
    ACQUIRE_FENCE_SCOPE = 9
    SCRELEASE_FENCE_SCOPE = 11
    RELEASE_FENCE_SCOPE = 11


class PacketHeaderWidth(Enum, c="hsa_packet_header_width_t", prefix="HSA_PACKET_HEADER_WIDTH_"):
    TYPE = 8
    BARRIER = 1
    SCACQUIRE_FENCE_SCOPE = 2
    ACQUIRE_FENCE_SCOPE = 2
    SCRELEASE_FENCE_SCOPE = 2
    RELEASE_FENCE_SCOPE = 2


class KernelDispatchPacketSetup(
    Enum, c="hsa_kernel_dispatch_packet_setup_t", prefix="HSA_KERNEL_DISPATCH_PACKET_SETUP_"
):
    DIMENSIONS = 0


class KernelDispatchPacketSetupWidth(
    Enum, c="hsa_kernel_dispatch_packet_setup_width_t", prefix="HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_"
):
    DIMENSIONS = 2


class KernelDispatchPacket(Struct, c="hsa_kernel_dispatch_packet_t"):
    header: u16
    setup: u16
    workgroup_size_x: u16
    workgroup_size_y: u16
    workgroup_size_z: u16
    reserved0: u16
    grid_size_x: u32
    grid_size_y: u32
    grid_size_z: u32
    private_segment_size: u32
    group_segment_size: u32
    kernel_object: u64
    kernarg_address: Ptr[void]
    reserved2: u64
    completion_signal: Signal


class AgentDispatchPacket(Struct, c="hsa_agent_dispatch_packet_t"):
    header: u16
    type: u16
    reserved0: u32
    return_address: Ptr[void]
    arg: list[u64] = array(4)
    reserved2: u64
    completion_signal: Signal


class BarrierAndPacket(Struct, c="hsa_barrier_and_packet_t"):
    header: u16
    reserved0: u16
    reserved1: u32
    dep_signal: list[Signal] = array(5)
    reserved2: u64
    completion_signal: Signal


class BarrierOrPacket(Struct, c="hsa_barrier_or_packet_t"):
    header: u16
    reserved0: u16
    reserved1: u32
    dep_signal: list[Signal] = array(5)
    reserved2: u64
    completion_signal: Signal
