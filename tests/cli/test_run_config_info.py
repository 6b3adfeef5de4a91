"""`hsapy run`, `hsapy config` and `hsapy info`, as a user calls them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from amd_toolchain import run_tool
from hsapy_command import command

LIST_AGENTS = r"""
#include "hsa.h"
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
static hsa_status_t show(hsa_agent_t agent, void *data) {
  char name[64];
  hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name);
  puts(name);
  return status;
}
int main(void) { return hsa_init() || hsa_iterate_agents(show, NULL) || hsa_shut_down(); }
"""


def test_a_program_builds_with_config_and_runs_on_the_chosen_agents(tmp_path):
    program, flags = tmp_path / "list agents", shlex.split(command("config", "--cflags", "--libs").stdout)
    subprocess.run(["gcc", "-xc", "-", "-o", program, *flags], input=LIST_AGENTS, text=True, check=True)
    assert subprocess.run([program], capture_output=True, text=True).stdout.split() == ["host", "gfx1100"]
    result = command("run", "--agent", "hsail", "--agent", "gfx1100", "--", program)
    assert (result.returncode, result.stdout.split()) == (0, ["host", "hsail", "gfx1100"])


def with_device_code(tmp_path, original, built_for):
    images = []
    for target in built_for:
        options = ["-xcl", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib"]
        (tmp_path / "k.cl").write_text("kernel void k() {}")
        run_tool("clang", *options, tmp_path / "k.cl", "-o", tmp_path / "k.co")
        images.append((tmp_path / "k.co").read_bytes())
    (tmp_path / "device").write_bytes(b"".join(images))
    copy = tmp_path / Path(original).name
    subprocess.run(["objcopy", f"--add-section=.llvm.offloading={tmp_path / 'device'}", original, copy], check=True)
    return copy


@pytest.mark.parametrize(
    ("built_for", "chosen", "agent"),
    [
        (["gfx90a:xnack+"], "", "gfx90a:sramecc+:xnack+"),
        (["gfx942", "gfx1100"], "", "gfx1100"),
        (["gfx90a"], "gfx1151", "gfx1151"),
        (["gfx803"], "", "gfx1100"),
    ],
)
def test_run_picks_the_target_that_a_program_carries(tmp_path, built_for, chosen, agent):
    program = with_device_code(tmp_path, "/bin/sh", built_for)
    result = command("run", program, "-c", f"{sys.executable} -m hsapy info --json", HSAPY_AGENTS=chosen)
    assert json.loads(result.stdout)["agents"][1]["isas"][0]["name"] == f"amdgcn-amd-amdhsa--{agent}"
    assert ("the code was built for" in result.stderr) == (agent.split(":")[0] not in str(built_for))


def test_run_points_out_a_feature_that_the_agent_has_otherwise(tmp_path):
    result = command("run", "--agent=gfx90a", with_device_code(tmp_path, "/bin/true", ["gfx90a:xnack+"]))
    assert "the agent is gfx90a:sramecc+:xnack-: run with --agent gfx90a:xnack+" in result.stderr


def test_run_picks_the_target_of_a_library_that_the_program_links_to(tmp_path):
    library, program = tmp_path / "libkernels.so", tmp_path / "program"
    subprocess.run(["gcc", "-shared", "-xc", "/dev/null", "-o", library], check=True)
    with_device_code(tmp_path, library, ["gfx942"])
    linking = [f"-L{tmp_path}", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lkernels"]
    flags = shlex.split(command("config", "--cflags", "--libs").stdout)
    subprocess.run(["gcc", "-xc", "-", "-o", program, *flags, *linking], input=LIST_AGENTS, text=True, check=True)
    assert command("run", program).stdout.split() == ["host", "gfx942"]


def test_libdir_holds_both_names():
    folder = Path(command("config", "--libdir").stdout.strip())
    assert (folder / "libhsa-runtime64.so").exists() and (folder / "libhsa-runtime64.so.1").exists()


@pytest.mark.parametrize("options", [(), ("--timeout", "60")])
def test_run_passes_arguments_and_status_on(options):
    result = command("run", *options, "sh", "-c", 'echo "$1"; exit 7', "sh", "--agent")
    assert (result.returncode, result.stdout) == (7, "--agent\n")


def test_a_timeout_stops_the_children_too():
    result = command("run", "--timeout", "0.2", "sh", "-c", "(sleep 20; echo survived) & wait")
    assert (result.returncode, result.stdout) == (1, "")
    assert "stopped after 0.2 seconds" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "environment", "status", "message"),
    [
        (["run", "no-such-program"], {}, 1, "cannot run 'no-such-program'"),
        (["run", "--agent", "gfx1", "true"], {}, 2, "'gfx1' is not one of"),
        (["run", "true"], {"HSAPY_THREADS": "many"}, 1, "HSAPY_THREADS is 'many'"),
        (["info"], {"HSAPY_AGENTS": "gfx1100,,"}, 1, "HSAPY_AGENTS is"),
        (["config"], {}, 2, "--libdir"),
        (["main"], {}, 2, "No such command"),
    ],
)
def test_mistakes_are_named(arguments, environment, status, message):
    result = command(*arguments, **environment)
    assert result.returncode == status
    assert message in result.stderr and "Traceback" not in result.stderr


def test_info():
    agents = json.loads(command("info", "--json", HSAPY_MEMORY="1g").stdout)["agents"]
    assert [agent["device_type"] for agent in agents] == ["CPU", "GPU"]
    assert agents[1]["pools"][0]["size"] == 2**30
    assert "Name:                    amdgcn-amd-amdhsa--gfx1100\n" in command("info").stdout
