"""RDNA 3.5's scalar float instructions, which compute as the vector ones do."""

from functools import partial

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.semantics.compare import TESTS
from hsapy.compiler.amdgpu.semantics.registry import handles, names
from hsapy.compiler.amdgpu.semantics.scalar import scalar
from hsapy.compiler.amdgpu.semantics.vector import LANEWISE, read_sources
from hsapy.compiler.amdgpu.wave import Wave


@handles("""
    s_{add,sub,mul,min,max,fmac,ceil,floor,trunc,rndne}_f{16,32} s_fma{ak,mk}_f32 s_cvt_pk_rtz_f16_f32
    s_cvt_f32_{i32,u32,f16} s_cvt_{i32,u32,f16}_f32
""")
def _arithmetic(w: Wave, instruction: Instruction) -> None:
    result = LANEWISE[f"v{instruction.opcode.meaning[1:]}"](w, *read_sources(w, instruction)[0])
    if instruction.opcode.result.startswith("f"):
        result = w.flushed(result, output=True)
    w.set_scalar(instruction.destination, w.resize(result, 32))


def _compare(test: str, w: Wave, instruction: Instruction) -> None:
    w.set_scc(partial(TESTS["f"][test], w, *read_sources(w, instruction)[0]))


scalar("s_cvt_hi_f32_f16", lambda w, a: w.fconvert(w.flushed(w.high(a)), 32))
for _test in names("{,n}{lt,eq,le,gt,lg,ge} o u"):
    handles(f"s_cmp_{_test}_f{{16,32}}")(partial(_compare, _test))
