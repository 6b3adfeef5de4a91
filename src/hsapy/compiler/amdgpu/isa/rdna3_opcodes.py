"""The opcodes of RDNA 3 (gfx110x) and RDNA 3.5 (gfx115x), in the notation of `table`."""

from hsapy.compiler.amdgpu.isa.table import Table

SOP1 = Table("SOP1", "s_", """/1
    0 {mov,cmov,brev}_b{32,64} 8 ctz_i32_b{32,64} clz_i32_u{32,64} cls_i32{,_i64} sext_i32_i{8,16}
    16 bitset{0,1}_b{32,64} bitreplicate_b64_b32 abs_i32 bcnt{0,1}_i32_b{32,64} {quadmask,wqm,not}_b{32,64}
    32 {and,or,xor,nand,nor,xnor,and_not0,or_not0,and_not1,or_not1}_saveexec_b{32,64} and_not{0,1}_wrexec_b{32,64}
    64 movrel{s,d}_b{32,64} movrelsd_2_b32 71 {getpc,setpc,swappc,rfe}_b64 76 sendmsg_rtn_b{32,64}
""")  # fmt: skip
SOP2 = Table("SOP2", "s_", """/2
    0 {add,sub}_u32 {add,sub}_i32 {addc,subb}_u32 absdiff_i32 8 {lshl,lshr}_b{32,64} ashr_i{32,64}
    14 lshl{1,2,3,4}_add_u32 {min,max}_{i,u}32 {and,or,xor,nand,nor,xnor,and_not1,or_not1}_b{32,64}
    38 bfe_{u,i}32 bfe_{u,i}64 bfm_b{32,64} mul_i32 mul_hi_{u,i}32 48 cselect_b{32,64} pack_{ll,lh,hh,hl}_b32_b16
""")  # fmt: skip
SOPC = Table("SOPC", "s_", """
    0 cmp_{eq,lg,gt,ge,lt,le}_i32 cmp_{eq,lg,gt,ge,lt,le}_u32 bitcmp{0,1}_b32 bitcmp{0,1}_b64 cmp_{eq,lg}_u64
""")  # fmt: skip
SOPK = Table("SOPK", "s_", """
    0 movk_i32 version cmovk_i32 cmpk_{eq,lg,gt,ge,lt,le}_i32 cmpk_{eq,lg,gt,ge,lt,le}_u32 {addk,mulk}_i32
    17 {getreg,setreg,setreg_imm32}_b32 call_b64 24 waitcnt_{vs,vm,exp,lgkm}cnt
""")  # fmt: skip
SOPP = Table("SOPP", "s_", """
    0 nop setkill sethalt sleep set_inst_prefetch_distance clause 7 delay_alu waitcnt_depctr waitcnt wait_{idle,event}
    16 trap {round,denorm}_mode 31 code_end branch cbranch_{scc0,scc1,vccz,vccnz,execz,execnz}
    39 cbranch_cdbg{sys,user,sys_or_user,sys_and_user} 48 endpgm{,_saved,_ordered_ps_done}
    52 wakeup setprio sendmsg{,halt} {inc,dec}perflevel ttracedata{,_imm} icache_inv barrier
""")  # fmt: skip
SMEM = Table("SMEM", "s_", "0 load_b{32,64,128,256,512} 8 buffer_load_b{32,64,128,256,512} 32 {gl1,dcache}_inv")

