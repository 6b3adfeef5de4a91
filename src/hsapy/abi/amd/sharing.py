"""Memory and signals shared with other processes and interfaces."""

from ..c_types import Const, Ptr, integer, size_t, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.signals import Signal
from ..hsa.system import Status
from ..model import Alias, Struct, array, function


@function
def hsa_amd_interop_map_buffer(
    num_agents: u32,
    agents: Ptr[Agent],
    interop_handle: integer,
    flags: u32,
    size: Ptr[size_t],
    ptr: Ptr[Ptr[void]],
    metadata_size: Ptr[size_t],
    metadata: Ptr[Ptr[Const[void]]],
) -> Status: ...


@function
def hsa_amd_interop_unmap_buffer(ptr: Ptr[void]) -> Status: ...


class IpcMemory(Struct, c="hsa_amd_ipc_memory_t"):
    handle: list[u32] = array(8)


@function
def hsa_amd_ipc_memory_create(ptr: Ptr[void], len: size_t, handle: Ptr[IpcMemory]) -> Status: ...


@function
def hsa_amd_ipc_memory_attach(
    handle: Ptr[Const[IpcMemory]],
    len: size_t,
    num_agents: u32,
    mapping_agents: Ptr[Const[Agent]],
    mapped_ptr: Ptr[Ptr[void]],
) -> Status: ...


@function
def hsa_amd_ipc_memory_detach(mapped_ptr: Ptr[void]) -> Status: ...


class IpcSignal(Alias, c="hsa_amd_ipc_signal_t", of=IpcMemory): ...


@function
def hsa_amd_ipc_signal_create(signal: Signal, handle: Ptr[IpcSignal]) -> Status: ...


@function
def hsa_amd_ipc_signal_attach(handle: Ptr[Const[IpcSignal]], signal: Ptr[Signal]) -> Status: ...


@function
def hsa_amd_portable_export_dmabuf(
    ptr: Ptr[Const[void]], size: size_t, dmabuf: Ptr[integer], offset: Ptr[u64]
) -> Status: ...


@function
def hsa_amd_portable_close_dmabuf(dmabuf: integer) -> Status: ...


@function
def hsa_amd_portable_export_dmabuf_v2(
    ptr: Ptr[Const[void]], size: size_t, dmabuf: Ptr[integer], offset: Ptr[u64], flags: u64
) -> Status: ...
