"""Instructions that look across lanes, and the modifiers. A case is its assembly and each lane's result."""

import numpy as np
import pytest
from amdgpu.arithmetic_model import MODELS, clamp, join, parts, signed
from amdgpu.bench import CDNA2, CDNA3, FILLER, RDNA, RDNA_WIDE, opcodes_of, random_words, run_pieces

INPUTS = random_words(7, 8, 64)
INPUTS[3:6] = np.random.default_rng(8).uniform(-2, 2, (3, 64)).astype("f4").view("u4")
INPUTS[6:8] = np.random.default_rng(9).uniform(-2, 2, (2, 128)).astype("f2").view("u4")
A, B, C = INPUTS[:3].tolist()  # v1 to v3
X, Y, Z = INPUTS[3:6].view("f4")  # v4 to v6
P, Q = INPUTS[6:8].view("f2").reshape(2, 64, 2)  # v7 and v8
SOME = 0xF3F7_5DDE_BF7B_EDB6  # An EXEC with gaps.
GAPS = f"s_mov_b32 exec_lo, {SOME % 2**32}; s_mov_b32 exec_hi, {SOME >> 32}"
ALL = "row_mask:0xf bank_mask:0xf"


def bits(*floats):
    return int(np.array(floats).view("u4")[0])


def on(lane):
    return SOME >> lane & 1


def gapped(expected):
    return lambda i: expected(i) if on(i) else FILLER


def in_row(i, offset, missing):
    return A[i + offset] if 0 <= i % 16 + offset < 16 else missing


def low_half(value):
    return FILLER & 0xFFFF0000 | value & 0xFFFF