VOP1 = Table("VOP1", "v_", """/1
    0 nop {mov,readfirstlane}_b32 cvt_{i32_f64,f64_i32,f32_i32,f32_u32,u32_f32,i32_f32}
    10 cvt_{f16_f32,f32_f16} cvt_{nearest,floor}_i32_f32 cvt_off_f32_i4 cvt_{f32_f64,f64_f32} cvt_f32_ubyte{0,1,2,3}
    21 cvt_{u32_f64,f64_u32} {trunc,ceil,rndne,floor}_f64 pipeflush mov_b16 32 {fract,trunc,ceil,rndne,floor,exp}_f32
    39 log_f32 42 rcp{,_iflag}_f32 46 rsq_f32 rcp_f64 49 rsq_f64 51 sqrt_f{32,64} {sin,cos}_f32 {not,bfrev}_b32
    57 clz_i32_u32 ctz_i32_b32 cls_i32 {frexp_exp_i32,frexp_mant,fract}_f64 frexp_{exp_i32,mant}_f32
    66 movrel{d,s,sd}_b32 72 movrelsd_2_b32 80 cvt_f16_{u,i}16 cvt_{u,i}16_f16
    84 {rcp,sqrt,rsq,log,exp,frexp_mant,frexp_exp_i16,floor,ceil,trunc,rndne,fract,sin,cos}_f16 sat_pk_u8_i16
    99 cvt_norm_{i,u}16_f16 swap_b{32,16} {permlane64,swaprel}_b32 not_b16 cvt_{i32_i16,u32_u16}
""")  # fmt: skip
VOP2 = Table("VOP2", "v_", """/2
    0 illegal cndmask_b32 dot2acc_f32_f16 {add,sub,subrev,fmac_dx9_zero,mul_dx9_zero,mul}_f32
    9 mul{,_hi}_i32_i24 mul{,_hi}_u32_u24 15 {min,max}_f32 {min,max}_i32 {min,max}_u32
    24 {lshl,lshr}rev_b32 ashrrev_i32 {and,or,xor,xnor}_b32 32 {add,sub,subrev}_co_ci_u32 37 {add,sub,subrev}_nc_u32
    43 {fmac,fmamk,fmaak}_f32 47 cvt_pk_rtz_f16_f32 50 {add,sub,subrev,mul,fmac,fmamk,fmaak,max,min,ldexp,pk_fmac}_f16
""")  # fmt: skip

_FLOAT_TESTS = "{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,t}"
_ORDER_TESTS = "lt,eq,le,gt,ne,ge"
VOPC = Table("VOPC", "v_", " ".join(f"""
    {first} {cmp}_{_FLOAT_TESTS}_f16 {cmp}_{_FLOAT_TESTS}_f32 {cmp}_{_FLOAT_TESTS}_f64
    {first + 49} {cmp}_{{{_ORDER_TESTS}}}_i16 {first + 57} {cmp}_{{{_ORDER_TESTS}}}_u16
    {first + 64} {cmp}_{{f,{_ORDER_TESTS},t}}_i32 {cmp}_{{f,{_ORDER_TESTS},t}}_u32
    {first + 80} {cmp}_{{f,{_ORDER_TESTS},t}}_i64 {cmp}_{{f,{_ORDER_TESTS},t}}_u64
    {first + 125} {cmp}_class_f{{16,32,64}}
""" for first, cmp in ((0, "cmp"), (128, "cmpx"))))  # fmt: skip

