"""A launch on one queue that waits for a launch on another. With an argument, it then kills itself in a third."""

import os
import signal
import sys
import time

import numpy as np

import hsapy


def fill(x):
    x[hsapy.global_id(0)] = 1


@hsapy.kernel
def spin(flags):
    flags[0] = 1
    while hsapy.atomic_add(flags, 1, 0) == 0:
        pass


fill.__name__ = fill.__qualname__ = 'fill "größe" \\ 核'
fill = hsapy.kernel(fill)
x, gate = np.zeros(96, "i4"), hsapy.Signal(1)
with hsapy.agent("gfx1100").queue() as first, hsapy.agent("gfx1100").queue() as second:
    earlier = first.launch(fill, x, grid=96, group=32, after=gate)
    later = second.launch(fill, x, grid=64, group=32, after=earlier)
    gate.value = 0
    later.wait()
    if sys.argv[1:]:
        flags = np.zeros(2, "i4")
        first.launch(spin, flags, grid=1)
        while not flags[0]:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGKILL)
