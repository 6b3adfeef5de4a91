"""A failed write never damages a file that was there."""

import resource
from pathlib import Path

import pytest
from hsail_sample import BRIG, PATH
from hsapy_command import command

CORE = Path(__file__).parents[1] / "tools/version_1.gpucore"
WRITERS = {
    "asm": lambda output: ("asm", PATH, "-o", output),
    "inspect": lambda output: ("inspect", CORE, "--code", output),
    "json": lambda output: ("run", "--json", output, "true"),
    "trace": lambda output: ("run", "--trace", output, "true"),
}


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk(writer, tmp_path):
    output = tmp_path / "out"
    output.write_text("what was there")
    done = command(*WRITERS[writer](output), prepare=fill_the_disk, PYTHONDONTWRITEBYTECODE="1")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, f"Error: cannot write '{output}': File too large")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["what was there"]


def test_a_missing_folder_is_refused_before_the_program_runs(tmp_path):
    done = command("run", "--trace", tmp_path / "missing/out", "touch", tmp_path / "ran")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])


def test_a_private_file_behind_a_link_stays_so(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    assert command("asm", PATH, "-o", link).returncode == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777, target.read_bytes()) == (True, 0o600, BRIG)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output(name):
    assert command("asm", PATH, "-o", name, text=False).stdout == BRIG
