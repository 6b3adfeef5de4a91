"""The LLVM driver and the linker."""

import ctypes
import struct

import pytest
from engines import Executable

from hsapy.compiler import llvm
from hsapy.compiler.cpu.host import host_cpu
from hsapy.compiler.cpu.quick.routines import routines_text
from hsapy.compiler.jobs import CompileError

TABLE = """
    @table = internal constant [4 x i64] [i64 2, i64 3, i64 5, i64 7], align 4096
    define internal i64 @look_up(i64 %index) noinline nounwind {
        %at = getelementptr i64, ptr @table, i64 %index
        %number = load i64, ptr %at
        ret i64 %number
    }
    define i64 @entry(i64 %index) nounwind {
        %number = call i64 @look_up(i64 %index)
        %ones = call i64 @llvm.ctpop(i64 %number)
        %sum = add i64 %number, %ones
        ret i64 %sum
    }"""


def call(text, *arguments, passes=()):
    image = llvm.compile_image(text, host_cpu(), passes)
    pages = Executable(image.code)
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + len(arguments)))(pages.address + image.symbols["entry"])(
        *arguments
    )


@pytest.mark.parametrize("passes", [(), ("O2",), ("sroa", "instruction_combine", "simplify_cfg")])
def test_an_image_runs_where_it_is_mapped(passes):
    assert call(TABLE, 3, passes=passes) == 7 + 3


def test_aarch64_code_reaches_its_constants_and_functions():
    """Decodes ADRP and BL as the Arm manual lays them out."""
    image = llvm.compile_image(TABLE, "aarch64")
    words = dict(enumerate(struct.unpack_from("<64I", image.code)))
    (call_target,) = [4 * (n + (w & 0x3FFFFFF) - (w << 1 & 0x4000000)) for n, w in words.items() if w >> 26 == 0x25]
    (page,) = [(w >> 5 & 0x7FFFF) << 14 | (w >> 29 & 3) << 12 for w in words.values() if w & 0x9F000000 == 0x90000000]
    assert call_target == image.symbols["look_up"]
    assert struct.unpack_from("<4Q", image.code, page) == (2, 3, 5, 7)


def test_the_quick_tier_builds_for_aarch64():
    assert "entry" in llvm.compile_image(routines_text("aarch64"), "aarch64", effort=0).symbols


def test_nvidia_gets_ptx():
    assert ".target sm_90" in llvm.assembly(TABLE, "sm_90", ("O1",))


def test_a_call_out_of_the_image_is_refused():
    with pytest.raises(CompileError, match="refers to 'sin'"):
        call("define double @entry(double %x) { %y = call double @llvm.sin(double %x) ret double %y }")
