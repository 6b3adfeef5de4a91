"""The opcodes of CDNA 2 (gfx90a) and CDNA 3 (gfx942), in the notation of `table`."""

from hsapy.compiler.amdgpu.isa.table import Table

# Words that RDNA3 spells otherwise.
_SPELLINGS = {
    **{"dword": "b32", "dwordx2": "b64", "dwordx3": "b96", "dwordx4": "b128", "dwordx8": "b256", "dwordx16": "b512"},
    **{"ubyte": "u8", "sbyte": "i8", "ushort": "u16", "sshort": "i16", "byte": "b8", "short": "b16"},
    **{"read": "load", "read2": "load_2addr", "read2st64": "load_2addr_stride64"},
    **{"write": "store", "write2": "store_2addr", "write2st64": "store_2addr_stride64"},
    **{"wrxchg": "storexchg", "wrxchg2": "storexchg_2addr", "wrxchg2st64": "storexchg_2addr_stride64"},
    **{"andn1": "and_not0", "andn2": "and_not1", "orn1": "or_not0", "orn2": "or_not1", "ff1": "ctz", "tru": "t"},
    **{"rpi": "nearest", "flr": "floor", "pknorm": "pk_norm", "pkrtz": "pk_rtz"},
    **{"dot2c": "dot2acc", "dot4c": "dot4acc", "dot8c": "dot8acc"},
}


def _table(format_name: str, prefix: str, text: str) -> Table:
    return Table(format_name, prefix, text, _SPELLINGS)


def _atomics(prefix: str, first: int) -> str:
    names = "{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}"
    meanings = "{swap_b,cmpswap_b,add_u,sub_u,min_i,min_u,max_i,max_u,and_b,or_b,xor_b,inc_u,dec_u}"
    return f" {first} {prefix}{names}={prefix}{meanings}32 {first + 32} {prefix}{names}_x2={prefix}{meanings}64 "


# fmt: off
SOP1 = _table("SOP1", "s_", """/1
    0 {mov,cmov,not,wqm,brev}_b{32,64} {bcnt0,bcnt1,ff0,ff1}_i32_b{32,64} flbit_i32_b{32,64}=clz_i32_u{32,64}
    20 flbit_i32{,_i64}=cls_i32{,_i64} sext_i32_i{8,16} bitset{0,1}_b{32,64} {getpc,setpc,swappc,rfe}_b64
    32 {and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64 {quadmask,movrels,movreld}_b{32,64} 48 abs_i32
    50 set_gpr_idx_idx {andn1,orn1}_saveexec_b64 andn{1,2}_wrexec_b64 bitreplicate_b64_b32
""")
SOP2 = _table("SOP2", "s_", """/2
    0 {add,sub}_u32 {add,sub}_i32 {addc,subb}_u32 {min,max}_{i,u}32
    10 {cselect,and,or,xor,andn2,orn2,nand,nor,xnor,lshl,lshr}_b{32,64} ashr_i{32,64} bfm_b{32,64} mul_i32
    37 bfe_{u,i}32 bfe_{u,i}64 42 absdiff_i32 44 mul_hi_{u,i}32 lshl{1,2,3,4}_add_u32 pack_{ll,lh,hh}_b32_b16
""")
SOPC = _table("SOPC", "s_", """
    0 cmp_{eq,lg,gt,ge,lt,le}_i32 cmp_{eq,lg,gt,ge,lt,le}_u32 bitcmp{0,1}_b32 bitcmp{0,1}_b64
    17 set_gpr_idx_on cmp_{eq,lg}_u64
""")
SOPK = _table("SOPK", "s_", """
    0 {movk,cmovk}_i32 cmpk_{eq,lg,gt,ge,lt,le}_i32 cmpk_{eq,lg,gt,ge,lt,le}_u32 {addk,mulk}_i32
    17 {getreg,setreg}_b32 20 setreg_imm32_b32 call_b64
""")
SOPP = _table("SOPP", "s_", """
    0 nop endpgm branch wakeup cbranch_{scc0,scc1,vccz,vccnz,execz,execnz} barrier setkill waitcnt sethalt sleep setprio
    16 sendmsg{,halt} trap icache_inv {inc,dec}perflevel ttracedata cbranch_cdbg{sys,user,sys_or_user,sys_and_user}
    27 endpgm_saved set_gpr_idx_{off,mode} endpgm_ordered_ps_done
""")
SMEM = _table("SMEM", "s_", """
    0 load_dword{,x2,x4,x8,x16} 8 buffer_load_dword{,x2,x4,x8,x16} 16 store_dword{,x2,x4} 24 buffer_store_dword{,x2,x4}
    32 dcache_{inv,wb} dcache_{inv,wb}_vol=dcache_{inv,wb} mem{,real}time
""" + _atomics("buffer_atomic_", 64) + _atomics("atomic_", 128))

