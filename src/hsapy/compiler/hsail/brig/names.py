"""BRIG's enumerations (PRM 18.3). A value is known by its HSAIL spelling; its index here is its code.

The empty string is the enumeration's NONE.
"""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


OPCODES = _words("""
    nop abs add borrow carry ceil copysign div floor fma fract mad max min mul mulhi neg rem rint sqrt sub trunc
    mad24 mad24hi mul24 mul24hi shl shr and not or popcount xor
    bitextract bitinsert bitmask bitrev bitselect firstbit lastbit
    combine expand lda mov shuffle unpackhi unpacklo pack unpack cmov class
    ncos nexp2 nfma nlog2 nrcp nrsqrt nsin nsqrt
    bitalign bytealign packcvt unpackcvt lerp sad sadhi segmentp ftos stof cmp cvt
    ld st atomic atomicnoret signal signalnoret memfence
    rdimage ldimage stimage imagefence queryimage querysampler
    cbr br sbr barrier wavebarrier arrivefbar initfbar joinfbar leavefbar releasefbar waitfbar ldf
    activelanecount activelaneid activelanemask activelanepermute call scall icall ret alloca
    currentworkgroupsize currentworkitemflatid dim gridgroups gridsize packetcompletionsig packetid
    workgroupid workgroupsize workitemabsid workitemflatabsid workitemflatid workitemid
    cleardetectexcept getdetectexcept setdetectexcept
    addqueuewriteindex casqueuewriteindex ldqueuereadindex ldqueuewriteindex stqueuereadindex stqueuewriteindex
    clock cuid debugtrap groupbaseptr kernargbaseptr laneid maxcuid maxwaveid nullptr waveid
""")

ATOMIC_OPERATIONS = _words("""
    add and cas exch ld max min or st sub wrapdec wrapinc xor wait_eq wait_ne wait_lt wait_gte
    waittimeout_eq waittimeout_ne waittimeout_lt waittimeout_gte
""")
COMPARISONS = _words("""
    eq ne lt le gt ge equ neu ltu leu gtu geu num nan seq sne slt sle sgt sge sgeu sequ sneu sltu sleu snum snan sgtu
""")
FLOAT_ROUNDINGS = _words("default near zero up down")
INTEGER_ROUNDINGS = _words("""
    neari zeroi upi downi neari_sat zeroi_sat upi_sat downi_sat
    sneari szeroi supi sdowni sneari_sat szeroi_sat supi_sat sdowni_sat
""")
ROUNDINGS = ("", *FLOAT_ROUNDINGS, *INTEGER_ROUNDINGS)
PACKINGS = ("", *_words("pp ps sp ss s p pp_sat ps_sat sp_sat ss_sat s_sat p_sat"))

SEGMENTS = ("", *_words("flat global readonly kernarg group private spill arg"))
MEMORY_ORDERS = ("", *_words("rlx scacq screl scar"))
MEMORY_SCOPES = ("", *_words("wi wave wg agent system"))
ALIGNMENTS = (0, *(1 << power for power in range(9)))  # in bytes
WIDTHS = ("", *(str(1 << power) for power in range(32)), "WAVESIZE", "all")

ALLOCATIONS = ("", *_words("program agent automatic"))
LINKAGES = ("", *_words("program module function arg"))
PROFILES = ("base", "full")
MACHINE_MODELS = ("small", "large")
REGISTER_KINDS = ("c", "s", "d", "q")
CONTROLS = (
    "",
    *_words("""
        enablebreakexceptions enabledetectexceptions maxdynamicgroupsize maxflatgridsize maxflatworkgroupsize
        requireddim requiredgridsize requiredworkgroupsize requirenopartialworkgroups
    """),
)

# AMD's extensions take the codes that BRIG leaves to vendors.
VENDOR_OPCODES = (
    *(
        f"amd_gcn_{name}"
        for name in _words("""
            madu mads max3 min3 med3 fldexp frexp_exp frexp_mant trig_preop bfm ld st atomic atomicNoRet
            sleep priority region_alloc msad qsad mqsad mqsad4 sadw sadd atomic_consume atomic_append
            b4xchg b32xchg max min divrelaxed divrelaxednarrow
        """)
    ),
    *(f"amd_mipmap_{name}" for name in _words("rdimagelod rdimagegrad ldimagemip stimagemip queryimage")),
)
VENDOR_SEGMENTS = ("region",)
VENDOR_IMAGE_QUERIES = ("nummiplevels",)

GEOMETRIES = _words("1d 2d 3d 1da 2da 1db 2ddepth 2dadepth")
# The sizes that an image of each geometry has, in the order of its coordinates.
IMAGE_AXES = {
    "1d": ("width",),
    "2d": ("width", "height"),
    "3d": ("width", "height", "depth"),
    "1da": ("width", "array"),
    "2da": ("width", "height", "array"),
    "1db": ("width",),
    "2ddepth": ("width", "height"),
    "2dadepth": ("width", "height", "array"),
}
DEPTH_GEOMETRIES = ("2ddepth", "2dadepth")
DEPTH_ORDERS = ("depth", "depth_stencil")
CHANNEL_ORDERS = _words("""
    a r rx rg rgx ra rgb rgbx rgba bgra argb abgr srgb srgbx srgba sbgra intensity luminance depth depth_stencil
""")
CHANNEL_TYPES = _words("""
    snorm_int8 snorm_int16 unorm_int8 unorm_int16 unorm_int24 unorm_short_555 unorm_short_565 unorm_int_101010
    signed_int8 signed_int16 signed_int32 unsigned_int8 unsigned_int16 unsigned_int32 half_float float
""")
IMAGE_QUERIES = _words("width height depth array channelorder channeltype")
SAMPLER_QUERIES = _words("addressing coord filter")
SAMPLER_COORDS = _words("unnormalized normalized")
SAMPLER_FILTERS = _words("nearest linear")
SAMPLER_ADDRESSINGS = _words("undefined clamp_to_edge clamp_to_border repeat mirrored_repeat")
