"""Launches each kernel of a file, and prints the findings as JSON."""

import json
import runpy
import sys

import numpy as np

import hsapy

hsapy.enable_checks()
path, found = sys.argv[1], []
if path.endswith(".py"):
    kernels = {name: each for name, each in runpy.run_path(path).items() if isinstance(each, hsapy.Kernel)}
else:
    kernels = dict(hsapy.load(path))
for name, kernel in kernels.items():
    room = np.zeros(1024, "i4")  # So that a stray write harms nothing.
    room[64:320] = range(256)
    first = hsapy.Buffer(hsapy.agent(), 256, "i4") if "fresh_buffer" in name else room[64:320]
    try:
        kernel(first, room[512:768], grid=256, group=128)
    except hsapy.CheckError as error:
        found += error.findings
print(json.dumps(found))
