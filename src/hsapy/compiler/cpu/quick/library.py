"""Finds the routines that the package's build compiled."""

import functools
import marshal
import os

from hsapy.compiler.jobs import CompileError
from hsapy.locations import BUILT

ROUTINES_FILE, INDEX_FILE = "quick-routines.bin", "quick-routines.index"
ROUTINES_PATH = os.path.join(BUILT, ROUTINES_FILE)  # Map it at a page boundary, readable and executable.


def read_index(folder: str) -> tuple[bytes, dict[str, int]]:
    """A digest of the text that the routines were made from, and where each one starts."""
    with open(os.path.join(folder, INDEX_FILE), "rb") as file:
        digest, offsets = marshal.loads(file.read())
    return digest, offsets


@functools.cache
def routine_offsets() -> dict[str, int]:
    try:
        return read_index(BUILT)[1]
    except OSError as error:
        raise CompileError(f"hsapy is not built; install it again, or run `make` in its source: {error}") from None
