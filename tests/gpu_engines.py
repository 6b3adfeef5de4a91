"""The engines of the NVIDIA back end. See `engines`."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from engines import Engine, Trapped, copy_of, pack_arguments
from outside_tools import need

import hsapy
from hsapy import settings
from hsapy.abi.launch import Trap
from hsapy.api import gpu, library
from hsapy.api.executables import Executable
from hsapy.api.rings import Ring
from hsapy.compiler import nvidia
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.text import to_text
from hsapy.compiler.jobs import CompileError, Shape, Site
from hsapy.compiler.passes.editing import substitute
from hsapy.control.code import ir

WIDE_WAVES = "waves of 64 lanes"
TIMEOUT_NS = 60 * 10**9


def assemble_ptx(kernel, shape):
    """Has NVIDIA's assembler accept the kernel's PTX."""
    ptx = nvidia.compile_kernel(kernel, shape._replace(architecture="sm_90")).image
    done = subprocess.run([need("ptxas"), "-arch=sm_90", "-O0", "-o", os.devnull, "-"], input=ptx, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


class Ptxas(Engine):
    """For machines with no GPU: each kernel is assembled for one, and then run on another engine."""

    def __init__(self, runner):
        self.runner = runner

    def execute(self, kernel, dispatch):
        kernarg_bytes = len(pack_arguments(dispatch.arguments, lambda _: 0))
        try:
            assemble_ptx(
                copy_of(kernel), Shape(dispatch.group, dispatch.ragged, dispatch.private_bytes, kernarg_bytes, True)
            )
        except CompileError as error:
            assert WIDE_WAVES in str(error)
        self.runner.execute(kernel, dispatch)


class Gpu(Engine):
    """Goes through the runtime, to the `nvidia` agent."""

    def execute(self, kernel, dispatch):
        from hsapy.api import forms  # It can be imported only once the session has built it.

        agent, kernel = hsapy.agent("nvidia"), copy_of(kernel)
        kernarg = np.frombuffer(pack_arguments(dispatch.arguments, _reached) + bytes(256), "u1")
        substitute(kernel, dict(_fixed_values(kernel, dispatch)))
        sizes = kernarg.size, dispatch.group_bytes, dispatch.private_bytes, kernel.wave_size
        code = Executable(agent, ir.write(agent.isa, "test", to_text(kernel), sizes)).code("test")
        packet = bytearray(forms.packet(code, forms.Geometry(dispatch.grid, dispatch.group, dispatch.dimensions)))
        packet[40:48] = kernarg.ctypes.data.to_bytes(8, "little")
        ring, done = Ring(agent, 64), hsapy.Signal()
        packet[56:] = done.handle.to_bytes(8, "little")
        dispatch.services = _Unseen()
        if library.private("hsapy_launch")(ring.handle, bytes(packet), TIMEOUT_NS):
            report = json.loads(library.private("hsapy_queue_report")(ring.handle) or '{"message": "timed out"}')
            if WIDE_WAVES in report["message"]:
                pytest.skip(report["message"])
            assert report.get("trap"), report["message"]
            raise _trapped(kernel, dispatch, report)


class _Unseen:
    def __iter__(self, *_):
        pytest.skip("the runtime answers a GPU's services, so a test cannot see them")

    __eq__ = __iter__


def not_on_gpu(reason):
    return pytest.mark.skipif(settings.agents()[0] == "nvidia", reason=reason)


def gpu_engines(runner):
    if "nvidia" in settings.agents():
        return {"nvidia": Gpu()}
    return {"ptxas": Ptxas(runner)} if shutil.which("ptxas") or os.environ.get("CI") else {}


def _reached(array):
    return gpu.reach(np.asarray(array)).ctypes.data


def _fixed_values(kernel, dispatch):
    """What a test chooses, and the runtime would choose otherwise."""
    for value in kernel.values():
        if value.operation is op.SYMBOL:
            symbol = dispatch.symbols[value.attribute]
            number = _reached(symbol) if isinstance(symbol, np.ndarray) else symbol
        elif value.operation is op.UNIT:
            number = 0
        elif value.operation is op.LAUNCH and value.attribute[0] in ("queue", "dispatch_id"):
            number = getattr(dispatch, value.attribute[0])
        else:
            continue
        yield value, Value(op.CONSTANT, value.bits, (), number, True, 0)


def _trapped(kernel, dispatch, report):
    counts = [-(-grid // group) for grid, group in zip(dispatch.grid, dispatch.group, strict=True)]
    group = np.ravel_multi_index(report["group"], counts, order="F")
    item = np.ravel_multi_index(np.mod(report["work_item"], dispatch.group), dispatch.group, order="F")
    site = kernel.sites.index(Site(**report["site"])) if report["site"] else 0
    return Trapped(Trap[report["trap"]], tuple(report["details"]), site, group, item)
