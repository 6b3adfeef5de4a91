"""Runs a program as a child, for the options of `hsapy run` that have work to do at its end."""

import contextlib
import math
import os
import signal
import subprocess
import time
from collections.abc import Sequence

import click

from .. import settings

_REPORTING_SECONDS = 3  # For the processes that use hsapy to say who waits for what.
_AWAITED = (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_FROM_THE_TERMINAL = 0x80  # SI_KERNEL


def supervise(program: Sequence[str], timeout: float | None) -> int:
    """Gives the exit status as a shell would."""
    deadline = time.monotonic() + (timeout or math.inf)
    if timeout:
        os.environ[settings.DEADLINE_VARIABLE] = str(int(deadline * 1e9))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If our parent left it ignored, the status would be lost.
    child = subprocess.Popen(program, start_new_session=bool(timeout), close_fds=False)
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    while not _has_ended(child) and (left := deadline + _REPORTING_SECONDS - time.monotonic()) > 0:
        caught = signal.sigtimedwait(_AWAITED, left) if timeout else signal.sigwaitinfo(_AWAITED)
        if caught is None or caught.si_signo == signal.SIGCHLD:
            continue
        if timeout:
            os.killpg(child.pid, caught.si_signo)
        elif caught.si_code != _FROM_THE_TERMINAL:  # Ctrl-C has reached the child already.
            os.kill(child.pid, caught.si_signo)
    if time.monotonic() < deadline:
        return child.returncode if child.returncode >= 0 else 128 - child.returncode
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    raise click.ClickException(f"{program[0]!r} was stopped after {timeout:g} seconds")


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    """It also reaps orphans, which come to us when we are a container's first process."""
    while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if ended.si_pid == child.pid:
            child.wait()
            return True
        os.waitpid(ended.si_pid, 0)
    return False
