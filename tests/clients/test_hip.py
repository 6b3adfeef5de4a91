"""A HIP program, built by clang and run by AMD's own HIP library."""

import re
import signal
from pathlib import Path

import pytest
from hip_toolchain import build
from hsapy_command import command

SOURCE = Path(__file__).parent / "programs" / "features.hip"


@pytest.fixture(scope="module", params=["-O0", "-O3"])
def program(request, tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("hip") / "features", "--offload-arch=gfx1100", request.param)


def run(program, *features, agents=1):
    return command("run", *["--agent=gfx1100"] * agents, "--timeout=200", program, *features)


def test_kernels_compute_what_the_host_does(program):
    features = ["variables", "mathematics", "dynamic_lds", "stacks", "heap", "cooperative", "pitched", "two_gpus"]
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
    assert "built for gfx1100, but the agent is hsail: run with --agent gfx1100" in result.stderr
