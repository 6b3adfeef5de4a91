"""What the native core asks, so that it can serve queues by itself."""

from .. import settings
from ..abi import wire
from ..abi.hsa.system import Status
from ..cores import usable_cores
from .agents import topology
from .calls import serves
from .client import Client
from .errors import HsaError, require


@serves
def hsapy_describe_system(client: Client) -> None:
    client.helper_later("core_set_workers", settings.threads(), usable_cores())
    if deadline := settings.deadline():
        client.helper("core_watch_deadline", deadline)
    if seconds := settings.dispatch_timeout():
        client.helper("core_limit_dispatches", int(seconds * wire.TIMESTAMP_HZ))
    if settings.checking() and not client.helper("core_open_checks", settings.seed()) & 0xFF:
        raise HsaError(Status.ERROR_OUT_OF_RESOURCES, "checks need 24 TiB of address space; is `ulimit -v` set?")
    if settings.trace_folder():
        from . import recording

        recording.start(client)
    if gpu := topology.real_gpu():
        from .nvidia import driver

        context = driver.open_gpu(client, gpu)
    plain_pools = not gpu and not settings.checking()
    for agent in topology.agents():
        target = agent.target
        units = agent.compute_units if agent.runs_kernels else 0
        limits = (target.group_limit, target.oversize_status, target.queue_min_size, target.queue_max_size)
        client.helper_later("core_add_agent", agent.handle, units, target.wavefront_size, *limits, target.copy_engines)
        client.helper_later("core_set_memory", agent.handle, agent.memory)
        for pool in agent.pools:
            if pool.is_global:
                client.helper_later("core_add_pool", pool.handle, agent.handle, pool.flags, plain_pools)
    if gpu:
        driver.attach(client, gpu, context)


@serves
def hsapy_check_region(client: Client, region: int) -> None:
    require(any(pool.handle == region for pool in topology.Pool.live()), Status.ERROR_INVALID_REGION)
