"""Finds the processes that a test has started, however far down, by a mark in their environment."""

from pathlib import Path


def marked(mark, running=""):
    """`running` is a part of the command line."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (
                mark.encode() in (process / "environ").read_bytes()
                and running.encode() in (process / "cmdline").read_bytes()
            ):
                found.append(int(process.name))
        except OSError:
            continue
    return found
