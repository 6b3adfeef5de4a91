"""Branches, calls, traps, messages, modes, and what is refused."""

import numpy as np
import pytest
from amd_toolchain import assemble, kernel_text, launch, translated
from amdgpu.bench import CDNA2, CDNA3, RDNA, RDNA_3_5, RDNA_WIDE, run_pieces
from engines import Trapped

from hsapy.abi.launch import Service, Trap
from hsapy.compiler.amdgpu import program
from hsapy.compiler.ir.verify import verify
from hsapy.compiler.jobs import CompileError

ZEROS = np.zeros((1, 64), "u4")  # In v1, where the translator cannot see them.


def results(engine, text, machine=RDNA, **options):
    return run_pieces(engine, machine, [(text, 1)], ZEROS[:, : machine.lanes], **options)[0][0].tolist()


def address_of(label, pair=20):
    return (
        f"s_getpc_b64 s[{pair}:{pair + 1}]; 9: s_add_u32 s{pair}, s{pair}, {label} - 9b; "
        f"s_addc_u32 s{pair + 1}, s{pair + 1}, ({label} - 9b) >> 32"
    )


def kernel_of(body):
    return assemble(kernel_text("k", body.replace(";", "\n")))


@pytest.mark.parametrize("machine", [RDNA, RDNA_WIDE, CDNA2], ids=str)
def test_branches(tier, machine):
    """Each condition is made true and then false, by the last lane alone."""
    pieces, expected = [], []
    for name, taken_if_set in {"scc0": 0, "scc1": 1, "vccz": 0, "vccnz": 1, "execz": 0, "execnz": 1}.items():
        for is_set in (0, 1):
            condition = (
                f"v_cmp_eq_u32 $vcc, {machine.lanes - is_set}, v0; "
                f"s_and_$b {'$exec' if 'exec' in name else '$s30'}, $vcc, -1"
            )
            taken = (
                f"s_mov_b32 s20, 1; s_cbranch_{name} 1f; s_mov_b32 s20, 0; 1: s_mov_$b $exec, -1; v_mov_b32 v100, s20"
            )
            pieces.append((f"{condition}; {taken}", 1))
            expected.append(is_set == taken_if_set)
    pieces.append(("v_mov_b32 v100, 1; s_branch 1f; v_mov_b32 v100, 0; 1: s_cbranch_cdbgsys 1b", 1))
    assert [got[0, 0] for got in run_pieces(tier, machine, pieces, ZEROS[:, : machine.lanes])] == [*expected, 1]


ADD_TO_RESULT = (
    "s_branch 8f; five: $add v100, 5, v100; s_setpc_b64 s[30:31]; "
    "tail: $add v100, 70, v100; {}; s_setpc_b64 s[24:25]; 8: v_mov_b32 v100, 0"
).format(address_of("five", 24))


@pytest.mark.parametrize("budget", [0, program.COPY_BUDGET])
def test_calls_return_to_their_callers(tier, monkeypatch, budget):
    monkeypatch.setattr(program, "COPY_BUDGET", budget)
    spilled = "v_writelane_b32 v60, s20, 3; s_mov_b32 s20, 0; s_call_b64 s[30:31], five; v_readlane_b32 s20, v60, 3"
    calls = f"{address_of('tail')}; s_swappc_b64 s[30:31], s[20:21]; {spilled}; s_swappc_b64 s[30:31], s[20:21]"
    assert set(results(tier, f"{ADD_TO_RESULT}; {calls}; s_call_b64 s[30:31], five")) == {75 + 5 + 75 + 5}


def test_a_call_that_two_functions_reach_by_tail_calls_returns_for_both(tier, monkeypatch):
    monkeypatch.setattr(program, "COPY_BUDGET", 0)
    functions = f"""s_branch 7f; one: $add v100, 1, v100; {address_of("both", 24)}; s_setpc_b64 s[24:25]
        two: $add v100, 20, v100; {address_of("both", 24)}; s_setpc_b64 s[24:25]
        both: s_mov_b64 s[26:27], s[30:31]; s_call_b64 s[30:31], five; s_setpc_b64 s[26:27]; 7:"""
    calls = "s_call_b64 s[30:31], one; s_call_b64 s[30:31], two; s_call_b64 s[30:31], one"
    assert set(results(tier, f"{ADD_TO_RESULT}; {functions} {calls}")) == {6 + 25 + 6}


