"""Routines that number the lanes or work across them. Each is named `operation.width.wave size`."""

from collections.abc import Iterator

from hsapy.compiler.cpu.fields import read
from hsapy.compiler.cpu.quick.layout import Frame
from hsapy.compiler.cpu.quick.routines.parts import LOAD_MASK, WAVE_SIZES, kind, load, numbers, routine, splat, store
from hsapy.compiler.ir.arithmetic import INTEGERS


def routines() -> Iterator[str]:
    for lanes in WAVE_SIZES:
        yield routine(f"lane_id.32.{lanes}", ("result",), store(numbers(32, range(lanes)), 32, lanes))
        for dimension in range(3):
            yield routine(f"local_id.{dimension}.{lanes}", ("result",), _local_id(dimension, lanes))
        body = f"{LOAD_MASK}\n%any = icmp ne i64 %mask, 0\n{store('%any', 1)}"
        yield routine(f"any.1.{lanes}", ("result", "mask"), body)
        for bits in (1, *INTEGERS):
            lowest = f"{LOAD_MASK}\n%number = call i64 @llvm.cttz(i64 %mask, i1 false)"
            yield routine(f"first_lane.{bits}.{lanes}", ("result", "x", "mask"), _read(lowest, bits, lanes))
            yield routine(
                f"read_lane.{bits}.{lanes}", ("result", "x", "number"), _read(load("%number", 64), bits, lanes)
            )
            yield routine(f"write_lane.{bits}.{lanes}", ("result", "x", "number", "new"), _write(bits, lanes))
            yield routine(f"permute.{bits}.{lanes}", ("result", "x", "numbers"), _permute(bits, lanes))


def _local_id(dimension: int, lanes: int) -> str:
    """Divides by multiplying floats, which is exact for the numbers of work-items in a group."""
    words, floats = kind(32, lanes), f"<{lanes} x float>"
    lines = [
        read("%first", Frame, "first_item"),
        splat("%firsts", 32, lanes, "%first"),
        f"%rest0 = add {words} %firsts, {numbers(32, range(lanes))}",
    ]
    for axis in range(min(dimension + 1, 2)):
        size = f"%size{axis}"
        lines.append(f"""{read(size, Frame, "group_size", axis)}
            {size}.float = sitofp i32 {size} to float
            {size}.inverse = fdiv float 1.0, {size}.float
            {size}.bits = bitcast float {size}.inverse to i32
            {splat(f"{size}.spread", 32, lanes, f"{size}.bits")}
            {size}.inverses = bitcast {words} {size}.spread to {floats}
            %rest{axis}.float = sitofp {words} %rest{axis} to {floats}
            %rest{axis}.middle = fadd {floats} %rest{axis}.float, splat (float 0.5)
            %rest{axis}.ratio = fmul {floats} %rest{axis}.middle, {size}.inverses
            %rest{axis + 1} = fptosi {floats} %rest{axis}.ratio to {words}
            {splat(f"{size}.all", 32, lanes, size)}
            %whole{axis} = mul {words} %rest{axis + 1}, {size}.all
            %id{axis} = sub {words} %rest{axis}, %whole{axis}""")
    return "\n".join([*lines, store("%rest2" if dimension == 2 else f"%id{dimension}", 32, lanes)])


def _read(find_number: str, bits: int, lanes: int) -> str:
    if bits == 1:
        fetch = f"{load('%x', 64)}\n%down = lshr i64 %x, %lane\n%result = trunc i64 %down to i1"
    else:
        fetch = (
            f"%result.from = getelementptr i{bits}, ptr %x.at, i64 %lane\n{load('%result', bits, 0, '%result.from')}"
        )
    return f"{find_number}\n%lane = and i64 %number, {lanes - 1}\n{fetch}\n{store('%result', bits)}"


def _write(bits: int, lanes: int) -> str:
    vector = kind(bits, lanes)
    return f"""{load("%x", bits, lanes)}
        {load("%new", bits)}
        {load("%number", 32)}
        %lane = and i32 %number, {lanes - 1}
        {splat("%wanted", 32, lanes, "%lane")}
        {splat("%news", bits, lanes, "%new")}
        %here = icmp eq {kind(32, lanes)} %wanted, {numbers(32, range(lanes))}
        %result = select {kind(1, lanes)} %here, {vector} %news, {vector} %x
        {store("%result", bits, lanes)}"""


def _permute(bits: int, lanes: int) -> str:
    """The result is made aside, since its slot may be an operand's."""
    element = max(bits, 8)
    fetch = f"%from = getelementptr i{bits}, ptr %x.at, i32 %source\n{load('%element', bits, place='%from')}"
    finish = load("%result", bits, lanes, "%aside")
    if bits == 1:
        fetch = f"""{load("%x", 64)}
            %count = zext i32 %source to i64
            %down = lshr i64 %x, %count
            %element = trunc i64 %down to i8"""
        finish = f"{load('%bytes', 8, lanes, '%aside')}\n%result = trunc {kind(8, lanes)} %bytes to {kind(1, lanes)}"
    return f"""%aside = alloca i{element}, i32 {lanes}
        br label %each
    each:
        %lane = phi i64 [0, %start], [%next_lane, %each]
        %number.at = getelementptr i32, ptr %numbers.at, i64 %lane
        {load("%number", 32)}
        %source = and i32 %number, {lanes - 1}
        {fetch}
        %to = getelementptr i{element}, ptr %aside, i64 %lane
        store i{element} %element, ptr %to
        %next_lane = add i64 %lane, 1
        %more = icmp ult i64 %next_lane, {lanes}
        br i1 %more, label %each, label %done
    done:
        {finish}
        {store("%result", bits, lanes)}"""
