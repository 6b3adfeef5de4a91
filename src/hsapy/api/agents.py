"""Agents."""

from __future__ import annotations  # For `inspect.signature`: some types are imported only for mypy.

import contextvars
import ctypes
import functools
from typing import TYPE_CHECKING, Any, Self

from hsapy.abi.hsa import agents as abi
from hsapy.abi.hsa.system import Profile
from hsapy.api import library

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from hsapy.api.device_arrays import DeviceArray
    from hsapy.api.memory import Buffer
    from hsapy.api.queues import Queue

# The agents of the enclosing `with` blocks, innermost first.
entered: contextvars.ContextVar[tuple[Agent, ...]] = contextvars.ContextVar("hsapy agents", default=())


class Agent:
    """Something that runs packets. Inside `with agent:`, kernels that are called run on it."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.channels: list[Any] = []  # For calls of kernels.

    def _info(self, attribute: int, layout: str = "I") -> Any:
        return library.get(abi.hsa_agent_get_info, self.handle, attribute, layout=layout)

    def _text(self, attribute: int) -> str:
        return str(self._info(attribute, "64s").partition(b"\0")[0].decode())

    @functools.cached_property
    def isa(self) -> str:
        """What it reports as its name, such as "gfx1100"."""
        return self._text(abi.AgentInfo.NAME)

    @functools.cached_property
    def runs_kernels(self) -> bool:
        return bool(self._info(abi.AgentInfo.FEATURE) & abi.AgentFeature.KERNEL_DISPATCH)

    @functools.cached_property
    def name(self) -> str:
        """As HSAPY_AGENTS spells it, or "host"."""
        from hsapy import settings

        if not self.runs_kernels:
            return "host"
        return settings.agents()[[each for each in agents() if each.runs_kernels].index(self)].partition(":")[0]

    @property
    def is_real(self) -> bool:
        """Whether it is a GPU, with memory that the host cannot reach."""
        return self.name == "nvidia"

    @property
    def product(self) -> str:
        from hsapy.abi.amd.agents import AmdAgentInfo

        return self._text(AmdAgentInfo.PRODUCT_NAME)

    @property
    def profile(self) -> str:
        return "full" if self._info(abi.AgentInfo.PROFILE) == Profile.FULL else "base"

    @property
    def wave_size(self) -> int:
        return int(self._info(abi.AgentInfo.WAVEFRONT_SIZE))

    @property
    def compute_units(self) -> int:
        from hsapy.abi.amd.agents import AmdAgentInfo

        return int(self._info(AmdAgentInfo.COMPUTE_UNIT_COUNT))

    def queue(self, *, priority: str = "normal", size: int = 1024, ordered: bool = True) -> Queue:
        """A new queue. Unless `ordered`, its launches may overlap, and only `after=` and barriers order them."""
        from hsapy.api.queues import Queue

        return Queue(self, priority=priority, size=size, ordered=ordered)

    def allocate(self, shape: int | tuple[int, ...], dtype: DTypeLike = "u1") -> Buffer | DeviceArray:
        """Uninitialised memory from the agent's own pool."""
        from hsapy.api.memory import Buffer

        buffer = Buffer(self, shape, dtype)
        return buffer.on_device() if self.is_real else buffer

    def __enter__(self) -> Self:
        entered.set((self, *entered.get()))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[1:])

    def __repr__(self) -> str:
        return f"<hsapy.Agent {self.name}: {self.product}, {self.profile} profile>"


@functools.lru_cache(maxsize=1)
def _agents_of(session: object) -> tuple[Agent, ...]:
    library.start()
    return tuple(map(Agent, library.collect(abi.hsa_iterate_agents)))


def agents() -> tuple[Agent, ...]:
    """The host, and then the agents that HSAPY_AGENTS names. The first call starts the runtime."""
    with library.lock:
        return _agents_of(library.session)


def agent(name: str | Agent | None = None, index: int = 0) -> Agent:
    """The agent of that name; by default that of the enclosing `with`, or else the first that runs kernels."""
    chosen = entered.get()[0] if name is None and entered.get() else name
    if isinstance(chosen, Agent):
        if chosen not in agents():
            raise ValueError("the agent belongs to the parent process")
        return chosen
    found = [each for each in agents() if (each.runs_kernels if name is None else each.name == name)]
    if index not in range(len(found)):
        present = ", ".join(each.name for each in agents())
        wanted = f"{name!r} with index {index}" if index else repr(name)
        advice = (name == "nvidia" and _missing_driver()) or "set HSAPY_AGENTS before hsapy's first use"
        raise LookupError(f"there is no agent {wanted}, only {present}; {advice}")
    return found[index]


def _missing_driver() -> str:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        return f"NVIDIA's driver cannot be loaded ({error})"
    return ""
