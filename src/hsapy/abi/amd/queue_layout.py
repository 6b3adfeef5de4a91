"""What lies behind a queue pointer. Clients and kernels read it directly."""

from ..c_types import Volatile, u32, u64
from ..hsa.queues import Queue
from ..hsa.signals import Signal
from ..model import Alias, BitFields, Struct, array, mask


class QueueProperties32(Alias, c="amd_queue_properties32_t", of=u32): ...


class QueueProperties(BitFields, c="amd_queue_properties_t", prefix="AMD_QUEUE_PROPERTIES_"):
    ENABLE_TRAP_HANDLER = mask(0)
    IS_PTR64 = mask(1)
    ENABLE_TRAP_HANDLER_DEBUG_SGPRS = mask(2)
    ENABLE_PROFILING = mask(3)
    USE_SCRATCH_ONCE = mask(4)
    RESERVED1 = mask(5, 27)


class QueueCapabilities32(Alias, c="amd_queue_capabilities32_t", of=u32): ...


class QueueCapabilities(BitFields, c="amd_queue_capabilities_t", prefix="AMD_QUEUE_"):
    CAPS_ASYNC_RECLAIM = mask(0)


class AmdQueue(Struct, c="amd_queue_t", alignment=64):
    hsa_queue: Queue
    caps: u32
    reserved1: list[u32] = array(3)
    write_dispatch_id: Volatile[u64]
    group_segment_aperture_base_hi: u32
    private_segment_aperture_base_hi: u32
    max_cu_id: u32
    max_wave_id: u32
    max_legacy_doorbell_dispatch_id_plus_1: Volatile[u64]
    legacy_doorbell_lock: Volatile[u32]
    reserved2: list[u32] = array(9)
    read_dispatch_id: Volatile[u64]
    read_dispatch_id_field_base_byte_offset: u32
    compute_tmpring_size: u32
    scratch_resource_descriptor: list[u32] = array(4)
    scratch_backing_memory_location: u64
    scratch_backing_memory_byte_size: u64
    scratch_wave64_lane_byte_size: u32
    queue_properties: QueueProperties32
    scratch_last_used_index: Volatile[u64]
    queue_inactive_signal: Signal
    reserved4: list[u32] = array(2)
    alt_scratch_last_used_index: Volatile[u64]
    alt_scratch_backing_memory_location: u64
    alt_scratch_backing_memory_byte_size: u64
    alt_scratch_dispatch_limit_x: u32
    alt_scratch_dispatch_limit_y: u32
    alt_scratch_dispatch_limit_z: u32
    alt_scratch_wave64_lane_byte_size: u32
    alt_compute_tmpring_size: u32
    reserved5: u32
