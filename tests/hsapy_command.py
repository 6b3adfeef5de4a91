"""Runs the `hsapy` command of this source tree."""

import os
import subprocess
import sys
from pathlib import Path

import hsapy


def command(*arguments, prepare=None, text=True, **environment):
    """`prepare` is called in the new process."""
    environment = os.environ | {"PYTHONPATH": str(Path(hsapy.__file__).parents[1])} | environment
    line = [sys.executable, "-m", "hsapy", *arguments]
    return subprocess.run(line, capture_output=True, text=text, env=environment, preexec_fn=prepare)
