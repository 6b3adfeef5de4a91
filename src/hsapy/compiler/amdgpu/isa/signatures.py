"""The operand types of each instruction, for all generations.

A mnemonic mostly says them: the destination has its first type (D) and the sources have its last (T). The rest are
listed, by whole name or by the name without its types. "+" adds a carry-out, "@" is a source that is also the
destination, and "#" is the literal.
"""

import re
from functools import cache

from hsapy.compiler.amdgpu.isa.instruction import Opcode
from hsapy.compiler.amdgpu.isa.matrices import shape_of

_TYPE = re.compile(r"_((?:b|i|u|f|bf|iu)\d+)(?=_|$)")
_LISTED = {
    "=": "v_nop v_pipeflush v_illegal s_version s_gl1_inv s_dcache_inv buffer_gl0_inv buffer_gl1_inv ds_nop "
    "s_dcache_wb",
    "T =": "s_getpc s_getreg s_call s_sendmsg_rtn",
    "b64 =": "s_memtime s_memrealtime",
    "= T": "s_setpc s_rfe s_setreg s_set_gpr_idx_idx s_set_gpr_idx_on ds_gws_init ds_gws_barrier",
    "= b32": "s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt",
    "= #": "s_setreg_imm32",
    "= T T": "s_cmp",
    "= T #": "s_cmpk",
    "= T u32": "s_bitcmp0 s_bitcmp1",
    "T = #": "s_movk",
    "T = # @": "s_cmovk",
    "T = @ #": "s_addk s_mulk",
    "T = T @": "s_cmov",
    "T = u32 @": "s_bitset0 s_bitset1",
    "T = T u32": "s_lshl s_lshr s_ashr s_bfe v_trig_preop",
    "T = u32 u32": "s_bfm",
    "T = T T @": "s_fmac v_fmac v_fmac_dx9_zero v_mac",
    "T = T # T": "s_fmamk v_fmamk v_madmk",
    "T = T T #": "s_fmaak v_fmaak v_madak",
    "T = T T mask": "v_cndmask",
    "T+ = T T": "v_add_co v_sub_co v_subrev_co",
    "T+ = T T mask": "v_add_co_ci v_sub_co_ci v_subrev_co_ci",
    "T+ = T T T": "v_div_scale",
    "D+ = T T D": "v_mad_u64_u32 v_mad_i64_i32",
    "D = T T D": "v_mad",
    "mask = T T": "v_cmp v_cmpx",
    "mask = T u32": "v_cmp_class v_cmpx_class",
    "mask = T u16": "v_cmp_class_f16 v_cmpx_class_f16",
    "T = T T u16": "v_alignbit v_alignbyte",
    "T = T i32": "v_ldexp",
    "T = T i16": "v_ldexp_f16",
    "T = u32 T": "v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64",
    "f32 = u32": "v_cvt_ubyte0 v_cvt_ubyte1 v_cvt_ubyte2 v_cvt_ubyte3 v_cvt_off s_cvt_hi v_cvt_fp8 v_cvt_f32_bf8",
    "b64 = u32": "v_cvt_pk_f32_fp8 v_cvt_pk_f32_bf8",
    "b16 = f32 f32": "v_cvt_pk_fp8_f32 v_cvt_pk_bf8_f32",
    "b32 = f32 u32": "v_cvt_sr_fp8_f32 v_cvt_sr_bf8_f32",
    "u32 = f32 u32 @": "v_cvt_pkaccum",
    "u64 = u64 u32 u64": "v_lshl_add_u64",
    "i32 = u32 u32 @": "v_dot4acc v_dot8acc",
    "f32 = f16 f32 f16": "v_interp_p10_f16_f32 v_interp_p10_rtz",
    "f16 = f16 f32 f32": "v_interp_p2_f16_f32 v_interp_p2_rtz",
    "b16 = b32": "v_sat_pk",
    "b32 = T T": "v_cvt_pk v_cvt_pk_rtz s_cvt_pk_rtz v_cvt_pk_norm",
    "b32 = b32 b32": "s_pack_ll s_pack_lh s_pack_hl s_pack_hh",
    "u32 = f32 u32 u32": "v_cvt_pk_u8_f32",
    "u32 = u32 u32 u32": "v_lerp v_sad v_sad_hi v_msad v_dot4_u32_u8 v_dot8_u32_u4",
    "i32 = u32 u32 i32": "v_dot4 v_dot8",
    "b64 = b64 u32 b64": "v_qsad_pk v_mqsad_pk",
    "b128 = b64 u32 b128": "v_mqsad",
    "D = Tx2 Tx2 D": "v_dot2",
    "D = Tx2 Tx2 @": "v_dot2acc",
    "Tx2 = Tx2 Tx2 @": "v_pk_fmac",
    "T = f32 f32 f32": "v_fma_mixlo v_fma_mixhi",
    "tile = b256 b256 tile": "v_wmma_16x16x16",
    "tile = b128 b128 tile": "v_wmma_i32_16x16x16_iu8",
    "tile = b64 b64 tile": "v_wmma_i32_16x16x16_iu4",
    "b32 =": "ds_append ds_consume ds_ordered_count ds_swizzle",
    "T = T": "ds_permute ds_bpermute",
    "T = T T": "ds_wrap_rtn",
}
_SIGNATURES = {name: signature for signature, names in _LISTED.items() for name in names.split()}
_MEMORY_FORMATS = ("SMEM", "DS", "FLAT", "MUBUF", "MTBUF")


