"""Pool memory and virtual memory, as NumPy arrays."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hsapy.abi.amd import pools, virtual
from hsapy.abi.hsa.system import AccessPermission
from hsapy.api import agents
from hsapy.api.agents import Agent
from hsapy.api.device_arrays import DeviceArray
from hsapy.api.library import Hold, Resource, call, collect, get

Array = np.ndarray[Any, Any]


class _Exporter:
    def __init__(self, address: int, size: int, owner: object) -> None:
        self.__array_interface__ = {"version": 3, "data": (address, False), "shape": (size,), "typestr": "|u1"}
        self.owner = owner


def bytes_at(address: int, size: int, owner: object = None) -> Array:
    """An array over memory. It and its views keep `owner` alive."""
    return np.asarray(_Exporter(address, size, owner))


def _pool_info(pool: int, attribute: int, layout: str) -> Any:
    return get(pools.hsa_amd_memory_pool_get_info, pool, attribute, layout=layout)


def _pool(agent: Agent) -> int:
    found = collect(pools.hsa_amd_agent_iterate_memory_pools, agent.handle)
    return next(pool for pool in found if _pool_info(pool, pools.MemoryPoolInfo.RUNTIME_ALLOC_ALLOWED, "?"))


def _size(size: int, granule: int = 1) -> int:
    if not 0 < operator.index(size) < 2**62 or size % granule:
        raise ValueError(f"the size must be a positive multiple of {granule}, not {size}")
    return operator.index(size)


class Buffer(Resource):
    """An allocation, which kernels take as they do an array. It is freed once it is closed and its views are gone."""

    def __init__(self, agent: Agent, shape: int | tuple[int, ...], dtype: DTypeLike = "u1") -> None:
        self.agent, self.dtype = agent, np.dtype(dtype)
        self.shape = tuple(map(operator.index, shape if isinstance(shape, tuple) else [shape]))
        if self.dtype.hasobject or min(self.shape, default=0) < 0:
            raise ValueError(f"cannot allocate {self.shape} elements of {self.dtype}")
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        address = get(pools.hsa_amd_memory_pool_allocate, _pool(agent), _size(self.nbytes or 1), 0)
        super().__init__(address, call, pools.hsa_amd_memory_pool_free, address)

    def _layout(self) -> Array:
        return bytes_at(self.handle, self.nbytes, self.hold()).view(self.dtype).reshape(self.shape)

    def on_device(self) -> DeviceArray:
        return DeviceArray(self._layout())

    @property
    def array(self) -> Array:
        if self.agent.is_real:
            raise TypeError("the host cannot reach the nvidia agent's memory; use agent.allocate()")
        return self._layout()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self.array, dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"<hsapy.Buffer {self.shape} {self.dtype} on {self.agent.name}{', closed' * self.closed}>"


def _granule(agent: Agent) -> int:
    info = pools.MemoryPoolInfo
    return int(
        _pool_info(_pool(agent), info.RUNTIME_ALLOC_REC_GRANULE if agent.is_real else info.RUNTIME_ALLOC_GRANULE, "Q")
    )


class PhysicalMemory(Resource):
    """Memory with no address, which `AddressRange.map` gives any number of."""

    def __init__(self, size: int, agent: Agent | str | None = None) -> None:
        self.agent = agents.agent(agent)
        self.size = _size(size, _granule(self.agent))
        handle = get(virtual.hsa_amd_vmem_handle_create, _pool(self.agent), self.size, virtual.MemoryType.PINNED, 0)
        super().__init__(handle, call, virtual.hsa_amd_vmem_handle_release, handle)

    def __repr__(self) -> str:
        return f"<hsapy.PhysicalMemory of {self.size} bytes on {self.agent.name}{', closed' * self.closed}>"


class AddressRange(Resource):
    """Reserved addresses. Physical memory is mapped in one piece after another, so an array can grow in place."""

    def __init__(self, size: int) -> None:
        self.size, self.mapped = _size(size, _granule(agents.agent())), 0
        address = np.zeros(1, "u8")
        call(virtual.hsa_amd_vmem_address_reserve, address.ctypes.data, self.size, 0, 0)
        self._on_device = False
        self._pieces: list[tuple[int, int, Hold]] = []
        super().__init__(int(address[0]), _free_range, int(address[0]), self.size, self._pieces)

    def map(self, memory: PhysicalMemory) -> None:
        """Add it after what is mapped already, for all agents that can reach it to read and write."""
        if self.mapped + memory.size > self.size:
            raise ValueError(f"{memory.size} more bytes do not fit: {self.mapped} of {self.size} are mapped")
        if self.mapped and memory.agent.is_real != self._on_device:
            raise ValueError("a range holds either the nvidia agent's memory or the others'")
        start, self._on_device = self.handle + self.mapped, memory.agent.is_real
        call(virtual.hsa_amd_vmem_map, start, memory.size, 0, memory.handle, 0)
        self._pieces.append((start, memory.size, memory.hold()))
        for agent in [each for each in agents.agents() if each.is_real == self._on_device]:
            access = virtual.MemoryAccessDesc(permissions=AccessPermission.RW, agent_handle=agent.handle)
            call(virtual.hsa_amd_vmem_set_access, start, memory.size, access, 1)
        self.mapped += memory.size

    def array(self, dtype: DTypeLike = "u1") -> Array | DeviceArray:
        """All that is mapped now."""
        layout = bytes_at(self.handle, self.mapped, self.hold()).view(dtype)
        return DeviceArray(layout) if self._on_device else layout

    def __repr__(self) -> str:
        return f"<hsapy.AddressRange, {self.mapped} of {self.size} bytes mapped{', closed' * self.closed}>"


def _free_range(address: int, size: int, pieces: list[tuple[int, int, Hold]]) -> None:
    for start, length, _ in pieces:
        call(virtual.hsa_amd_vmem_unmap, start, length)
    call(virtual.hsa_amd_vmem_address_free, address, size)
