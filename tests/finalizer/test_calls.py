import numpy as np
import pytest
from engines import Trapped
from hsail_kernels import finalize, kernel, results

from hsapy.abi.launch import Trap
from hsapy.compiler.hsail.translate import translate_kernel

ITEMS = range(40)


def call(target, result, argument):
    """`target` is all of a call instruction, with {} for its arguments."""
    return f"""{{ arg_u32 %y; arg_u32 %x; st_arg_u32 {argument}, [%x];
        {target.format("(%y)(%x)")}; ld_arg_u32 {result}, [%y]; }}"""


def function(name, body, qualifier="", head=""):
    """From $s0 to $s1."""
    return f"""{qualifier} function &{name}(arg_u32 %result)(arg_u32 %argument) {{ {head}
        ld_arg_u32 $s0, [%argument]; {body} st_arg_u32 $s1, [%result]; ret; }};"""


def test_each_lane_recurses_to_its_own_depth(engine):
    fibonacci = f"""mov_b32 $s1, $s0; cmp_lt_b1_u32 $c0, $s0, 2; cbr_b1 $c0, @done;
        sub_u32 $s2, $s0, 1; {call("call &fibonacci {}", "$s3", "$s2")} st_private_u32 $s3, [%kept];
        sub_u32 $s2, $s0, 2; {call("call &fibonacci {}", "$s1", "$s2")}
        ld_private_u32 $s3, [%kept]; add_u32 $s1, $s1, $s3; @done:"""
    before = function("fibonacci", fibonacci, head="private_u32 %kept;")
    body = f"rem_u32 $s2, $s0, 7; {call('call &fibonacci {}', '$s1', '$s2')}"
    assert results(engine, body, before) == [(0, 1, 1, 2, 3, 5, 8)[n % 7] for n in ITEMS]


def test_a_barrier_in_a_recursive_callee(engine):
    """Each level hands every work-item's value to its neighbour."""
    rotate = f"""workitemid_u32 $s1, 0; cmp_eq_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @done;
        shl_u32 $s3, $s1, 2; sub_u32 $s0, $s0, 1; {call("call &rotate {}", "$s1", "$s0")}
        st_group_u32 $s1, [&ring][$s3]; barrier;
        add_u32 $s3, $s3, 4; rem_u32 $s3, $s3, 160; ld_group_u32 $s1, [&ring][$s3]; barrier; @done:"""
    before = "group_u32 &ring[40];" + function("rotate", rotate)
    assert results(engine, call("call &rotate {}", "$s1", 3), before) == [(n + 3) % 40 for n in ITEMS]


@pytest.mark.parametrize("body", [call("call &f {}", "$s1", "$s0"), "alloca_u32 $s1, 0xfffffff0;"])
def test_running_out_of_stack_traps(engine, body):
    with pytest.raises(Trapped) as caught:
        results(engine, call("call &f {}", "$s1", 0), function("f", body), grid=1, private_bytes=256)
    assert caught.value.trap == Trap.PRIVATE_OVERFLOW


def test_allocations_are_aligned_apart_and_freed_on_return(engine):
    scratch = """alloca_u32 $s2, 999; alloca_align(64)_u32 $s3, 4;
        st_private_u32 $s0, [$s3]; st_private_u32 0, [$s2 + 995];
        ld_private_u32 $s1, [$s3]; and_b32 $s3, $s3, 63; add_u32 $s1, $s1, $s3; add_u32 $s1, $s1, 1;"""
    body = "mov_b32 $s1, $s0;" + call("call &scratch {}", "$s1", "$s1") * 9
    assert results(engine, body, function("scratch", scratch)) == [n + 9 for n in ITEMS]


def test_variadic_and_aggregate_arguments(engine):
    before = """function &pick(align(4) arg_u8 %pair[6])(arg_u32 %at, arg_u32 %list[]) {
        ld_arg_u32 $s0, [%at]; ld_arg_u32 $s1, [%list][$s0];
        st_arg_u16 7, [%pair]; st_arg_u32 $s1, [%pair][2]; ret; };"""
    body = """and_b32 $s2, $s0, 4;
        { align(4) arg_u8 %pair[6]; arg_u32 %at; arg_u32 %list[2];
          st_arg_u32 $s2, [%at]; st_v2_arg_u32 (0x10002, $s0), [%list];
          call &pick (%pair)(%at, %list);
          ld_arg_u32 $s1, [%pair][2]; shr_u32 $s3, $s0, 30; ld_arg_u8 $s3, [%pair][$s3]; }
        add_u32 $s1, $s1, $s3;"""
    assert results(engine, body, before) == [7 + (n if n & 4 else 0x10002) for n in ITEMS]


TARGETS = function("twice", "shl_u32 $s1, $s0, 1;", "indirect") + function("next", "add_u32 $s1, $s0, 1;", "indirect")
SIGNATURE = "signature &unary(arg_u32)(arg_u32);"


@pytest.mark.parametrize("target", ["scall_u32 $s2 {} [&twice, &next]", "icall_u64 $d4 {} &unary"])
def test_each_lane_chooses_its_callee(engine, target):
    body = f"and_b32 $s2, $s0, 1; cvt_u64_u32 $d4, $s2; add_u64 $d4, $d4, 1000; {call(target, '$s1', '$s0')}"
    assert results(engine, body, TARGETS + SIGNATURE) == [n + 1 if n % 2 else 2 * n for n in ITEMS]


def test_an_unknown_function_handle_traps(engine):
    with pytest.raises(Trapped) as caught:
        results(engine, call("icall_u64 $d1 {} &unary", "$s1", 0), TARGETS + SIGNATURE, np.uint64(5))
    assert caught.value.trap == Trap.BAD_JUMP


def chain(length, calls):
    """Function &f0 makes so many calls to &f1, and so on."""
    bodies = ["mov_b32 $s1, $s0;" + call(f"call &f{n + 1} {{}}", "$s1", "$s1") * calls for n in range(length)]
    functions = [function(f"f{n}", body) for n, body in enumerate([*bodies, "add_u32 $s1, $s0, 1;"])]
    return call("call &f0 {}", "$s1", "$s0"), "".join(reversed(functions))


def test_code_size_is_linear_though_inlining_would_not_be():
    small, large = (translate_kernel(finalize(kernel(*chain(length, 2))), "&main").size() for length in (30, 60))
    assert large < 2.5 * small


def test_a_long_chain_of_calls_needs_no_deep_python_stack():
    assert translate_kernel(finalize(kernel(*chain(1200, 1))), "&main").size() < 20 * 1200