@pytest.mark.parametrize("machine", [RDNA, CDNA2], ids=str)
def test_a_target_chosen_at_run_time(engine, machine):
    choose = f"{address_of('five')}; v_cmp_eq_u32 $vcc, 1, v1; s_cbranch_vccnz 1f; {address_of('tail')}; 1:"
    assert set(results(engine, f"{ADD_TO_RESULT}; {choose} s_swappc_b64 s[30:31], s[20:21]", machine)) == {75}


def test_a_rounding_mode_set_at_run_time(engine):
    set_upward = "v_readfirstlane_b32 s20, v1; s_add_u32 s20, s20, 1; s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s20"
    add = "v_mov_b32 v60, 0x100; v_add_f32 v100, 1.0, v60; s_round_mode 0; v_add_f32 v100, v100, v60"
    assert set(results(engine, f"{set_upward}; {add}")) == {0x3F800001}


def test_the_denormal_mode_is_read_and_set(engine):
    text = (
        "s_denorm_mode 12; v_mul_f32 v60, 7, 1.0; s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 4); v_or_b32 v100, s20, v60"
    )
    assert set(results(engine, text)) == {12}


def test_hints_change_nothing(engine):
    hints = """s_nop 3; s_delay_alu 1; s_clause 1; s_setprio 2; s_set_inst_prefetch_distance 1; s_waitcnt_depctr 0xfff
        s_waitcnt_vscnt null, 0; s_waitcnt_lgkmcnt null, 0; buffer_gl0_inv; buffer_gl1_inv
        s_sleep 1; s_trap 3; v_nop; s_singleuse_vdst 1"""
    text = f"v_mov_b32 v100, 8; s_cmp_eq_u32 0, 0; {hints}; v_add_nc_u32 v100, src_scc, v100"
    assert set(results(engine, text, RDNA_3_5)) == {9}


@pytest.mark.parametrize("machine", [CDNA2, CDNA3], ids=str)
def test_hints_and_cache_controls_change_nothing_and_the_clock_runs(engine, machine):
    caches = "buffer_wbinvl1_vol; buffer_invl2; buffer_wbl2" if machine == CDNA2 else "buffer_inv sc1; buffer_wbl2 sc1"
    hints = "s_nop 3; s_setprio 2; s_sleep 1; s_trap 3; v_nop; s_icache_inv; s_dcache_inv"
    clock = (
        "s_memrealtime s[20:21]; s_dcache_wb; s_memtime s[22:23]; s_waitcnt 0; v_mov_b32 v60, s22; v_mov_b32 v61, s23"
    )
    later = "v_cmp_lt_u64 vcc, s[20:21], v[60:61]; v_cndmask_b32 v100, 0, v100, vcc"
    assert set(results(engine, f"v_mov_b32 v100, 8; {hints}; {caches}; {clock}; {later}", machine)) == {8}


@pytest.mark.parametrize("machine", [RDNA, CDNA2], ids=str)
def test_waves_meet_at_a_barrier_and_keep_scc(tier, machine):
    lanes = machine.lanes
    text = f"""v_lshlrev_b32 v60, 2, v0; ds_write_b32 v60, v0; v_readfirstlane_b32 s20, v0
        s_cmp_eq_u32 s20, 0; s_barrier
        v_xor_b32 v60, {4 * lanes}, v60; ds_read_b32 v100, v60
        s_cselect_b32 s20, 1000, 0; s_waitcnt 0; $add v100, s20, v100"""
    (got,) = run_pieces(tier, machine, [(text, 1)], np.zeros((1, 2 * lanes)), 2 * lanes, group_segment_fixed_size=512)
    assert got[0].tolist() == [*range(1000 + lanes, 1000 + 2 * lanes), *range(lanes)]


@pytest.mark.timeout(60)
def test_a_wave_that_spins_on_group_memory_lets_the_others_run(tier):
    start = "v_mov_b32 v60, 0; ds_store_b32 v60, v60; s_barrier; v_readfirstlane_b32 s20, v0; s_cmp_eq_u32 s20, 0"
    wait = "1: ds_load_b32 v100, v60; s_waitcnt 0; v_cmp_eq_u32 $vcc, 0, v100; s_cbranch_vccnz 1b; s_branch 3f"
    # Each waits for the other in turn, whichever runs first.
    first = f"v_mov_b32 v61, 1; ds_store_b32 v60, v61; v_mov_b32 v60, 4; {wait}"
    second = f"{wait.replace('; s_branch 3f', '')}; v_mov_b32 v61, 2; ds_store_b32 v60, v61 offset:4"
    text = f"v_mov_b32 v60, 4; ds_store_b32 v60, v1; {start}; s_cbranch_scc0 2f; {first}; 2: {second}; 3:"
    (got,) = run_pieces(tier, RDNA, [(text, 1)], ZEROS, 64, group_segment_fixed_size=8)
    assert got[0].tolist() == [2] * 32 + [1] * 32


