"""Runs a problem on each installed CPU OpenCL runtime."""

from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCES = Path(__file__).parent / "opencl"
_NAMES = {"Intel": "Intel", "Portable": "PoCL"}


def peers():
    """By name, a function that prepares a launch."""
    found = {}
    for platform in cl.get_platforms():
        for word, name in _NAMES.items():
            if word in platform.name:
                found[name] = Peer(platform.get_devices(cl.device_type.CPU)[0]).prepare
    return found


class Peer:
    def __init__(self, device):
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)

    def prepare(self, name, problem):
        kernel = cl.Kernel(cl.Program(self.context, (SOURCES / f"{name}.cl").read_text()).build(), name)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        arguments = [
            cl.Buffer(self.context, flags, hostbuf=argument) if isinstance(argument, np.ndarray) else argument
            for argument in problem.arguments
        ]
        kernel.set_args(*arguments)
        whole_grid, group = problem.whole_grid, problem.group

        def launch(grid=whole_grid, _alive=arguments):
            cl.enqueue_nd_range_kernel(self.queue, kernel, grid, group).wait()

        return launch
