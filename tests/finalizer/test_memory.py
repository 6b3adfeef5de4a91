import numpy as np
import pytest
from gpu_engines import Gpu
from hsail_kernels import results

from hsapy.abi.launch import Service

ITEMS = range(40)


def test_narrow_and_vector_accesses(engine):
    data = np.array([0x80, 0x7F, 0xFE, 0xFF, 1, 2, 3, 4], "u1")
    body = """ld_v2_global_s8 ($s2, $s3), [$d1]; ld_global_s16 $s4, [$d1 + 2]; ld_global_u16 $s5, [$d1 + 2];
        add_u32 $s1, $s2, $s3; add_u32 $s1, $s1, $s4; add_u32 $s1, $s1, $s5;
        st_v3_global_u8 ($s3, 9, $s2), [$d1 + 5];"""
    assert results(engine, body, data=data, grid=1) == [-128 + 127 - 2 + 0xFFFE]
    assert data[4:].tolist() == [1, 0x7F, 9, 0x80]


def test_a_flat_address_leads_to_each_lanes_own_segment(engine):
    head = "group_u32 %shared[40]; private_u32 %own;"
    body = """shl_u32 $s2, $s0, 2; lda_group_u32 $s2, [%shared][$s2]; stof_group_u64_u32 $d4, $s2;
        lda_private_u32 $s3, [%own]; stof_private_u64_u32 $d5, $s3;
        add_u64 $d6, $d1, $d2;
        st_group_u32 100, [$s2]; st_private_u32 200, [%own];
        rem_u32 $s4, $s0, 3;
        cmp_eq_b1_u32 $c0, $s4, 1; cmov_b64 $d6, $c0, $d4, $d6;
        cmp_eq_b1_u32 $c0, $s4, 2; cmov_b64 $d6, $c0, $d5, $d6;
        ld_u32 $s5, [$d6]; add_u32 $s5, $s5, $s0; st_u32 $s5, [$d6];
        ld_group_u32 $s1, [$s2]; ld_private_u32 $s6, [%own]; mad_u32 $s1, $s6, 1000, $s1;"""
    data = np.full(40, 7, "u4")
    assert results(engine, body, data=data, head=head) == [200100 + (0, n, 1000 * n)[n % 3] for n in ITEMS]
    assert data.tolist() == [7 + n * (n % 3 == 0) for n in ITEMS]


@pytest.mark.parametrize("segment", ["group", "private"])
def test_null_stays_null_between_segments(engine, segment):
    body = f"""nullptr_{segment}_u32 $s2; stof_{segment}_u64_u32 $d4, $s2; ftos_{segment}_u32_u64 $s3, $d4;
        cmp_eq_b1_u64 $c0, $d4, 0; cmp_eq_b1_u32 $c1, $s2, $s3; and_b1 $c0, $c0, $c1;
        stof_{segment}_u64_u32 $d4, 0; segmentp_global_b1_u64 $c1, $d4; not_b1 $c1, $c1; and_b1 $c0, $c0, $c1;
        cvt_u32_b1 $s1, $c0;"""
    assert results(engine, body, grid=1) == [1]


def test_spill_variables_behave_as_memory(engine):
    head = "spill_u64 %fixed[2]; spill_u32 %indexed[4];"
    body = """st_spill_u64 0x1122334455667788, [%fixed]; st_spill_u64 0, [%fixed][8];
        st_spill_u8 $s0, [%fixed][9]; ld_spill_u32 $s1, [%fixed][6];
        and_b32 $s2, $s0, 12; st_spill_u32 $s1, [%indexed][$s2]; ld_spill_u32 $s1, [%indexed][$s2];"""
    assert results(engine, body, head=head) == [n << 24 | 0x1122 for n in ITEMS]


def test_initialisers(engine):
    before = "align(4) readonly_b8 &mixed[12] = {u8(1), align(4), u16[](2, 3), f32(1.0f)};"
    body = "ld_readonly_u32 $s1, [&mixed][$d2]; ld_global_u32 $s2, [%own]; add_u32 $s1, $s1, $s2;"
    assert results(engine, body, before, head="global_u32 %own = 5;", grid=3) == [6, 0x30007, 0x3F800005]


@pytest.mark.parametrize(
    ("operation", "operand", "expected"),
    [
        ("add_global_rlx_agent_u32", "$s0", 10 + sum(ITEMS)),
        ("sub_scar_system_s32", "1", 10 - 40),
        ("max_global_screl_wg_u32", "$s0", 39),
        ("min_global_rlx_agent_s32", "-4", -4),
        ("min_global_rlx_agent_u32", "-4", 10),
        ("or_global_scacq_agent_b32", "$s0", 63),
        ("wrapinc_global_rlx_agent_u32", "16", (10 + 40) % 17),
        ("wrapdec_global_rlx_agent_u32", "16", (10 - 40) % 17),
    ],
)
def test_atomics(engine, operation, operand, expected):
    data = np.array([10], "i4")
    results(engine, f"atomicnoret_{operation} [$d1], {operand}; mov_b32 $s1, 0;", data=data)
    assert data[0] == expected


def test_one_work_item_wins_a_compare_and_swap(engine):
    data = np.array([99], "u4")
    old = results(engine, "atomic_cas_global_scar_agent_b32 $s1, [$d1], 99, $s0;", data=data)
    assert sorted(old) == [data[0]] * 39 + [99]


def test_a_signal_is_changed_announced_and_awaited(engine):
    signal = np.array([1, 5], "i8")
    body = """signalnoret_sub_screl_s64_sig64 $d1, 1;
        signal_wait_lt_scacq_s64_sig64 $d4, $d1, -34;
        signal_waittimeout_eq_rlx_s64_sig64 $d5, $d1, 77, 1000;
        add_u64 $d4, $d4, $d5; cvt_u32_u64 $s1, $d4;"""
    services = []
    assert results(engine, body, data=signal, services=services) == [2**32 - 70] * 40
    if not isinstance(engine, Gpu):  # Its services go to the runtime.
        assert {handle for which, handle, _ in services if which == Service.NOTIFY} == {signal.ctypes.data}


def test_queue_indices(engine):
    queue = np.zeros(32, "u8")
    write_index, read_index = 56 // 8, 128 // 8
    body = """addqueuewriteindex_global_scar_u64 $d4, [$d1], 2; cvt_u32_u64 $s1, $d4;
        stqueuereadindex_screl_u64 [$d1], 3;"""
    assert sorted(results(engine, body, data=queue)) == [2 * n for n in ITEMS]
    assert (queue[write_index], queue[read_index]) == (80, 3)
