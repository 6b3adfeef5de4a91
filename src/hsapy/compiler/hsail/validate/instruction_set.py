"""Every form of every instruction (PRM chapters 5 to 11), and those of AMD's extensions."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.hsail.brig.types import TYPES
from hsapy.compiler.hsail.validate.forms import Form


def _packed(kinds: str, *sizes: int) -> str:
    packed = (type_ for type_ in TYPES.values() if type_.is_packed and type_.bits in (sizes or (32, 64, 128)))
    return " ".join(type_.name for type_ in packed if type_.kind in kinds)


_INTEGERS = "u32 s32 u64 s64"
_ALL_INTEGERS = f"u8 s8 u16 s16 {_INTEGERS}"
_FLOATS = "f16 f32 f64"
_BITS = "b1 b32 b64"
_PACKED_INTEGERS, _PACKED_FLOATS, _PACKED = _packed("us"), _packed("f"), _packed("usf")
_IMAGE_HANDLES = "roimg woimg rwimg samp"
_STORABLE = f"{_ALL_INTEGERS} {_FLOATS} b128"
_TEXEL = "u32 s32 f32 f16"

_UNARY, _BINARY, _TERNARY = "dest src", "dest src src", "dest src src src"
_PAIRS = "pp ps sp ss"
_EITHER = (False, True)
_FTZ: dict[str, Any] = {"ftz": _EITHER}
_ROUNDED: dict[str, Any] = {"ftz": _EITHER, "round": names.FLOAT_ROUNDINGS}
_EQUIV: dict[str, Any] = {"equivalence": range(256)}
_ACCESS: dict[str, Any] = {"align": names.ALIGNMENTS[1:], **_EQUIV}
_ORDERS, _LOAD_ORDERS, _STORE_ORDERS = "rlx scacq screl scar", "rlx scacq", "rlx screl"
_SCOPES = "wave wg agent system"
_WIDTHS = names.WIDTHS[1:]


def _arithmetic() -> Iterator[Form]:
    yield Form("add sub mul mulhi div max min", "mod", _BINARY, type=_INTEGERS)
    yield Form("add sub mul", "mod", _BINARY, type=_PACKED_INTEGERS, pack=f"{_PAIRS} pp_sat ps_sat sp_sat ss_sat")
    yield Form("mulhi max min", "mod", _BINARY, type=_PACKED_INTEGERS, pack=_PAIRS)
    yield Form("abs neg", "mod", _UNARY, type="s32 s64")
    yield Form("abs neg", "mod", _UNARY, type=_packed("s"), pack="p s")
    yield Form("mad", "mod", _TERNARY, type=_INTEGERS)
    yield Form("rem carry borrow", "basic", _BINARY, type=_INTEGERS)
    yield Form("mul24 mul24hi", "basic", _BINARY, type="u32 s32")
    yield Form("mad24 mad24hi", "basic", _TERNARY, type="u32 s32")
    for opcodes, operands, modifiers in (
        ("add sub mul div", _BINARY, _ROUNDED),
        ("max min", _BINARY, _FTZ),
        ("copysign", _BINARY, {}),
        ("fract sqrt", _UNARY, _ROUNDED),
        ("ceil floor rint trunc", _UNARY, _FTZ),
        ("abs neg", _UNARY, {}),
    ):
        packings = _PAIRS if operands == _BINARY else "p s"
        yield Form(opcodes, "mod", operands, type=_FLOATS, **modifiers)
        yield Form(opcodes, "mod", operands, type=_PACKED_FLOATS, pack=packings, **modifiers)
    yield Form("fma mad", "mod", _TERNARY, type=_FLOATS, **_ROUNDED)
    yield Form("class", "sourcetype", "dest src:source mask:u32", type="b1", source_type=_FLOATS)
    yield Form("nsin ncos nlog2 nexp2", "basic", _UNARY, type="f32")
    yield Form("nsqrt nrsqrt nrcp", "basic", _UNARY, type=_FLOATS)
    yield Form("nfma", "basic", _TERNARY, type=_FLOATS)


def _bit_operations() -> Iterator[Form]:
    yield Form("shl shr", "basic", "dest src src:u32", type=f"{_INTEGERS} {_PACKED_INTEGERS}")
    yield Form("and or xor", "basic", _BINARY, type=_BITS)
    yield Form("not", "basic", _UNARY, type=_BITS)
    yield Form("popcount", "sourcetype", "dest src:source", type="u32", source_type="b32 b64")
    yield Form("firstbit lastbit", "sourcetype", "dest src:source", type="u32", source_type=_INTEGERS)
    yield Form("bitextract", "basic", "dest src src:u32 src:u32", type=_INTEGERS)
    yield Form("bitinsert", "basic", "dest src src src:u32 src:u32", type=_INTEGERS)
    yield Form("bitmask", "basic", "dest src:u32 src:u32", type="b32 b64")
    yield Form("bitrev", "basic", _UNARY, type="b32 b64")
    yield Form("bitselect", "basic", _TERNARY, type="b32 b64")
    yield Form("bitalign bytealign", "basic", _TERNARY, type="b32")
    yield Form("lerp", "basic", _TERNARY, type="u8x4")
    yield Form("sad", "sourcetype", "dest src:source src:source src", type="u32", source_type="u32 u16x2 u8x4")
    yield Form("sadhi", "sourcetype", "dest src:source src:source src", type="u16x2", source_type="u8x4")
    yield Form("packcvt", "sourcetype", "dest" + " src:source" * 4, type="u8x4", source_type="f32")
    yield Form("unpackcvt", "sourcetype", "dest src:source byte:u32", type="f32", source_type="u8x4")


def _moves() -> Iterator[Form]:
    yield Form("mov", "basic", _UNARY, type=f"{_BITS} b128 {_INTEGERS} {_FLOATS}")
    yield Form("mov", "basic", "dest reg", type=f"{_IMAGE_HANDLES} sig32 sig64")
    yield Form("cmov", "basic", "dest src:b1 src src", type=_BITS)
    yield Form("cmov", "basic", "dest src:unsigned src src", type=_PACKED)
    for whole, part, count in (("b64", "b32", 2), ("b128", "b64", 2), ("b128", "b32", 4)):
        yield Form("combine", "sourcetype", f"dest src:source*{count}", type=whole, source_type=part)
        yield Form("expand", "sourcetype", f"dest*{count} src:source", type=part, source_type=whole)
    yield Form("shuffle", "basic", "dest src src const:b32", type=_packed("usf", 32, 64))
    yield Form("unpacklo unpackhi", "basic", _BINARY, type=_packed("usf", 32, 64))
    for packed in _PACKED.split():
        lane = TYPES[packed].element
        scalar = lane.name if lane.kind == "f" else f"{lane.kind}{max(lane.bits, 32)}"
        yield Form("pack", "sourcetype", "dest src src:source src:u32", type=packed, source_type=scalar)
        yield Form("unpack", "sourcetype", "dest src:source src:u32", type=scalar, source_type=packed)


def _comparisons() -> Iterator[Form]:
    operands, results = "dest src:source src:source", f"b1 {_INTEGERS} {_FLOATS}"
    ordered: dict[str, Any] = {"compare": "eq ne lt le gt ge"}
    floating: dict[str, Any] = {"compare": names.COMPARISONS, **_FTZ}
    yield Form("cmp", "cmp", operands, type=results, source_type=_BITS, compare="eq ne")
    yield Form("cmp", "cmp", operands, type=results, source_type=_INTEGERS, **ordered)
    yield Form("cmp", "cmp", operands, type=results, source_type=_FLOATS, **floating)
    for packed in _PACKED.split():
        modifiers = floating if packed in _PACKED_FLOATS.split() else ordered
        yield Form("cmp", "cmp", operands, type="u" + packed[1:], source_type=packed, pack="pp", **modifiers)


def _conversions() -> Iterator[Form]:
    def cvt(to: str, source: str, **modifiers: Any) -> Form:
        return Form("cvt", "cvt", "dest src:source", type=to, source_type=source, **modifiers)

    for bits in (8, 16, 32, 64):
        others = " ".join(name for name in _ALL_INTEGERS.split() if TYPES[name].bits != bits)
        yield cvt(f"u{bits} s{bits}", f"b1 {others}")
    yield cvt("b1", _ALL_INTEGERS)
    yield cvt("b1", _FLOATS, **_FTZ)
    yield cvt(_FLOATS, "b1")
    yield cvt(_FLOATS, _ALL_INTEGERS, round=names.FLOAT_ROUNDINGS)
    yield cvt(_ALL_INTEGERS, _FLOATS, round=("zeroi", *names.INTEGER_ROUNDINGS), **_FTZ)
    for narrow, wider in (("f16", "f32 f64"), ("f32", "f64")):
        yield cvt(narrow, wider, **_ROUNDED)
        yield cvt(wider, narrow, **_FTZ)


def _memory(pointer: str) -> Iterator[Form]:
    yield Form("lda", "addr", "dest address", type=pointer, segment="flat global readonly kernarg")
    yield Form("lda", "addr", "dest address", type="u32", segment="group private")
    yield Form("nullptr", "seg", "dest", type=pointer, segment="flat kernarg")
    yield Form("nullptr", "seg", "dest", type="u32", segment="group private")
    for opcode, to, source, segments in (
        ("segmentp", "b1", pointer, "global group private"),
        ("ftos", "u32", pointer, "group private"),
        ("stof", pointer, "u32", "group private"),
    ):
        yield Form(opcode, "segcvt", "dest src:source", type=to, source_type=source, segment=segments, nonull=_EITHER)
    load: dict[str, Any] = {"type": f"{_STORABLE} {_IMAGE_HANDLES} sig32 sig64", "width": _WIDTHS, **_ACCESS}
    yield Form("ld", "mem", "dest*n address", segment="flat global readonly", is_const=_EITHER, **load)
    yield Form("ld", "mem", "dest*n address", segment="kernarg group private spill arg", **load)
    writable = "flat global group private spill arg"
    yield Form("st", "mem", "src*n address", type=f"{_STORABLE} sig32 sig64", segment=writable, **_ACCESS)
    yield Form("st", "mem", "src*n address", type=_IMAGE_HANDLES, segment="arg", **_ACCESS)
    yield Form(
        "alloca", "mem", _UNARY, {"segment": "private", "equivalence": 0}, type="u32", align=names.ALIGNMENTS[1:]
    )
    yield Form("memfence", "memfence", "", order="scacq screl scar", scope=_SCOPES)


def _atomics() -> Iterator[Form]:
    both, result, no_result = ("", "noret"), ("",), ("noret",)
    for suffixes, operations, kinds, sources, orders in (
        (both, "and or xor", "b", "src", _ORDERS),
        (both, "add sub min max", "us", "src", _ORDERS),
        (both, "wrapinc wrapdec", "u", "src", _ORDERS),
        (result, "exch", "b", "src", _ORDERS),
        (result, "cas", "b", "src src", _ORDERS),
        (result, "ld", "b", "", _LOAD_ORDERS),
        (no_result, "st", "b", "src", _STORE_ORDERS),
    ):
        for suffix in suffixes:
            dest = "" if suffix else "dest"
            types = " ".join(f"{kind}{size}" for kind in kinds for size in (32, 64))
            common: dict[str, Any] = {"operation": operations, "type": types, "order": orders, **_EQUIV}
            for segments, scopes in (("flat global", _SCOPES), ("group", "wave wg")):
                operands = f"{dest} address {sources}"
                yield Form(f"atomic{suffix}", "atomic", operands, segment=segments, scope=scopes, **common)


def _signals(bits: int) -> Iterator[Form]:
    for opcodes, operations, kinds, sources, orders in (
        ("signal signalnoret", "and or xor", "b", "src", _ORDERS),
        ("signal signalnoret", "add sub", "us", "src", _ORDERS),
        ("signal", "exch", "b", "src", _ORDERS),
        ("signal", "cas", "b", "src src", _ORDERS),
        ("signal", "ld", "b", "", _LOAD_ORDERS),
        ("signalnoret", "st", "b", "src", _STORE_ORDERS),
        ("signal", "wait_eq wait_ne wait_lt wait_gte", "s", "src", _LOAD_ORDERS),
        ("signal", "waittimeout_eq waittimeout_ne waittimeout_lt waittimeout_gte", "s", "src src:u64", _LOAD_ORDERS),
    ):
        types: dict[str, Any] = {"type": " ".join(f"{kind}{bits}" for kind in kinds), "source_type": f"sig{bits}"}
        for opcode in opcodes.split():
            operands = f"{'dest' if opcode == 'signal' else ''} reg:source {sources}"
            yield Form(opcode, "signal", operands, operation=operations, order=orders, **types)
    for opcodes, operands, orders in (
        ("addqueuewriteindex", "dest address src", _ORDERS),
        ("casqueuewriteindex", "dest address src src", _ORDERS),
        ("ldqueuereadindex ldqueuewriteindex", "dest address", _LOAD_ORDERS),
        ("stqueuereadindex stqueuewriteindex", "address src", _STORE_ORDERS),
    ):
        yield Form(opcodes, "queue", operands, type="u64", segment="flat global", order=orders)


def _control(pointer: str) -> Iterator[Form]:
    yield Form("br", "br", "label", {"width": "all"})
    yield Form("cbr", "br", "src label", type="b1", width=_WIDTHS)
    yield Form("sbr", "br", "src labels", type="u32 u64", width=_WIDTHS)
    yield Form("call", "br", "arguments function arguments", {"width": "all"})
    yield Form("scall", "br", "arguments src arguments functions", type="u32 u64", width=_WIDTHS)
    yield Form("icall", "br", "arguments reg arguments signature", type=pointer, width=_WIDTHS)
    yield Form("ret nop", "basic", "")
    yield Form("barrier", "br", "", width=("all", *_WIDTHS))
    yield Form("wavebarrier", "br", "", {"width": "WAVESIZE"})
    yield Form("initfbar releasefbar", "basic", "anyfbarrier:u32")
    yield Form("joinfbar leavefbar waitfbar arrivefbar", "br", "anyfbarrier:u32", width=("WAVESIZE", *_WIDTHS))
    yield Form("ldf", "basic", "dest fbarrier", type="u32")
    yield Form("activelanecount", "lane", "dest src:source", type="u32", source_type="b1", width=_WIDTHS)
    yield Form("activelaneid", "lane", "dest", type="u32", width=_WIDTHS)
    yield Form("activelanemask", "lane", "dest*4 src:source", type="b64", source_type="b1", width=_WIDTHS)
    yield Form("activelanepermute", "lane", "dest src src:u32 src src:b1", type=f"{_BITS} b128", width=_WIDTHS)


def _special(bits: int) -> Iterator[Form]:
    yield Form("currentworkitemflatid workitemflatid dim groupbaseptr getdetectexcept", "basic", "dest", type="u32")
    yield Form("cuid maxcuid laneid waveid maxwaveid", "basic", "dest", type="u32")
    yield Form("workitemflatabsid", "basic", "dest", type="u32 u64")
    yield Form("currentworkgroupsize gridgroups workgroupid workgroupsize workitemid", "basic", "dest axis", type="u32")
    yield Form("gridsize workitemabsid", "basic", "dest axis:u32", type="u32 u64")
    yield Form("clock packetid", "basic", "dest", type="u64")
    yield Form("packetcompletionsig", "basic", "dest", type=f"sig{bits}")
    yield Form("kernargbaseptr", "basic", "dest", type=f"u{bits}")
    yield Form("cleardetectexcept setdetectexcept", "basic", "const", type="u32")
    yield Form("debugtrap", "basic", "src", type="u32")


def _images() -> Iterator[Form]:
    def vector(length: int) -> str:
        return f"*{length}" if length > 1 else ""

    for geometry, axes in names.IMAGE_AXES.items():
        texel = vector(1 if geometry in names.DEPTH_GEOMETRIES else 4)
        coords = "src:coord" + vector(len(axes))
        common: dict[str, Any] = {"geometry": geometry, "type": _TEXEL, **_EQUIV}
        for opcode, level in (("{}image", ""), ("amd_mipmap_{}imagemip", "reg:u32")):
            for verb, role, types in (("ld", "dest", "roimg rwimg"), ("st", "src", "woimg rwimg")):
                operands = f"{role}{texel} reg:source {coords} {level}"
                yield Form(opcode.format(verb), "image", operands, source_type=types, coord_type="u32", **common)
        gradient = "src:f32" + vector(len(axes) - ("array" in axes))
        reads = {"rdimage": "", "amd_mipmap_rdimagelod": "src:f32", "amd_mipmap_rdimagegrad": f"{gradient} {gradient}"}
        for opcode, level in reads.items() if geometry != "1db" else ():
            operands = f"dest{texel} reg:source reg:samp {coords} {level}"
            yield Form(opcode, "image", operands, source_type="roimg", coord_type="s32 f32", **common)
    query: dict[str, Any] = {"type": "u32", "source_type": "roimg woimg rwimg"}
    for geometry, axes in names.IMAGE_AXES.items():
        queries = (*axes, "channelorder", "channeltype")
        yield Form("queryimage", "queryimage", "dest reg:source", geometry=geometry, query=queries, **query)
    levels: dict[str, Any] = {"geometry": "1d 2d 3d 1da 2da", "query": "nummiplevels"}
    yield Form("amd_mipmap_queryimage", "queryimage", "dest reg:source", **levels, **query)
    yield Form("querysampler", "querysampler", "dest reg:samp", type="u32", query=names.SAMPLER_QUERIES)
    yield Form("imagefence", "basic", "")


def _gcn() -> Iterator[Form]:
    def gcn(opcodes: str, *rest: Any, **choices: Any) -> Form:
        return Form(" ".join(f"amd_gcn_{opcode}" for opcode in opcodes.split()), *rest, **choices)

    untyped = {"type": TYPES["b32"]}
    yield gcn("madu", "basic", "dest:u64 src:u32 src:u32 src:u64", untyped)
    yield gcn("mads", "basic", "dest:s64 src:s32 src:s32 src:s64", untyped)
    yield gcn("mqsad4", "basic", "dest*4 src:b64 src src*4", untyped)
    yield gcn("region_alloc", "basic", "immediate:u32", untyped)
    yield gcn("min max", "basic", _BINARY, type=f"u32 s32 {_FLOATS}")
    yield gcn("min3 med3 max3", "basic", _TERNARY, type="u32 s32 f32")
    yield gcn("bfm", "basic", _BINARY, type="b32")
    yield gcn("msad sadw sadd", "basic", _TERNARY, type="b32")
    yield gcn("qsad", "basic", "dest src src:b32 src", type="b64")
    yield gcn("mqsad", "basic", "dest src src:b32 reg", type="b64")
    yield gcn("b4xchg b32xchg", "basic", "dest reg immediate", type="b32")
    yield gcn("sleep priority", "basic", "src", type="u32")
    yield gcn("divrelaxednarrow", "basic", _BINARY, type="f32")
    yield gcn("divrelaxed", "mod", _BINARY, type="f32", **_FTZ)
    yield gcn("fldexp", "mod", "dest src src:s32", type=_FLOATS, **_FTZ)
    yield gcn("frexp_exp", "mod", "dest:s32 src", type=_FLOATS, **_FTZ)
    yield gcn("frexp_mant", "mod", _UNARY, type=_FLOATS, **_FTZ)
    yield gcn("trig_preop", "mod", "dest src src:u32", type="f64", **_FTZ)
    yield gcn("ld", "mem", "dest*n address", type=_STORABLE, segment="region", width=_WIDTHS, **_ACCESS)
    yield gcn("st", "mem", "src*n address", type=_STORABLE, segment="region", **_ACCESS)
    yield gcn("atomic_append atomic_consume", "addr", "dest address", {"segment": "region"}, type="u32")
    atomic: dict[str, Any] = {"segment": "group", "order": _ORDERS, "scope": "wave wg", **_EQUIV}
    for opcode, operands in (("atomic", "dest address src"), ("atomicNoRet", "address src")):
        yield gcn(opcode, "atomic", operands, operation="add", type="f32", **atomic)
        yield gcn(opcode, "atomic", operands, operation="min max", type="f32 f64", **atomic)


@cache
def instruction_set(machine: str) -> dict[str, list[Form]]:
    """The forms of each opcode in a machine model."""
    bits = address_bits(machine, "flat")
    groups = (
        *(_arithmetic(), _bit_operations(), _moves(), _comparisons(), _conversions(), _memory(f"u{bits}")),
        *(_atomics(), _signals(bits), _control(f"u{bits}"), _special(bits), _images(), _gcn()),
    )
    forms: dict[str, list[Form]] = {}
    for group in groups:
        for form in group:
            for opcode in form.opcodes:
                forms.setdefault(opcode, []).append(form)
    return forms


def address_bits(machine: str, segment: str) -> int:
    return 64 if machine == "large" and segment in ("flat", "global", "readonly", "kernarg") else 32


def extension_of(opcode: str) -> str:
    """The extension that a module must name to use an opcode, if any."""
    if opcode.startswith("amd_"):
        return ":".join(opcode.split("_")[:2])
    return "IMAGE" if "image" in opcode or opcode == "querysampler" else ""
