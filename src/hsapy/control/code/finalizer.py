"""The finalizer extension. It checks and links; kernels are compiled when they are first dispatched."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...abi.extensions.finalizer import ControlDirectives, FinalizerCallConvention, FinalizerStatus, ProgramInfo
from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...abi.hsa.code_objects import CodeObjectType
from ...abi.hsa.system import MachineModel, Profile
from ...compiler.hsail.brig import container, names
from ...compiler.hsail.brig.errors import HsailError
from ...compiler.hsail.link import errors
from ...compiler.hsail.link.controls import BREAK, DETECT, Controls
from ...compiler.hsail.link.finalized import ROUNDINGS, Finalized, Options
from ...compiler.hsail.link.program import Program
from ...compiler.hsail.link.serialized import serialize
from ...compiler.hsail.load import load_module
from ..agents.topology import Isa
from ..answers import reply, u32
from ..calls import Address, Signed, serves
from ..client import Client
from ..errors import HsaError, require
from ..resources import Resource
from . import formats, hsail
from .code_objects import OpenCodeObject

_STATUSES: dict[type[HsailError], int] = {
    errors.IncompatibleModuleError: FinalizerStatus.INCOMPATIBLE_MODULE,
    errors.SymbolMismatchError: FinalizerStatus.SYMBOL_MISMATCH,
    errors.DirectiveMismatchError: FinalizerStatus.DIRECTIVE_MISMATCH,
    errors.LinkError: FinalizerStatus.FINALIZATION_FAILED,
}


class OpenProgram(Resource):
    """What an `hsa_ext_program_t` names."""

    invalid = FinalizerStatus.INVALID_PROGRAM

    def __init__(self, machine_model: int, profile: int, rounding: int) -> None:
        super().__init__()
        self.machine_model = machine_model
        self.profile = profile
        self.rounding = rounding
        self.linked = Program(names.PROFILES[profile], names.MACHINE_MODELS[machine_model])
        self.modules: dict[int, bytes] = {}  # By their addresses in the client.


@serves
def hsa_ext_program_create(
    client: Client,
    machine_model: MachineModel,
    profile: Profile,
    rounding: DefaultFloatRoundingMode,
    options: int,
    result: Address,
) -> None:
    client.write_word(result, OpenProgram(machine_model, profile, rounding).handle)


@serves
def hsa_ext_program_destroy(client: Client, program: OpenProgram) -> None:
    program.retire()


@serves
def hsa_ext_program_add_module(client: Client, program: OpenProgram, address: int) -> None:
    require(address not in program.modules, FinalizerStatus.MODULE_ALREADY_INCLUDED)
    with _as_status():
        header = _read_mapped(client, address, container.HEADER_SIZE)
        data = _read_mapped(client, address, container.module_size(header))
        program.linked.add(load_module(data, f"the module at {address:#x}"))
    program.modules[address] = data


@serves
def hsa_ext_program_iterate_modules(client: Client, program: OpenProgram, callback: Address, data: int) -> None:
    client.iterate(callback, data, list(program.modules), program.handle)


@serves
def hsa_ext_program_get_info(client: Client, program: OpenProgram, attribute: int, value: Address) -> None:
    answers = {
        ProgramInfo.MACHINE_MODEL: u32(program.machine_model),
        ProgramInfo.PROFILE: u32(program.profile),
        ProgramInfo.DEFAULT_FLOAT_ROUNDING_MODE: u32(program.rounding),
    }
    reply(client, answers, attribute, value)


@serves
def hsa_ext_program_finalize(
    client: Client,
    program: OpenProgram,
    isa: Isa,
    call_convention: Signed,
    directives: Address,
    options: int,
    kind: CodeObjectType,
    result: Address,
) -> None:
    require(call_convention in (FinalizerCallConvention.AUTO, 0))
    controls = _controls(client.read_structs(ControlDirectives, directives, 1)[0])
    rounding = ROUNDINGS[program.rounding]
    chosen = Options(isa.target.isa, isa.target.wavefront_size, program.linked.profile, rounding, controls)
    payload = serialize(list(program.modules.values()), chosen)
    with _as_status():
        code = hsail.describe(Finalized(program.linked, chosen), payload)
    client.write_word(result, OpenCodeObject(formats.wrap("hsail", payload), code=code).handle)


@contextmanager
def _as_status() -> Iterator[None]:
    try:
        yield
    except HsailError as error:
        raise HsaError(_STATUSES.get(type(error), FinalizerStatus.INVALID_MODULE), str(error)) from None


def _read_mapped(client: Client, address: int, size: int) -> bytes:
    """Ask first, since a failed read ends the call with a status that does not blame the module."""
    if not client.helper("core_can_read", address, size):
        raise HsailError(f"there is no module of {size} bytes at {address:#x}")
    return client.read(address, size)


def _controls(given: ControlDirectives) -> Controls:
    """A field must be 0 unless the mask has its bit, so one that is not counts even if the bit was forgotten."""
    group = given.required_workgroup_size
    operands = {
        BREAK: (given.break_exceptions_mask,),
        DETECT: (given.detect_exceptions_mask,),
        "maxdynamicgroupsize": (given.max_dynamic_group_size,),
        "maxflatgridsize": (given.max_flat_grid_size,),
        "maxflatworkgroupsize": (given.max_flat_workgroup_size,),
        "requireddim": (given.required_dim,),
        "requiredgridsize": tuple(given.required_grid_size),
        "requiredworkgroupsize": (group.x, group.y, group.z),
        "requirenopartialworkgroups": (),
    }
    mask = given.control_directives_mask
    return {name: values for name, values in operands.items() if any(values) or mask >> names.CONTROLS.index(name) & 1}
