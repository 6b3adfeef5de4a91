"""Routines for the masked operations: memory, traps and services. Each instruction's last word is its site.

Plain loads and stores first try a whole-wave access. All else goes lane by lane.
"""

import itertools
from collections.abc import Iterator
from typing import get_args

from hsapy.abi.launch import GROUP_LIMIT, Launch, Service, Slice, Trap
from hsapy.compiler.cpu.fields import read, write
from hsapy.compiler.cpu.lanewise import Lanewise
from hsapy.compiler.cpu.quick.layout import Frame, Stop
from hsapy.compiler.cpu.quick.names import masked_name
from hsapy.compiler.cpu.quick.routines.parts import (
    LOAD_MASK,
    WAVE_SIZES,
    from_bits,
    kind,
    load,
    numbers,
    routine,
    splat,
    store,
)
from hsapy.compiler.ir import Access, Atomic, Space
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.arithmetic import INTEGERS

_SHARED: tuple[Space, ...] = ("global", "group")
_UNROLLED = 8
_PLAIN = (Access("global"), Access("group"), Access("private"))


def routines() -> Iterator[str]:
    for bits, operation in itertools.product(INTEGERS, (op.LOAD, op.STORE)):
        yield from _masked(Lanewise(operation, Access("global", coherent=True), bits, 0))
        for access, lanes in itertools.product(_PLAIN, WAVE_SIZES):
            yield from _masked(Lanewise(operation, access, bits, lanes))
    for bits in INTEGERS:
        yield from (_uniform_load(access, bits) for access in (*_PLAIN[:2], Access("global", coherent=True)))
    for space, bits in itertools.product(_SHARED, (32, 64)):
        yield from _masked(Lanewise(op.COMPARE_SWAP, Access(space, True), bits, 0))
        for atomic in get_args(Atomic):
            if bits == 32 or not atomic.endswith("add2"):
                yield from _masked(Lanewise(op.ATOMIC, Access(space, True, atomic), bits, 0))
    for attribute in (*Trap, *Service):
        yield from _masked(Lanewise(op.TRAP if isinstance(attribute, Trap) else op.SERVICE, attribute, 64, 0))


def _masked(general: Lanewise) -> Iterator[str]:
    """`general.lanes` is 0 for a routine that suits any wave."""
    operation, attribute, bits, lanes = general
    name, space = masked_name(operation, attribute, bits, lanes), getattr(attribute, "space", "global")
    operands = ("x", "y", "z")[: operation.arity - 1]
    result = () if operation in (op.STORE, op.TRAP) else ("result",)
    arrays = ", ".join(f"ptr %{word}.at" if word in operands + result else "ptr poison" for word in (*"xyz", "result"))
    memory = read(
        "%memory", *((Frame, "private_memory") if space == "private" else (Slice, "group_memory")), pointer=True
    )
    shortcut = "br label %general"
    if lanes:
        shortcut = _private_shortcut(general) if space == "private" else _whole_wave_shortcut(general)
    body = f"""{LOAD_MASK}
        %empty = icmp eq i64 %mask, 0
        br i1 %empty, label %onward, label %occupied
    occupied:
        {memory}
        {write(Slice, "site", "%site.word")}
        {shortcut}
    general:
        %trapped = call i1 @{name}.lanewise(ptr %launch, ptr %slice, ptr %memory, i64 %mask, {arrays})
        br i1 %trapped, label %stop, label %onward
    stop:
        ret i32 {Stop.TRAPPED.value}
    unreached:"""
    yield routine(name, (*result, *operands, "mask", "site"), body)
    yield general.define(f"@{name}.lanewise")


def _all_are(name: str, bits: int, lanes: int, steps: str) -> str:
    """Makes `name`: whether the addresses `%x` are `steps` from the first one, `%first`."""
    vector = kind(bits, lanes)
    return f"""{name}.wanted = add {vector} %firsts, {steps}
        {name}.errors = xor {vector} {name}.wanted, %x
        {name}.error = call i{bits} @llvm.vector.reduce.or({vector} {name}.errors)
        {name} = icmp eq i{bits} {name}.error, 0"""


