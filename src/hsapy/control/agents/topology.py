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
    Grain.EXTENDED_SCOPE_FINE_GRAINED,
    Grain.FINE_GRAINED | Grain.KERNARG_INIT,
    Grain.COARSE_GRAINED,
)
_GROUP_POOL = 0
_DEVICE_POOLS = (Grain.COARSE_GRAINED, Grain.EXTENDED_SCOPE_FINE_GRAINED, Grain.FINE_GRAINED, _GROUP_POOL)


class Part(Resource):
    permanent = True


class Wavefront(Part):
    invalid = Status.ERROR_INVALID_WAVEFRONT

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size


class Isa(Part):
    invalid = Status.ERROR_INVALID_ISA

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target
        self.wavefront = Wavefront(target.wavefront_size)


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

    def __init__(self, owner: "Agent", flags: int) -> None:
        super().__init__()
        self.owner = owner
        self.flags = flags
        self.is_global = flags != _GROUP_POOL
        self.size = owner.memory if self.is_global else owner.target.group_memory
        self.is_system = not owner.runs_kernels
        self.largest_allocation = self.size if self.is_global else 0
        self.granule = PAGE if self.is_global else 0
        self.recommended_granule = HUGE_PAGE if self.is_global and not self.is_system else self.granule


class Agent(Part):
    invalid = Status.ERROR_INVALID_AGENT

    def __init__(self, node: int, target: Target) -> None:
        super().__init__()
        self.node = node
        self.target = target
        self.runs_kernels = bool(target.isa)
        self.has_images = Extension.IMAGES in target.extensions
        self.isa = ISAS.get(target.isa)
        self.compute_units = (self.runs_kernels and settings.compute_units()) or target.compute_units
        self.memory = ((self.runs_kernels and settings.memory()) or target.memory) // PAGE * PAGE
        self.memory_used = 0
        self.caches = [Cache(target.name, level, size) for level, size in enumerate(target.caches, 1)]
        self.pools = [Pool(self, flags) for flags in (_DEVICE_POOLS if self.runs_kernels else _HOST_POOLS)]

    @property
    def regions(self) -> list[Pool]:
        """Unlike pools, an agent's regions take in the system's memory."""
        return self.pools + host().pools if self.runs_kernels else self.pools

    @classmethod
    def read_array(cls, client: Client, address: int, count: int) -> "list[Agent]":
        return [cls.find(handle) for handle in client.read_words(address, count)]


ISAS = {name: Isa(target) for name, target in TARGETS.items() if name == target.isa}
_agents: list[Agent] = []


def agents() -> list[Agent]:
    """The host, and then the kernel agents."""
    if not _agents:
        names = settings.agents()
        if not TARGETS.keys() >= set(names) or len(names) > AGENT_LIMIT:
            raise settings.SettingError("HSAPY_AGENTS", f"a list of up to {AGENT_LIMIT} of: {', '.join(TARGETS)}")
        _agents.extend([Agent(node, target) for node, target in enumerate([Host(), *map(TARGETS.__getitem__, names)])])
    return _agents


def host() -> Agent:
    return agents()[0]


def system_extensions() -> tuple[int, ...]:
    return tuple({Extension.AMD_LOADER}.union(*(agent.target.extensions for agent in agents())))
