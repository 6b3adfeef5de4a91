"""Each planted bug is found, at the kernel and line that its comment names, and nothing else is."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest
from hip_toolchain import build
from hsapy_command import command
from outside_tools import need

PROGRAMS = Path(__file__).parent / "programs"
MARK = re.compile(r"BUG (\w+) ([\w-]+) (\w+)(?: (\d+))?$")


def compare(path, findings):
    """A mark gives the kernel, the kind and the space, and the work-item if only one is guilty."""
    planted, found, guilty = {}, {}, {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := MARK.search(line):
            planted.setdefault(mark.groups()[:3], set()).add((path.name, number))
            guilty[mark[1]] = mark[4]
    for finding in findings:
        kernel, sites = finding["kernel"].lstrip("&"), [finding["site"], (finding["other"] or finding)["site"]]
        lines = found.setdefault((kernel, finding["kind"], str(finding["space"])), set())
        lines.update((Path(site["file"]).name, site["line"]) for site in sites)
        assert guilty.get(kernel) in (None, str(finding["work_item"][0])), finding["message"]
    assert planted
    assert found == planted


@pytest.mark.parametrize("tier", ["quick", "optimised"])
@pytest.mark.parametrize("name", ["bugs.py", "bugs.hsail", "bugs.cl"])
def test_launched_from_python(name, tier):
    if name.endswith(".cl"):
        need("clang-19")
    path = PROGRAMS / name
    result = command("run", "--seed=1", sys.executable, PROGRAMS / "launch_all.py", path, HSAPY_TIER=tier)
    assert result.stdout, result.stderr
    compare(path, json.loads(result.stdout))
    assert result.returncode == 1


@pytest.fixture(scope="module")
def hip_program(tmp_path_factory):
    return build(PROGRAMS / "bugs.hip", tmp_path_factory.mktemp("hip") / "bugs", "--offload-arch=gfx1100", "-O2", "-g")


def test_a_hip_program_that_runs_twice_has_each_finding_once(hip_program, tmp_path):
    result = command("run", "--json", tmp_path / "found.json", "sh", "-c", '"$0" & "$0" && wait $!', hip_program)
    assert (result.returncode, result.stdout) == (1, "0\n0\n"), result.stderr
    findings = json.loads((tmp_path / "found.json").read_text())["findings"]
    compare(PROGRAMS / "bugs.hip", findings)
    assert [result.stderr.count(finding["message"]) for finding in findings] == [1] * len(findings)
    assert "0 bytes past the end of the allocation of 400 bytes" in result.stderr
    assert "bytes into the freed allocation of 256 bytes" in result.stderr


def test_suppressed_findings_do_not_fail_the_run(hip_program, tmp_path):
    rules = tmp_path / "known bugs.txt"
    rules.write_text("\ufeff# Known\r\n* read*\r\n* writes_*\r\nout-of-bounds\r\n\r\nrace * bugs.hip:*\r\n")
    result = command("run", "--suppress", rules, hip_program)
    assert (result.returncode, result.stderr.splitlines()[1:]) == (0, ["hsapy: found nothing"])
    rules.write_text("races *\n")
    result = command("run", "--suppress", rules, hip_program)
    assert result.returncode == 1
    assert "line 1 starts with one of out-of-bounds" in result.stderr


def test_a_hip_kernel_that_waits_for_nobody_is_a_deadlock(hip_program):
    result = command("run", "--timeout=60", hip_program, "hang")
    assert result.returncode == 128 + signal.SIGABRT
    for part in ("deadlock", "kernel awaits", "waits for memory to change", "bugs.hip:"):
        assert part in result.stderr


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_random_offsets_and_masks_have_just_the_findings_that_they_should(tier):
    result = command("run", sys.executable, PROGRAMS / "random_accesses.py", HSAPY_TIER=tier, HSAPY_THREADS="2")
    kinds = ["nothing race race+uninitialised uninitialised", "nothing race", "nothing uninitialised"]
    kinds += [kinds[0], "nothing race", "nothing race"]
    assert result.stdout.splitlines() == kinds, result.stderr
