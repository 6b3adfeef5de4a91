"""HSAIL's instructions as IR, a file for each family. Importing a family registers its handlers."""

from hsapy.compiler.hsail.lower import (
    branches,
    calls,
    conversions,
    dispatch,
    exceptions,
    floating,
    images,
    integers,
    memory,
    moves,
    multimedia,
    parallel,
    signals,
    stack,
)

__all__ = [
    "branches",
    "calls",
    "conversions",
    "dispatch",
    "exceptions",
    "floating",
    "images",
    "integers",
    "memory",
    "moves",
    "multimedia",
    "parallel",
    "signals",
    "stack",
]
