"""The functions that ask about agents and their caches."""

from ...abi.amd.agents import CoherencyType
from ...abi.hsa.agents import CacheInfo
from ...abi.hsa.system import Status
from ...abi.records import Topic
from ..answers import characters, reply, reply_for_good, text, u32
from ..calls import Address, on_shut_down, serves
from ..client import Client
from ..errors import require
from .attributes import agent_attributes
from .topology import Agent, Cache, agents

_coherency: dict[Agent, int] = {}  # Only remembered: memory is coherent either way.


@serves
def hsa_iterate_agents(client: Client, callback: Address, data: int) -> None:
    client.iterate(callback, data, (agent.handle for agent in agents()))


@serves
def hsa_agent_get_info(client: Client, agent: Agent, attribute: int, value: Address) -> None:
    reply_for_good(client, Topic.AGENT, agent.handle, agent_attributes(agent), attribute, value)


@serves
def hsa_agent_iterate_caches(client: Client, agent: Agent, callback: Address, data: int) -> None:
    client.iterate(callback, data, (cache.handle for cache in agent.caches))


@serves
def hsa_cache_get_info(client: Client, cache: Cache, attribute: int, value: Address) -> None:
    answers = {
        CacheInfo.NAME_LENGTH: u32(len(characters(cache.name))),
        CacheInfo.NAME: text(cache.name),
        CacheInfo.LEVEL: bytes([cache.level]),
        CacheInfo.SIZE: u32(cache.size),
    }
    reply(client, answers, attribute, value)


@serves
def hsa_amd_coherency_get_type(client: Client, agent: Agent, kind: Address) -> None:
    require(agent.runs_kernels, Status.ERROR_INVALID_AGENT)
    client.write(kind, u32(_coherency.get(agent, CoherencyType.COHERENT)))


@serves
def hsa_amd_coherency_set_type(client: Client, agent: Agent, kind: CoherencyType) -> None:
    require(agent.runs_kernels, Status.ERROR_INVALID_AGENT)
    _coherency[agent] = kind


@on_shut_down
def _forget_coherency(client: Client) -> None:
    _coherency.clear()
