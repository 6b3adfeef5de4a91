"""The functions that ask about instruction sets and wavefronts."""

from ...abi.hsa.agents import DefaultFloatRoundingMode, ExceptionPolicy
from ...abi.hsa.isas import FlushMode, FpType, IsaInfo, RoundMethod, WavefrontInfo
from ...abi.hsa.system import MachineModel, Profile, Status
from ..answers import Answers, flags, reply, text, u16, u32, u64
from ..calls import Address, serves
from ..client import Client
from ..errors import HsaError, require
from .targets import TARGETS, Target
from .topology import Agent, Isa, Wavefront, find_isa


@serves
def hsa_isa_from_name(client: Client, name: str, result: Address) -> None:
    for prefix in {target.isa_prefix for target in TARGETS.values()}:
        isa = find_isa(name.removeprefix(prefix))
        if isa and name.startswith(isa.target.isa_prefix):
            client.write_word(result, isa.handle)
            return
    raise HsaError(Status.ERROR_INVALID_ISA_NAME)


@serves
def hsa_agent_iterate_isas(client: Client, agent: Agent, callback: Address, data: int) -> None:
    client.iterate(callback, data, [agent.isa.handle] if agent.isa else [])


@serves
def hsa_isa_get_info(client: Client, isa: Isa, attribute: int, call_convention: int, value: Address) -> None:
    require(call_convention == 0, Status.ERROR_INVALID_INDEX)
    hsa_isa_get_info_alt(client, isa, attribute, value)


@serves
def hsa_isa_get_info_alt(client: Client, isa: Isa, attribute: int, value: Address) -> None:
    reply(client, _attributes(isa), attribute, value)


@serves
def hsa_isa_get_exception_policies(client: Client, isa: Isa, profile: Profile, mask: Address) -> None:
    client.write(mask, _exception_policies(isa.target, profile))


@serves
def hsa_agent_get_exception_policies(client: Client, agent: Agent, profile: Profile, mask: Address) -> None:
    client.write(mask, _exception_policies(agent.target, profile))


@serves
def hsa_isa_get_round_method(client: Client, isa: Isa, type_: FpType, flush: FlushMode, method: Address) -> None:
    client.write(method, u32(RoundMethod.SINGLE))


@serves
def hsa_isa_iterate_wavefronts(client: Client, isa: Isa, callback: Address, data: int) -> None:
    client.iterate(callback, data, [isa.wavefront.handle])


@serves
def hsa_wavefront_get_info(client: Client, wavefront: Wavefront, attribute: int, value: Address) -> None:
    reply(client, {WavefrontInfo.SIZE: u32(wavefront.size)}, attribute, value)


@serves
def hsa_isa_compatible(client: Client, code_isa: Isa, agent_isa: Isa, result: Address) -> None:
    client.write(result, flags(agent_isa.runs(code_isa)))


def _attributes(isa: Isa) -> Answers:
    target, name = isa.target, text(isa.name)
    rounding = flags(*(mode in target.rounding_modes for mode in DefaultFloatRoundingMode.members().values()))
    return {
        IsaInfo.NAME_LENGTH: u32(len(name)),  # Clients count on the NUL being included.
        IsaInfo.NAME: name,
        IsaInfo.CALL_CONVENTION_COUNT: u32(1),
        IsaInfo.CALL_CONVENTION_INFO_WAVEFRONT_SIZE: u32(target.wavefront_size),
        IsaInfo.CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT: u32(target.waves_per_unit),
        IsaInfo.MACHINE_MODELS: flags(*(model == MachineModel.LARGE for model in MachineModel.members().values())),
        IsaInfo.PROFILES: flags(*(profile in target.accepted_profiles for profile in Profile.members().values())),
        IsaInfo.DEFAULT_FLOAT_ROUNDING_MODES: rounding,
        IsaInfo.BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: rounding,
        IsaInfo.FAST_F16_OPERATION: flags(True),
        IsaInfo.WORKGROUP_MAX_DIM: u16(target.group_limit) * 3,
        IsaInfo.WORKGROUP_MAX_SIZE: u32(target.group_limit),
        IsaInfo.GRID_MAX_DIM: u32(target.grid_limit) * 3,
        IsaInfo.GRID_MAX_SIZE: u64(2**64 - 1),
        IsaInfo.FBARRIER_MAX_SIZE: u32(target.fbarrier_limit),
    }


def _exception_policies(target: Target, profile: int) -> bytes:
    """The base profile has none."""
    is_full = profile == Profile.FULL and profile in target.accepted_profiles
    return u16(ExceptionPolicy.BREAK | ExceptionPolicy.DETECT if is_full else 0)
