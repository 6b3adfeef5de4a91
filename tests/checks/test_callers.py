"""Reports on C++ name the kernel as the source does, and the user's lines, however the compiler has inlined them."""

import json
import re
from pathlib import Path

import pytest
from hip_toolchain import build
from hsapy_command import command


@pytest.fixture(scope="module", params=[("-O0", "-g"), ("-O2", "-g"), ("-O2", "-gline-tables-only")], ids="".join)
def program(request, tmp_path_factory):
    source = Path(__file__).parent / "programs/callers.hip"
    return build(source, tmp_path_factory.mktemp("hip") / "callers", "--offload-arch=gfx1100", *request.param)


def test_each_call_of_a_helper_is_a_finding_at_the_users_line(program, tmp_path):
    result = command("run", "--json", tmp_path / "found.json", program)
    sites = [finding["site"] for finding in json.loads((tmp_path / "found.json").read_text())["findings"]]
    assert [[each["line"] for each in (site, *site["callers"])] for site in sites] == [[5, 8], [5, 9]], result.stderr
    assert result.stderr.count("in kernel counts<1>(int*, int*)\n") == result.stderr.count("called from") == 2
    (tmp_path / "known.txt").write_text("out-of-bounds counts<1> callers.hip:8\n")
    result = command("run", "--suppress", tmp_path / "known.txt", program)
    assert ("callers.hip:8" in result.stderr, "callers.hip:9" in result.stderr) == (False, True)


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_trap_names_the_lane_that_reached_it(program, tier):
    report = command("run", program, "trap", HSAPY_TIER=tier).stderr
    for part in ("in kernel gives_up(unsigned int)\n", "by work-item (45, 0, 0)", "callers.hip:13"):
        assert part in report


def test_a_stack_overflow_gives_the_limit_that_was_passed(program):
    report = command("run", program, "recurse").stderr
    offset, limit = map(int, re.search(r"stack overflow.* offset (\d+) is outside the (\d+) bytes", report).groups())
    assert limit <= offset + 4 < limit + 1024  # No frame is that large.
    assert re.search(r"in kernel recurses.*\n.*\n  at .*callers.hip:1[5-8]", report), report
