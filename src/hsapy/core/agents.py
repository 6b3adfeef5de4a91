"""What the core needs to know of the agents. The control process tells it at each start."""

from collections.abc import Callable
from typing import Annotated, Final

from ..abi.amd.agents import AmdAgentInfo
from ..abi.hsa.system import Status
from ..abi.records import Topic
from .answers import recall_answer
from .c import NULL, Array, Inline, Struct, blank, nth, u32, u64, word
from .jobs import Job
from .tasks import reclaim_scratch
from .watches import lock, unlock
from .workers import submit


AGENT_LIMIT: Final = 64
SCRATCH_LIMIT_MOST: Final = 2**32
SCRATCH_LIMIT_DEFAULT: Final = 2**28


class Agent(Struct):
    handle: u64
    node: int
    memory: u64
    memory_used: u64
    compute_units: int  # 0 if it runs no kernels.
    wavefront_size: int
    group_limit: int
    oversize_status: u32  # For a work-group past that limit.
    queue_min_size: int
    queue_max_size: int
    copy_engines: int
    scratch_limit: u64
    is_gpu: bool  # A real one.
    start: Callable[[Job], None]  # Runs a dispatch. An agent that has no use for the workers calls `on_end` itself.


class Agents(Struct):
    count: int
    known: Annotated[Array[Inline[Agent]], AGENT_LIMIT]


agents = blank(Agents)


def core_add_agent(
    handle: u64,
    compute_units: int,
    wavefront_size: int,
    group_limit: int,
    oversize_status: int,
    queue_min: int,
    queue_max: int,
    engines: int,
) -> None:
    agent = nth(agents.known, agents.count)
    agent.handle = handle
    agent.node = agents.count
    agent.compute_units = compute_units
    agent.wavefront_size = wavefront_size
    agent.group_limit = group_limit
    agent.oversize_status = oversize_status
    agent.queue_min_size = queue_min
    agent.queue_max_size = queue_max
    agent.copy_engines = engines
    agent.scratch_limit = SCRATCH_LIMIT_DEFAULT
    agent.is_gpu = False
    agent.start = submit
    agents.count += 1


def core_set_memory(handle: u64, memory: u64) -> None:
    find_agent(handle).memory = memory
    find_agent(handle).memory_used = 0


def find_agent(handle: u64) -> Agent:
    for index in range(agents.count):
        if nth(agents.known, index).handle == handle:
            return nth(agents.known, index)
    return NULL


def find_kernel_agent(handle: u64) -> Agent:
    agent = find_agent(handle)
    return agent if agent and agent.compute_units else NULL


def hsa_amd_agent_set_async_scratch_limit(handle: u64, limit: u64) -> u32:
    agent = find_kernel_agent(handle)
    if not agent:
        return Status.ERROR_INVALID_AGENT
    if limit > SCRATCH_LIMIT_MOST:
        return Status.ERROR_INVALID_ARGUMENT
    lock()
    agent.scratch_limit = limit
    reclaim_scratch(False)
    unlock()
    return Status.SUCCESS


def hsa_agent_get_info(handle: u64, attribute: u32, value: Array[u64]) -> u64:
    agent = find_agent(handle)
    if agent and value and attribute == AmdAgentInfo.SCRATCH_LIMIT_MAX:
        value[0] = SCRATCH_LIMIT_MOST if agent.compute_units else 0
    elif agent and value and attribute == AmdAgentInfo.SCRATCH_LIMIT_CURRENT:
        value[0] = agent.scratch_limit if agent.compute_units else 0
    elif agent and value and attribute == AmdAgentInfo.MEMORY_AVAIL:
        value[0] = agent.memory - min(agent.memory_used, agent.memory)
    else:
        return recall_answer(Topic.AGENT, handle, attribute, word(value))
    return Status.SUCCESS
