"""Start, end, and what is true of the whole system. The core counts the calls of `hsa_init`."""

from .. import settings
from ..abi import wire
from ..abi.amd.system import InterfaceVersion
from ..abi.hsa.system import Endianness, MachineModel, Status, SystemInfo
from . import resources
from .agents import topology
from .answers import bit_set, flags, reply, u16, u32, u64
from .calls import SHUT_DOWN_STEPS, Address, serves
from .client import Client
from .errors import HsaError


@serves
def hsa_init(client: Client) -> None:
    try:
        settings.check()
        topology.agents()
        if settings.checking():
            from .checks.ledger import read_suppressions

            read_suppressions()
    except settings.SettingError as error:
        raise HsaError(Status.ERROR, str(error)) from error


@serves
def hsa_shut_down(client: Client) -> None:
    for step in list(SHUT_DOWN_STEPS):
        step(client)
    resources.retire_all()


@serves
def hsa_system_get_info(client: Client, attribute: int, value: Address) -> None:
    if attribute == SystemInfo.HSA_AMD_SYSTEM_INFO_BUILD_VERSION:
        client.write_word(value, client.constant("hsapy"))
        return
    answers = {  # The core answers TIMESTAMP.
        SystemInfo.VERSION_MAJOR: u16(1),
        SystemInfo.VERSION_MINOR: u16(1),
        SystemInfo.TIMESTAMP_FREQUENCY: u64(wire.TIMESTAMP_HZ),
        SystemInfo.SIGNAL_MAX_WAIT: u64(2**64 - 1),
        SystemInfo.ENDIANNESS: u32(Endianness.LITTLE),
        SystemInfo.MACHINE_MODEL: u32(MachineModel.LARGE),
        SystemInfo.EXTENSIONS: bit_set(topology.system_extensions(), 128),
        SystemInfo.HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED: flags(True),
        SystemInfo.HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT: flags(topology.xnack_enabled()),
        SystemInfo.HSA_AMD_SYSTEM_INFO_MWAITX_ENABLED: flags(False),
        SystemInfo.HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED: flags(True),
        SystemInfo.HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: flags(True),
        SystemInfo.HSA_AMD_SYSTEM_INFO_XNACK_ENABLED: flags(topology.xnack_enabled()),
        SystemInfo.HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR: u16(InterfaceVersion.MAJOR),
        SystemInfo.HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR: u16(InterfaceVersion.MINOR),
    }
    reply(client, answers, attribute, value)
