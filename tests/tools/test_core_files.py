"""GPU core files, and `hsapy inspect`."""

import re
import stat
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hsapy_command import command
from outside_tools import need

from hsapy.cli.main import main

FAULT = Path(__file__).parent / "programs" / "fault.py"
# Never replace these: old files must still open.
SAMPLE = Path(__file__).parent / "version_1.gpucore"  # From fault.py.
SAMPLE_2 = SAMPLE.with_stem("version_2")  # From registers.py and stray.hsail.


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)


def check_contents(core):
    summary = inspect(core).output
    for fact in ("memory fault at address 0x10", "stray", "stray.hsail:7", "grid 4 x 1 x 1"):
        assert fact in summary
    buffer = re.search(r"(0x\w+)  100 bytes", summary)[1]
    assert inspect(core, "--memory", buffer, 16).output == f"  {buffer}  {struct.pack('4i', *[7] * 4).hex(' ')}\n"
    assert "holds no 101 bytes" in inspect(core, "--memory", buffer, 101).output


def test_a_fault_leaves_a_private_core_file(tmp_path):
    result = command("run", sys.executable, FAULT, tmp_path, HSAPY_CORE_DIR=str(tmp_path))
    (core,) = tmp_path.glob("*.gpucore")
    assert f"core file: {core}" in result.stderr
    assert stat.S_IMODE(core.stat().st_mode) == 0o600
    described = subprocess.run([need("readelf"), "-hln", core], capture_output=True, text=True)
    assert ("CORE (Core file)" in described.stdout, described.stderr) == (True, "")
    check_contents(core)


def test_the_fault_is_reported_though_the_folder_is_missing(tmp_path):
    result = command("run", sys.executable, FAULT, tmp_path, HSAPY_CORE_DIR=str(tmp_path / "absent"))
    assert "memory fault at address 0x10" in result.stderr and "no core file could be written" in result.stderr


def check_wave(core, register, lanes):
    """The kernels put `3 * id + 0x1000` in that register, and clear it after the fault."""
    first = 70 - 70 % lanes
    summary = inspect(core).output
    assert f"registers of lane {70 % lanes} of wave {70 // lanes}" in summary
    assert f"{register} {3 * 70 + 0x1000:08x}" in summary
    shown = inspect(core, "--registers").output.partition(f"\n{register}\n")[2].split()[:lanes]
    assert shown == [f"{3 * item + 0x1000:08x}" for item in range(first, first + lanes)]
    rows = inspect(core, "--group-memory").output.splitlines()
    assert bytes.fromhex("".join(row.split(None, 1)[1] for row in rows))[:512] == struct.pack("128i", *range(128))
    return summary


@pytest.mark.parametrize("tier", ["quick", "optimised"])
@pytest.mark.parametrize(
    ("name", "register", "other"),
    [("stray.hsail", "$s1", "&put $d0 0000000000000010"), ("stray.cl", "v40", "s30 00000abc")],
)
def test_a_core_file_has_the_registers_as_they_were(tmp_path, tier, name, register, other):
    if name.endswith(".cl"):
        need("clang-19")
    program = [FAULT.with_name("registers.py"), FAULT.with_name(name)]
    command("run", sys.executable, *program, HSAPY_CORE_DIR=str(tmp_path), HSAPY_TIER=tier)
    (core,) = tmp_path.glob("*.gpucore")
    assert other in check_wave(core, register, 32)


def test_a_stored_core_file_of_version_1_still_opens(tmp_path):
    check_contents(SAMPLE)
    assert inspect(SAMPLE, "--code", tmp_path / "code").exit_code == 0
    assert "kernel &stray(" in CliRunner().invoke(main, ["dis", str(tmp_path / "code")]).output
    assert "holds no registers" in inspect(SAMPLE, "--registers").output


def test_a_stored_core_file_of_version_2_still_opens():
    summary = check_wave(SAMPLE_2, "$s1", 32)
    for fact in ("memory fault at address 0x10", "stray.hsail:5", "grid 256 x 1 x 1", "1024 bytes"):
        assert fact in summary


@pytest.mark.parametrize("size", [0, 3, 64, 130, 400])
def test_a_cut_file_is_refused(tmp_path, size):
    (tmp_path / "cut").write_bytes(SAMPLE.read_bytes()[:size])
    result = inspect(tmp_path / "cut")
    assert (result.exit_code, "damaged" in result.output) == (1, True)


def test_a_later_version_is_named(tmp_path):
    (tmp_path / "later").write_bytes(SAMPLE.read_bytes().replace(b"HSAPY\0\0\0\1", b"HSAPY\0\0\0\x63", 1))
    assert "it has version 99" in inspect(tmp_path / "later").output
