"""Runs the `hsapy` command of this source tree."""

import os
import subprocess
import sys
from pathlib import Path

import hsapy


def command(*arguments, **environment):
    environment = os.environ | {"PYTHONPATH": str(Path(hsapy.__file__).parents[1])} | environment
    return subprocess.run([sys.executable, "-m", "hsapy", *arguments], capture_output=True, text=True, env=environment)
