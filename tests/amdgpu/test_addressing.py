"""What `test_memory` leaves out: buffer ranges and formats, apertures, and addresses that come from M0."""

import numpy as np
import pytest
from amdgpu.bench import CDNA2, CDNA3, RDNA, random_words, run_pieces

ITEMS = np.arange(8)
RAW, STRUCTURED = 0x3000_0000, 0x1000_0000


def run(engine, machine, text, memory, count=1, inputs=(ITEMS,), **options):
    sizes = {"group_bytes": 512, "private_bytes": 64}
    return run_pieces(engine, machine, [(text, count)], inputs, len(inputs[0]), memory, sizes, **options)[0]


def resource(records, settings, stride=0):
    return f"s_mov_b32 s12, s80; s_or_b32 s13, s81, {stride << 16}; s_mov_b32 s14, {records}; s_mov_b32 s15, {settings}"


@pytest.mark.parametrize("machine", [RDNA, CDNA2], ids=str)
def test_a_raw_buffer_ends_at_its_size(engine, machine):
    memory = np.arange(1, 17, dtype="u4")
    place = "v60, s[12:15], 4 offen offset:4"
    text = (
        f"{resource(24, RAW)}; v_lshlrev_b32 v60, 2, v1; "
        f"buffer_load_dwordx2 v[100:101], {place}; buffer_$store v1, {place}"
    )
    got = run(engine, machine, f"{text}; s_buffer_load_dwordx2 s[20:21], s[12:15], 20; v_mov_b32 v102, s21", memory, 3)
    assert got.tolist() == [[3, 4, 5, 6, 0, 0, 0, 0], [4, 5, 6, 0, 0, 0, 0, 0], [0] * 8]
    assert memory.tolist() == [1, 2, 0, 1, 2, 3, *range(7, 17)]


