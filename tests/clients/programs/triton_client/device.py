"""The little that Triton wants of PyTorch: a current device, and arrays on it."""

import ctypes
import os
import sys
import types

import numpy as np
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver

HIP = ctypes.CDLL(os.environ["TRITON_LIBHIP_PATH"])
TYPES = {"float16": tl.float16, "float32": tl.float32, "float64": tl.float64, "int8": tl.int8, "int32": tl.int32}
_DEFAULT_COPY = 4


def start():
    cuda = types.SimpleNamespace(
        get_device_capability=None,
        current_device=lambda: 0,
        set_device=lambda _device: None,
        current_stream=lambda _device: types.SimpleNamespace(cuda_stream=0),
    )
    sys.modules["torch"] = types.SimpleNamespace(cuda=cuda, Tensor=type("Tensor", (), {}))
    triton.runtime.driver.set_active(HIPDriver())


def wait():
    assert HIP.hipDeviceSynchronize() == 0


class Array:
    def __init__(self, values):
        self.values, self.dtype, self.pointer = values, TYPES[values.dtype.name], ctypes.c_void_p()
        self.size = ctypes.c_size_t(values.nbytes)
        assert HIP.hipMalloc(ctypes.byref(self.pointer), self.size) == 0
        assert HIP.hipMemcpy(self.pointer, values.ctypes, self.size, _DEFAULT_COPY) == 0

    def data_ptr(self):
        return self.pointer.value

    def ptr_range(self):
        """Given a small one, Triton uses buffer instructions."""
        return self.values.nbytes

    def read(self):
        values = np.empty_like(self.values)
        assert HIP.hipMemcpy(values.ctypes, self.pointer, self.size, _DEFAULT_COPY) == 0
        return values