VOP3 = Table("VOP3", "v_", """/3
    521 fma_dx9_zero_f32 mad_{i32_i24,u32_u24} cube{id,sc,tc,ma}_f32 bfe_{u,i}32 bfi_b32 fma_f{32,64} lerp_u8
    534 align{bit,byte}_b32 mullit_f32 {min3,max3,med3}_{f,i,u}32 sad_{u8,hi_u8,u16,u32} cvt_pk_u8_f32
    551 div_fixup_f{32,64} 567 div_fmas_f{32,64} msad_u8 {qsad,mqsad}_pk_u16_u8 573 mqsad_u32_u8 576 xor3_b32 mad_u16
    580 perm_b32 {xad,lshl_add,add_lshl}_u32 fma_f16 {min3,max3,med3}_{f,i,u}16 595 mad_i16 div_fixup_f16 add3_u32
    598 {lshl_or,and_or,or3}_b32 mad_{u32_u16,i32_i16} permlane{,x}16_b32 cndmask_b16
    606 {maxmin,minmax}_f32 {maxmin,minmax}_f16 {maxmin,minmax}_u32 {maxmin,minmax}_i32 dot2_{f16_f16,bf16_bf16}
    764 div_scale_f{32,64} mad_{u64_u32,i64_i32}
    /2
    768 {add,sub,subrev}_co_u32 {add_nc,sub_nc,mul_lo}_u16 cvt_pk_{i,u}16_f32 777 {max,min}_{u,i}16 {add,sub}_nc_i16
    785 pack_b32_f16 cvt_pk_norm_{i,u}16_f16 796 ldexp_f32 bfm_b32 {bcnt,mbcnt_lo,mbcnt_hi}_u32_b32
    801 cvt_pk_norm_{i,u}16_f32 cvt_pk_{u16_u32,i16_i32} {sub,add}_nc_i32 {add,mul,min,max,ldexp}_f64 mul_lo_u32
    813 mul_hi_{u,i}32 trig_preop_f64 824 {lshl,lshr}rev_b16 ashrrev_i16 828 {lshl,lshr}rev_b64 ashrrev_i64
    864 {read,write}lane_b32 {and,or,xor}_b16
""")  # fmt: skip
VOP3P = Table("VOP3P", "v_", """
    /3 0 pk_mad_i16 9 pk_mad_u16 14 pk_fma_f16 19 dot2_f32_f16 22 dot4_{i32_iu8,u32_u8} dot8_{i32_iu4,u32_u4}
    26 dot2_f32_bf16 32 fma_mix_f32 fma_mix{lo,hi}_f16
    64 wmma_f32_16x16x16_{f16,bf16} wmma_f16_16x16x16_f16 wmma_bf16_16x16x16_bf16 wmma_i32_16x16x16_iu{8,4}
    /2 1 pk_mul_lo_u16 pk_{add,sub}_i16 pk_{lshl,lshr}rev_b16 pk_{ashrrev,max,min}_i16 10 pk_{add,sub,max,min}_u16
    15 pk_{add,mul,min,max}_f16
""")  # fmt: skip
VINTERP = Table("VINTERP", "v_", "/3 0 interp_p{10,2}_f32 interp_p{10,2}_f16_f32 interp_p{10,2}_rtz_f16_f32")
VOPD = Table("VOPD", "v_", """
    /2 0 {fmac,fmaak,fmamk,mul,add,sub,subrev,mul_dx9_zero}_f32 /1 mov_b32 /2 cndmask_b32 {max,min}_f32
    12 dot2acc_f32_{f16,bf16} 16 add_nc_u32 {lshlrev,and}_b32
""")  # fmt: skip

DS = Table("DS", "ds_", """
    0 {add,sub,rsub,inc,dec}_u32 {min,max}_i32 {min,max}_u32 {and,or,xor,mskor}_b32 store{,_2addr,_2addr_stride64}_b32
    16 cmpstore_{b,f}32 {min,max}_f32 nop add_f32 30 store_b{8,16}
    32 {add,sub,rsub,inc,dec}_rtn_u32 {min,max}_rtn_i32 {min,max}_rtn_u32 {and,or,xor,mskor}_rtn_b32
    45 storexchg{,_2addr,_2addr_stride64}_rtn_b32 cmpstore_rtn_{b,f}32 {min,max}_rtn_f32 wrap_rtn_b32 swizzle_b32
    54 load{,_2addr,_2addr_stride64}_b32 load_{i8,u8,i16,u16} consume append
    64 {add,sub,rsub,inc,dec}_u64 {min,max}_i64 {min,max}_u64 {and,or,xor,mskor}_b64 store{,_2addr,_2addr_stride64}_b64
    80 cmpstore_{b,f}64 {min,max}_f64
    96 {add,sub,rsub,inc,dec}_rtn_u64 {min,max}_rtn_i64 {min,max}_rtn_u64 {and,or,xor,mskor}_rtn_b64
    109 storexchg{,_2addr,_2addr_stride64}_rtn_b64 cmpstore_rtn_{b,f}64 {min,max}_rtn_f64
    118 load{,_2addr,_2addr_stride64}_b64 add_rtn_f32 126 condxchg32_rtn_b64
    160 store_b{8,16}_d16_hi load_{u8,i8,u16}_d16{,_hi} 176 {store,load}_addtid_b32 {permute,bpermute}_b32
    222 store_b{96,128} 254 load_b{96,128}
""")  # fmt: skip

