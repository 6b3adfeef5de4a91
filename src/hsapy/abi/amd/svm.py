"""Attributes of shared virtual memory."""

from ..c_types import Const, Ptr, size_t, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.signals import Signal
from ..hsa.system import Status
from ..model import Enum, Struct, function


class SvmModel(Enum, c="hsa_amd_svm_model_t", prefix="HSA_AMD_SVM_GLOBAL_FLAG_"):
    FINE_GRAINED = 0
    COARSE_GRAINED = 1
    INDETERMINATE = 2


class SvmAttribute(Enum, c="hsa_amd_svm_attribute_t", prefix="HSA_AMD_SVM_ATTRIB_"):
    GLOBAL_FLAG = 0
    READ_ONLY = 1
    HIVE_LOCAL = 2
    MIGRATION_GRANULARITY = 3
    PREFERRED_LOCATION = 4
    PREFETCH_LOCATION = 5
    READ_MOSTLY = 6
    GPU_EXEC = 7
    AGENT_ACCESSIBLE = 0x200
    AGENT_ACCESSIBLE_IN_PLACE = 0x201
    AGENT_NO_ACCESS = 0x202
    ACCESS_QUERY = 0x203


class SvmAttributePair(Struct, c="hsa_amd_svm_attribute_pair_t"):
    attribute: u64
    value: u64


@function
def hsa_amd_svm_attributes_set(
    ptr: Ptr[void], size: size_t, attribute_list: Ptr[SvmAttributePair], attribute_count: size_t
) -> Status: ...


@function
def hsa_amd_svm_attributes_get(
    ptr: Ptr[void], size: size_t, attribute_list: Ptr[SvmAttributePair], attribute_count: size_t
) -> Status: ...


@function
def hsa_amd_svm_prefetch_async(
    ptr: Ptr[void],
    size: size_t,
    agent: Agent,
    num_dep_signals: u32,
    dep_signals: Ptr[Const[Signal]],
    completion_signal: Signal,
) -> Status: ...
