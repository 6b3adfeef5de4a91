"""`hsapy info`"""

import json
from typing import Any

import click

from .. import settings
from ..abi import wire
from ..abi.amd.pools import MemoryPoolGlobalFlag
from ..abi.hsa.system import Profile
from ..control.agents.attributes import uuid
from ..control.agents.topology import Agent, Isa, Pool, agents, real_gpu
from ..paths import LIBRARY

Section = dict[str, Any]

_LABEL_WIDTH = 25
_BYTE_COUNTS = ("size", "alloc_granule", "alloc_recommended_granule", "alloc_alignment", "L1", "L2", "L3")
_LABELS = {"pools": "Pool", "isas": "ISA", "caches": "Cache Info", "system_timestamp_hz": "System Timestamp (Hz)"}


@click.command("info")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with sizes in bytes.")
@click.option("--targets", is_flag=True, help="Print only each AMD agent's target, as rocm_agent_enumerator does.")
def command(as_json: bool, targets: bool) -> None:
    """Show the agents, their memory pools and their ISAs."""
    settings.check()
    if targets:
        click.echo("".join(f"{agent.target.isa}\n" for agent in agents() if agent.target.vendor == "AMD"), nl=False)
        return
    if gpu := real_gpu():
        _ask_the_driver(gpu)
    system, described = _system(), [_agent(agent) for agent in agents()]
    if as_json:
        click.echo(json.dumps({"system": system, "agents": described}, indent=2))
        return
    lines = [*_banner("HSA System Attributes", "="), *_lines(system, 0), "", *_banner("HSA Agents", "=")]
    for number, agent in enumerate(described, 1):
        lines += [*_banner(f"Agent {number}", "*"), *_lines(agent, 1)]
    click.echo("\n".join([*lines, "*** Done ***"]))


def _ask_the_driver(gpu: Agent) -> None:
    """A real GPU's figures are known only to a runtime that has started."""
    from ..abi.amd.agents import AmdAgentInfo
    from ..abi.amd.pools import MemoryPoolInfo, hsa_amd_agent_iterate_memory_pools, hsa_amd_memory_pool_get_info
    from ..abi.hsa.agents import hsa_agent_get_info
    from ..api import agents as api
    from ..api.errors import HsaError
    from ..api.library import collect, get

    try:
        live = api.agent(gpu.target.name)
    except HsaError:
        raise SystemExit(1) from None  # The library has said why.
    gpu.target.product, gpu.compute_units = live.product, live.compute_units
    gpu.target.clock_mhz = get(hsa_agent_get_info, live.handle, AmdAgentInfo.MAX_CLOCK_FREQUENCY, layout="I")
    pool = collect(hsa_amd_agent_iterate_memory_pools, live.handle)[0]
    gpu.set_memory(get(hsa_amd_memory_pool_get_info, pool, MemoryPoolInfo.SIZE))


def _system() -> Section:
    return {
        "runtime_version": "1.1",
        "system_timestamp_hz": wire.TIMESTAMP_HZ,
        "machine_model": "LARGE",
        "library": str(LIBRARY),
        "threads": settings.threads(),
        "tier": settings.tier(),
        "cache_folder": settings.cache_dir(),
    }


def _agent(agent: Agent) -> Section:
    target = agent.target
    return {
        "name": target.isa or target.name,
        "uuid": uuid(agent),
        "marketing_name": target.product,
        "vendor_name": target.vendor,
        "feature": "KERNEL_DISPATCH" if agent.runs_kernels else "AGENT_DISPATCH",
        "profile": _profile(target.profile),
        "max_queue_number": target.queue_limit,
        "queue_min_size": target.queue_min_size,
        "queue_max_size": target.queue_max_size,
        "node": agent.node,
        "device_type": "GPU" if agent.runs_kernels else "CPU",
        "caches": {f"L{cache.level}": cache.size for cache in agent.caches},
        "compute_unit": agent.compute_units,
        "wavefront_size": target.wavefront_size,
        "pools": [_pool(pool) for pool in agent.pools],
        "isas": [_isa(agent.isa)] if agent.isa else [],
    }


def _pool(pool: Pool) -> Section:
    flags = [name.removesuffix("_INIT") for name, bit in MemoryPoolGlobalFlag.members().items() if pool.flags & bit]
    return {
        "segment": "GLOBAL" if pool.is_global else "GROUP",
        "flags": ", ".join(flags).replace("_", " "),
        "size": pool.size,
        "allocatable": pool.is_global,
        "alloc_granule": pool.granule,
        "alloc_recommended_granule": pool.recommended_granule,
        "alloc_alignment": pool.granule,
        "accessible_by_all": pool.is_system,
    }


def _isa(isa: Isa) -> Section:
    return {
        "name": isa.name,
        "profiles": ", ".join(map(_profile, isa.target.accepted_profiles)),
        "workgroup_max_size": isa.target.group_limit,
        "grid_max_size": isa.target.grid_limit,
    }


def _profile(profile: int) -> str:
    return "FULL_PROFILE" if profile == Profile.FULL else "BASE_PROFILE"


def _banner(title: str, rule: str) -> list[str]:
    return [rule * len(title), title, rule * len(title)]


def _lines(section: Section, depth: int) -> list[str]:
    indent, lines = "  " * depth, []
    for key, value in section.items():
        label = _LABELS.get(key, key.replace("_", " ").title())
        if isinstance(value, dict):
            lines += [f"{indent}{label}:", *_lines(value, depth + 1)]
        elif isinstance(value, list):
            lines.append(f"{indent}{label} Info:")
            for number, item in enumerate(value, 1):
                lines += [f"{indent}  {label} {number}", *_lines(item, depth + 2)]
        elif value != "":
            lines.append(f"{indent}{label + ': ':<{_LABEL_WIDTH}}{_shown(key, value)}")
    return lines


def _shown(key: str, value: Any) -> str:
    if key in _BYTE_COUNTS:
        return f"{value // 1024} KB"
    return str(value).upper() if isinstance(value, bool) else str(value)
