"""Functions of AMD's development branch. A newer HIP does not load without them.

They are exported, but are in no header of ours, since their types still change.
"""

from ..c_types import Const, Ptr, i32, i64, size_t, u16, u32, u64, void
from ..hsa.signals import Signal
from ..hsa.system import Status
from ..model import Enum, Family, Function, Struct, array, function


@function
def hsa_amd_ais_file_read(
    file: u64, memory: Ptr[void], size: u64, offset: i64, copied: Ptr[u64], error: Ptr[i32]
) -> Status: ...


@function
def hsa_amd_ais_file_write(
    file: u64, memory: Ptr[void], size: u64, offset: i64, copied: Ptr[u64], error: Ptr[i32]
) -> Status: ...


@function
def hsa_amd_svm_discard_batch_async(
    pointers: Ptr[Ptr[void]],
    sizes: Ptr[size_t],
    count: u32,
    num_dep_signals: u32,
    dep_signals: Ptr[Const[Signal]],
    completion_signal: Signal,
) -> Status: ...


class CopyKind(Enum):
    LINEAR = 0
    BROADCAST = 1


class CopyOperation(Struct, c="hsa_amd_memory_copy_op_t"):
    """With entries, `destination` and `destination_agent` point to arrays; if linear, so do `source` and `size`."""

    version: u16
    kind: u16
    entries: u16
    traffic_class: u16
    completion_signal: Signal
    source: u64
    source_agent: u64
    destination_agent: u64
    destination: u64
    size: u64
    second_size: u64
    wait_function: u16
    wait_details: list[u16] = array(15)
    signal_operation: u16
    signal_details: list[u16] = array(15)


@function
def hsa_amd_memory_async_batch_copy(
    operations: Ptr[Const[void]], count: u32, num_dep_signals: u32, dep_signals: Ptr[Const[Signal]]
) -> Status: ...


# Only the names of the rest matter: each answers that it is not supported, and reads no argument.
UNSUPPORTED = (
    "hsa_amd_counted_queue_acquire",
    "hsa_amd_counted_queue_release",
    "hsa_amd_image_create_v2",
    "hsa_amd_interop_map_buffer_with_size",
    "hsa_amd_sdma_queue_create",
    "hsa_amd_sdma_queue_destroy",
    "hsa_amd_sdma_queue_get_info",
    "hsa_amd_sdma_queue_ring_doorbell",
    "hsa_amd_signal_get_event_id",
    "hsa_amd_vmem_export_fabric_handle",
    "hsa_amd_vmem_import_fabric_handle",
    "hsa_ext_image_create_v2",
    "hsa_ext_image_data_get_info_v2",
    "hsa_ext_image_destroy_v2",
    "hsa_ext_image_mipmap_array_get_level",
)


def _unsupported() -> Status: ...


_FUNCTIONS = Family([Function(_unsupported, name=name) for name in UNSUPPORTED])
