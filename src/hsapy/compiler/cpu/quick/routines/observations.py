"""Routines that show an access to the checks. See `hsapy.abi.checks`."""

from collections.abc import Iterator

from hsapy.abi.checks import TAG_SHIFT, CheckState
from hsapy.abi.launch import Slice
from hsapy.compiler.cpu.fields import read, write
from hsapy.compiler.cpu.quick.routines.parts import LOAD_MASK, WAVE_SIZES, kind, load, numbers, routine

_WORDS = ("result", "addresses", "state", "party", "mask", "site", "low", "high")


def routines() -> Iterator[str]:
    """They are named by the pieces of data that they take: how many, how wide, and of how many lanes."""
    yield _observe("observe.0", (), "", "null")
    yield _observe("observe.1", ("piece0",), "", "%piece0.at")
    for count in (2, 3, 4):
        for bits in (32, 64):
            for lanes in WAVE_SIZES:
                pieces = tuple(f"piece{number}" for number in range(count))
                yield _observe(f"observe.{count}.{bits}.{lanes}", pieces, _interleave(count, bits, lanes), "%records")


def _interleave(count: int, bits: int, lanes: int) -> str:
    whole = kind(bits, count * lanes)
    order = numbers(32, [piece * lanes + lane for lane in range(lanes) for piece in range(count)])
    copies = "\n".join(
        f"""{load(f"%piece{n}", bits, lanes)}
            %row{n} = getelementptr {kind(bits, lanes)}, ptr %records, i64 {n}
            store {kind(bits, lanes)} %piece{n}, ptr %row{n}, align 1"""
        for n in range(count)
    )
    return f"""%records = alloca {whole}, align 16
        {copies}
        %rows = load {whole}, ptr %records, align 1
        %by_lane = shufflevector {whole} %rows, {whole} poison, {kind(32, count * lanes)} {order}
        store {whole} %by_lane, ptr %records, align 1"""


def _observe(name: str, pieces: tuple[str, ...], preparation: str, data: str) -> str:
    body = f"""{preparation}
        {LOAD_MASK}
        {write(Slice, "site", "%site.word")}
        %checkstate = load ptr, ptr %state.at
        {read("%observe", CheckState, "observe", pointer=True)}
        {load("%party", 32)}
        %tag = add i32 %party, %high.word
        %tag.wide = zext i32 %tag to i64
        %upper = shl i64 %tag.wide, {TAG_SHIFT}
        %lower = zext i32 %low.word to i64
        %observation = or i64 %upper, %lower
        %unwritten = call i64 %observe(ptr %slice, i64 %observation, i64 %mask, ptr {data}, ptr %addresses.at)
        store i64 %unwritten, ptr %result.at"""
    return routine(name, (*_WORDS, *pieces), body)