def _whole_wave_shortcut(general: Lanewise) -> str:
    """For a full mask. It is best if the addresses follow each other or, in a load, are all the same."""
    operation, access, bits, lanes = general
    size, width = bits // 8, 64 if access.space == "global" else 32
    if access.space == "global":
        place = "%at = inttoptr i64 %first to ptr\n%inside = add i1 true, false"
    else:
        place = f"""%at = getelementptr i8, ptr %memory, i32 %first
            %inside = icmp ule i32 %first, {GROUP_LIMIT - size * lanes}"""
    if operation is op.LOAD:
        move = f"%run = load volatile {kind(bits, lanes)}, ptr %at, align 1\n{store('%run', bits, lanes)}"
        scattered = f"""{_all_are("%same", width, lanes, "zeroinitializer")}
            br i1 %same, label %once, label %apart
        once:
            {write(Slice, "base", 0, tag="once")}
            {load("%element", bits, place="%at")}
            {splat("%elements", bits, lanes, "%element")}
            {store("%elements", bits, lanes)}
            br label %onward"""
    else:
        move = f"{load('%y', bits, lanes)}\nstore volatile {kind(bits, lanes)} %y, ptr %at, align 1"
        scattered = "br label %apart"
    return f"""{load("%first", width, place="%x.at")}
        {place}
        %full = icmp eq i64 %mask, %all
        %promising = and i1 %full, %inside
        br i1 %promising, label %examine, label %general
    examine:
        {load("%x", width, lanes)}
        {splat("%firsts", width, lanes, "%first")}
        {_all_are("%contiguous", width, lanes, numbers(width, range(0, size * lanes, size)))}
        br i1 %contiguous, label %together, label %scattered
    together:
        {write(Slice, "base", "%first") if access.space == "global" else ""}
        {move}
        br label %onward
    scattered:
        {scattered}
    apart:
        {_every_lane(general)}"""


def _every_lane(general: Lanewise) -> str:
    """Like the general routine, but with no test for each lane."""
    operation, access, bits, lanes = general
    steps = []
    for n in range(_UNROLLED):
        if access.space == "global":
            find = f"""%item{n} = add i32 %items, {n}
                {write(Slice, "item", f"%item{n}", tag=str(n))}
                %address{n}.at = getelementptr [1 x i64], ptr %x.at, i64 %lane, i64 {n}
                %at{n} = load ptr, ptr %address{n}.at"""
        else:
            find = f"""%address{n}.at = getelementptr [1 x i32], ptr %x.at, i64 %lane, i64 {n}
                {load(f"%address{n}", 32)}
                %at{n} = getelementptr i8, ptr %memory, i32 %address{n}"""
        slot, source, target = ("%result.at", "%at", "%own") if operation is op.LOAD else ("%y.at", "%own", "%at")
        steps.append(f"""{find}
            %own{n} = getelementptr [1 x i{bits}], ptr {slot}, i64 %lane, i64 {n}
            %data{n} = load volatile i{bits}, ptr {source}{n}, align 1
            store volatile i{bits} %data{n}, ptr {target}{n}, align 1""")
    before = f"{write(Slice, 'base', 0, tag='apart')}\nbr label %each"
    if access.space == "group":
        before = f"""%highest = call i32 @llvm.vector.reduce.umax({kind(32, lanes)} %x)
            %all_inside = icmp ule i32 %highest, {GROUP_LIMIT - bits // 8}
            br i1 %all_inside, label %each, label %general"""
    unrolled = "\n".join(steps)
    return f"""{read("%first_item", Frame, "first_item")}
        {before}
    each:
        %lane = phi i64 [0, %apart], [%next_lane, %each]
        %lane32 = trunc i64 %lane to i32
        %items = add i32 %first_item, %lane32
        {unrolled}
        %next_lane = add i64 %lane, {_UNROLLED}
        %more = icmp ult i64 %next_lane, {lanes}
        br i1 %more, label %each, label %done
    done:
        {write(Slice, "item", "%first_item", tag="again")}
        br label %onward"""


