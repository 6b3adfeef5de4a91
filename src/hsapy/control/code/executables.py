"""The functions that build executables and ask about their symbols."""

from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...abi.hsa.executables import ExecutableInfo, ExecutableState, ExecutableSymbolInfo
from ...abi.hsa.system import Profile, Status
from ...abi.records import Topic
from ..agents.topology import Agent
from ..answers import remember, reply, reply_for_good, u32, u64
from ..calls import Address, serves
from ..client import Client
from ..errors import HsaError
from . import formats
from .code_objects import OpenCodeObject
from .linking import Definition, Executable
from .model import IndirectFunction, Kernel, Variable, full_name
from .readers import Reader, Storage
from .symbols import symbol_attributes

_ADDRESS_ATTRIBUTES = {
    Variable: ExecutableSymbolInfo.VARIABLE_ADDRESS,
    Kernel: ExecutableSymbolInfo.KERNEL_OBJECT,
    IndirectFunction: ExecutableSymbolInfo.INDIRECT_FUNCTION_OBJECT,
}


@serves
def hsa_executable_create(
    client: Client, profile: Profile, state: ExecutableState, options: int, result: Address
) -> None:
    client.write_word(result, Executable(profile, frozen=state == ExecutableState.FROZEN).handle)


@serves
def hsa_executable_create_alt(
    client: Client, profile: Profile, rounding: DefaultFloatRoundingMode, options: int, result: Address
) -> None:
    client.write_word(result, Executable(profile, rounding).handle)


@serves
def hsa_executable_destroy(client: Client, executable: Executable) -> None:
    executable.destroy(client)


@serves
def hsa_executable_load_code_object(
    client: Client, executable: Executable, agent: Agent, code_object: OpenCodeObject
) -> None:
    isa = agent.target.isa
    code = code_object.code if code_object.code.isa == isa else formats.read(code_object.image, isa)
    executable.load(client, code, agent, Storage(len(code_object.image), address=code_object.address))


@serves
def hsa_executable_load_agent_code_object(
    client: Client, executable: Executable, agent: Agent, reader: Reader, options: int, result: int
) -> None:
    _load(client, executable, agent, reader, result)


@serves
def hsa_executable_load_program_code_object(
    client: Client, executable: Executable, reader: Reader, options: int, result: int
) -> None:
    _load(client, executable, None, reader, result)


@serves
def hsa_executable_freeze(client: Client, executable: Executable) -> None:
    executable.freeze(client)


@serves
def hsa_executable_get_info(client: Client, executable: Executable, attribute: int, value: Address) -> None:
    answers = {
        ExecutableInfo.PROFILE: u32(executable.profile),
        ExecutableInfo.STATE: u32(ExecutableState.FROZEN if executable.frozen else ExecutableState.UNFROZEN),
        ExecutableInfo.DEFAULT_FLOAT_ROUNDING_MODE: u32(executable.rounding),
    }
    reply(client, answers, attribute, value)


@serves
def hsa_executable_global_variable_define(client: Client, executable: Executable, name: str, address: int) -> None:
    executable.define(Variable(name, None, size=0, alignment=0, program_allocation=True), address, None)


@serves
def hsa_executable_agent_global_variable_define(
    client: Client, executable: Executable, agent: Agent, name: str, address: int
) -> None:
    executable.define(Variable(name, None, size=0, alignment=0), address, agent)


@serves
def hsa_executable_readonly_variable_define(
    client: Client, executable: Executable, agent: Agent, name: str, address: int
) -> None:
    executable.define(Variable(name, None, size=0, alignment=0, readonly_segment=True), address, agent)


@serves
def hsa_executable_validate(client: Client, executable: Executable, result: Address) -> None:
    client.write(result, u32(len(executable.undefined_names())))


@serves
def hsa_executable_validate_alt(client: Client, executable: Executable, options: int, result: Address) -> None:
    hsa_executable_validate(client, executable, result)


@serves
def hsa_executable_get_symbol(
    client: Client, executable: Executable, module: str | None, name: str, agent: int, convention: int, result: Address
) -> None:
    # The agent is ignored for a program-allocation variable, so it need not be a real one.
    name = full_name(name, module)
    _give(client, executable.look_up(name, None) or executable.look_up(name, Agent.find(agent)), result)


@serves
def hsa_executable_get_symbol_by_name(
    client: Client, executable: Executable, name: str, agent: int, result: Address
) -> None:
    _give(client, executable.look_up(name, Agent.find(client.read_word(agent)) if agent else None), result)


@serves
def hsa_executable_symbol_get_info(client: Client, definition: Definition, attribute: int, value: Address) -> None:
    linked = definition.load is None or definition.load.executable.frozen
    answers = symbol_attributes(definition.symbol, defined=True) | {
        ExecutableSymbolInfo.AGENT: u64(definition.agent.handle if definition.agent else 0),
        _ADDRESS_ATTRIBUTES[type(definition.symbol)]: u64(definition.address if linked else 0),
    }
    if linked:
        reply_for_good(client, Topic.SYMBOL, definition.handle, answers, attribute, value)
    else:
        reply(client, answers, attribute, value)


@serves
def hsa_executable_iterate_symbols(client: Client, executable: Executable, callback: Address, data: int) -> None:
    handles = [each.handle for each in executable.listed]
    if executable.frozen:
        remember(client, Topic.LISTING, executable.handle, {0: u64(*handles)})
    client.iterate(callback, data, handles, executable.handle)


@serves
def hsa_executable_iterate_agent_symbols(
    client: Client, executable: Executable, agent: Agent, callback: Address, data: int
) -> None:
    client.iterate(callback, data, _symbols_of(executable, agent), executable.handle, agent.handle)


@serves
def hsa_executable_iterate_program_symbols(
    client: Client, executable: Executable, callback: Address, data: int
) -> None:
    client.iterate(callback, data, _symbols_of(executable, None), executable.handle)


def _load(client: Client, executable: Executable, agent: Agent | None, reader: Reader, result: int) -> None:
    code = formats.read(reader.image, agent.target.isa if agent else "")
    load = executable.load(client, code, agent, reader.storage)
    if result:
        client.write_word(result, load.handle)


def _give(client: Client, definition: Definition | None, result: int) -> None:
    if not definition:
        raise HsaError(Status.ERROR_INVALID_SYMBOL_NAME)
    client.write_word(result, definition.handle)


def _symbols_of(executable: Executable, agent: Agent | None) -> list[int]:
    return [definition.handle for definition in executable.listed if definition.agent is agent]
