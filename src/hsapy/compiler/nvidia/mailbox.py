"""The routines by which a thread tells the host of a trap, or asks it for something."""

import itertools

from hsapy.abi.cuda_launch import Claims, Mailbox
from hsapy.compiler.nvidia.parameters import field, group_ids, launch_field
from hsapy.compiler.section import Section

_SYSTEM_FENCE = "fence seq_cst"
_MOST_THREADS = 1024


def _post(code: Section, name: str, value: str, index: int = 0) -> None:
    kind, place = field(code, Mailbox, "%mailbox", name, index)
    code.do(f"store volatile {kind} {value}, ptr {place}")


def _fetch(code: Section, name: str) -> str:
    return code.let("load volatile {}, ptr {}".format(*field(code, Mailbox, "%mailbox", name)))


def is_stopped(code: Section) -> str:
    return code.let(f"icmp ne i32 {_fetch(code, 'stop')}, 0")


def _claim(code: Section, name: str) -> tuple[str, str]:
    """The claim's address, and whether another thread has it."""
    place = field(code, Claims, "%claims", name)[1]
    before = code.let(f'atomicrmw xchg ptr {place}, i32 1 syncscope("device") acquire')
    return place, code.let(f"icmp ne i32 {before}, 0")


def _release(code: Section, claim: str) -> None:
    code.let(f'atomicrmw xchg ptr {claim}, i32 0 syncscope("device") release')


def report_trap(code: Section, trap: str, site: str, a: str, b: str) -> None:
    """Of several threads that trap, the first in the grid has the last word."""
    groups = group_ids(code)
    rank = code.let(f"xor i64 {_number_in_grid(code, groups)}, -1")
    best = field(code, Claims, "%claims", "rank")[1]
    before = code.let(f'atomicrmw umax ptr {best}, i64 {rank} syncscope("device") monotonic')
    code.branch(code.let(f"icmp ult i64 {before}, {rank}"), "%contend", "%reported")
    code.label("%contend")
    claim, taken = _claim(code, "trap")
    code.branch(taken, "%contend", "%report")
    code.label("%report")
    with code.unless(code.let(f"icmp ne i64 {code.let(f'load volatile i64, ptr {best}')}, {rank}")):
        for name, values in (("site", [site]), ("item", ["%thread"]), ("group", groups), ("details", [a, b])):
            for index, value in enumerate(values):
                _post(code, name, value, index)
        _post(code, "trap", trap)
        code.do(_SYSTEM_FENCE)
    _release(code, claim)
    code.lines += ["br label %reported", "reported:"]


def _number_in_grid(code: Section, groups: list[str]) -> str:
    number = "0"
    counts = [launch_field(code, "group_count", axis) for axis in range(3)]
    for index, count in (*zip(groups[::-1], counts[::-1], strict=True), ("%thread", _MOST_THREADS)):
        scaled = code.let(f"mul i64 {number}, {code.let(f'zext i32 {count} to i64')}")
        number = code.let(f"add i64 {scaled}, {code.let(f'zext i32 {index} to i64')}")
    return number


def request(code: Section, which: int, a: str, b: str, c: str = "0") -> str:
    return code.let(f"call i64 @request(ptr %mailbox, ptr %claims, i64 {which}, i64 {a}, i64 {b}, i64 {c})")


def request_routine() -> str:
    """The work is inside the loop that takes the claim, so that the threads of one warp cannot block each other."""
    code = Section(itertools.count(), None)
    code.lines += ["br label %claim", "claim:"]
    claim, taken = _claim(code, "request")
    code.branch(taken, "%claim", "%ask")
    code.label("%ask")
    for index, operand in enumerate(("%a", "%b", "%c")):
        _post(code, "operands", operand, index)
    code.do(_SYSTEM_FENCE)
    _post(code, "request", "%request")
    code.lines += ["br label %wait", "wait:"]
    code.branch(code.let(f"icmp ne i64 {_fetch(code, 'request')}, 0"), "%wait", "%answered")
    code.lines += ["answered:", _SYSTEM_FENCE]
    answer = _fetch(code, "answer")
    _release(code, claim)
    parameters = "ptr %mailbox, ptr %claims, i64 %request, i64 %a, i64 %b, i64 %c"
    return "\n".join([f"define internal i64 @request({parameters}) noinline {{", *code.lines, f"ret i64 {answer} }}"])
