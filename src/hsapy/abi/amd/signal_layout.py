"""What lies behind a signal handle. Clients and kernels read it directly."""

from ..c_types import Ptr, Volatile, i64, u32, u64
from ..model import Alias, Enum, Struct, array, overlay
from .queue_layout import AmdQueue


class SignalKind64(Alias, c="amd_signal_kind64_t", of=i64): ...


class SignalKind(Enum, c="amd_signal_kind_t", prefix="AMD_SIGNAL_KIND_"):
    INVALID = 0
    USER = 1
    DOORBELL = -1
    LEGACY_DOORBELL = -2


class AmdSignal(Struct, c="amd_signal_t", alignment=64):
    kind: SignalKind64
    value: Volatile[i64]
    legacy_hardware_doorbell_ptr: Ptr[Volatile[u32]] = overlay()
    hardware_doorbell_ptr: Ptr[Volatile[u64]] = overlay()
    event_mailbox_ptr: u64
    event_id: u32
    reserved1: u32
    start_ts: u64
    end_ts: u64
    queue_ptr: Ptr[AmdQueue]
    reserved2: u64 = overlay()
    reserved3: list[u32] = array(2)
