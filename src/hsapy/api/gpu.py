"""How launches reach memory on the `nvidia` agent: the GPU's own as it is, and the host's by pinning it."""

import ctypes
import weakref
from typing import Any

import numpy as np

from hsapy.abi.amd import pools
from hsapy.api import library

DLPACK_CPU, DLPACK_CUDA = 1, 2
_LEGACY_STREAM = 1
_DEVICE_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}  # Of the device's type, in each kind of capsule.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

_pins: dict[int, tuple[weakref.ref[Any], library.Hold]] = {}  # By the identity of the array that has the memory.


class DeviceView(np.ndarray[Any, Any]):
    """The layout of an array in the GPU's memory. Its elements must never be touched, so users never get one."""

    def __repr__(self) -> str:
        return f"<{self.shape} {self.dtype} on the GPU>"

    __str__ = __repr__


def pin(address: int, size: int) -> library.Hold:
    library.get(pools.hsa_amd_memory_lock, address, size, None, 0)
    return library.Hold(address, library.call, pools.hsa_amd_memory_unlock, address)


def reach(argument: Any) -> Any:
    """What a launch takes for an array argument. A NumPy array's memory stays pinned for as long as it lives."""
    if type(argument) is not np.ndarray:
        return getattr(argument, "_device_view", argument)
    owner = argument
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    key = id(owner)
    if key not in _pins and owner.size:
        low, high = np.lib.array_utils.byte_bounds(owner)
        _pins[key] = weakref.ref(owner, lambda _, pins=_pins: pins.pop(key)), pin(low, high - low)  # type: ignore[misc]
    return argument


def relabelled(capsule: Any, device_type: int) -> Any:
    """NumPy speaks DLPack for us, but only of memory that it takes for the host's."""
    name = _capsule_name(capsule)
    ctypes.c_int32.from_address(_capsule_pointer(capsule, name) + _DEVICE_OFFSETS[name]).value = device_type
    return capsule


class _AsIfOnHost:
    def __init__(self, producer: Any) -> None:
        self.producer = producer

    def __dlpack__(self, *, max_version: Any = None, **_: Any) -> Any:
        try:
            capsule = self.producer.__dlpack__(stream=_LEGACY_STREAM, max_version=max_version)
        except TypeError:  # It predates versions.
            capsule = self.producer.__dlpack__(stream=_LEGACY_STREAM)
        return relabelled(capsule, DLPACK_CPU)


def device_view(given: Any) -> DeviceView | None:
    """Of anything in a GPU's memory, once the work that its own library has queued for it is done."""
    if isinstance(own := getattr(given, "_device_view", given), DeviceView):
        return own
    if not hasattr(given, "__dlpack_device__") or given.__dlpack_device__()[0] != DLPACK_CUDA:
        return None
    if given.__dlpack_device__()[1]:
        raise ValueError("the array is not on the first GPU, which is the nvidia agent's")
    view = np.from_dlpack(_AsIfOnHost(given)).view(DeviceView)
    library.private("hsapy_cuda_synchronise")()
    return view