@pytest.mark.parametrize("size", [36, 47, 48])
def test_each_word_of_a_wide_access_is_checked(tier, size):
    memory, place = np.arange(100, 132, dtype="u4"), "v60, s[12:15], 0 offen"
    text = f"{resource(size, RAW)}; v_lshlrev_b32 v60, 4, v1; buffer_load_b128 v[100:103], {place}; s_waitcnt 0"
    got = run(tier, RDNA, f"{text}; buffer_store_b128 v[1:4], {place}", memory, 4, [ITEMS] * 4)
    inside, index = np.arange(32) < size // 4, np.arange(32)
    assert got.T.ravel().tolist() == np.where(inside, 100 + index, 0).tolist()
    assert memory.tolist() == np.where(inside, index // 4, 100 + index).tolist()


@pytest.mark.parametrize("machine", [RDNA, CDNA2], ids=str)
def test_a_structured_buffer_ends_at_its_last_record(engine, machine):
    text = (
        f"{resource(3, STRUCTURED, 8)}; v_mov_b32 v60, v1; v_mov_b32 v61, 4; "
        f"buffer_$load v100, v[60:61], s[12:15], 0 idxen offen"
    )
    assert run(engine, machine, text, np.arange(16, dtype="u4")).tolist() == [[1, 3, 5, 0, 0, 0, 0, 0]]


FORMATS = [
    ("8_8_8_8_UNORM", bytes([0, 51, 255, 102]), np.array([0, 0.2, 1, 0.4], "f4")),
    ("8_8_SNORM", bytes([127, 129]), np.array([1, -1, 0, 1], "f4")),
    ("16_SSCALED", np.int16(-300).tobytes(), np.array([-300, 0, 0, 1], "f4")),
    ("16_16_SINT", np.int16([-2, 9]).tobytes(), np.array([-2, 9, 0, 1], "i4")),
    ("16_16_16_16_FLOAT", np.float16([1.5, -2, 0.25, 9]).tobytes(), np.array([1.5, -2, 0.25, 9], "f4")),
    ("2_10_10_10_UINT", np.uint32(5 | 1023 << 10 | 7 << 20 | 2 << 30).tobytes(), np.array([5, 1023, 7, 2], "u4")),
    ("10_11_11_FLOAT", np.uint32(0x3C0 | 0x400 << 11 | 0x1F0 << 22).tobytes(), np.array([1, 2, 1.5, 1], "f4")),
    ("32_32_32_FLOAT", np.float32([3, 4, 5]).tobytes(), np.array([3, 4, 5, 1], "f4")),
]


@pytest.mark.parametrize(("name", "stored", "values"), FORMATS, ids=[each[0] for each in FORMATS])
def test_typed_accesses(engine, name, stored, values):
    memory = np.frombuffer(stored.ljust(64, b"\0"), "u1").copy()
    place = f"v[100:103], off, s[12:15], 0 format:[BUF_FMT_{name}]"
    text = (
        f"{resource(64, RAW)}; tbuffer_load_format_xyzw {place}; "
        f"s_waitcnt 0; tbuffer_store_format_xyzw {place} offset:32"
    )
    assert run(engine, RDNA, text, memory, 4)[:, 0].tolist() == values.view("u4").tolist()
    assert memory[32:].tobytes() == stored.ljust(32, b"\0")


@pytest.mark.parametrize(("machine", "number"), [(RDNA, 42), (CDNA2, 10 << 3)], ids=str)
def test_a_resource_gives_the_format_and_the_order(engine, machine, number):
    memory = np.array([0, 51, 255, 102, 0, 0, 0, 0], "u1")
    z_one_y = 6 | 1 << 3 | 5 << 6
    text = f"v_readfirstlane_b32 s20, v1; {resource(8, RAW | number << 12 | z_one_y)}; s_or_b32 s15, s15, s20"
    halves = "buffer_load_format_d16_xy" if machine.cdna else "buffer_load_d16_format_xy"
    text += f"; buffer_load_format_xyz v[100:102], off, s[12:15], 0; {halves} v103, off, s[12:15], 0"
    got = run(engine, machine, f"{text}; s_waitcnt 0; buffer_store_format_xyz v[100:102], off, s[12:15], 4", memory, 4)
    assert got[:, 0].tolist() == [*np.float32([1, 1, 0.2]).view("u4"), 0x3C003C00]
    assert memory[4:].tolist() == [255, 255, 51, 0]


@pytest.mark.parametrize("machine", [RDNA, CDNA3], ids=str)
def test_flat_addresses_reach_three_spaces(tier, machine):
    """Lanes take global, group and private memory in turn."""
    memory = np.zeros(16, "u4")
    bases = (
        "s_mov_b64 s[20:21], src_shared_base; s_mov_b64 s[22:23], src_private_base; "
        "v_mov_b32 v60, s80; v_mov_b32 v61, s81"
    )
    for kind, high in ((1, 21), (2, 23)):
        bases += (
            f"; v_cmp_eq_u32 $vcc, {kind}, v2; v_mov_b32 v62, s{high}; "
            f"v_cndmask_b32 v61, v61, v62, $vcc; v_cndmask_b32 v60, v60, 0, $vcc"
        )
    text = (
        f"{bases}; v_lshlrev_b32 v62, 2, v1; $add v60, v60, v62; $add v63, 50, v1; flat_$store v[60:61], v63 offset:4"
    )
    text += (
        "; flat_$load v100, v[60:61] offset:4; ds_read_b32 v101, v62 offset:4; scratch_$load v102, v62, off offset:4"
    )
    got = run(tier, machine, text, memory, 3, (ITEMS, ITEMS % 3))
    assert got[0].tolist() == list(range(50, 58))
    assert [memory[1:9:3].tolist(), got[1, 1::3].tolist(), got[2, 2::3].tolist()] == [
        [50, 53, 56],
        [51, 54, 57],
        [52, 55],
    ]


def test_addresses_from_the_lane_number(engine):
    memory = np.arange(32, dtype="u4")
    text = """global_load_addtid_b32 v60, s[80:81] offset:8; s_mov_b32 m0, 64; s_waitcnt 0
        ds_store_addtid_b32 v60 offset:4
        ds_load_addtid_b32 v100 offset:4; v_lshlrev_b32 v61, 2, v1; ds_load_b32 v101, v61 offset:68
        global_store_addtid_b32 v60, s[80:81] offset:64"""
    assert run(engine, RDNA, text, memory, 2).tolist() == [list(range(2, 10))] * 2
    assert memory[16:25].tolist() == [*range(2, 10), 24]


def test_append_and_consume(engine):
    text = """v_mov_b32 v60, 12; v_mov_b32 v61, 100; ds_store_b32 v60, v61; s_mov_b32 m0, 8; ds_append v100 offset:4
        s_mov_b32 exec_lo, 7; ds_consume v101 offset:4; s_mov_b32 exec_lo, 255; ds_load_b32 v102, v60"""
    assert run(engine, RDNA, text, 0, 3)[:, 0].tolist() == [100, 108, 105]


@pytest.mark.parametrize(
    ("machine", "load"),
    [
        (CDNA2, "buffer_load_dword v60, s[12:15], 0 offen offset:4 lds"),
        (CDNA3, "global_load_lds_dword v60, s[80:81] offset:4"),
    ],
)
def test_loads_straight_to_group_memory(engine, machine, load):
    text = f"{resource(128, 0)}; v_lshlrev_b32 v60, 3, v1; s_mov_b32 m0, 32; {load}; s_waitcnt 0"
    got = run(
        engine, machine, f"{text}; v_lshlrev_b32 v60, 2, v1; ds_read_b32 v100, v60 offset:36", np.arange(32, dtype="u4")
    )
    assert got.tolist() == [list(range(1, 17, 2))]


@pytest.mark.parametrize("family", ["global", "scratch"])
def test_each_width_of_load_to_group_memory_fills_a_word(engine, family):
    kinds = {"ubyte": "u1", "sbyte": "i1", "ushort": "u2", "sshort": "i2", "dword": "u4"}
    memory, base = random_words(3, 1, 8)[0], "s[80:81]" if family == "global" else "off"
    text = "v_lshlrev_b32 v60, 2, v1; global_$load v61, v60, s[80:81]; s_waitcnt 0; scratch_$store v60, v61, off"
    for index, kind in enumerate(kinds):
        text += f"; s_mov_b32 m0, 64; {family}_load_lds_{kind} v60, {base}; ds_read_b32 v{100 + index}, v60 offset:64"
    expected = [memory.view(kind).reshape(8, -1)[:, 0].astype("u4").tolist() for kind in kinds.values()]
    assert run(engine, CDNA3, text, memory, len(kinds)).tolist() == expected
