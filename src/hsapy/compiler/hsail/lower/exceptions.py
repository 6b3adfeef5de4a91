"""Floating-point exceptions under the DETECT and BREAK policies (PRM 11.2, 12).

Each lane keeps its own flags. They are only read where the whole wave is, so they are merged then.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from hsapy.abi.launch import Trap
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.link.controls import BREAK, DETECT, enabled_exceptions
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.routines import floats

INVALID, DIVIDE_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT = _EXCEPTIONS = 1, 2, 4, 8, 16


def start_detecting(t: Context) -> None:
    t.b.set(t.detected, 0)


def signal(t: Context, exception: int, condition: Callable[[], Value]) -> None:
    """The condition is built only if a policy asks for it."""
    b = t.b
    if exception & enabled_exceptions(t.controls, DETECT):
        b.set(t.detected, b.or_(b.get(t.detected), b.select(condition(), exception, 0)))
    if exception & enabled_exceptions(t.controls, BREAK):
        b.trap(Trap.EXCEPTION, condition(), [exception])


def signal_signalling_nans(t: Context, sources: Sequence[Value]) -> None:
    signal(t, INVALID, lambda: any_is(t.b, floats.is_signalling, sources))


def any_is(b: Builder, test: Callable[[Builder, Value], Value], values: Sequence[Value]) -> Value:
    return reduce(b.or_, [test(b, value) for value in values]) if values else b.false


@translates("getdetectexcept")
def _get_flags(t: Context, i: Instruction) -> None:
    t.meet()
    b = t.b
    flags = [b.select(b.any(b.ne(b.and_(b.get(t.detected), flag), 0)), flag, 0) for flag in _EXCEPTIONS]
    t.write(i.operands[0], reduce(b.or_, flags))


@translates("setdetectexcept")
def _set_flags(t: Context, i: Instruction) -> None:
    t.b.set(t.detected, t.b.or_(t.b.get(t.detected), t.immediate(i.operands[0])))


@translates("cleardetectexcept")
def _clear_flags(t: Context, i: Instruction) -> None:
    t.b.set(t.detected, t.b.and_(t.b.get(t.detected), ~t.immediate(i.operands[0])))
