"""Runs the instruction tests of a tinygrad checkout (test/amd/hw) on our translator, in place of its emulator.

python tests/suites/tinygrad_instructions.py CHECKOUT [--engine NAME] [PYTEST_OPTION...]
"""

import ctypes
import os
import sys
import types
from pathlib import Path

import click
import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

from amd_toolchain import assemble, kernel_text, launch
from engines import ENGINES

from hsapy.compiler.amdgpu.objects.code_object import CodeObject

ROOM = 16384  # For the code of one test.
PROCESSOR = "gfx1151"  # A few of the tests use the scalar float instructions.


def code_object(code):
    """One empty kernel is assembled, and each test's code is written into a copy."""
    empty = assemble(kernel_text("test", f".zero {ROOM}", PROCESSOR), PROCESSOR)
    start = CodeObject(empty).code_sections[0].offset
    assert len(code) <= ROOM
    return empty[:start] + code + empty[start + len(code) :]


def emulator(engine):
    def run_asm(code, size, gx, gy, gz, lx, ly, lz, arguments, rsrc2=0, scratch_size=0, arch="rdna3"):
        if arch != "rdna3":
            pytest.skip("the test is for gfx950 or gfx12, which are not targets")
        data = code_object(ctypes.string_at(code, size))
        pointer = np.uint64(ctypes.c_uint64.from_address(arguments).value)
        shape = {"grid": (gx * lx, gy * ly, gz * lz), "group": (lx, ly, lz)}
        launch(engine, data, "test", pointer, group_bytes=65536, private_bytes=scratch_size, **shape)
        return 0

    module = types.ModuleType("test.mockgpu.amd.emu")
    module.run_asm = run_asm
    return module


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--engine", type=click.Choice(list(ENGINES)), default="evaluator")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(checkout, engine, options):
    sys.modules["test.mockgpu.amd.emu"] = emulator(ENGINES[engine])
    os.chdir(checkout)
    sys.path.insert(0, checkout)
    sys.exit(pytest.main(["test/amd/hw", "--noconftest", "-c", os.devnull, "-p", "no:cacheprovider", *options]))


if __name__ == "__main__":
    main()