@cache
def registers(type_name: str, lanes: int) -> int:
    """How many registers an operand takes in a wave of `lanes`."""
    if type_name in ("mask", "tile"):
        return lanes // 32 if type_name == "mask" else 256 // lanes
    bits, _, count = type_name.lstrip("biuf").partition("x")
    return -(-int(bits) * int(count or 1) // 32)


def name_types(name: str) -> list[str]:
    return _TYPE.findall(name)


def stem(name: str) -> str:
    """A mnemonic without its types."""
    return _TYPE.sub("", name)


def describe(name: str, meaning: str, format_name: str, source_count: int) -> Opcode:
    named = name_types(meaning) or ["b32"]
    results, _, sources = _signature(meaning, format_name, source_count).partition("=")
    result, *types = (text.replace("D", named[0]).replace("T", named[-1]) for text in (results, *sources.split()))
    carries, result = "+" in result, result.strip("+ ")
    implied = tuple((index, role) for index, role in enumerate(types) if role in "@#")
    types = [{"@": result, "#": named[-1]}.get(text, text) for text in types]
    return Opcode(name, meaning, format_name, result, carries, tuple(types), implied)


def _signature(meaning: str, format_name: str, source_count: int) -> str:
    comparison = re.sub(r"(_cmp[kx]?)_(?!class).*", r"\1", meaning)
    for key in (meaning, stem(meaning), comparison):
        if key in _SIGNATURES:
            return _SIGNATURES[key]
    if "mfma" in meaning:
        return shape_of(meaning).signature
    if format_name in _MEMORY_FORMATS:
        return _memory_signature(meaning, format_name)
    if meaning.startswith("v_pk_"):
        return "Tx2 =" + " Tx2" * source_count
    return "=" if format_name == "SOPP" else "D =" + " T" * source_count


def _memory_signature(meaning: str, format_name: str) -> str:
    """The types of the data alone."""
    words = meaning.split("_")
    data = "T"
    if "format" in words:
        data = f"b{16 if 'd16' in words else 32}x{len(words[-1])}"
    if "load" in words:
        return f"{data}{'x2' * ('2addr' in words)} ="
    if "store" in words:
        return "=" + f" {data}" * (2 if "2addr" in words else 1)
    if format_name != "DS":
        return "T = Tx2" if "cmpswap" in words else "T = T"
    if "2addr" in words:
        return "Tx2 = T T"
    return f"{'T' * ('rtn' in words)} = T{' T' * (words[1] in ('mskor', 'cmpstore', 'cmpst'))}"
