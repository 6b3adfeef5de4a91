"""The commands by which build scripts find a GPU."""

import re

from hsapy_command import command


def test_the_enumerator_lists_each_amd_agent():
    result = command("run", "--agent=gfx1100", "--agent=hsail", "--agent=gfx1100", "rocm_agent_enumerator")
    assert (result.returncode, result.stdout) == (0, "gfx1100\ngfx1100\n")


def test_a_script_finds_the_target_through_rocminfo():
    result = command("run", "sh", "-c", "rocminfo")
    assert re.findall(r"^ +Name: +(\S*gfx\w+)$", result.stdout, re.MULTILINE) == [
        "gfx1100",
        "amdgcn-amd-amdhsa--gfx1100",
    ]