VOP1 = _table("VOP1", "v_", """/1
    0 nop {mov,readfirstlane}_b32 cvt_{i32_f64,f64_i32,f32_i32,f32_u32,u32_f32,i32_f32}
    10 cvt_{f16_f32,f32_f16} cvt_{rpi,flr}_i32_f32 cvt_off_f32_i4 cvt_{f32_f64,f64_f32} cvt_f32_ubyte{0,1,2,3}
    21 cvt_{u32_f64,f64_u32} {trunc,ceil,rndne,floor}_f64 {fract,trunc,ceil,rndne,floor,exp,log,rcp,rcp_iflag,rsq}_f32
    37 {rcp,rsq}_f64 sqrt_f{32,64} {sin,cos}_f32 {not,bfrev}_b32 ffbh_u32=clz_i32_u32 ffbl_b32=ctz_i32_b32
    47 ffbh_i32=cls_i32 {frexp_exp_i32,frexp_mant,fract}_f64 frexp_{exp_i32,mant}_f32 clrexcp=nop
    57 cvt_f16_{u,i}16 cvt_{u,i}16_f16
    61 {rcp,sqrt,rsq,log,exp,frexp_mant,frexp_exp_i16,floor,ceil,trunc,rndne,fract,sin,cos}_f16
    75 {exp,log}_legacy_f32={exp,log}_f32 cvt_norm_{i,u}16_f16 sat_pk_u8_i16 81 swap_b32 accvgpr_mov_b32=mov_b32
""")
VOP2 = _table("VOP2", "v_", """/2
    0 cndmask_b32 {add,sub,subrev}_f32 fmac_f64 mul_f32 mul{,_hi}_i32_i24 mul{,_hi}_u32_u24 {min,max}_f32 {min,max}_i32
    14 {min,max}_u32 lshrrev_b32 ashrrev_i32 {lshlrev,and,or,xor}_b32 {mac,madmk,madak}_f32 {add,sub,subrev}_co_u32
    28 {addc,subb,subbrev}_co_u32={add,sub,subrev}_co_ci_u32 {add,sub,subrev,mul,mac,madmk,madak}_f16
    38 {add,sub,subrev}_u16={add,sub,subrev}_nc_u16 mul_lo_u16 {lshl,lshr}rev_b16 ashrrev_i16 {max,min}_f16
    47 {max,min}_{u,i}16 ldexp_f16 {add,sub,subrev}_u32={add,sub,subrev}_nc_u32 dot2c_{f32_f16,i32_i16}
    57 dot4c_i32_i8 dot8c_i32_i4 fmac_f32 pk_fmac_f16 xnor_b32
""")
VOPC = _table("VOPC", "v_", "16 cmp{,x}_class_f32 cmp{,x}_class_f64 cmp{,x}_class_f16 32 " + " ".join(
    f"cmp{{,x}}_{{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}}_f{bits}" for bits in (16, 32, 64)
) + " 160 " + " ".join(
    f"{cmp}_{{f,lt,eq,le,gt,ne,ge,t}}_{kind}{bits}" for bits in (16, 32, 64) for cmp in ("cmp", "cmpx") for kind in "iu"
))
VOP3 = _table("VOP3", "v_", """/3
    448 mad_legacy_f32=mad_dx9_zero_f32 mad_{f32,i32_i24,u32_u24} cube{id,sc,tc,ma}_f32 bfe_{u,i}32 bfi_b32 fma_f{32,64}
    461 lerp_u8 align{bit,byte}_b32 {min3,max3,med3}_{f,i,u}32 sad_{u8,hi_u8,u16,u32} cvt_pk_u8_f32
    478 div_{fixup,scale,fmas}_f{32,64} msad_u8 {qsad,mqsad}_pk_u16_u8 mqsad_u32_u8 mad_{u64_u32,i64_i32}
    490 mad_legacy_{f,u,i}16=mad_{f,u,i}16 perm_b32 {fma,div_fixup}_legacy_f16={fma,div_fixup}_f16 cvt_pkaccum_u8_f32
    497 mad_{u32_u16,i32_i16} xad_u32 {min3,max3,med3}_{f,i,u}16 {lshl_add,add_lshl,add3}_u32 {lshl_or,and_or,or3}_b32
    515 mad_{f,u,i}16 {fma,div_fixup}_f16
    /2
    640 {add,mul,min,max,ldexp}_f64 mul_lo_u32 mul_hi_{u,i}32 ldexp_f32 {read,write}lane_b32
    651 {bcnt,mbcnt_lo,mbcnt_hi}_u32_b32 655 {lshl,lshr}rev_b64 ashrrev_i64 trig_preop_f64 bfm_b32
    660 cvt_pknorm_{i,u}16_f32 cvt_pkrtz_f16_f32 cvt_pk_{u16_u32,i16_i32} cvt_pknorm_{i,u}16_f16
    668 {add,sub}_i32={add,sub}_nc_i32 {add,sub}_i16={add,sub}_nc_i16 pack_b32_f16 mul_legacy_f32=mul_dx9_zero_f32
""")
_PACKED = _table("VOP3P", "v_", """
    /3 0 pk_mad_i16 9 pk_mad_u16 14 pk_fma_f16 32 fma_mix_f32 fma_mix{lo,hi}_f16 dot2_f32_f16
    38 dot2_{i32_i16,u32_u16} dot4_{i32_i8,u32_u8} dot8_{i32_i4,u32_u4} 48 pk_fma_f32
    /2 1 pk_mul_lo_u16 pk_{add,sub}_i16 pk_{lshl,lshr}rev_b16 pk_{ashrrev,max,min}_i16 10 pk_{add,sub,max,min}_u16
    15 pk_{add,mul,min,max}_f16 49 pk_{mul,add}_f32 pk_mov_b32
    /1 88 accvgpr_read_b32=mov_b32 accvgpr_write_b32=mov_b32
""")
VOP3P = _PACKED.extended("""
    64 mfma_f32_{32x32x1,16x16x1,4x4x1}f32=mfma_f32_{32x32x1_2b,16x16x1_4b,4x4x1_16b}_f32
    68 mfma_f32_{32x32x2,16x16x4}f32=mfma_f32_{32x32x2,16x16x4}_f32
    72 mfma_f32_{32x32x4,16x16x4,4x4x4}f16=mfma_f32_{32x32x4_2b,16x16x4_4b,4x4x4_16b}_f16
    76 mfma_f32_{32x32x8,16x16x16}f16=mfma_f32_{32x32x8,16x16x16}_f16
    80 mfma_i32_{32x32x4,16x16x4,4x4x4}i8=mfma_i32_{32x32x4_2b,16x16x4_4b,4x4x4_16b}_i8
    84 mfma_i32_{32x32x8,16x16x16}i8=mfma_i32_{32x32x8,16x16x16}_i8
    99 mfma_f32_{32x32x4,16x16x4,4x4x4}bf16_1k=mfma_f32_{32x32x4_2b,16x16x4_4b,4x4x4_16b}_bf16
    102 mfma_f32_{32x32x8,16x16x16}bf16_1k=mfma_f32_{32x32x8,16x16x16}_bf16
    104 mfma_f32_{32x32x2,16x16x2}bf16=mfma_f32_{32x32x2_2b,16x16x2_4b}_bf16
    107 mfma_f32_{4x4x2,32x32x4,16x16x8}bf16=mfma_f32_{4x4x2_16b,32x32x4,16x16x8}_bf16
    110 mfma_f64_{16x16x4,4x4x4}f64=mfma_f64_{16x16x4,4x4x4_4b}_f64
""")

