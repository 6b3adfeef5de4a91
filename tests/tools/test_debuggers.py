"""What gdb and perf see with HSAPY_DEBUG=1."""

import re
from pathlib import Path

from hip_toolchain import build
from hsapy_command import command
from outside_tools import need

SOURCE = Path(__file__).parent / "programs" / "ones.hip"
LINE = 7


def test_gdb_stops_in_a_kernel_and_perf_has_its_lines(tmp_path):
    program = build(SOURCE, tmp_path / "ones", "--offload-arch=gfx1100", "-O1", "-g")
    steps = ["set breakpoint pending on", "tbreak -qualified ones", "run"]
    steps += [f"break ones.hip:{LINE}", "continue", "bt 1", "info proc", "delete", "continue"]
    gdb = [need("gdb"), "-nx", "-batch", *(f"-ex={step}" for step in steps), program]
    result = command("run", "--timeout=200", *gdb, HSAPY_DEBUG="1")
    perf_map = Path(f"/tmp/perf-{re.search(r'(?m)^process ([0-9]+)', result.stdout)[1]}.map")
    names = [line.split(maxsplit=2)[2] for line in perf_map.read_text().splitlines()]
    perf_map.unlink()
    assert "breakpoint 1, ones ()" in result.stdout
    assert re.search(rf"#0 .*ones \(\) at .*ones.hip:{LINE}", result.stdout), result.stdout
    assert f"ones ones.hip:{LINE}" in names
    assert "sum 192" in result.stdout
