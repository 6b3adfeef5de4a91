"""Where the build puts the library and the headers."""

from pathlib import Path

from . import locations

BUILT = Path(locations.BUILT)
INCLUDE = BUILT / "include"
LIBRARY = Path(locations.LIBRARY)
