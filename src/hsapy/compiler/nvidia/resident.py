"""The entry of a small dispatch. Each block reports its own end, and may then wait for the next dispatch itself."""

import itertools

from hsapy.abi.cuda_launch import (
    CHANGE_COUNT_SHIFT,
    CHANGE_INDEX_SHIFT,
    CHANGE_TICKET_SHIFT,
    GONE,
    MOST_CHANGES,
    Mailbox,
)
from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.nvidia import warp
from hsapy.compiler.nvidia.parameters import field, group_ids, launch_field, parameter
from hsapy.compiler.section import Section

_MEET = "call void @llvm.nvvm.barrier.cta.sync.all(i32 1)"


def barrier(code: Section, *, finished: bool) -> str:
    """Whether every thread has finished. Those that have keep coming here, since they cannot exit."""
    text = "{ .reg .pred p; setp.ne.u32 p, $1, 0; barrier.red.and.pred p, 0, p; selp.u32 $0, 1, 0, p; }"
    answer = code.let(f'call i32 asm sideeffect "{text}", "=r,r,~{{memory}}"(i32 {int(finished)}) convergent')
    return code.let(f"icmp ne i32 {answer}, 0")


def entry_lines(workers: int, threads: int, parameter_bytes: int, kernel: Kernel) -> list[str]:
    """Calls `@body` on the first `workers` threads, with a copy of `%given` in `@held`."""
    code = Section(itertools.count(), None)
    code.do("%thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
    code.do("%parameters = addrspacecast ptr addrspace(3) @held to ptr")
    for first in range(0, parameter_bytes // 4, threads):
        index = code.let(f"add i32 %thread, {first}")
        with code.unless(code.let(f"icmp uge i32 {index}, {parameter_bytes // 4}"), likely=False):
            _hold(code, index, code.let(f"load i32, ptr {code.let(f'getelementptr i32, ptr %given, i32 {index}')}"))
    code.lines += [_MEET, "br label %run", "run:"]
    with code.unless(code.let(f"icmp uge i32 %thread, {workers}"), likely=False):
        code.do("call void @body(ptr %parameters)")
    code.lines += ["br label %drain", "drain:"]
    code.branch(barrier(code, finished=True), "%drained", "%drain")
    code.label("%drained")
    with code.unless(code.let("icmp uge i32 %thread, 32"), likely=False):
        _report_and_wait(code, any(map(_sees_other_groups, kernel.values())))
    code.do(_MEET)
    code.branch(code.let(f"trunc i32 {code.let('load i32, ptr addrspace(3) @again')} to i1"), "%run", "%end")
    return [*code.lines, "end:", "ret void"]


def shared_variables(parameter_bytes: int) -> list[str]:
    return [
        f"@held = internal addrspace(3) global [{parameter_bytes} x i8] undef, align 16",
        "@again = internal addrspace(3) global i32 undef",
    ]


def _sees_other_groups(value: Value) -> bool:
    if value.operation in (op.ATOMIC, op.COMPARE_SWAP) or (value.operation is op.LOAD and value.attribute.coherent):
        return bool(value.attribute.space == "global")
    return False


def _hold(code: Section, index: str, word: str) -> None:
    code.do(f"store i32 {word}, ptr {code.let(f'getelementptr i32, ptr %parameters, i32 {index}')}")


def _report_and_wait(code: Section, groups_may_wait: bool) -> None:
    """The first warp's part."""
    code.do(f"%mailbox = inttoptr i64 {parameter(code, 'mailbox')} to ptr")
    ticket, linger = parameter(code, "ticket"), parameter(code, "linger")
    number, count = "0", "1"
    for axis, group in enumerate(group_ids(code)):
        number = code.let(f"add i32 {number}, {code.let(f'mul i32 {group}, {count}')}")
        count = code.let(f"mul i32 {count}, {launch_field(code, 'group_count', axis)}")
    if groups_may_wait:  # A block that misses a post is run after the others, which must not be waiting for it.
        linger = code.let(f"select i1 {code.let(f'icmp eq i32 {count}, 1')}, i32 {linger}, i32 0")
    flag = code.let(f"getelementptr i32, ptr {field(code, Mailbox, '%mailbox', 'finished')[1]}, i32 {number}")
    follower, stays = code.let("icmp ne i32 %thread, 0"), code.let(f"icmp ne i32 {linger}, 0")
    last = code.let(f"or i32 {ticket}, {GONE}")
    with code.unless(follower, likely=False):
        report = code.let(f"select i1 {stays}, i32 {ticket}, i32 {last}")
        code.do(f"store atomic i32 {report}, ptr {flag} release, align 4")
    deadline = code.let(f"add i64 {_now(code)}, {code.let(f'zext i32 {linger} to i64')}")
    code.branch(stays, "%poll", "%leave")
    code.label("%poll")
    change, wanted, whole = _read_post(code, number, ticket)
    code.branch(whole, "%posted", "%nothing")
    code.label("%nothing")
    code.branch(warp.vote(code, code.let(f"icmp ugt i64 {_now(code)}, {deadline}")), "%late", "%poll")
    code.label("%late")
    with code.unless(follower, likely=False):
        code.do(f"store volatile i32 {last}, ptr {flag}")
    code.lines += ["br label %leave", "posted:"]
    with code.unless(code.let(f"xor i1 {wanted}, true"), likely=False):
        _hold(code, _bits(code, change, CHANGE_INDEX_SHIFT, CHANGE_COUNT_SHIFT), _bits(code, change, 0, 32))
    code.lines += ["store i32 1, ptr addrspace(3) @again", "br label %decided"]
    code.lines += ["leave:", "store i32 0, ptr addrspace(3) @again", "br label %decided", "decided:"]


def _read_post(code: Section, block: str, ticket: str) -> tuple[str, str, str]:
    """This lane's change, whether it is part of the post, and whether all of the next post has come."""
    rows = field(code, Mailbox, "%mailbox", "changes")[1]
    place = code.let(f"getelementptr [{MOST_CHANGES} x i64], ptr {rows}, i32 {block}, i32 %thread")
    change = code.let(f"load atomic i64, ptr {place} acquire, align 8")
    fresh = code.let(f"icmp ugt i32 {_bits(code, change, CHANGE_TICKET_SHIFT, 64)}, {ticket}")
    count = warp.shuffle(code, 32, _bits(code, change, CHANGE_COUNT_SHIFT, CHANGE_TICKET_SHIFT), "0")
    wanted = code.let(f"icmp ult i32 %thread, {code.let(f'call i32 @llvm.umax(i32 {count}, i32 1)')}")
    missing = warp.vote(code, code.both(wanted, code.let(f"xor i1 {fresh}, true")))
    return change, wanted, code.let(f"xor i1 {missing}, true")


def _bits(code: Section, word: str, low: int, high: int) -> str:
    kept = code.let(f"and i64 {code.let(f'lshr i64 {word}, {low}')}, {2 ** (high - low) - 1}")
    return code.let(f"trunc i64 {kept} to i32")


def _now(code: Section) -> str:
    return code.let("call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()")