DS = _table("DS", "ds_", """
    0 {add,sub,rsub,inc,dec}_u32 {min,max}_i32 {min,max}_u32 {and,or,xor,mskor}_b32 write{,2,2st64}_b32
    16 cmpst_{b,f}32 {min,max}_f32 nop add_f32 29 write_addtid_b32 write_b{8,16}
    32 {add,sub,rsub,inc,dec}_rtn_u32 {min,max}_rtn_i32 {min,max}_rtn_u32 {and,or,xor,mskor}_rtn_b32
    45 wrxchg{,2,2st64}_rtn_b32 cmpst_rtn_{b,f}32 {min,max}_rtn_f32 wrap_rtn_b32 add_rtn_f32
    54 read{,2,2st64}_b32 read_{i8,u8,i16,u16} {swizzle,permute,bpermute}_b32
    64 {add,sub,rsub,inc,dec}_u64 {min,max}_i64 {min,max}_u64 {and,or,xor,mskor}_b64 write{,2,2st64}_b64
    80 cmpst_{b,f}64 {min,max}_f64 write_b{8,16}_d16_hi read_{u8,i8,u16}_d16{,_hi} add_f64
    96 {add,sub,rsub,inc,dec}_rtn_u64 {min,max}_rtn_i64 {min,max}_rtn_u64 {and,or,xor,mskor}_rtn_b64
    109 wrxchg{,2,2st64}_rtn_b64 cmpst_rtn_{b,f}64 {min,max}_rtn_f64 118 read{,2,2st64}_b64 124 add_rtn_f64
    126 condxchg32_rtn_b64 153 gws_init 157 gws_barrier 182 read_addtid_b32 189 consume append
    222 write_b{96,128} 254 read_b{96,128}
""")

