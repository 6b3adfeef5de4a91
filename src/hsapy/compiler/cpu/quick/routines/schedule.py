"""The entry that all kernels share: it runs each group's waves in turn.

A wave takes the first frame, and the private memory, that no suspended wave holds. So the waves of a kernel that
never waits all use the same few cache lines.
"""

import ctypes

from hsapy.abi.launch import Launch, Outcome, Slice
from hsapy.compiler.cpu.fields import read, write
from hsapy.compiler.cpu.quick.layout import FIXED_BYTES, Frame, Header, Stop
from hsapy.compiler.cpu.quick.routines.parts import STATE, call


def entry(after_wave: str) -> str:
    return "\n".join([_entry(), _start_group(), _resume_group(), _run_wave(after_wave)])


# What the functions below all begin with. The fixed part of the frames holds how many of them are taken.
_COMMON = f"""
    {read("%header", Slice, "image", pointer=True)}
    {read("%taken.at", Slice, "frames", pointer=True)}
    {read("%lanes", Header, "lanes")}
    {read("%wave_bytes", Header, "wave_bytes")}
    {read("%constant_bytes", Header, "constant_bytes")}
    %missing = sub i64 64, %lanes
    %all = lshr i64 -1, %missing
    %frames.low = getelementptr i8, ptr %taken.at, i64 {FIXED_BYTES}
    %frames = getelementptr i8, ptr %frames.low, i64 %constant_bytes"""

_FIND_FRAME = """
    %frame.offset = mul i64 %index, %wave_bytes
    %frame = getelementptr i8, ptr %frames, i64 %frame.offset"""


def _entry() -> str:
    """`%stops` gathers why the group's waves stopped."""
    return f"""
    define hidden i32 @entry(ptr %launch, ptr %slice) #0 {{
    start:
        %prepared = alloca i64
        store i64 0, ptr %prepared
        {read("%resuming", Slice, "resuming")}
        {write(Slice, "resuming", 0)}
        %resumes = icmp ne i32 %resuming, 0
        br i1 %resumes, label %resume, label %next_group
    next_group:
        {read("%group", Slice, "next")}
        {read("%end", Slice, "end")}
        %more = icmp ult i64 %group, %end
        br i1 %more, label %begin, label %finished
    begin:
        %first_stops = call i32 @start_group(ptr %launch, ptr %slice, i64 %group, ptr %prepared)
        br label %judge
    resume:
        %waking = phi i32 [{Stop.PAUSED.value}, %start], [{Stop.AT_BARRIER.value}, %judge]
        %later_stops = call i32 @resume_group(ptr %launch, ptr %slice, i32 %waking)
        br label %judge
    judge:
        %stops = phi i32 [%first_stops, %begin], [%later_stops, %resume]
        switch i32 %stops, label %yielded [
            i32 {Stop.ENDED.value}, label %group_done
            i32 {Stop.AT_BARRIER.value}, label %resume
            i32 {Stop.TRAPPED.value}, label %trapped]
    group_done:
        {read("%done", Slice, "next")}
        %following = add i64 %done, 1
        {write(Slice, "next", "%following")}
        br label %next_group
    finished:
        ret i32 {Outcome.FINISHED.value}
    yielded:
        ret i32 {Outcome.YIELDED.value}
    trapped:
        ret i32 {Outcome.TRAPPED.value}
    }}"""


def _place_group(axis: int) -> str:
    return f"""{read(f"%count{axis}", Launch, "group_count", axis)}
        {read(f"%full{axis}", Launch, "group_size", axis)}
        {read(f"%grid{axis}", Launch, "grid_size", axis)}
        %count{axis}.wide = zext i32 %count{axis} to i64
        %id{axis} = urem i64 %rest{axis}, %count{axis}.wide
        %rest{axis + 1} = udiv i64 %rest{axis}, %count{axis}.wide
        %id{axis}.narrow = trunc i64 %id{axis} to i32
        %before{axis} = mul i32 %id{axis}.narrow, %full{axis}
        %left{axis} = sub i32 %grid{axis}, %before{axis}
        %size{axis} = call i32 @llvm.umin(i32 %left{axis}, i32 %full{axis})"""


