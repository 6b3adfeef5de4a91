"""Starts a program with hsapy as its runtime. It does without click, which takes longer to import than all the rest."""

import os
import signal
import sys
from collections.abc import Sequence

from .. import settings
from ..control.agents import topology
from ..locations import COMMANDS, LIBRARY, LIBRARY_FOLDER, LIBRARY_NAME
from . import _device_code


def run_if_plain(arguments: list[str]) -> None:
    """Carry out `[--agent NAME]... [--] PROGRAM...`. On other arguments or a failure, leave it to the command."""
    rest, agents = arguments, []
    while len(rest) > 2 and rest[0] == "--agent":
        agents.append(rest[1].lower())
        rest = rest[2:]
    program = rest[1:] if rest[:1] == ["--"] else rest
    if not program or program[0].startswith("-") or not all(map(topology.is_agent_name, agents)):
        return
    try:
        if not settings.checking() and os.path.exists(LIBRARY):
            prepare(program[0], agents)
            become(program)
    except settings.SettingError, OSError:
        pass


def prepare(program: str, agents: Sequence[str]) -> None:
    """Set the environment that the program will have."""
    carried = _device_code.device_code(program)
    if not agents and not settings.agents_chosen() and (suited := _device_code.agent_for(carried)):
        agents = [suited]
    if agents:
        os.environ["HSAPY_AGENTS"] = ",".join(agents)
    settings.check()
    topology.agents()
    if mismatch := _device_code.target_mismatch(carried):
        print(f"hsapy: {program!r}: {mismatch}", file=sys.stderr, flush=True)
    os.environ.setdefault(settings.PYTHON_VARIABLE, sys.executable)
    _put_library_first()
    # HIP's copy and fill kernels otherwise loop with a long stride, which halves a CPU's speed.
    os.environ.setdefault("DEBUG_CLR_LIMIT_BLIT_WG", "65536")
    os.environ["PATH"] = os.pathsep.join((COMMANDS, *os.get_exec_path()))


def become(program: Sequence[str]) -> None:
    """Replace this process, or raise `OSError`."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(program[0], list(program))


def _put_library_first() -> None:
    # An RPATH beats LD_LIBRARY_PATH, but not a preload. LD_PRELOAD has no way to quote a space.
    _prepend("LD_PRELOAD", LIBRARY_NAME if " " in LIBRARY else LIBRARY)
    _prepend("LD_LIBRARY_PATH", LIBRARY_FOLDER)
    _prepend("ASAN_OPTIONS", "verify_asan_link_order=0")  # AddressSanitizer refuses to start after a preload.


def _prepend(variable: str, entry: str) -> None:
    os.environ[variable] = ":".join(filter(None, (entry, os.environ.get(variable))))
