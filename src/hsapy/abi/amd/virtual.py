"""Address ranges and physical memory, managed apart."""

from ..c_types import Const, Ptr, integer, size_t, u64, void
from ..hsa.agents import Agent
from ..hsa.system import AccessPermission, Status
from ..model import Enum, Handle, Struct, function
from .pools import MemoryPool


class ReserveFlag(Enum, c="hsa_amd_vmem_address_reserve_flag_t", prefix="HSA_AMD_VMEM_ADDRESS_"):
    NO_REGISTER = 1


@function
def hsa_amd_vmem_address_reserve(va: Ptr[Ptr[void]], size: size_t, address: u64, flags: u64) -> Status: ...


@function
def hsa_amd_vmem_address_reserve_align(
    va: Ptr[Ptr[void]], size: size_t, address: u64, alignment: u64, flags: u64
) -> Status: ...


@function
def hsa_amd_vmem_address_free(va: Ptr[void], size: size_t) -> Status: ...


class VmemAllocHandle(Handle, c="hsa_amd_vmem_alloc_handle_t"): ...


class MemoryType(Enum, c="hsa_amd_memory_type_t", prefix="MEMORY_TYPE_"):
    NONE = 0
    PINNED = 1


@function
def hsa_amd_vmem_handle_create(
    pool: MemoryPool, size: size_t, type: MemoryType, flags: u64, memory_handle: Ptr[VmemAllocHandle]
) -> Status: ...


@function
def hsa_amd_vmem_handle_release(memory_handle: VmemAllocHandle) -> Status: ...


@function
def hsa_amd_vmem_map(
    va: Ptr[void], size: size_t, in_offset: size_t, memory_handle: VmemAllocHandle, flags: u64
) -> Status: ...


@function
def hsa_amd_vmem_unmap(va: Ptr[void], size: size_t) -> Status: ...


class MemoryAccessDesc(Struct, c="hsa_amd_memory_access_desc_t"):
    permissions: AccessPermission
    agent_handle: Agent


@function
def hsa_amd_vmem_set_access(
    va: Ptr[void], size: size_t, desc: Ptr[Const[MemoryAccessDesc]], desc_cnt: size_t
) -> Status: ...


@function
def hsa_amd_vmem_get_access(va: Ptr[void], perms: Ptr[AccessPermission], agent_handle: Agent) -> Status: ...


@function
def hsa_amd_vmem_export_shareable_handle(dmabuf_fd: Ptr[integer], handle: VmemAllocHandle, flags: u64) -> Status: ...


@function
def hsa_amd_vmem_import_shareable_handle(dmabuf_fd: integer, handle: Ptr[VmemAllocHandle]) -> Status: ...


@function
def hsa_amd_vmem_retain_alloc_handle(memory_handle: Ptr[VmemAllocHandle], addr: Ptr[void]) -> Status: ...


@function
def hsa_amd_vmem_get_alloc_properties_from_handle(
    memory_handle: VmemAllocHandle, pool: Ptr[MemoryPool], type: Ptr[MemoryType]
) -> Status: ...
