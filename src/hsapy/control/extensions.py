"""Which extensions exist, and their tables of functions."""

from ..abi.amd.queues import PROFILER_1_00
from ..abi.extensions import finalizer, images, loader
from ..abi.hsa.system import Extension, Status
from ..abi.model import Table
from . import warm_up
from .agents.topology import Agent, system_extensions
from .answers import flags, u16, u64
from .calls import Address, Size, serves
from .client import Client
from .errors import require

MAJOR = 1  # Of every extension.

# An extension's tables, by minor version. Each begins with the one before it.
TABLES: dict[int, tuple[Table, ...]] = {
    Extension.FINALIZER: (finalizer.FINALIZER_1_00,),
    Extension.IMAGES: (images.IMAGES_1_00, images.IMAGES_1),
    Extension.AMD_PROFILER: (PROFILER_1_00,),
    Extension.AMD_LOADER: (loader.LOADER_1_00, loader.LOADER_1_01, loader.LOADER_1_02, loader.LOADER_1_03),
}

_NAMES = {value: name for name, value in Extension.constants().items() if "FIRST" not in name and "LAST" not in name}


@serves
def hsa_extension_get_name(client: Client, extension: Extension, name: Address) -> None:
    client.write_word(name, client.constant(_NAMES[extension]))


@serves
def hsa_system_extension_supported(
    client: Client, extension: Extension, major: int, minor: int, result: Address
) -> None:
    client.write(result, flags(minor in _minor_versions(system_extensions(), extension, major)))


@serves
def hsa_agent_extension_supported(
    client: Client, extension: Extension, agent: Agent, major: int, minor: int, result: Address
) -> None:
    client.write(result, flags(minor in _minor_versions(agent.target.extensions, extension, major)))


@serves
def hsa_system_major_extension_supported(
    client: Client, extension: Extension, major: int, minor: Address, result: Address
) -> None:
    _report_latest(client, _minor_versions(system_extensions(), extension, major), minor, result)


@serves
def hsa_agent_major_extension_supported(
    client: Client, extension: Extension, agent: Agent, major: int, minor: Address, result: Address
) -> None:
    _report_latest(client, _minor_versions(agent.target.extensions, extension, major), minor, result)


@serves
def hsa_system_get_extension_table(
    client: Client, extension: Extension, major: int, minor: int, table: Address
) -> None:
    tables = _tables(extension, major)
    require(minor < len(tables))
    client.write(table, _addresses(client, tables[minor]))


@serves
def hsa_system_get_major_extension_table(
    client: Client, extension: Extension, major: int, length: Size, table: Address
) -> None:
    client.write(table, _addresses(client, _tables(extension, major)[-1])[:length])
    if extension == Extension.AMD_LOADER:
        warm_up.expect_amd_code()


def _minor_versions(supported: tuple[int, ...], extension: int, major: int) -> range:
    if extension not in supported or major != MAJOR:
        return range(0)
    return range(len(TABLES[extension]) if extension in TABLES else 1)


def _report_latest(client: Client, versions: range, minor: int, result: int) -> None:
    if versions:
        client.write(minor, u16(versions[-1]))
    client.write(result, flags(versions))


def _tables(extension: int, major: int) -> tuple[Table, ...]:
    require(extension in TABLES and major == MAJOR, Status.ERROR)
    return TABLES[extension]


def _addresses(client: Client, table: Table) -> bytes:
    return u64(*(client.functions[function.name] for function in table.functions))
