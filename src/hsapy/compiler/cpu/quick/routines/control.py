"""Routines that branch, stop the wave, or read the launch. A branch's words are distances in bytes."""

from collections.abc import Iterator

from hsapy.abi.launch import Launch, Slice
from hsapy.compiler.cpu.fields import read, write
from hsapy.compiler.cpu.quick.layout import Frame, Stop
from hsapy.compiler.cpu.quick.routines.parts import LOAD_MASK, go_to, load, routine, store

PATIENCE = 64  # One pause in so many suspends the wave, unless it is forced.


def routines() -> Iterator[str]:
    yield routine("end", (), f"ret i32 {Stop.ENDED.value}\nunreached:")
    yield routine("jump", ("target",), f"{_jump('%target')}\nunreached:")
    yield routine(
        "branch",
        ("mask", "taken", "otherwise"),
        f"""{LOAD_MASK}
            %holds = icmp ne i64 %mask, 0
            br i1 %holds, label %yes, label %no
        yes:
            {_jump("%taken")}
        no:
            {_jump("%otherwise")}
        unreached:""",
    )
    yield routine("barrier", (), _suspend(Stop.AT_BARRIER))
    yield routine("pause.now", (), _suspend(Stop.PAUSED))
    yield routine(
        "pause.sometimes",
        (),
        f"""{read("%before", Frame, "turns")}
            %turns = add i32 %before, 1
            %phase = urem i32 %turns, {PATIENCE}
            {write(Frame, "turns", "%phase")}
            %due = icmp eq i32 %phase, 0
            br i1 %due, label %pause, label %onward
        pause:
            {_suspend(Stop.PAUSED)}""",
    )
    yield routine("fence", (), "fence seq_cst")
    yield routine("unit", ("result",), f"{read('%unit', Slice, 'unit')}\n{store('%unit', 32)}")
    for bits in (32, 64):
        find = "%place = getelementptr i8, ptr %launch, i32 %offset.word"
        yield routine(f"launch.{bits}", ("result", "offset"), _fetch(find, bits))
    find = f"""{read("%symbols", Launch, "symbols", pointer=True)}
        %place = getelementptr i64, ptr %symbols, i32 %index.word"""
    yield routine("symbol", ("result", "index"), _fetch(find, 64))


def _jump(word: str) -> str:
    return f"{word} = getelementptr i8, ptr %pc, i32 {word}.word\n{go_to(word)}"


def _suspend(stop: Stop) -> str:
    return f"{write(Frame, 'resume', '%following', pointer=True)}\nret i32 {stop.value}\nunreached:"


def _fetch(find: str, bits: int) -> str:
    return "\n".join([find, load("%result", bits, place="%place"), store("%result", bits)])
