"""Images and samplers, for HSAIL kernels."""

from typing import Any

import numpy as np

from hsapy.abi.extensions import images as abi
from hsapy.abi.hsa.system import AccessPermission, Dim3
from hsapy.api import agents
from hsapy.api.agents import Agent
from hsapy.api.library import Resource, call, choose, get
from hsapy.api.memory import Buffer

_TYPES = {
    "int8": "signed_int8",
    "int16": "signed_int16",
    "int32": "signed_int32",
    "uint8": "unsigned_int8",
    "uint16": "unsigned_int16",
    "uint32": "unsigned_int32",
    "float16": "half_float",
    "float32": "float",
}
_NORMALISED_TYPES = {"int8": "snorm_int8", "int16": "snorm_int16", "uint8": "unorm_int8", "uint16": "unorm_int16"}
_CHANNELS = {"a": 1, "r": 1, "rg": 2, "ra": 2, "rgba": 4, "bgra": 4, "argb": 4, "abgr": 4, "srgba": 4, "sbgra": 4}


class Image(Resource):
    """A copy of an array of one to three dimensions (x last), and then one of channels unless there is only one.

    With `normalised`, kernels see 8- and 16-bit integers as floats from 0 (or -1) to 1.
    """

    def __init__(
        self, pixels: Any, order: str = "r", *, normalised: bool = False, agent: Agent | str | None = None
    ) -> None:
        pixels, self.agent, self.order = np.ascontiguousarray(pixels), agents.agent(agent), order
        self.shape, self.dtype = pixels.shape, pixels.dtype
        types = _NORMALISED_TYPES if normalised else _TYPES
        if order not in _CHANNELS or self.dtype.name not in types or not self.dtype.isnative:
            raise ValueError(
                f"an image's order is one of {', '.join(_CHANNELS)}, and its dtype one of {', '.join(types)}"
            )
        sizes = self.shape[::-1] if _CHANNELS[order] == 1 else self.shape[-2::-1]
        if not 1 <= len(sizes) <= 3 or (_CHANNELS[order] > 1 and self.shape[-1] != _CHANNELS[order]):
            raise ValueError(f"the shape {self.shape} is not that of an image in the order {order!r}")
        width, height, depth = (*sizes, 0, 0)[:3]
        self._region = abi.ImageRegion(range=Dim3(x=width, y=height or 1, z=depth or 1))
        format_ = abi.ImageFormat(
            channel_type=choose(abi.ImageChannelType, types[self.dtype.name], "the type"),
            channel_order=choose(abi.ImageChannelOrder, order, "the order"),
        )
        geometry = choose(abi.ImageGeometry, f"{len(sizes)}d", "the geometry", "GEOMETRY_")
        descriptor = abi.ImageDescriptor(geometry=geometry, width=width, height=height, depth=depth, format=format_)
        owner = self.agent.handle
        size, _ = get(abi.hsa_ext_image_data_get_info, owner, descriptor, AccessPermission.RW, layout="QQ")
        storage = Buffer(self.agent, size)
        handle = get(abi.hsa_ext_image_create, owner, descriptor, storage.handle, AccessPermission.RW)
        super().__init__(handle, lambda _storage: call(abi.hsa_ext_image_destroy, owner, handle), storage)
        self.write(pixels)

    def write(self, pixels: Any) -> None:
        source = np.ascontiguousarray(np.broadcast_to(pixels, self.shape), self.dtype)
        call(abi.hsa_ext_image_import, self.agent.handle, source.ctypes.data, 0, 0, self.handle, self._region)

    def read(self) -> np.ndarray[Any, Any]:
        pixels = np.empty(self.shape, self.dtype)
        call(abi.hsa_ext_image_export, self.agent.handle, self.handle, pixels.ctypes.data, 0, 0, self._region)
        return pixels

    def __repr__(self) -> str:
        return f"<hsapy.Image {self.shape} {self.dtype} {self.order}{', closed' * self.closed}>"


class Sampler(Resource):
    """How a kernel reads an image."""

    def __init__(
        self,
        filter: str = "nearest",
        addressing: str = "clamp_to_edge",
        *,
        normalised: bool = False,
        agent: Agent | str | None = None,
    ) -> None:
        self.filter, self.addressing, self.normalised = filter, addressing, normalised
        descriptor = abi.SamplerDescriptor(
            coordinate_mode=abi.SamplerCoordinateMode.NORMALIZED
            if normalised
            else abi.SamplerCoordinateMode.UNNORMALIZED,
            filter_mode=choose(abi.SamplerFilterMode, filter, "the filter"),
            address_mode=choose(abi.SamplerAddressingMode, addressing, "the addressing"),
        )
        owner = agents.agent(agent).handle
        handle = get(abi.hsa_ext_sampler_create, owner, descriptor)
        super().__init__(handle, call, abi.hsa_ext_sampler_destroy, owner, handle)

    def __repr__(self) -> str:
        return f"<hsapy.Sampler {self.filter}, {self.addressing}{', normalised' * self.normalised}>"
