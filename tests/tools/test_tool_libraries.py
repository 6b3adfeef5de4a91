"""AMD's interface for tools: HSA_TOOLS_LIB, the API tables and intercept queues."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from hip_toolchain import ROCM, build
from hsapy_command import command
from outside_tools import missing, need

from hsapy.abi.api_tables import API_TABLES, ROOT_BYTES, ROOT_STEP
from hsapy.paths import INCLUDE, LIBRARY

PROGRAMS = Path(__file__).parent / "programs"
# Each table's size at each step that has been released. Add to this; never change it.
RELEASED = {
    "HsaApiTable": {1: 64},
    "CoreApiTable": {0: 1016},
    "AmdExtTable": {4: 584},
    "FinalizerExtTable": {0: 64},
    "ImageExtTable": {0: 120},
    "ToolsApiTable": {0: 64},
    "PcSamplingExtTable": {0: 72},
}
START_AND_END = f"import ctypes; hsa = ctypes.CDLL({str(LIBRARY)!r}); hsa.hsa_init(); hsa.hsa_shut_down()"


def amd_include():
    if not (ROCM / "include/hsa/hsa_api_trace.h").exists():
        missing(f"ROCr's headers in {ROCM}")
    return ROCM / "include"


def build_tool(include, folder):
    tool = folder / "my tool.so"
    subprocess.run([need("g++"), "-shared", "-fPIC", f"-I{include}", PROGRAMS / "tool.cpp", "-o", tool], check=True)
    return tool


def test_a_table_that_grows_takes_a_new_step():
    now = [("HsaApiTable", ROOT_STEP, ROOT_BYTES), *((table.name, table.step, table.size) for table in API_TABLES)]
    for name, step, size in now:
        assert RELEASED[name].get(step) == size, name


def test_the_tables_are_in_amds_order():
    header = (amd_include() / "hsa/hsa_api_trace.h").read_text()
    for table in API_TABLES:
        theirs = re.search(rf"struct {table.name} \{{(.*?)\}};", header, re.DOTALL)[1]
        assert table.functions == re.findall(r"(\w+)_fn;", theirs)


def test_the_headers_are_c():
    source = "#include <hsa/hsa_api_trace.h>\nchar step[HSA_AMD_EXT_API_TABLE_STEP_VERSION];\n"
    options = ["-xc", "-std=c99", "-pedantic", "-Werror", "-fsyntax-only", f"-I{INCLUDE}", "-"]
    subprocess.run([need("gcc"), *options], input=source, text=True, check=True)


def test_a_tool_built_for_rocr_sees_and_changes_what_hip_does(tmp_path):
    tool = build_tool(amd_include(), tmp_path)
    program = build(PROGRAMS / "ones.hip", tmp_path / "ones", "--offload-arch=gfx1100", "-O1")
    result = command("run", "--timeout=200", program, HSA_TOOLS_LIB=f'"{tool}"')
    assert result.stdout.splitlines()[:3] == ["allocation 1", "marker for grid 192, in order", "sum 128"], result.stderr


def test_tools_load_at_each_start_and_hear_of_those_that_failed(tmp_path):
    tools = f"{tmp_path}/absent.so '{build_tool(INCLUDE, tmp_path)}'"
    result = command("run", sys.executable, "-c", f"{START_AND_END}; {START_AND_END}", HSA_TOOLS_LIB=tools)
    assert result.stdout.splitlines() == [f"{tmp_path}/absent.so failed", "unloaded from HSA 1"] * 2, result.stderr
    assert "absent.so' in HSA_TOOLS_LIB is left out" in result.stderr


@pytest.mark.parametrize("value", ['"open.so', "a.so \\"])
def test_a_list_that_cannot_be_read_is_refused(value):
    result = command("run", "true", HSA_TOOLS_LIB=value)
    assert (result.returncode, "HSA_TOOLS_LIB" in result.stderr) == (1, True)
