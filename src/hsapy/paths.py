"""Where the build puts the library and the headers."""

from pathlib import Path

BUILT = Path(__file__).resolve().parent / "built"
COMMANDS = BUILT.parent / "cli" / "bin"  # Stand-ins for those of ROCm's that need a kernel driver.
INCLUDE = BUILT / "include"
LIBRARY = BUILT / "lib" / "libhsa-runtime64.so.1"
