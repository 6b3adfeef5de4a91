"""Where the package's parts lie, as strings: start-up cannot afford to import pathlib."""

import os

PACKAGE = os.path.dirname(os.path.realpath(__file__))
BUILT = os.path.join(PACKAGE, "built")
COMMANDS = os.path.join(PACKAGE, "cli", "bin")  # Stand-ins for those of ROCm's that need a kernel driver.
LIBRARY_FOLDER = os.path.join(BUILT, "lib")
LIBRARY_NAME = "libhsa-runtime64.so.1"
LIBRARY = os.path.join(LIBRARY_FOLDER, LIBRARY_NAME)
