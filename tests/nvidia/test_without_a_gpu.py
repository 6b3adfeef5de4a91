"""What can be checked of the `nvidia` agent anywhere."""

import ctypes.util
import subprocess
import sys
from pathlib import Path

import hsail_kernels
import pytest
from gpu_engines import assemble_ptx
from hsapy_command import command

from hsapy.compiler.hsail.translate import translate_kernel
from hsapy.compiler.ir.text import parse
from hsapy.compiler.jobs import CompileError, Shape

FILES = Path(__file__).parents[1] / "filetests"


def kernel_in(path, wave_size=32):
    if path.suffix == ".ir":
        return parse(path.read_text().replace("WAVE", str(wave_size)))
    return translate_kernel(hsail_kernels.finalize(path.read_text()), "&main")


@pytest.mark.parametrize("resident", [False, True])
@pytest.mark.parametrize("path", sorted([*FILES.glob("*.ir"), *FILES.glob("*.hsail")]), ids=lambda path: path.stem)
def test_ptxas_accepts(path, resident):
    assemble_ptx(kernel_in(path), Shape((24, 2, 1), True, 256, 64, resident))


def test_lanes_that_communicate_need_waves_of_32():
    with pytest.raises(CompileError, match="waves of 64 lanes"):
        assemble_ptx(kernel_in(FILES / "across_lanes.ir", 64), Shape((64, 1, 1), False))


def test_the_command_compiles_for_it():
    done = command("compile", FILES / "waiting_group.hsail", "--agent", "nvidia", "--emit", "asm")
    assert ".target sm_90" in done.stdout


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has NVIDIA's driver")
@pytest.mark.parametrize("agents", ["nvidia", "gfx1100"])
def test_asking_for_it_says_why_it_is_absent(agents, monkeypatch):
    monkeypatch.setenv("HSAPY_AGENTS", agents)
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    done = subprocess.run([sys.executable, "-c", "import hsapy; hsapy.agent('nvidia')"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "NVIDIA's driver cannot be loaded (libcuda.so.1" in done.stderr
