"""The control process's part in `--trace` and `--profile`: it makes the files that `hsapy.abi.trace` describes."""

import os
import time

from .. import settings
from ..abi.trace import COUNTS_BYTES, FILE_BYTES
from ..compiler.jobs import Source
from .client import Client, turn
from .errors import tell_user
from .names import source_name

_STEM = os.path.join(settings.trace_folder(), f"{time.monotonic_ns()}-{os.getpid()}")
_COUNTS_STRIDE = max(COUNTS_BYTES, os.sysconf("SC_PAGE_SIZE"))

_counts: dict[Source, tuple[int, int]] = {}  # Their offset in the file, and their address in the client.


def start(client: Client) -> None:
    path = f"{_STEM}.events"
    if os.path.exists(path):  # The runtime has been up before.
        return
    try:
        _grow(path, FILE_BYTES)
    except OSError as error:
        tell_user(f"this process is not traced: {error}")
        return
    if not client.helper("core_start_trace", client.constant(path), settings.tracing_calls()):
        tell_user(f"this process is not traced: it cannot map {path!r}")


def counts_address(client: Client, source: Source) -> int:
    """Where a kernel that was compiled to count does so."""
    path = f"{_STEM}.counts"
    with turn:
        if source not in _counts:
            offset = len(_counts) * _COUNTS_STRIDE
            _grow(path, offset + COUNTS_BYTES)
            address = client.helper("core_map_file", client.constant(path), offset, COUNTS_BYTES)
            if not address:
                raise MemoryError
            _counts[source] = offset, address
        return _counts[source][1]


def note_compilation(kernel_object: int, name: str, source: Source, tier: str, began: int) -> None:
    import json

    entry = {
        "kernel_object": kernel_object,
        "name": source_name(name),
        "tier": tier,
        "began": began,
        "ended": time.monotonic_ns(),
    }
    entry["counts"] = _counts[source][0] if source in _counts else None
    with turn, open(f"{_STEM}.kernels", "a") as journal:
        journal.write(json.dumps(entry) + "\n")


def _grow(path: str, size: int) -> None:
    """It takes room only where it is written."""
    with open(path, "ab") as file:
        file.truncate(size)
