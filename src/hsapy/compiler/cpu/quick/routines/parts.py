"""Pieces of text that the routines are made from."""

from collections.abc import Sequence

from hsapy.compiler.ir.operation import Types

WAVE_SIZES = (32, 64)
STATE = "ptr %frame, i64 %lanes, i64 %all, ptr %launch, ptr %slice"  # `%all` has a bit for each lane.


def routine(name: str, words: Sequence[str], body: str) -> str:
    """For each of the instruction's words, the body has the number `%word` and the slot `%word.at`.

    It may fall through, or branch to `%onward`, to go on with the next instruction.
    """
    decode = "\n".join(
        f"""%{word}.in = getelementptr i32, ptr %pc, i64 {index}
            %{word}.word = load i32, ptr %{word}.in
            %{word}.at = getelementptr i8, ptr %frame, i32 %{word}.word"""
        for index, word in enumerate(words, 1)
    )
    return f"""
        define hidden i32 @{name}(ptr %pc, {STATE}) #0 {{
        start:
            {decode}
            %following = getelementptr i32, ptr %pc, i64 {len(words) + 1}
            {body}
            br label %onward
        onward:
            {go_to("%following")}
        }}"""


def call(pc: str, how: str = "") -> str:
    """Runs from an instruction until the wave stops, and makes `pc.stop`."""
    return f"""{pc}.offset = load i32, ptr {pc}
        {pc}.routine = getelementptr i8, ptr @entry, i32 {pc}.offset
        {pc}.stop = {how} call i32 {pc}.routine(ptr {pc}, {STATE})"""


def go_to(pc: str) -> str:
    return f"{call(pc, 'musttail')}\nret i32 {pc}.stop"


def kind(bits: int, lanes: int = 0) -> str:
    return Types(bits, bits, lanes).int


def numbers(bits: int, elements: Sequence[int]) -> str:
    return "<" + ", ".join(f"i{bits} {element}" for element in elements) + ">"


def splat(result: str, bits: int, lanes: int, scalar: str) -> str:
    vector = kind(bits, lanes)
    return f"""{result}.one = insertelement {vector} poison, i{bits} {scalar}, i32 0
        {result} = shufflevector {vector} {result}.one, {vector} poison, {kind(32, lanes)} zeroinitializer"""


def load(name: str, bits: int, lanes: int = 0, place: str = "") -> str:
    """Makes `name` from the slot `name.at`, or from `place`."""
    place = place or f"{name}.at"
    if bits > 1:
        return f"{name} = load {kind(bits, lanes)}, ptr {place}, align 1"
    return f"{name}.bits = load i64, ptr {place}\n{from_bits(name, lanes, f'{name}.bits')}"


def from_bits(result: str, lanes: int, bits: str) -> str:
    if not lanes:
        return f"{result} = trunc i64 {bits} to i1"
    if lanes == 64:
        return f"{result} = bitcast i64 {bits} to <64 x i1>"
    words = kind(32, lanes)
    return f"""{result}.low = trunc i64 {bits} to i32
        {splat(f"{result}.all", 32, lanes, f"{result}.low")}
        {result}.own = and {words} {result}.all, {numbers(32, [1 << lane for lane in range(lanes)])}
        {result} = icmp ne {words} {result}.own, zeroinitializer"""


def to_bits(result: str, lanes: int, flags: str) -> str:
    narrow = f"{result}.narrow = bitcast {kind(1, lanes)} {flags} to i{lanes}"
    return f"{narrow}\n{widen(result, lanes, f'{result}.narrow')}"


def widen(result: str, bits: int, scalar: str) -> str:
    """As a slot holds it."""
    return f"{result} = {'bitcast' if bits == 64 else 'sext' if bits == 1 else 'zext'} i{bits} {scalar} to i64"


def store(name: str, bits: int, lanes: int = 0) -> str:
    """Puts `name` in the slot `%result.at`."""
    if lanes and bits > 1:
        return f"store {kind(bits, lanes)} {name}, ptr %result.at, align 1"
    whole = to_bits(f"{name}.slot", lanes, name) if lanes else widen(f"{name}.slot", bits, name)
    return f"{whole}\nstore i64 {name}.slot, ptr %result.at"


LOAD_MASK = "%mask.bits = load i64, ptr %mask.at\n%mask = and i64 %mask.bits, %all"