def pushed(i, lanes, reach):
    senders = [j for j in range(lanes) if on(j) and (B[j] + 8) // 4 % reach + j // reach * reach == i]
    return A[max(senders)] if senders else 0


def common_cases(machine):
    lanes, reach = machine.lanes, 64 if machine.cdna else 32
    pulled = [(B[i] + 8) // 4 % reach + i // reach * reach for i in range(lanes)]
    return {
        f"{GAPS}; v_readfirstlane_b32 s20, v1; v_mov_b32 v100, s20": gapped(lambda i: A[1]),
        "v_mov_b32 v60, v1; s_mov_$b $exec, 0; v_mov_b32 v60, 7; "
        "v_readfirstlane_b32 s20, v60; s_mov_$b $exec, -1; v_mov_b32 v100, s20": lambda i: A[0],
        "s_mov_b32 s21, 101; v_readlane_b32 s20, v1, s21; v_mov_b32 v100, s20": lambda i: A[101 % lanes],
        f"{GAPS}; v_mov_b32 v100, 1; v_writelane_b32 v100, 9, 3": lambda i: 9 if i == 3 else 1 if on(i) else FILLER,
        "v_mov_b32 v100, v1; v_mov_b32 v60, v2; v_swap_b32 v100, v60; "
        "v_xor_b32 v100, 1, v100; v_sub_co_u32 v100, $vcc, v100, v60": lambda i: (B[i] ^ 1) - A[i],
        f"{GAPS}; ds_bpermute_b32 v100, v2, v1 offset:8": gapped(lambda i: A[pulled[i]] * on(pulled[i])),
        f"{GAPS}; ds_permute_b32 v100, v2, v1 offset:8": gapped(lambda i: pushed(i, lanes, reach)),
        "ds_swizzle_b32 v100, v1 offset:swizzle(QUAD_PERM,2,0,3,3)": lambda i: A[i - i % 4 + (2, 0, 3, 3)[i % 4]],
        f"{GAPS}; ds_swizzle_b32 v100, v1 offset:swizzle(SWAP,4)": gapped(lambda i: A[i ^ 4] * on(i ^ 4)),
        "ds_swizzle_b32 v100, v1 offset:swizzle(BROADCAST,8,5)": lambda i: A[i - i % 8 + 5],
        "ds_swizzle_b32 v100, v1 offset:0xc020": lambda i: A[i - i % 32 + (i + 1) % 32],
        "ds_swizzle_b32 v100, v1 offset:0xe000": lambda i: A[i - i % 32 + int(f"{i % 32:05b}"[::-1], 2)],
        f"v_mov_b32_dpp v100, v1 quad_perm:[1,3,0,0] {ALL}": lambda i: A[i - i % 4 + (1, 3, 0, 0)[i % 4]],
        f"v_mov_b32_dpp v100, v1 row_shl:3 {ALL}": lambda i: in_row(i, 3, FILLER),
        f"v_xor_b32_dpp v100, v1, v2 row_shr:5 {ALL} bound_ctrl:1": lambda i: in_row(i, -5, 0) ^ B[i],
        f"v_mov_b32_dpp v100, v1 row_ror:2 {ALL}": lambda i: A[i - i % 16 + (i - 2) % 16],
        f"v_mov_b32_dpp v100, v1 row_half_mirror {ALL}": lambda i: A[i - i % 8 + 7 - i % 8],
        "v_mov_b32_dpp v100, v1 row_mirror row_mask:0x6 bank_mask:0x9": lambda i: (
            A[i - i % 16 + 15 - i % 16] if i // 16 in (1, 2) and i // 4 % 4 in (0, 3) else FILLER
        ),
        f"{GAPS}; v_mov_b32_dpp v100, v1 row_shr:1 {ALL}": gapped(
            lambda i: A[i - 1] if i % 16 and on(i - 1) else FILLER
        ),
        f"v_add_f32_dpp v100, -|v4|, -v5 quad_perm:[1,0,3,2] {ALL}": lambda i: bits(-abs(X[i ^ 1]) - Y[i]),
        "v_mul_f32_e64 v100, -v4, |v5| clamp": lambda i: bits(np.clip(-X[i] * abs(Y[i]), 0, 1) + 0),
        "v_mul_f32_e64 v100, v4, v5 mul:2": lambda i: bits(X[i] * Y[i]),  # IEEE mode ignores it.
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0; v_mul_f32_e64 v100, v4, v5 div:2; "
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 63": lambda i: bits(X[i] * Y[i] / 2),
        "v_mov_b32 v60, 0x7f800001; v_max_f32 v100, v4, v60": lambda i: 0x7FC00001,
        "v_cmp_lt_u32 $vcc, v1, v2; v_cndmask_b32_e64 v100, -v1, |v2|, $vcc": lambda i: (
            B[i] % 2**31 if A[i] < B[i] else A[i] ^ 2**31
        ),
        "v_add_co_u32 v100, $vcc, v1, v2 clamp": lambda i: min(A[i] + B[i], 2**32 - 1),
        "$add v100, v1, v2 clamp": lambda i: min(A[i] + B[i], 2**32 - 1),
        "v_mad_i32_i24 v100, v1, 64, v3 clamp": lambda i: clamp(
            signed(A[i], 24) * 64 + signed(C[i]), -(2**31), 2**31 - 1
        ),
        "v_mad_u16 v100, v1, v2, v3 op_sel:[1,0,1,1]": lambda i: join([FILLER, (A[i] >> 16) * B[i] + (C[i] >> 16)], 16),
        "v_pk_sub_i16 v100, v1, v2 op_sel:[1,0] op_sel_hi:[0,1] clamp": lambda i: join(
            [clamp(signed(A[i] >> a, 16) - signed(B[i] >> b, 16), -32768, 32767) for a, b in ((16, 0), (0, 16))], 16
        ),
        "v_pk_add_f16 v100, v7, v8 op_sel_hi:[0,1] neg_lo:[0,1] neg_hi:[1,0]": lambda i: bits(
            P[i, 0] - Q[i, 0], Q[i, 1] - P[i, 0]
        ),
        "v_pk_mul_f16 v100, v7, 2.0 op_sel_hi:[1,0]": lambda i: bits(*P[i] * 2),
        "v_fma_mix_f32 v100, -v7, |v8|, v4 op_sel:[1,0,0] op_sel_hi:[1,1,0]": lambda i: bits(
            X[i] - np.float32(P[i, 1]) * abs(Q[i, 0])
        ),
        "v_cmp_class_f32 $vcc, v4, 8; v_cndmask_b32 v100, 0, 1, $vcc": lambda i: X[i] < 0,
        "s_movk_i32 s20, 0x1f8; v_cmp_class_f32 $vcc, v1, s20; v_cndmask_b32 v100, 0, 1, $vcc": lambda i: (
            A[i] >> 23 & 255 != 255
        ),
        "s_mov_b32 s20, 0x0c090502; v_perm_b32 v100, v1, v2, s20": lambda i: join(
            [B[i] >> 16, A[i] >> 8, -(B[i] >> 31), 0], 8
        ),
        "v_bfe_i32 v100, v1, 5, 9": lambda i: signed(A[i] >> 5, 9),
        "v_mbcnt_lo_u32_b32 v100, -1, 0; v_mbcnt_hi_u32_b32 v100, -1, v100": lambda i: i,
        f"{GAPS}; v_cmp_eq_u32 $s20, 0, 0; s_mov_$b $exec, -1; v_mov_b32 v100, s20": lambda i: SOME,
        "s_mov_b32 s20, 3; s_mov_b32 s21, 4; s_mov_b32 s22, 5; s_mov_b32 m0, 2; s_movrels_b32 s30, s20; "
        "s_movreld_b32 s19, 9; s_add_u32 s30, s30, s21; v_mov_b32 v100, s30": lambda i: 14,
        "s_mov_b64 s[20:21], 3; s_mov_b64 s[22:23], 4; s_mov_b32 m0, 2; s_movrels_b64 s[30:31], s[20:21]; "
        "s_movreld_b64 s[18:19], s[30:31]; v_mov_b32 v100, s20": lambda i: 4,
    }


def rdna_cases(machine):
    table = 0x0123_4567_FEDC_BA98
    rows = f"s_mov_b32 s20, {table % 2**32}; s_mov_b32 s21, {table >> 32}"
    picked = [i - i % 16 + parts(table, 4, 16)[i % 16] for i in range(64)]
    unknown_one = "v_readfirstlane_b32 s20, v0; s_add_u32 m0, s20, 1"
    quad = [i - i % 4 for i in range(64)]
    cases = {
        f"{rows}; v_permlane16_b32 v100, v1, s20, s21": lambda i: A[picked[i]],
        f"{rows}; {GAPS}; v_permlanex16_b32 v100, v1, s20, s21": gapped(
            lambda i: A[picked[i] ^ 16] if on(picked[i] ^ 16) else FILLER
        ),
        f"{rows}; {GAPS}; v_permlane16_b32 v100, v1, s20, s21 op_sel:[0,1]": gapped(
            lambda i: A[picked[i]] * on(picked[i])
        ),
        f"{rows}; {GAPS}; v_permlane16_b32 v100, v1, s20, s21 op_sel:[1,0]": gapped(lambda i: A[picked[i]]),
        "v_permlane64_b32 v100, v1": lambda i: A[i ^ 32] if machine.lanes == 64 else FILLER,
        f"v_mov_b32_dpp v100, v1 row_share:6 {ALL}": lambda i: A[i - i % 16 + 6],
        f"{GAPS}; v_add3_u32_e64_dpp v100, v1, v2, v3 row_xmask:9 {ALL} fi:1": gapped(lambda i: A[i ^ 9] + B[i] + C[i]),
        "v_mov_b32_dpp v100, v1 dpp8:[7,7,0,1,5,2,4,3]": lambda i: A[i - i % 8 + (7, 7, 0, 1, 5, 2, 4, 3)[i % 8]],
        f"v_cmp_lt_u32 $vcc, v1, v2 row_shl:1 {ALL}; v_cndmask_b32 v100, 0, 1, $vcc": lambda i: (
            i % 16 < 15 and A[i + 1] < B[i]
        ),
        f"{unknown_one}; v_movrels_b32 v100, v1": lambda i: B[i],
        f"{unknown_one}; {GAPS}; v_movreld_b32 v99, v3": gapped(lambda i: C[i]),
        f"{unknown_one}; v_movrelsd_b32 v99, v2": lambda i: C[i],
        "s_mov_b32 m0, 0x30002; v_movrelsd_2_b32 v97, v1": lambda i: C[i],
        "s_mov_b32 s22, 8; s_mov_b32 m0, 0x30002; s_movrelsd_2_b32 s30, s20; v_mov_b32 v100, s33": lambda i: 8,
        "v_mov_b32 v62, v1; s_mov_b32 m0, 0x30002; v_swaprel_b32 v97, v60; v_xor_b32 v100, v100, v62": lambda i: (
            A[i] ^ FILLER
        ),
        "v_mov_b16 v100.h, v1.l": lambda i: join([FILLER, A[i]], 16),
        "v_mov_b32 v60, v1; .long 0x7ec8cdbc": lambda i: low_half(A[i] >> 16),  # v_swap_b16 v100.l, v60.h
        "v_sub_nc_i32 v100, v1, v2 clamp": lambda i: clamp(signed(A[i]) - signed(B[i]), -(2**31), 2**31 - 1),
        "v_dot4_i32_iu8 v100, v1, v2, v3 neg_lo:[1,0,0]": lambda i: (
            C[i] + int(np.dot(parts(A[i], 8, sign=True), parts(B[i], 8)))
        ),
        "v_dot4_i32_iu8 v100, v1, v2, v3 neg_lo:[0,1,0]": lambda i: (
            C[i] + int(np.dot(parts(A[i], 8), parts(B[i], 8, sign=True)))
        ),
        "v_interp_p10_f32 v100, v4, v5, v6": lambda i: bits(
            np.float32(float(X[quad[i] + 1]) * float(Y[i]) + float(Z[quad[i]]))
        ),
        "v_interp_p2_f32 v100, v4, v5, v6": lambda i: bits(
            np.float32(float(X[quad[i] + 2]) * float(Y[i]) + float(Z[i]))
        ),
    }
    if machine.lanes == 32:
        copy = "v_mov_b32 v100, v1; v_mov_b32 v61, v2"
        cases[f"{copy}; v_dual_mov_b32 v100, v61 :: v_dual_add_nc_u32 v61, 7, v100; v_sub_nc_u32 v100, v100, v61"] = (
            lambda i: B[i] - A[i] - 7
        )
        cases["v_dual_fmaak_f32 v61, v4, v5, 0 :: v_dual_mul_f32 v100, v5, v6"] = lambda i: bits(Y[i] * Z[i])
    return cases


def cdna_cases(machine):
    part = "dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2 src1_sel:WORD_1"
    cases = {
        f"v_mov_b32_dpp v100, v1 wave_shl:1 {ALL}": lambda i: A[i + 1] if i < 63 else FILLER,
        f"v_mov_b32_dpp v100, v1 wave_shr:1 {ALL}": lambda i: A[i - 1] if i else FILLER,
        f"v_mov_b32_dpp v100, v1 wave_rol:1 {ALL}": lambda i: A[(i + 1) % 64],
        f"v_mov_b32_dpp v100, v1 wave_ror:1 {ALL}": lambda i: A[i - 1],
        "v_mov_b32_dpp v100, v1 row_bcast:15 row_mask:0xa bank_mask:0xf": lambda i: (
            A[i - i % 16 - 1] if i & 16 else FILLER
        ),
        "v_mov_b32_dpp v100, v1 row_bcast:31 row_mask:0xc bank_mask:0xf": lambda i: A[31] if i >= 32 else FILLER,
        f"v_mov_b32_dpp v100, v1 row_newbcast:3 {ALL}": lambda i: A[i - i % 16 + 3],
        f"v_add_u32_sdwa v100, sext(v1), v2 dst_sel:WORD_1 {part}": lambda i: join(
            [FILLER, signed(A[i] >> 16, 8) + (B[i] >> 16)], 16
        ),
        "v_mov_b32_sdwa v100, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3": lambda i: (
            signed(A[i] >> 24, 8) << 8
        ),
        "v_mul_f16_sdwa v100, -v7, v8 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0": lambda i: (
            bits(np.float16(0), -P[i, 1] * Q[i, 0])
        ),
        "v_cmp_lt_u16_sdwa s[20:21], v1, v2 src0_sel:BYTE_0 src1_sel:BYTE_1; "
        "v_cndmask_b32 v100, 0, 1, s[20:21]": lambda i: A[i] % 256 < B[i] >> 8 & 255,
        "v_cmpx_lt_u32 s[20:21], v1, v2; v_cndmask_b32 v100, 0, 1, s[20:21]": lambda i: 1 if A[i] < B[i] else FILLER,
        "v_accvgpr_write_b32 a1, v2; v_accvgpr_mov_b32 a2, a1; v_accvgpr_read_b32 v100, a2": lambda i: B[i],
        "v_readfirstlane_b32 s20, v0; s_add_u32 s20, s20, 2; "
        "s_set_gpr_idx_on s20, gpr_idx(SRC0); v_mov_b32 v100, v1; s_set_gpr_idx_off": lambda i: C[i],
        "s_set_gpr_idx_on 1, gpr_idx(SRC1); s_set_gpr_idx_mode gpr_idx(DST); "
        "s_set_gpr_idx_idx 4; v_mov_b32 v96, v1; s_set_gpr_idx_off": lambda i: A[i],
        "v_pk_mul_f32 v[60:61], v[4:5], 2.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[1,0]; "
        "v_sub_f32 v100, v60, v61": lambda i: bits(2 * Y[i] + 2 * X[i]),
        "v_pk_mov_b32 v[60:61], v[2:3], v[2:3] op_sel:[1,0]; v_sub_u32 v100, v60, v61": lambda i: C[i] - B[i],
    }
    if machine == CDNA3:  # 1.0625 lies halfway between the fp8 values 0x40 and 0x41; 1.125 likewise in bf8.
        cases["v_mov_b32 v60, 1.0625; v_cvt_sr_fp8_f32 v100, v60, v1 op_sel:[0,0,1,0]"] = lambda i: (
            FILLER & ~0xFF00 | 0x40 + (A[i] >> 31) << 8
        )
        cases["v_mov_b32 v60, 1.125; v_cvt_sr_bf8_f32 v100, v60, v1"] = lambda i: FILLER & ~0xFF | 0x40 + (A[i] >> 31)
    return cases


def exec_cases(machine):
    """With SOME in EXEC and v1's first word as the operand."""

    cases = {}
    for name in opcodes_of(machine):
        logic, _, rest = name.replace("_wrexec", "_saveexec").partition("_saveexec")
        if rest == f"_b{machine.lanes}":
            new, _ = MODELS[logic + rest](join(A[:2], 32), SOME, bits=machine.lanes)
            run = (
                f"v_readlane_b32 s20, v1, 0; v_readlane_b32 s21, v1, 1; {GAPS}; {name} $s22, $s20; v_mov_b32 v100, s22"
            )
            cases[run] = lambda i, new=new, name=name: (new if "wrexec" in name else SOME) if new >> i & 1 else FILLER
    return cases


@pytest.mark.parametrize("machine", [RDNA, RDNA_WIDE, CDNA2, CDNA3], ids=str)
def test_lanes_and_modifiers(tier, machine):
    cases = common_cases(machine) | exec_cases(machine) | (cdna_cases if machine.cdna else rdna_cases)(machine)
    results = run_pieces(tier, machine, [(text, 1) for text in cases], INPUTS[:, : machine.lanes])
    wrong = [
        text
        for (text, expected), (got,) in zip(cases.items(), results, strict=True)
        if got.tolist() != [int(expected(lane)) % 2**32 for lane in range(machine.lanes)]
    ]
    assert wrong == []
