"""`python -m hsapy.build` brings a source tree's `built` folder up to date."""

from .steps import build_in_place

build_in_place()