_TRANSFERS = """
    16 load_{u,s}byte load_{u,s}short load_dword{,x2,x3,x4} store_{byte,short}{,_d16_hi} store_dword{,x2,x3,x4}
    32 load_{ubyte,sbyte,short}_d16{,_hi}
"""
_ATOMICS = _atomics("atomic_", 64) + "77 atomic_add_f32 atomic_pk_add_f16 atomic_{add,min,max}_f64"
_FORMATTED = "0 {load,store}_format_{x,xy,xyz,xyzw} {load,store}_format_d16_{x,xy,xyz,xyzw}=" \
    "{load,store}_d16_format_{x,xy,xyz,xyzw}"
FLAT = _table("FLAT", "flat_", _TRANSFERS + _ATOMICS)
SCRATCH = _table("FLAT", "scratch_", _TRANSFERS)
GLOBAL = _table("FLAT", "global_", _TRANSFERS + _ATOMICS)
MUBUF = _table("MUBUF", "buffer_", _FORMATTED + _TRANSFERS + _ATOMICS + """
    38 {load,store}_format_d16_hi_x={load,store}_d16_hi_format_x wbl2=gl1_inv invl2=gl1_inv
    62 wbinvl1=gl1_inv wbinvl1_vol=gl1_inv
""")
MTBUF = _table("MTBUF", "tbuffer_", _FORMATTED)

CDNA2 = {name: table for name, table in vars().items() if isinstance(table, Table) and name != "_PACKED"}

_TO_GROUP = " 38 load_lds_{ubyte,sbyte,ushort,sshort,dword} "
CDNA3 = CDNA2 | {
    "VOP1": VOP1.extended("/1 56 mov_b64 84 cvt_f32_{fp8,bf8} cvt_pk_f32_{fp8,bf8}"),
    "VOP2": VOP2.extended("23 fma{mk,ak}_f32"),
    "VOP3": VOP3.extended("/3 520 lshl_add_u64 /2 674 cvt_{pk,sr}_{fp8,bf8}_f32"),
    "VOP3P": _PACKED.extended("""
        62 mfma_f32_{16x16x8,32x32x4}_xf32 mfma_f32_{32x32x1_2b,16x16x1_4b,4x4x1_16b}_f32
        68 mfma_f32_{32x32x2,16x16x4}_f32 72 mfma_f32_{32x32x4_2b,16x16x4_4b,4x4x4_16b}_f16
        76 mfma_f32_{32x32x8,16x16x16}_f16 80 mfma_i32_{32x32x4_2b,16x16x4_4b,4x4x4_16b}_i8
        86 mfma_i32_{32x32x16,16x16x32}_i8 93 mfma_f32_{32x32x4_2b,16x16x4_4b,4x4x4_16b,32x32x8,16x16x16}_bf16
        98 smfmac_f32_16x16x32_f16 100 smfmac_f32_32x32x16_f16 102 smfmac_f32_16x16x32_bf16
        104 smfmac_f32_32x32x16_bf16 106 smfmac_i32_16x16x64_i8 108 smfmac_i32_32x32x32_i8
        110 mfma_f64_{16x16x4,4x4x4_4b}_f64 mfma_f32_{16x16x32,32x32x16}_{bf8,fp8}_{bf8,fp8}
        120 smfmac_f32_{16x16x64,32x32x32}_{bf8,fp8}_{bf8,fp8}
    """),
    "DS": DS.extended("23 pk_add_{f16,bf16} 183 pk_add_rtn_{f16,bf16}"),
    "FLAT": FLAT.extended("82 atomic_pk_add_bf16"),
    "SCRATCH": SCRATCH.extended(_TO_GROUP),
    "GLOBAL": GLOBAL.extended(_TO_GROUP + "82 atomic_pk_add_bf16"),
    "MUBUF": MUBUF.extended("41 inv=gl1_inv"),
}
# fmt: on
