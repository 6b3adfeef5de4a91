import gmpy2
import numpy as np
import pytest
from hsail_sample import BRIG, TEXT
from hypothesis import given, settings
from hypothesis import strategies as st

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.text.disassembler import disassemble

HEADER = "module &m:1:0:$full:$large:$default;\n"
quickly = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def initial_bytes(type_, constant):
    return load_module(f"{HEADER}global_{type_} &x = {constant};").entries[0].init.data


@pytest.mark.parametrize(
    ("type_", "constant", "expected"),
    [
        ("u8", "0x1ff", "ff"),
        ("s16", "-010", "f8ff"),
        ("b32", "3.0f", "00004040"),
        ("f64", "0x1.8b0a3d70a3d71p+3", "713d0ad7a3b02840"),
        ("f16", "-0H3c00", "00bc"),
        ("f32", "1e-9999999f", "00000000"),
        ("f32", "1.00000005960464477539062500000000001f", "0100803f"),  # Through an f64 it would be a tie.
        ("u8x4", "u8x4(1, 2, 3, 4)", "04030201"),
    ],
)
def test_constants(type_, constant, expected):
    assert initial_bytes(type_, constant).hex() == expected


@quickly
@given(st.sampled_from([16, 32, 64]), st.integers(0, 10**25), st.integers(-60, 20) | st.integers(-350, 310))
def test_decimal_floats_round_to_nearest(bits, digits, exponent):
    with gmpy2.context(gmpy2.ieee(bits)):
        expected = float(gmpy2.mpfr(f"{digits}e{exponent}"))
    constant = f"{digits}e{exponent}{ {16: 'h', 32: 'f', 64: 'd'}[bits] }"
    if expected == np.inf:
        with pytest.raises(HsailError, match="too large"):
            initial_bytes(f"f{bits}", constant)
    else:
        assert initial_bytes(f"f{bits}", constant) == np.array(expected, f"f{bits // 8}").tobytes()


@quickly
@given(st.binary(max_size=12))
def test_any_string_survives_a_disassembly(data):
    escaped = "".join(f"\\{byte:03o}" for byte in data)
    module = load_module(disassemble(load_module(f'{HEADER}pragma "{escaped}";')))
    assert module.entries[0].operands[0].data == data


def test_files_as_people_save_them():
    assert assemble(b"\xef\xbb\xbf" + TEXT.rstrip().replace("\n", "\r\n").replace("    ld", "\tld").encode()) == BRIG


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_comments_may_hold_any_bytes(encoding):
    module = load_module(assemble(f"{HEADER}// größe\nglobal_u8 &x;".encode(encoding)))
    assert module.entries[-1].name == "&x"


def test_an_error_points_at_its_place():
    with pytest.raises(HsailError) as caught:
        assemble(f"{HEADER}kernel &k() {{\n\tadd_u32 $s0, $d1, 2;\n}};", "add.hsail")
    assert str(caught.value).splitlines() == [
        "add.hsail:3:15: operand 2 of add: expected a $s register, not $d1",
        " add_u32 $s0, $d1, 2;",
        "              ^",
    ]


@pytest.mark.parametrize("start", ["{", "(", "/*", '"', "1", "u8[](", "x_", "0x", "\\"])
def test_endless_repetition_is_refused_with_a_short_message(start):
    for before in ("pragma ", "kernel &k() { ", "kernel &k() { mov_b32 $s0, "):
        with pytest.raises(HsailError) as caught:
            assemble(HEADER + before + start * 50_000)
        assert len(str(caught.value)) < 600
