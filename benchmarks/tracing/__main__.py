"""What `hsapy run --trace` costs the program for each event."""

import subprocess
import sys
import tempfile
from pathlib import Path

from hsapy.paths import INCLUDE, LIBRARY


def nanoseconds(program, *options):
    return float(subprocess.check_output([sys.executable, "-m", "hsapy", "run", *options, program]))


with tempfile.TemporaryDirectory() as folder:
    program = Path(folder, "events")
    subprocess.run(
        ["cc", "-O2", f"-I{INCLUDE}", Path(__file__).parent / "events.c", LIBRARY, "-o", program], check=True
    )
    plain, traced = nanoseconds(program), nanoseconds(program, "--trace", Path(folder, "trace.json"))
print(f"a call takes {plain:.1f} ns, and {traced:.1f} ns when traced")