def test_messages(engine):
    body = """s_load_b64 s[0:1], s[0:1], 0; s_mov_b32 m0, 0x7000123; s_sendmsg sendmsg(MSG_INTERRUPT)
        s_sendmsg_rtn_b64 s[4:5], sendmsg(MSG_RTN_GET_REALTIME); s_sendmsg_rtn_b32 s6, sendmsg(MSG_RTN_GET_DOORBELL)
        v_mov_b32 v1, s4; v_mov_b32 v2, s5; v_mov_b32 v3, s6; v_mov_b32 v0, 0; global_store_b96 v0, v[1:3], s[0:1]
        s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"""
    out = np.ones(4, "u4")
    dispatch = launch(engine, kernel_of(body), "k", out, grid=32)
    assert dispatch.services == [(Service.INTERRUPT, 0x123, 0), (Service.CLOCK, 0, 0)]
    assert out.view("u8")[0] > 1 << 20 and out[2] == 0


def test_cdna_interrupts_the_host_and_aborts(engine):
    body = "s_mov_b32 m0, 0x123\ns_sendmsg sendmsg(MSG_INTERRUPT)"
    dispatch = launch(engine, assemble(kernel_text("k", body, *CDNA2), *CDNA2), "k", grid=64)
    assert dispatch.services == [(Service.INTERRUPT, 0x123, 0)]
    with pytest.raises(Trapped) as caught:
        launch(engine, assemble(kernel_text("k", "s_trap 2", *CDNA2), *CDNA2), "k", grid=64)
    assert caught.value.trap == Trap.ABORT


def test_a_wave_starts_with_what_its_descriptor_asks_for(engine):
    asked = {
        "user_sgpr_dispatch_ptr": 1,
        "user_sgpr_queue_ptr": 1,
        "user_sgpr_dispatch_id": 1,
        "system_vgpr_workitem_id": 2,
    }
    asked |= {"system_sgpr_workgroup_id_y": 1, "system_sgpr_workgroup_id_z": 1}
    body = """s_load_b64 s[4:5], s[4:5], 0; s_load_b32 s0, s[0:1], 16; v_mov_b32 v1, s0
        v_mov_b32 v2, s2; v_mov_b32 v3, s6
        v_mov_b32 v4, s8; v_mov_b32 v5, s9; v_mov_b32 v6, s10; v_mov_b32 v7, 0
        global_atomic_max_u32 v7, v0, s[4:5]"""
    body += "".join(f"; global_atomic_max_u32 v7, v{index}, s[4:5] offset:{4 * index}" for index in range(1, 7))
    out, code = np.zeros(7, "u4"), assemble(kernel_text("k", body.replace(";", "\n"), **asked))
    launch(engine, code, "k", out, grid=(4, 9, 16), group=(2, 3, 4), queue=77, dispatch_id=88)
    assert out.tolist() == [1 | 2 << 10 | 3 << 20, 9, 77, 88, 1, 2, 3]


@pytest.mark.parametrize(
    ("body", "trap", "words"),
    [
        ("s_trap 2", Trap.ABORT, ["s_trap"]),
        (".long 0xbfff0000", Trap.ILLEGAL_INSTRUCTION, ["unknown instruction", "BFFF0000", "0x1"]),
        ("v_illegal", Trap.ILLEGAL_INSTRUCTION, ["v_illegal", "00000000"]),
        ("s_sethalt 1", Trap.ILLEGAL_INSTRUCTION, ["s_sethalt"]),
        ("image_load v[0:3], v0, s[0:7] dmask:15 dim:1D", Trap.ILLEGAL_INSTRUCTION, ["image_load", "images"]),
        ("ds_add_u32 v0, v0 gds", Trap.ILLEGAL_INSTRUCTION, ["ds_add_u32", "global data share"]),
        (".long 0x7e0002d1", Trap.ILLEGAL_INSTRUCTION, ["v_mov_b32", "reserved", "7E0002D1"]),
        ("s_branch 30000", Trap.ILLEGAL_INSTRUCTION, ["not in the code"]),
        ("s_setpc_b64 s[0:1]", Trap.BAD_JUMP, ["s_setpc_b64"]),
    ],
)
def test_traps_name_their_instruction(engine, body, trap, words):
    code = kernel_of(body)
    with pytest.raises(Trapped) as caught:
        launch(engine, code, "k", grid=1)
    text = translated(code, "k").sites[caught.value.site].text
    assert caught.value.trap == trap
    assert all(word in text for word in words), text