_TRANSFERS = """
    16 load_{u8,i8,u16,i16,b32,b64,b96,b128} store_b{8,16,32,64,96,128} load_d16{,_hi}_{u8,i8,b16} store_d16_hi_b{8,16}
"""
_ATOMICS = """
    51 atomic_{swap,cmpswap}_b32 atomic_{add,sub}_u32 56 atomic_{min,max}_{i,u}32 atomic_{and,or,xor}_b32
    63 atomic_{inc,dec}_u32 atomic_{swap,cmpswap}_b64 atomic_{add,sub}_u64 atomic_{min,max}_{i,u}64
    73 atomic_{and,or,xor}_b64 atomic_{inc,dec}_u64 80 atomic_{cmpswap,min,max}_f32 86 atomic_add_f32
"""
_FORMATTED = "0 {load,store,load_d16,store_d16}_format_{x,xy,xyz,xyzw}"
FLAT = Table("FLAT", "flat_", _TRANSFERS + _ATOMICS)
SCRATCH = Table("FLAT", "scratch_", _TRANSFERS)
GLOBAL = Table("FLAT", "global_", _TRANSFERS + _ATOMICS + "40 {load,store}_addtid_b32 55 atomic_csub_u32")
MUBUF = Table("MUBUF", "buffer_", _FORMATTED + _TRANSFERS + _ATOMICS + """
    38 {load,store}_d16_hi_format_x 43 gl{0,1}_inv 55 atomic_csub_u32
""")  # fmt: skip
MTBUF = Table("MTBUF", "tbuffer_", _FORMATTED)

# Image instructions are known only so that they fail by name.
MIMG = Table("MIMG", "image_", """
    0 load{,_mip,_pck,_pck_sgn,_mip_pck,_mip_pck_sgn} store{,_mip,_pck,_mip_pck}
    10 atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec} get_resinfo msaa_load
    25 bvh{,64}_intersect_ray sample{,_c}{,_d,_l,_b,_lz} sample{,_c}{,_d,_l,_b,_lz}_o
    47 gather4{,_l,_b,_lz,_c,_c_lz,_o,_lz_o,_c_lz_o} get_lod sample{,_c}_d_g16 sample{,_c}_d_o_g16
    64 sample{,_c}{,_d,_b}_cl sample{,_c}{,_d,_b}_cl_o 84 sample_c_d_cl_g16
    85 sample{,_c}_d_cl_o_g16 95 sample_d_cl_g16 gather4_{cl,b_cl,c_cl,c_l,c_b,c_b_cl} 144 gather4h
""")  # fmt: skip

RDNA3 = {name: table for name, table in vars().items() if isinstance(table, Table)}
RDNA3_5 = RDNA3 | {
    "SOP1": SOP1.extended("""
        96 {ceil,floor,trunc,rndne}_f32 cvt_f32_{i,u}32 cvt_{i32,u32,f16}_f32 cvt{,_hi}_f32_f16
        107 {ceil,floor,trunc,rndne}_f16
    """),
    "SOP2": SOP2.extended("""
        64 {add,sub,min,max,mul,fmaak,fmamk,fmac}_f32 cvt_pk_rtz_f16_f32 {add,sub,min,max,mul,fmac}_f16
    """),
    "SOPC": SOPC.extended("""
        65 cmp_{lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt}_f32
        81 cmp_{lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt}_f16
    """),
    "SOPP": SOPP.extended("19 singleuse_vdst=nop"),
}
