"""Arrays in the `nvidia` agent's own memory."""

from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from hsapy.abi.hsa.memory import hsa_memory_copy
from hsapy.api import agents, gpu
from hsapy.api.library import call


class DeviceArray:
    """Kernels take it as they do a NumPy array, and PyTorch and CuPy through DLPack. Indexing gives a view."""

    def __init__(self, layout: np.ndarray[Any, Any]) -> None:
        self._device_view = layout.view(gpu.DeviceView)
        self.shape, self.dtype, self.nbytes = layout.shape, layout.dtype, layout.nbytes
        self.address: int = layout.ctypes.data

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The memory is freed once its other views and its launches are gone too."""
        self._device_view = np.empty(0, self.dtype).view(gpu.DeviceView)
        self.shape, self.nbytes, self.address = (0,), 0, 0

    def __len__(self) -> int:
        return len(self._device_view)

    def __getitem__(self, index: Any) -> DeviceArray:
        parts = index if isinstance(index, tuple) else (index,)
        if not all(type(part) in (int, slice) or part is None or part is ... for part in parts):
            raise TypeError("a DeviceArray takes only integers and slices as indices")
        whole = any(part is ... for part in parts)
        return DeviceArray(self._device_view[parts if whole else (*parts, ...)])  # With `...`, NumPy reads nothing.

    def _copy(self, to: int, source: int) -> None:
        if not self._device_view.flags.c_contiguous:
            raise ValueError("only a contiguous DeviceArray can be copied")
        if self.nbytes:
            call(hsa_memory_copy, to, source, self.nbytes)

    def to_numpy(self) -> np.ndarray[Any, Any]:
        """A copy."""
        result = np.empty(self.shape, self.dtype)
        self._copy(result.ctypes.data, self.address)
        return result

    def copy_from(self, values: ArrayLike) -> DeviceArray:
        """The values are broadcast to its shape. Gives the array itself."""
        if not self._device_view.flags.writeable:
            raise ValueError("the DeviceArray is read-only")
        staged = np.ascontiguousarray(np.broadcast_to(np.asarray(values, self.dtype), self.shape))
        self._copy(self.address, staged.ctypes.data)
        return self

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("the host cannot reach a DeviceArray; copy it with to_numpy()")

    def __dlpack__(self, *, max_version: Any = None, dl_device: Any = None, copy: Any = None, **_: Any) -> Any:
        if copy or tuple(dl_device or self.__dlpack_device__()) != self.__dlpack_device__():
            raise BufferError("a DeviceArray is shared only in place; copy it with to_numpy()")
        return gpu.relabelled(self._device_view.__dlpack__(max_version=max_version), gpu.DLPACK_CUDA)

    def __dlpack_device__(self) -> tuple[int, int]:
        return gpu.DLPACK_CUDA, 0

    def __repr__(self) -> str:
        return f"<hsapy.DeviceArray {self.shape} {self.dtype}>"


def from_dlpack(array: Any) -> DeviceArray:
    """A view of a PyTorch or CuPy array on the GPU, with no copy."""
    agents.agent("nvidia")
    view = gpu.device_view(array)
    if view is None:
        raise TypeError(f"expected an array in a GPU's memory, not {type(array).__name__}")
    return DeviceArray(view)
