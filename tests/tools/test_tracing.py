"""`hsapy run --trace` and `--profile`."""

import json
import sys
from pathlib import Path

import pytest
from amd_toolchain import compile_c
from hip_toolchain import build
from hsapy_command import command

PROGRAMS = Path(__file__).parent / "programs"
NAME = 'fill "größe" \\ 核'
# Of the 64 work-items, 16 take the branch, all in one wave.
QUARTER = """module &m:1:0:$full:$large:$default;
kernel &quarter(kernarg_u64 %x) {
    workitemabsid_u64 $d0, 0;
    cmp_ge_b1_u64 $c0, $d0, 16;
    cbr_b1 $c0, @end;
    ld_kernarg_u64 $d1, [%x];
    mad_u64 $d0, $d0, 4, $d1;
    ld_global_f32 $s0, [$d0];
    st_global_f32 $s0, [$d0 + 256];
@end:
    ret;
};
"""
QUARTER_IN_C = """__attribute__((amdgpu_kernel)) void quarter(__attribute__((address_space(1))) float *x) {
    int item = __builtin_amdgcn_workitem_id_x();
    if (item < 16) x[item + 64] = x[item];
}"""
LAUNCH_THRICE = """import sys, hsapy, numpy
quarter = hsapy.load(sys.argv[1])["quarter"]
for _ in range(3):
    quarter(numpy.zeros(128, "f4"), grid=64, group=64)
"""


def traced(folder, *program):
    """The run, and the trace's entries, once they have been held to the Trace Event Format."""
    result = command("run", "--timeout=200", "--trace", folder / "a trace.json", *program)
    entries = json.loads((folder / "a trace.json").read_bytes().decode("utf-8"))["traceEvents"]
    needed = {"X": {"dur", "cat"}, "M": {"args"}, "s": {"id", "cat"}, "f": {"id", "cat", "bp"}}
    open_ends = {}
    for entry in sorted(entries, key=lambda entry: entry["ts"]):
        assert {"name", "pid", "tid", "ts"} | needed[entry["ph"]] <= entry.keys()
        if entry["ph"] == "X":  # The slices of a row must nest.
            start, end = round(entry["ts"] * 1000), round(entry["ts"] * 1000) + round(entry["dur"] * 1000)
            enclosing = [other for other in open_ends.get(entry["tid"], []) if other > start]
            assert all(start <= end <= other for other in enclosing)
            open_ends[entry["tid"]] = [*enclosing, end]
    return result, entries


def slices(entries, category):
    return [entry for entry in entries if entry["ph"] == "X" and entry["cat"] == category]


def arrows(entries):
    """The names of the slices at the ends of each."""
    ends = {}
    for end in (entry for entry in entries if entry["ph"] in "sf"):
        row = [entry for entry in entries if entry["ph"] == "X" and entry["tid"] == end["tid"]]
        holder = [entry for entry in row if entry["ts"] <= end["ts"] <= entry["ts"] + entry["dur"]][-1]
        ends.setdefault(end["id"], {})[end["ph"]] = holder["name"]
    return [(each["s"], each["f"]) for each in ends.values()]


def test_a_trace_shows_who_waited_for_whom_even_after_a_kill(tmp_path):
    result, entries = traced(tmp_path, sys.executable, PROGRAMS / "two_queues.py", "die")
    assert result.returncode == 137, result.stderr
    first, second, last = slices(entries, "dispatch")
    assert (first["name"], first["args"]["grid"], first["args"]["group"]) == (NAME, [96, 1, 1], [32, 1, 1])
    assert first["tid"] != second["tid"] and first["ts"] + first["dur"] <= second["ts"]
    assert (last["name"], last["args"]["unfinished"]) == ("spin", True)
    (from_host, to_first), between_queues = arrows(entries)
    assert (from_host.startswith("hsa_signal_store"), to_first, between_queues) == (True, "barrier", (NAME, "barrier"))


def test_a_trace_of_hip_has_its_calls_copies_and_kernels(tmp_path):
    program = build(PROGRAMS / "ones.hip", tmp_path / "ones", "--offload-arch=gfx1100", "-O1")
    result, entries = traced(tmp_path, program)
    assert result.stdout == "sum 192\n", result.stderr
    assert "ones" in [entry["name"] for entry in slices(entries, "dispatch")]
    assert sum(entry["args"]["bytes"] for entry in slices(entries, "copy")) == 2 << 23
    assert {"hsa_queue_create", "hsa_executable_freeze"} <= {entry["name"] for entry in slices(entries, "call")}


def test_a_trace_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    result = command("run", "--trace", tmp_path / "absent/trace.json", "touch", tmp_path / "ran")
    assert (result.returncode, (tmp_path / "ran").exists()) == (2, False)


def profiled(path, tier):
    result = command("run", "--profile", sys.executable, "-c", LAUNCH_THRICE, path, HSAPY_TIER=tier)
    assert result.returncode == 0, result.stderr
    headings, row = result.stderr.replace(" ms", "").splitlines()
    return dict(zip(headings.split(), row.split(), strict=True))


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_profile_counts_instructions_lanes_and_bytes(tmp_path, tier):
    (tmp_path / "quarter.hsail").write_text(QUARTER)
    row = profiled(tmp_path / "quarter.hsail", tier)
    assert (row["calls"], row["read"], row["written"]) == ("3", str(3 * 16 * 4), str(3 * 16 * 4))
    # Both waves of 32 run four instructions, and half of one runs four more.
    assert (row["instructions"], row["lanes"]) == (str(3 * 12), f"{(64 * 4 + 16 * 4) / (12 * 32):.0%}")


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_profile_of_amd_code_follows_its_mask(tmp_path, tier):
    (tmp_path / "quarter.hsaco").write_bytes(compile_c(QUARTER_IN_C, "-O2"))
    row = profiled(tmp_path / "quarter.hsaco", tier)
    assert (row["calls"], row["read"], row["written"]) == ("3", str(3 * 16 * 4), str(3 * 16 * 4))
    assert row["scalar"] != "0%" and 50 < int(row["lanes"][:-1]) < 100