def _private_shortcut(general: Lanewise) -> str:
    """For whole words at the same offset in all lanes of the mask."""
    operation, _, bits, lanes = general
    if bits < 32:
        return "br label %general"
    count, row, flags = bits // 32, kind(32, lanes), kind(1, lanes)
    rows, data = kind(32, count * lanes), kind(bits, lanes)
    # Memory has each word's row in turn, and a slot has each lane's words in turn.
    to_slot = numbers(32, [word * lanes + lane for lane in range(lanes) for word in range(count)])
    to_rows = numbers(32, [lane * count + word for word in range(count) for lane in range(lanes)])
    move = store("%old", bits, lanes)
    if operation is op.STORE:
        move = f"""{load("%y", bits, lanes)}
            %merged = select {flags} %chosen, {data} %y, {data} %old
            %new.words = bitcast {data} %merged to {rows}
            %new = shufflevector {rows} %new.words, {rows} poison, {rows} {to_rows}
            store {rows} %new, ptr %at, align 4"""
    return f"""%lowest = call i64 @llvm.cttz(i64 %mask, i1 true)
        %first.at = getelementptr i32, ptr %x.at, i64 %lowest
        {load("%first", 32)}
        {load("%x", 32, lanes)}
        {splat("%firsts", 32, lanes, "%first")}
        {from_bits("%chosen", lanes, "%mask")}
        %unlike = icmp ne {row} %x, %firsts
        %strays = and {flags} %unlike, %chosen
        %stray = call i1 @llvm.vector.reduce.or({flags} %strays)
        {read("%limit", Launch, "private_bytes")}
        %room = call i32 @llvm.usub.sat(i32 %limit, i32 %first)
        %overflows = icmp ult i32 %room, {bits // 8}
        %skew = and i32 %first, 3
        %skewed = icmp ne i32 %skew, 0
        %awkward = or i1 %overflows, %skewed
        %hard = or i1 %awkward, %stray
        br i1 %hard, label %general, label %together
    together:
        %offset = zext i32 %first to i64
        %at = getelementptr [{lanes} x i8], ptr %memory, i64 %offset
        %old.rows = load {rows}, ptr %at, align 4
        %old.words = shufflevector {rows} %old.rows, {rows} poison, {rows} {to_slot}
        %old = bitcast {rows} %old.words to {data}
        {move}
        br label %onward"""


def _uniform_load(access: Access, bits: int) -> str:
    if access.space == "group":
        fetch = f"""{load("%x", 32)}
            {read("%memory", Slice, "group_memory", pointer=True)}
            %inside = icmp ule i32 %x, {GROUP_LIMIT - bits // 8}
            %offset = select i1 %inside, i32 %x, i32 0
            %data.at = getelementptr i8, ptr %memory, i32 %offset
            {load("%data", bits)}
            %result = select i1 %inside, i{bits} %data, i{bits} 0"""
    else:
        how, ordering = ("atomic", f" monotonic, align {bits // 8}") if access.coherent else ("", ", align 1")
        fetch = f"""{read("%first_item", Frame, "first_item")}
            %lowest = call i64 @llvm.cttz(i64 %mask, i1 true)
            %lane = trunc i64 %lowest to i32
            %item = add i32 %first_item, %lane
            {write(Slice, "item", "%item")}
            {write(Slice, "site", "%site.word")}
            {write(Slice, "base", 0)}
            %at = load ptr, ptr %x.at
            %result = load {how} volatile i{bits}, ptr %at{ordering}
            {write(Slice, "item", "%first_item", tag="again")}"""
    body = f"""{LOAD_MASK}
        %empty = icmp eq i64 %mask, 0
        br i1 %empty, label %onward, label %occupied
    occupied:
        {fetch}
        {store("%result", bits)}"""
    return routine(masked_name(op.LOAD, access, bits, 0, uniform=True), ("result", "x", "mask", "site"), body)
