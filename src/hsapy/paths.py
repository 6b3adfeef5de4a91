"""Where the build puts the library and the headers."""

from pathlib import Path

BUILT = Path(__file__).resolve().parent / "built"
INCLUDE = BUILT / "include"
LIBRARY = BUILT / "lib" / "libhsa-runtime64.so.1"
