"""Each file here holds a kernel, as IR or HSAIL, and in its `#>` or `//>` comments a script that checks it.

The script has NumPy as `np`; `run(*arguments, grid=, ...)`, as in `engines`; `same(got, expected)`; and
`trap(...)`, which runs and returns the `Trapped`. It is run on each engine, and for IR with each wave size, `WAVE`.
"""

import re
from pathlib import Path

import hsail_kernels
import numpy as np
import pytest
from engines import Trapped

from hsapy.abi.launch import Service, Trap
from hsapy.compiler.cpu import optimised
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import OPERATIONS
from hsapy.compiler.ir.text import parse, to_text
from hsapy.compiler.jobs import Shape

IR_FILES = sorted(Path(__file__).parent.glob("*.ir"))
HSAIL_FILES = sorted(Path(__file__).parent.glob("*.hsail"))


def kernel_in(path, wave_size=32):
    return parse(path.read_text().replace("WAVE", str(wave_size)))


def check(path, run, wave_size):
    def trap(*arguments, **options):
        with pytest.raises(Trapped) as raised:
            run(*arguments, **options)
        return raised.value

    lines = [re.match(r"(?:#|//)> ?(.*)|", line)[1] or "" for line in path.read_text().splitlines()]
    assert any(lines), "the file checks nothing"
    names = {"np": np, "same": np.testing.assert_array_equal, "Service": Service, "Trap": Trap}
    exec(compile("\n".join(lines), path, "exec"), names | {"run": run, "trap": trap, "WAVE": wave_size})


@pytest.mark.parametrize("wave_size", [32, 64])
@pytest.mark.parametrize("path", IR_FILES, ids=lambda path: path.stem)
def test_ir(engine, path, wave_size):
    kernel = kernel_in(path, wave_size)
    check(path, lambda *arguments, **options: engine.run(kernel, *arguments, **options), wave_size)


@pytest.mark.parametrize("path", HSAIL_FILES, ids=lambda path: path.stem)
def test_hsail(engine, path):
    program = hsail_kernels.finalize(path.read_text())
    check(path, lambda *arguments, **options: hsail_kernels.run(engine, program, *arguments, **options), 32)


@pytest.mark.parametrize("path", IR_FILES, ids=lambda path: path.stem)
def test_printing_and_parsing_agree(path):
    text = to_text(kernel_in(path))
    assert to_text(parse(text)) == text


@pytest.mark.parametrize("cpu", ["x86-64-v4", "aarch64"])
@pytest.mark.parametrize("path", IR_FILES, ids=lambda path: path.stem)
def test_other_cpus_get_code(path, cpu):
    assert optimised.compile_kernel(kernel_in(path), Shape((64, 1, 1), True), cpu).image


def test_the_files_use_every_operation_that_is_not_pure():
    """The pure ones are checked against oracles, in test_arithmetic, and products in test_products.

    No file may hold `observe`, which needs the core's state. The tests in tests/checks run it on both tiers.
    """
    values = [value for path in IR_FILES for value in kernel_in(path).values()]
    used = {each.operation for value in values for each in (value, *value.args)}
    wanted = [operation for operation in OPERATIONS.values() if operation.kind not in ("pure", "tile")]
    assert [operation for operation in wanted if operation not in used] == [op.PRODUCT, op.PART, op.OBSERVE]
