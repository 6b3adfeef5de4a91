"""Imports what a first kernel will need while the client is busy: HIP starts by compiling for a quarter second."""

import _thread
import time

from .calls import importing

_MODULES = ("memory.pools", "memory.pointers", "code.executables", "code.amdgpu", "kernels", "code.loader")
_QUIET_SECONDS = 0.003  # An import slows the handlers down, so it waits for a lull in the calls.

_latest_call = [0.0]
_begun = _thread.allocate_lock()


def note_call() -> None:
    _latest_call[0] = time.monotonic()


def expect_amd_code() -> None:
    if _begun.acquire(blocking=False):
        _thread.start_new_thread(_prepare, ())


def _prepare() -> None:
    for module in _MODULES:
        while (remaining := _latest_call[0] + _QUIET_SECONDS - time.monotonic()) > 0:
            time.sleep(remaining)
        with importing:
            __import__(f"{__package__}.{module}")
    from ..compiler.cache import compiler_digest

    compiler_digest()
