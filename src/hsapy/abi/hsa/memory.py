"""Regions and memory."""

from ..c_types import Callback, Const, Ptr, size_t, void
from ..model import Enum, Handle, function
from .agents import Agent
from .system import AccessPermission, Status


class Region(Handle, c="hsa_region_t"): ...


class RegionSegment(Enum, c="hsa_region_segment_t", prefix="HSA_REGION_SEGMENT_"):
    GLOBAL = 0
    READONLY = 1
    PRIVATE = 2
    GROUP = 3
    KERNARG = 4


class RegionGlobalFlag(Enum, c="hsa_region_global_flag_t", prefix="HSA_REGION_GLOBAL_FLAG_"):
    KERNARG = 1
    FINE_GRAINED = 2
    COARSE_GRAINED = 4
    EXTENDED_SCOPE_FINE_GRAINED = 8


class RegionInfo(Enum, c="hsa_region_info_t", prefix="HSA_REGION_INFO_"):
    SEGMENT = 0
    GLOBAL_FLAGS = 1
    SIZE = 2
    ALLOC_MAX_SIZE = 4
    ALLOC_MAX_PRIVATE_WORKGROUP_SIZE = 8
    RUNTIME_ALLOC_ALLOWED = 5
    RUNTIME_ALLOC_GRANULE = 6
    RUNTIME_ALLOC_ALIGNMENT = 7


@function
def hsa_region_get_info(region: Region, attribute: RegionInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_agent_iterate_regions(
    agent: Agent, callback: Callback[Status, Region, Ptr[void]], data: Ptr[void]
) -> Status: ...


@function
def hsa_memory_allocate(region: Region, size: size_t, ptr: Ptr[Ptr[void]]) -> Status: ...


@function
def hsa_memory_free(ptr: Ptr[void]) -> Status: ...


@function
def hsa_memory_copy(dst: Ptr[void], src: Ptr[Const[void]], size: size_t) -> Status: ...


@function
def hsa_memory_assign_agent(ptr: Ptr[void], agent: Agent, access: AccessPermission) -> Status: ...


@function
def hsa_memory_register(ptr: Ptr[void], size: size_t) -> Status: ...


@function
def hsa_memory_deregister(ptr: Ptr[void], size: size_t) -> Status: ...
