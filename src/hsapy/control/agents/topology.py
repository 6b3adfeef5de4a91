"""The agents of this system with their pools, caches and ISAs. They are made once, and never change."""

from ... import settings
from ...abi.amd.pools import MemoryPoolGlobalFlag as Grain
from ...abi.amd.system import AmdStatus
from ...abi.hsa.system import Extension, Status
from ..client import Client
from ..linux import HUGE_PAGE, PAGE
from ..resources import Resource
from .targets import TARGETS, Host, Target

AGENT_LIMIT = 32

_HOST_POOLS = (
    Grain.FINE_GRAINED,
    Grain.FINE_GRAINED | Grain.EXTENDED_SCOPE_FINE_GRAINED,  # HIP 5 aborts on a pool that is neither fine nor coarse.
    Grain.FINE_GRAINED | Grain.KERNARG_INIT,
    Grain.COARSE_GRAINED,
)
_GROUP_POOL = 0
_DEVICE_POOLS = (Grain.COARSE_GRAINED, Grain.EXTENDED_SCOPE_FINE_GRAINED, Grain.FINE_GRAINED, _GROUP_POOL)
_REAL_POOLS = (Grain.COARSE_GRAINED, _GROUP_POOL)


class Part(Resource):
    permanent = True


class Wavefront(Part):
    invalid = Status.ERROR_INVALID_WAVEFRONT

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size


class Isa(Part):
    """A processor or a generic one, and the settings that it needs of some features, such as `xnack-`."""

    invalid = Status.ERROR_INVALID_ISA

    def __init__(self, target: Target, processor: str, features: tuple[str, ...]) -> None:
        super().__init__()
        self.target = target
        self.processor = processor
        self.features = features
        self.name = target.isa_prefix + ":".join((processor, *features))
        self.wavefront = Wavefront(target.wavefront_size)

    def runs(self, code: Isa) -> bool:
        return code.processor in (self.processor, self.target.generic_isa) and set(code.features) <= set(self.features)


class Cache(Part):
    invalid = Status.ERROR_INVALID_CACHE

    def __init__(self, owner: str, level: int, size: int) -> None:
        super().__init__()
        self.name = f"{owner} L{level}"
        self.level = level
        self.size = size


class Pool(Part):
    """A memory pool, which the core interface calls a region. An agent's global pools share its memory."""

    invalid = AmdStatus.ERROR_INVALID_MEMORY_POOL

    def __init__(self, owner: Agent, flags: int) -> None:
        super().__init__()
        self.owner = owner
        self.flags = flags
        self.is_global = flags != _GROUP_POOL
        self.size = owner.memory if self.is_global else owner.target.group_memory
        self.is_system = not owner.runs_kernels
        self.largest_allocation = self.size if self.is_global else 0
        self.is_real = self.is_global and owner.target.is_real
        self.granule = PAGE if self.is_global else 0
        self.recommended_granule = HUGE_PAGE if self.is_global and not self.is_system else self.granule


class Agent(Part):
    invalid = Status.ERROR_INVALID_AGENT

    def __init__(self, node: int, target: Target, isa: Isa | None = None) -> None:
        super().__init__()
        self.node = node
        self.target = target
        self.runs_kernels = bool(target.isa)
        self.has_images = Extension.IMAGES in target.extensions
        self.isa = isa
        self.compute_units = (self.runs_kernels and settings.compute_units()) or target.compute_units
        self.memory = ((self.runs_kernels and settings.memory()) or target.memory) // PAGE * PAGE
        self.caches = [Cache(target.name, level, size) for level, size in enumerate(target.caches, 1)]
        kinds = _REAL_POOLS if target.is_real else _DEVICE_POOLS if self.runs_kernels else _HOST_POOLS
        self.pools = [Pool(self, flags) for flags in kinds]

    def set_memory(self, size: int) -> None:
        """For a real GPU, once its driver has said."""
        self.memory = self.pools[0].size = self.pools[0].largest_allocation = size // PAGE * PAGE

    @property
    def shared_pool(self) -> Pool:
        """For what both the agent and the host use."""
        return host().pools[0] if self.target.is_real else self.pools[0]

    @property
    def regions(self) -> list[Pool]:
        """Unlike pools, an agent's regions take in the system's memory."""
        return self.pools + host().pools if self.runs_kernels else self.pools

    @classmethod
    def read_array(cls, client: Client, address: int, count: int) -> list[Agent]:
        return [cls.find(handle) for handle in client.read_words(address, count)]


_isas: dict[tuple[str, ...], Isa] = {}
_agents: list[Agent] = []


def find_isa(target_id: str) -> Isa | None:
    """The ISA that LLVM spells so, as in `gfx90a:xnack+`."""
    processor, *features = target_id.split(":")
    target = next((each for each in TARGETS.values() if processor in (each.isa, each.generic_isa or None)), None)
    if not target or not _are_features_of(target, features):
        return None
    key = (processor, *sorted(features))
    if key not in _isas:
        _isas[key] = Isa(target, processor, key[1:])
    return _isas[key]


def agents() -> list[Agent]:
    """The host, and then the kernel agents."""
    if not _agents:
        names = settings.agents()
        if len(names) > AGENT_LIMIT or not all(map(is_agent_name, names)):
            raise settings.SettingError("HSAPY_AGENTS", f"a list of up to {AGENT_LIMIT} of: {', '.join(TARGETS)}")
        if sum(TARGETS[name.partition(":")[0]].is_real for name in names) > 1:
            raise settings.SettingError("HSAPY_AGENTS", "a list that has nvidia at most once")
        _agents.extend([Agent(0, Host()), *(_kernel_agent(node, name) for node, name in enumerate(names, 1))])
    return _agents


def is_agent_name(name: str) -> bool:
    """Whether it is a target's name, with any settings of its features."""
    target, *features = name.split(":")
    return target in TARGETS and _are_features_of(TARGETS[target], features)


def host() -> Agent:
    return agents()[0]


def real_gpu() -> Agent | None:
    return next((agent for agent in agents() if agent.target.is_real), None)


def system_extensions() -> tuple[int, ...]:
    return tuple({Extension.AMD_LOADER}.union(*(agent.target.extensions for agent in agents())))


def xnack_enabled() -> bool:
    return all(agent.isa and "xnack+" in agent.isa.features for agent in agents()[1:])


def _are_features_of(target: Target, features: list[str]) -> bool:
    names = {feature[:-1] for feature in features if feature.endswith(("+", "-"))}
    return len(names) == len(features) and names <= {feature[:-1] for feature in target.features}


def _kernel_agent(node: int, name: str) -> Agent:
    target_name, *chosen = name.split(":")
    target = TARGETS[target_name]
    defaults = [each.replace("xnack-", "xnack+") if settings.xnack() else each for each in target.features]
    features = {feature[:-1]: feature for feature in (*defaults, *chosen)}
    return Agent(node, target, find_isa(":".join((target.isa, *features.values()))))