def test_a_bad_instruction_that_is_not_reached_does_no_harm(engine):
    assert set(
        results(engine, "v_mov_b32 v100, 1; v_cmp_eq_u32 $vcc, 0, v1; s_cbranch_vccnz 1f; .long 0xbfff0000; 1:")
    ) == {1}


def test_a_missing_kernel_is_named():
    with pytest.raises(CompileError, match="no kernel 'other'"):
        translated(kernel_of(""), "other")


@pytest.mark.parametrize("processor", ["gfx1151", "gfx942"])
def test_any_bytes_translate_to_valid_ir(processor):
    """Each of many short runs of random words is behind a branch of its own."""
    words = np.random.default_rng(5).integers(0, 1 << 32, (500, 3), "u4")
    words[::2, 0] |= 0xC0000000
    words[::3, 0] = words[::3, 0] & 0x7F_3FFF | 0xBE800000
    body = "".join(f"s_cbranch_scc1 1f\n.long {a}, {b}, {c}\ns_endpgm\n1:\n" for a, b, c in words.tolist())
    lanes = 64 if processor == "gfx942" else 32
    verify(translated(assemble(kernel_text("k", body, processor, lanes), processor, lanes), "k"))


@pytest.mark.timeout(60)
def test_groups_meet_at_a_global_barrier(tier):
    """Twice, each group counts itself and then reads the count."""
    body = "s_load_dwordx2 s[2:3], s[2:3], 0\ns_mov_b32 m0, 0\nv_mov_b32 v0, 0\nv_mov_b32 v1, 1\nv_mov_b32 v2, 2\n"
    meet = "ds_gws_barrier v2 gds\n"
    tally = "global_load_dword v3, v0, s[2:3] glc\nglobal_atomic_add v0, v3, s[2:3] offset:4\n"
    body += 2 * f"global_atomic_add v0, v1, s[2:3]\n{meet}{tally}{meet}"
    counts, queue = np.zeros(2, "u4"), np.zeros(64, "u4")
    code = assemble(kernel_text("k", body, *CDNA2, user_sgpr_queue_ptr=1), *CDNA2)
    launch(tier, code, "k", counts, grid=3, group=1, queue=queue.ctypes.data)
    assert counts.tolist() == [6, 3 * 3 + 3 * 6]


def test_a_funnel_shift_takes_its_count_from_either_half(engine):
    text = "v_mov_b32 v60, 0x80004; v_mov_b32 v61, 0x1200; .long 0xD6162064, 0x04F27A80"  # op_sel:[0,0,1,0]
    assert set(results(engine, text)) == {0x12}  # v_alignbit_b32 v100, 0, v61, v60.h, which LLVM 19 cannot spell.


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("machine", "scope"), [(CDNA2, "glc"), (CDNA3, "sc0"), (CDNA3, "sc1"), (CDNA3, "sc0 sc1")], ids=str
)
def test_a_load_with_a_scope_sees_a_later_groups_store(tier, machine, scope):
    body = f"""s_load_dwordx2 s[0:1], s[0:1], 0; v_mov_b32 v0, 0; v_mov_b32 v1, 7; s_cmp_eq_u32 s2, 0; s_cbranch_scc1 1f
        global_store_dword v0, v1, s[0:1] {scope}; s_endpgm
        1: global_load_dword v2, v0, s[0:1] {scope}; v_cmp_eq_u32 vcc, 0, v2; s_cbranch_vccnz 1b
        global_store_dword v0, v2, s[0:1] offset:4"""
    words, code = np.zeros(2, "u4"), assemble(kernel_text("k", body.replace(";", "\n"), *machine), *machine)
    launch(tier, code, "k", words, grid=2, group=1)
    assert words.tolist() == [7, 7]