def _start_group() -> str:
    """`%prepared` counts the frames that have the constants."""
    places = "\n".join(map(_place_group, range(3)))
    tell = "\n".join(
        f"{write(Frame, 'group_id', f'%id{axis}', axis)}\n{write(Frame, 'group_size', f'%size{axis}', axis)}"
        for axis in range(3)
    )
    return f"""
    define internal i32 @start_group(ptr %launch, ptr %slice, i64 %rest0, ptr %prepared) #0 {{
    start:
        {_COMMON}
        {places}
        %area = mul i32 %size0, %size1
        %volume = mul i32 %area, %size2
        %items = zext i32 %volume to i64
        %constants = getelementptr i8, ptr %header, i64 {ctypes.sizeof(Header)}
        %code = getelementptr i8, ptr %constants, i64 %constant_bytes
        {read("%private_memory", Slice, "private_memory")}
        {read("%private_bytes", Launch, "private_bytes")}
        %private_bytes.wide = zext i32 %private_bytes to i64
        %private_stride = mul i64 %private_bytes.wide, %lanes
        {read("%wished", Launch, "first_wave")}
        %wished.wide = zext i32 %wished to i64
        %wished.item = mul i64 %wished.wide, %lanes
        %exists = icmp ult i64 %wished.item, %items
        %first_wave = select i1 %exists, i64 %wished.wide, i64 0
        br label %wave
    wave:
        %wave_id = phi i64 [%first_wave, %start], [%next_wave, %stopped]
        %index = phi i64 [0, %start], [%taken, %stopped]
        %earlier = phi i32 [0, %start], [%stops, %stopped]
        {_FIND_FRAME}
        %ready = load i64, ptr %prepared
        %fresh = icmp eq i64 %index, %ready
        br i1 %fresh, label %prepare, label %run
    prepare:
        %now_ready = add i64 %ready, 1
        store i64 %now_ready, ptr %prepared
        %copy = getelementptr i8, ptr %frames.low, i64 %frame.offset
        call void @llvm.memcpy.inline(ptr %copy, ptr %constants, i64 %constant_bytes, i1 false)
        br label %run
    run:
        %first = mul i64 %wave_id, %lanes
        %first_item = trunc i64 %first to i32
        %remaining = sub i64 %items, %first
        %idle = call i64 @llvm.usub.sat(i64 %lanes, i64 %remaining)
        %active = lshr i64 %all, %idle
        %private_offset = mul i64 %index, %private_stride
        %private = add i64 %private_memory, %private_offset
        {tell}
        {write(Frame, "wave_id", "%wave_id")}
        {write(Frame, "active", "%active")}
        {write(Frame, "first_item", "%first_item")}
        {write(Frame, "private_memory", "%private")}
        {write(Frame, "turns", 0)}
        {write(Frame, "resume", "%code", pointer=True)}
        %stop = call i32 @run_wave({STATE})
        %traps = icmp eq i32 %stop, {Stop.TRAPPED.value}
        br i1 %traps, label %trapped, label %stopped
    stopped:
        %stops = or i32 %earlier, %stop
        %suspended = icmp ne i32 %stop, {Stop.ENDED.value}
        %kept = zext i1 %suspended to i64
        %taken = add i64 %index, %kept
        %higher_wave = add i64 %wave_id, 1
        %has_higher = icmp ugt i64 %remaining, %lanes
        %next_wave = select i1 %has_higher, i64 %higher_wave, i64 0
        %more = icmp ne i64 %next_wave, %first_wave
        br i1 %more, label %wave, label %done
    done:
        store i64 %taken, ptr %taken.at
        ret i32 %stops
    trapped:
        ret i32 %stop
    }}"""


def _resume_group() -> str:
    """Runs the waves whose stop is `%waking`."""
    return f"""
    define internal i32 @resume_group(ptr %launch, ptr %slice, i32 %waking) #0 {{
    start:
        {_COMMON}
        %taken = load i64, ptr %taken.at
        br label %wave
    wave:
        %index = phi i64 [0, %start], [%next_index, %stopped]
        %earlier = phi i32 [0, %start], [%stops, %stopped]
        {_FIND_FRAME}
        {read("%old_stop", Frame, "stop")}
        %wakes = icmp eq i32 %old_stop, %waking
        br i1 %wakes, label %run, label %stopped
    run:
        %new_stop = call i32 @run_wave({STATE})
        %traps = icmp eq i32 %new_stop, {Stop.TRAPPED.value}
        br i1 %traps, label %trapped, label %stopped
    stopped:
        %stop = phi i32 [%old_stop, %wave], [%new_stop, %run]
        %stops = or i32 %earlier, %stop
        %next_index = add i64 %index, 1
        %more = icmp ult i64 %next_index, %taken
        br i1 %more, label %wave, label %done
    done:
        ret i32 %stops
    trapped:
        ret i32 %new_stop
    }}"""


def _run_wave(after_wave: str) -> str:
    return f"""
    define internal i32 @run_wave({STATE}) #0 {{
        {read("%first_item", Frame, "first_item")}
        {write(Slice, "item", "%first_item")}
        {read("%pc", Frame, "resume", pointer=True)}
        {call("%pc")}
        {after_wave}
        {write(Frame, "stop", "%pc.stop")}
        ret i32 %pc.stop
    }}"""
