"""Code objects as HSA 1.0 hands them around: finalized or deserialized, and then asked about."""

from ...abi.hsa.code_objects import CodeObjectInfo, CodeObjectType
from ...abi.hsa.system import MachineModel, Profile, Status
from ..agents.topology import find_isa
from ..answers import reply, text, u32, u64
from ..calls import Address, Size, serves
from ..client import Client
from ..errors import require
from ..resources import Resource
from . import formats
from .model import CodeObject, Symbol, full_name, is_listed
from .symbols import is_definition, symbol_attributes


class CodeSymbol(Resource):
    invalid = Status.ERROR_INVALID_CODE_SYMBOL

    def __init__(self, symbol: Symbol) -> None:
        super().__init__()
        self.symbol = symbol


class OpenCodeObject(Resource):
    """What an `hsa_code_object_t` names. A finalizer, which has just made `image`, need not have it read again."""

    invalid = Status.ERROR_INVALID_CODE_OBJECT

    def __init__(self, image: bytes, address: int = 0, code: CodeObject | None = None) -> None:
        self.code = code or formats.read(image)
        super().__init__()
        self.image = image
        self.address = address  # Where the client had the image, if it ever did.
        listed = filter(is_listed, self.code.symbols)
        self.symbols = {full_name(symbol.name, symbol.module): CodeSymbol(symbol) for symbol in listed}


@serves
def hsa_code_object_serialize(
    client: Client,
    code_object: OpenCodeObject,
    allocate: Address,
    allocate_data: int,
    options: int,
    serialized: Address,
    size: Address,
) -> None:
    client.call_for_status(allocate, len(code_object.image), allocate_data, serialized)
    address = client.read_word(serialized)
    require(address, Status.ERROR_OUT_OF_RESOURCES)
    client.write(address, code_object.image)
    client.write_word(size, len(code_object.image))


@serves
def hsa_code_object_deserialize(client: Client, serialized: Address, size: Size, options: int, result: Address) -> None:
    client.write_word(result, OpenCodeObject(client.read(serialized, size), serialized).handle)


@serves
def hsa_code_object_destroy(client: Client, code_object: OpenCodeObject) -> None:
    for resource in (code_object, *code_object.symbols.values()):
        resource.retire()


@serves
def hsa_code_object_get_info(client: Client, code_object: OpenCodeObject, attribute: int, value: Address) -> None:
    code = code_object.code
    isa = find_isa(code.isa)
    answers = {
        CodeObjectInfo.VERSION: text(code.version, 64),
        CodeObjectInfo.TYPE: u32(CodeObjectType.PROGRAM),
        CodeObjectInfo.ISA: u64(isa.handle if isa else 0),
        CodeObjectInfo.MACHINE_MODEL: u32(MachineModel.LARGE),
        CodeObjectInfo.PROFILE: u32(Profile.BASE if code.profile is None else code.profile),
        CodeObjectInfo.DEFAULT_FLOAT_ROUNDING_MODE: u32(code.rounding),
    }
    reply(client, answers, attribute, value)


@serves
def hsa_code_object_get_symbol(client: Client, code_object: OpenCodeObject, name: str, result: Address) -> None:
    hsa_code_object_get_symbol_from_name(client, code_object, None, name, result)


@serves
def hsa_code_object_get_symbol_from_name(
    client: Client, code_object: OpenCodeObject, module: str | None, name: str, result: Address
) -> None:
    name = full_name(name, module)
    require(name in code_object.symbols, Status.ERROR_INVALID_SYMBOL_NAME)
    client.write_word(result, code_object.symbols[name].handle)


@serves
def hsa_code_object_iterate_symbols(client: Client, code_object: OpenCodeObject, callback: Address, data: int) -> None:
    client.iterate(callback, data, (symbol.handle for symbol in code_object.symbols.values()), code_object.handle)


@serves
def hsa_code_symbol_get_info(client: Client, found: CodeSymbol, attribute: int, value: Address) -> None:
    reply(client, symbol_attributes(found.symbol, is_definition(found.symbol)), attribute, value)
