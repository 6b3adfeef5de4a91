"""Instruction set architectures and wavefronts."""

from ..c_types import Callback, Const, Ptr, boolean, char, u16, u32, void
from ..model import Enum, Handle, function
from .agents import Agent
from .system import Profile, Status


class Isa(Handle, c="hsa_isa_t"): ...


@function
def hsa_isa_from_name(name: Ptr[Const[char]], isa: Ptr[Isa]) -> Status: ...


@function
def hsa_agent_iterate_isas(agent: Agent, callback: Callback[Status, Isa, Ptr[void]], data: Ptr[void]) -> Status: ...


class IsaInfo(Enum, c="hsa_isa_info_t", prefix="HSA_ISA_INFO_"):
    NAME_LENGTH = 0
    NAME = 1
    CALL_CONVENTION_COUNT = 2
    CALL_CONVENTION_INFO_WAVEFRONT_SIZE = 3
    CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT = 4
    MACHINE_MODELS = 5
    PROFILES = 6
    DEFAULT_FLOAT_ROUNDING_MODES = 7
    BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES = 8
    FAST_F16_OPERATION = 9
    WORKGROUP_MAX_DIM = 12
    WORKGROUP_MAX_SIZE = 13
    GRID_MAX_DIM = 14
    GRID_MAX_SIZE = 16
    FBARRIER_MAX_SIZE = 17


@function
def hsa_isa_get_info(isa: Isa, attribute: IsaInfo, index: u32, value: Ptr[void]) -> Status: ...


@function
def hsa_isa_get_info_alt(isa: Isa, attribute: IsaInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_isa_get_exception_policies(isa: Isa, profile: Profile, mask: Ptr[u16]) -> Status: ...


class FpType(Enum, c="hsa_fp_type_t", prefix="HSA_FP_"):
    TYPE_16 = 1
    TYPE_32 = 2
    TYPE_64 = 4


class FlushMode(Enum, c="hsa_flush_mode_t", prefix="HSA_FLUSH_MODE_"):
    FTZ = 1
    NON_FTZ = 2


class RoundMethod(Enum, c="hsa_round_method_t", prefix="HSA_ROUND_METHOD_"):
    SINGLE = 1
    DOUBLE = 2


@function
def hsa_isa_get_round_method(
    isa: Isa, fp_type: FpType, flush_mode: FlushMode, round_method: Ptr[RoundMethod]
) -> Status: ...


class Wavefront(Handle, c="hsa_wavefront_t"): ...


class WavefrontInfo(Enum, c="hsa_wavefront_info_t", prefix="HSA_WAVEFRONT_INFO_"):
    SIZE = 0


@function
def hsa_wavefront_get_info(wavefront: Wavefront, attribute: WavefrontInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_isa_iterate_wavefronts(
    isa: Isa, callback: Callback[Status, Wavefront, Ptr[void]], data: Ptr[void]
) -> Status: ...


@function
def hsa_isa_compatible(code_object_isa: Isa, agent_isa: Isa, result: Ptr[boolean]) -> Status: ...
