"""Runs a kernel, says so, waits for a line, and runs a new kernel that ends only if the line is 1."""

import numpy as np

import hsapy


@hsapy.kernel
def double(x):
    x[hsapy.global_id(0)] *= 2


@hsapy.kernel
def count(x, step):
    while x[0] < 100:
        x[0] += step


x = np.ones(8)
double(x, grid=x.size)
print(x.sum(), flush=True)
try:
    count(x, int(input()), grid=1)
    print(x[0])
except hsapy.HsaError as error:
    print(type(error).__name__)
except KeyboardInterrupt:
    print("interrupted")
