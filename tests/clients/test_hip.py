"""A HIP program, built by clang and run by AMD's own HIP library: ROCm 6's, or 5.2 as Debian 12 has it."""

import os
import re
import signal
from pathlib import Path

import pytest
from hip_toolchain import build, build_with_debian_hip
from hsapy_command import command

SOURCE = Path(__file__).parent / "programs" / "features.hip"


BUILDERS = {"ROCm": build, "Debian": build_with_debian_hip}
BUILDS = ["ROCm gfx1100 -O0", "ROCm gfx1100 -O3", "ROCm gfx942 -O3", "ROCm gfx1151 -O3", "Debian gfx90a -O3"]
if os.environ.get("HSAPY_TEST_THOROUGH"):
    BUILDS += ["ROCm gfx942 -O0", "ROCm gfx1151 -O0", "ROCm gfx90a -O0", "ROCm gfx90a -O3", "Debian gfx90a -O0"]


@pytest.fixture(scope="module", params=BUILDS)
def program(request, tmp_path_factory):
    """It is named for its target, and its folder for its HIP."""
    hip, target, level = request.param.split()
    return BUILDERS[hip](SOURCE, tmp_path_factory.mktemp(hip) / target, f"--offload-arch={target}", level)


def run(program, *features, agents=0):
    """With no count of agents, the command picks one that suits the program."""
    return command("run", *[f"--agent={program.name}"] * agents, "--timeout=200", program, *features)


def test_kernels_compute_what_the_host_does(program):
    features = ["variables", "mathematics", "dynamic_lds", "stacks", "heap", "cooperative", "pitched", "two_gpus"]
    if program.parent.name.startswith("Debian"):
        features.remove("pitched")  # HIP 5.2 refuses it on a device without images.
    result = run(program, *features, agents=2)
    assert result.stdout.splitlines() == [f"{feature} passed" for feature in features], result.stderr
    assert (result.returncode, result.stderr) == (0, "")


def test_every_work_item_prints(program):
    *lines, last = run(program, "print").stdout.splitlines()
    assert sorted(lines) == sorted(f"item {item} says hello {item / 4:.2f}" for item in range(70))
    assert last == "print passed"


def test_a_failed_assertion_is_shown_and_stops_the_program(program):
    result = run(program, "assertion")
    assert "item() != forbidden" in result.stdout + result.stderr
    assert "insist" in result.stderr
    assert result.returncode == 128 + signal.SIGABRT


def test_an_unknown_instruction_is_named_with_its_kernel_address_and_bytes(program):
    result = run(program, "unknown_instruction")
    assert re.search(r"damaged.*unknown instruction \(at 0x\w+: bfff1234\)", result.stderr, re.DOTALL | re.IGNORECASE)
    assert "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION" in result.stderr  # HIP's queue callback says so.
    assert result.returncode == 128 + signal.SIGABRT


def test_a_program_for_another_agent_is_pointed_out(program):
    result = command("run", "--agent=hsail", program)
    assert f"built for {program.name}, but the agent is hsail: run with --agent {program.name}" in result.stderr
