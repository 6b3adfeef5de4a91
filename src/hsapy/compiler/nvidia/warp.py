"""Operations across the lanes of a warp, all of whose threads are at the same instruction."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section


def lane_id(code: Section) -> str:
    return code.let("and i32 %thread, 31")


def vote(code: Section, flag: str) -> str:
    return code.let(f"call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 {flag})")


def _ballot(code: Section, flag: str) -> str:
    return code.let(f"call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 {flag})")


def shuffle(code: Section, bits: int, source: str, lane: str) -> str:
    """The lane is taken modulo 32."""
    if bits == 64:
        halves = code.let(f"bitcast i64 {source} to <2 x i32>")
        for half in range(2):
            word = shuffle(code, 32, code.let(f"extractelement <2 x i32> {halves}, i32 {half}"), lane)
            halves = code.let(f"insertelement <2 x i32> {halves}, i32 {word}, i32 {half}")
        return code.let(f"bitcast <2 x i32> {halves} to i64")
    if bits < 32:
        return code.let(f"trunc i32 {shuffle(code, 32, code.let(f'zext i{bits} {source} to i32'), lane)} to i{bits}")
    return code.let(f"call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 {source}, i32 {lane}, i32 31)")


def across_lanes(code: Section, value: Value, operands: list[str]) -> str:
    kind = f"i{value.bits}"
    match value.operation:
        case op.ANY | op.OCCUPIED:
            return vote(code, operands[0])
        case op.BALLOT:
            return _ballot(code, operands[0])
        case op.LANE_BIT:
            return code.let(f"trunc i32 {code.let(f'lshr i32 {operands[0]}, {lane_id(code)}')} to i1")
        case op.WRITE_LANE:
            old, lane, new = operands
            here = code.let(f"icmp eq i32 {code.let(f'and i32 {lane}, 31')}, {lane_id(code)}")
            return code.let(f"select i1 {here}, {kind} {new}, {kind} {old}")
        case op.FIRST_LANE:
            lowest = code.let(f"call i32 @llvm.cttz(i32 {_ballot(code, operands[1])}, i1 false)")
            return shuffle(code, value.bits, operands[0], lowest)
    return shuffle(code, value.bits, *operands)
