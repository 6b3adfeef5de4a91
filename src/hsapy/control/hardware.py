"""What only a real GPU can do. Each function checks its arguments, and answers as for a device that lacks it."""

from ..abi.amd import preview
from ..abi.amd.system import AmdStatus
from ..abi.hsa.system import Status
from .agents.topology import Agent
from .calls import HANDLERS, Address, Handler, Size, serves
from .client import Client
from .errors import require


@serves
def hsa_amd_spm_acquire(client: Client, agent: Agent) -> int:
    require(agent.runs_kernels, Status.ERROR_INVALID_AGENT)
    return Status.ERROR


@serves
def hsa_amd_spm_release(client: Client, agent: Agent) -> int:
    return hsa_amd_spm_acquire(client, agent)


@serves
def hsa_amd_spm_set_dest_buffer(client: Client, agent: Agent) -> int:
    return hsa_amd_spm_acquire(client, agent)


@serves
def hsa_ven_amd_pcs_iterate_configuration(client: Client, agent: Agent, callback: Address) -> None:
    require(agent.runs_kernels, Status.ERROR_INVALID_AGENT)  # There is no configuration to visit.


@serves
def hsa_ven_amd_pcs_create(client: Client, agent: Agent) -> int:
    require(agent.runs_kernels, Status.ERROR_INVALID_AGENT)
    return Status.ERROR_INVALID_ARGUMENT  # The request matches no configuration.


@serves
def hsa_ven_amd_pcs_create_from_id(client: Client, identifier: int, agent: Agent) -> int:
    return hsa_ven_amd_pcs_create(client, agent)


@serves
def hsa_ven_amd_pcs_destroy(client: Client) -> int:
    return Status.ERROR_INVALID_ARGUMENT  # No session can exist.


@serves
def hsa_ven_amd_pcs_start(client: Client) -> int:
    return Status.ERROR_INVALID_ARGUMENT


@serves
def hsa_ven_amd_pcs_stop(client: Client) -> int:
    return Status.ERROR_INVALID_ARGUMENT


@serves
def hsa_ven_amd_pcs_flush(client: Client) -> int:
    return Status.ERROR_INVALID_ARGUMENT


@serves
def hsa_amd_interop_map_buffer(
    client: Client, count: Size, agents: Address, descriptor: int, flags: int, size: Address, pointer: Address
) -> int:
    require(flags == 0)
    Agent.read_array(client, agents, count)
    return Status.ERROR_INVALID_ARGUMENT  # No descriptor is that of a graphics buffer.


@serves
def hsa_amd_interop_unmap_buffer(client: Client) -> None:
    """Succeeds whatever the pointer, as on hardware."""


@serves
def hsa_amd_enable_logging(client: Client, flags: Address) -> None:
    """The only thing to log is the packets of the runtime's own copy kernels, and we have no such kernels."""


def _not_supported(client: Client) -> int:
    return AmdStatus.ERROR_NOT_SUPPORTED


HANDLERS.update(dict.fromkeys(preview.UNSUPPORTED, Handler(_not_supported, takes_turn=False)))
