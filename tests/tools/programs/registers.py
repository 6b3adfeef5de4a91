"""Launches the kernel `stray` of a file on 256 work-items. Each puts its id in group memory, and the 71st faults."""

import sys

import hsapy

hsapy.load(sys.argv[1])["stray"](hsapy.Buffer(hsapy.agent(), 256, "i4"), grid=256, group=128)
