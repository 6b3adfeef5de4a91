import itertools

import numpy as np
import pytest
from engines import Trapped
from hsail_kernels import results

from hsapy.abi.launch import Trap

GRID, GROUP = (5, 3, 3), (4, 2, 2)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("workitemabsid_u32 $s1, 1", lambda x, y, z: y),
        ("workitemid_u32 $s1, 2", lambda x, y, z: z % 2),
        ("workgroupid_u32 $s1, 0", lambda x, y, z: x // 4),
        ("currentworkgroupsize_u32 $s1, 0", lambda x, y, z: 4 if x < 4 else 1),
        ("workitemflatid_u32 $s1", lambda x, y, z: x % 4 + 4 * (y % 2) + 8 * (z % 2)),
        (
            "currentworkitemflatid_u32 $s1",
            lambda x, y, z: x % 4 + (4 if x < 4 else 1) * (y % 2 + (2 - y // 2) * (z % 2)),
        ),
        ("gridgroups_u32 $s1, 1; gridsize_u32 $s2, 0; dim_u32 $s3; mad_u32 $s1, $s1, $s2, $s3", lambda x, y, z: 13),
    ],
)
def test_positions_in_a_ragged_grid(engine, query, expected):
    positions = itertools.product(*map(range, reversed(GRID)))
    assert results(engine, f"{query};", grid=GRID, group=GROUP) == [expected(x, y, z) for z, y, x in positions]


@pytest.mark.parametrize("wave_size", [32, 64])
def test_cross_lane_instructions_see_only_active_lanes(engine, wave_size):
    body = """mov_b32 $s1, 0; rem_u32 $s2, $s0, 3; cmp_eq_b1_u32 $c0, $s2, 0; cbr_b1 $c0, @end;
        activelaneid_u32 $s1;
        cmp_eq_b1_u32 $c1, $s2, 1; activelanecount_u32_b1 $s3, $c1; mad_u32 $s1, $s1, 100, $s3;
        add_u32 $s4, $s0, 1; activelanepermute_b32 $s5, $s0, $s4, 99, 0; mad_u32 $s1, $s1, 100, $s5;
        activelanemask_v4_b64_b1 ($d4, $d5, $d6, $d7), 1; or_b64 $d4, $d4, $d7; popcount_u32_b64 $s6, $d4;
        mad_u32 $s1, $s1, 100, $s6;
        @end:"""
    expected = []
    for n in range(70):
        first = n - n % wave_size
        active = [m for m in range(first, min(first + wave_size, 70)) if m % 3]
        sender = first + (n + 1) % wave_size
        digits = n % 3 and (
            active.index(n),
            sum(m % 3 == 1 for m in active),
            sender if sender in active else 99,
            len(active),
        )
        expected.append(int("".join(f"{digit:02}" for digit in digits)) if digits else 0)
    assert results(engine, body, grid=70, group=128, wave_size=wave_size) == expected


def test_a_wave_barrier_keeps_the_whole_wave_together(engine):
    body = "atomicnoret_add_global_rlx_wave_u32 [$d1], 1; wavebarrier; atomic_ld_global_rlx_wave_b32 $s1, [$d1];"
    assert results(engine, body, data=np.zeros(1, "u4"), grid=64, wave_size=64) == [64] * 64


def test_an_fbarrier_holds_only_its_members(engine):
    """The first wave waits for what the last one writes, and the middle one takes no part."""
    body = """mov_b32 $s1, 0;
        cmp_ne_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @ready; initfbar %gate;
        @ready: barrier;
        shr_u32 $s2, $s0, 5; cmp_eq_b1_u32 $c1, $s2, 1; cbr_b1 $c1, @joined; joinfbar %gate;
        @joined: barrier;
        sbr_u32 $s2 [@read, @done, @write];
        @read: ldf_u32 $s3, %gate; waitfbar $s3; ld_group_u32 $s1, [%box]; waitfbar %gate; br @leave;
        @write: st_group_u32 42, [%box]; waitfbar %gate; arrivefbar %gate; br @done;
        @leave: leavefbar %gate;
        @done:"""
    assert results(engine, body, head="fbarrier %gate; group_u32 %box;", grid=96, group=96) == [42] * 32 + [0] * 64


def test_detected_exceptions_belong_to_the_wave(engine):
    body = "cvt_f32_u32 $s2, $s0; div_f32 $s2, 0.0f, $s2; setdetectexcept_u32 4; getdetectexcept_u32 $s1;"
    assert results(engine, body, head="enabledetectexceptions 3;") == [5] * 32 + [4] * 8


@pytest.mark.parametrize(
    ("directives", "body", "trap"),
    [
        ("enablebreakexceptions 2;", "cvt_f32_u32 $s1, $s0; div_f32 $s1, 1.0f, $s1;", Trap.EXCEPTION),
        (
            "enablebreakexceptions 1;",
            "cvt_f32_u32 $s1, $s0; mul_f32 $s1, $s1, 9.0f; cvt_u8_f32 $s1, $s1;",
            Trap.EXCEPTION,
        ),
        ("", "debugtrap_u32 7;", Trap.DEBUG),
        ("", "sbr_u32 $s0 [@a, @b]; @a: nop; @b:", Trap.BAD_JUMP),
    ],
)
def test_traps(engine, directives, body, trap):
    with pytest.raises(Trapped) as caught:
        results(engine, body, head=directives, group=16)
    assert caught.value.trap == trap


@pytest.mark.parametrize("group", [8, 4])
def test_a_dispatch_sees_its_real_sizes_whatever_is_required(engine, group):
    directives = "requireddim 1; requiredgridsize 40, 1, 1; requiredworkgroupsize 8, 1, 1; requirenopartialworkgroups;"
    body = "currentworkgroupsize_u32 $s1, 0; gridsize_u32 $s2, 0; mad_u32 $s1, $s1, $s2, $s0;"
    assert results(engine, body, head=directives, group=group) == [40 * group + n for n in range(40)]
