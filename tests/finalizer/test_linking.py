import numpy as np
import pytest
from hsail_kernels import finalize, kernel, run

from hsapy.compiler.hsail.link.errors import DirectiveMismatchError, LinkError, SymbolMismatchError


def plan(text, **options):
    finalized = finalize(text, **options)
    return finalized.plan(finalized.kernels["&main"])


def test_program_linkage_crosses_modules_and_module_linkage_does_not(engine):
    library = """global_u32 &own = 20; prog global_u32 &common[2] = u32[](300, 4000);
        prog function &get(arg_u32 %r)() { ld_global_u32 $s0, [&own]; st_arg_u32 $s0, [%r]; ret; };"""
    before = "global_u32 &own = 1; decl prog global_u32 &common[]; decl prog function &get(arg_u32 %r)();"
    body = """{ arg_u32 %r; call &get (%r)(); ld_arg_u32 $s1, [%r]; }
        ld_global_u32 $s2, [&own]; ld_global_u32 $s3, [&common][4]; add_u32 $s1, $s1, $s2; add_u32 $s1, $s1, $s3;"""
    out = np.zeros(1, "u4")
    run(engine, finalize(kernel(body, before), library), out, out, grid=1)
    assert out[0] == 4021


@pytest.mark.parametrize(
    ("module", "program", "expected"),
    [("default", "default", 2**24 + 4), ("default", "zero", 2**24 + 2), ("near", "zero", 2**24 + 4)],
)
def test_the_modules_rounding_comes_before_the_programs(engine, module, program, expected):
    text = f"module &m:1:0:$full:$large:${module};" + kernel(f"cvt_f32_u32 $s1, {2**24 + 3};")
    out = np.zeros(1, "f4")
    run(engine, finalize(text, rounding=program), out, out, grid=1)
    assert out[0] == expected


@pytest.mark.parametrize(
    "modules",
    [
        ("prog global_u32 &x;", "prog global_u32 &x;"),
        ("prog global_u32 &x;", "decl prog global_f32 &x;"),
        ("prog global_u32 &x[2];", "decl prog global_u32 &x[3];"),
        ("prog global_u32 &x;", "decl prog function &x()();"),
        ("prog function &f()() { ret; };", "decl prog function &f()(arg_u32 %a);"),
    ],
)
def test_symbols_that_do_not_match_are_refused(modules):
    with pytest.raises(SymbolMismatchError, match="&"):
        finalize(*modules)


def test_a_missing_function_is_named():
    with pytest.raises(LinkError, match="&absent"):
        finalize(kernel("{ call &absent ()(); }", "decl prog function &absent()();"))


def test_a_function_that_nothing_calls_may_use_a_missing_one():
    before = "decl prog function &absent()(); function &idle()() { { call &absent ()(); } ret; };"
    assert list(finalize(kernel("", before)).kernels) == ["&main"]


def test_segment_sizes_count_what_the_kernel_reaches():
    layout = plan("""group_u8 &used[3]; group_u32 &unused[100];
        function &a()() { private_u32 %p[5]; group_u64 %g; ret; };
        function &b()() { private_u32 %p[3]; st_group_u8 0, [&used]; ret; };
        prog kernel &main(kernarg_u8 %x, align(32) kernarg_u32 %y) {
            private_u32 %p; { call &a ()(); } { call &b ()(); } ret; };""").layout
    assert (layout.kernarg_bytes, layout.kernarg.alignment) == (48, 32)
    assert (layout.group_bytes, layout.private_bytes, layout.has_stack) == (16, 24, False)


@pytest.mark.parametrize(
    ("directives", "given"),
    [
        ("requireddim 1;", {"requireddim": (2,)}),
        ("maxflatgridsize 100;", {"maxflatgridsize": (101,)}),
        ("maxflatgridsize 100; maxflatgridsize 99;", {}),
        ("requiredworkgroupsize WAVESIZE, 1, 1;", {"requiredworkgroupsize": (64, 1, 1)}),
        ("requiredgridsize 4, 4, 1;", {"requireddim": (1,)}),
    ],
)
def test_control_directives_must_agree(directives, given):
    with pytest.raises(DirectiveMismatchError):
        plan(kernel("", head=directives), controls=given)


def test_the_caller_may_lower_a_limit_and_enable_more_exceptions():
    text = kernel("", head="maxflatgridsize 100; enabledetectexceptions 1;")
    given = {"maxflatgridsize": (50,), "enabledetectexceptions": (4,)}
    assert plan(text, controls=given).controls == {"maxflatgridsize": (50,), "enabledetectexceptions": (5,)}
