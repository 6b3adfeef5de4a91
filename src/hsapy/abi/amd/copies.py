"""Asynchronous copies and fills."""

from ..c_types import Const, Ptr, boolean, size_t, u32, void
from ..hsa.agents import Agent
from ..hsa.signals import Signal
from ..hsa.system import Dim3, Status
from ..model import Enum, Struct, function
from .agents import SdmaEngineId


@function
def hsa_amd_memory_async_copy(
    dst: Ptr[void],
    dst_agent: Agent,
    src: Ptr[Const[void]],
    src_agent: Agent,
    size: size_t,
    num_dep_signals: u32,
    dep_signals: Ptr[Const[Signal]],
    completion_signal: Signal,
) -> Status: ...


@function
def hsa_amd_memory_async_copy_on_engine(
    dst: Ptr[void],
    dst_agent: Agent,
    src: Ptr[Const[void]],
    src_agent: Agent,
    size: size_t,
    num_dep_signals: u32,
    dep_signals: Ptr[Const[Signal]],
    completion_signal: Signal,
    engine_id: SdmaEngineId,
    force_copy_on_sdma: boolean,
) -> Status: ...


@function
def hsa_amd_memory_copy_engine_status(dst_agent: Agent, src_agent: Agent, engine_ids_mask: Ptr[u32]) -> Status: ...


class PitchedPtr(Struct, c="hsa_pitched_ptr_t"):
    base: Ptr[void]
    pitch: size_t
    slice: size_t


class CopyDirection(Enum, c="hsa_amd_copy_direction_t", prefix="hsa"):
    HostToHost = 0
    HostToDevice = 1
    DeviceToHost = 2
    DeviceToDevice = 3


@function
def hsa_amd_memory_async_copy_rect(
    dst: Ptr[Const[PitchedPtr]],
    dst_offset: Ptr[Const[Dim3]],
    src: Ptr[Const[PitchedPtr]],
    src_offset: Ptr[Const[Dim3]],
    range: Ptr[Const[Dim3]],
    copy_agent: Agent,
    dir: CopyDirection,
    num_dep_signals: u32,
    dep_signals: Ptr[Const[Signal]],
    completion_signal: Signal,
) -> Status: ...


@function
def hsa_amd_memory_fill(ptr: Ptr[void], value: u32, count: size_t) -> Status: ...


@function
def hsa_amd_memory_get_preferred_copy_engine(
    dst_agent: Agent, src_agent: Agent, recommended_ids_mask: Ptr[u32]
) -> Status: ...
