"""Branches (PRM 8), and the instructions that only stop or do nothing."""

from collections.abc import Sequence
from typing import cast

from hsapy.abi.launch import Trap
from hsapy.compiler.hsail.brig.model import CodeList, Instruction
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Block, Builder, Value


def jump_away(b: Builder, target: Block) -> None:
    """What follows, up to the next label, is never reached."""
    b.jump(target)
    b.start(b.new_block())


def switch_or_trap(b: Builder, index: Value, targets: Sequence[Block], reported: Value) -> None:
    b.trap(Trap.BAD_JUMP, b.uge(index, len(targets)), [reported])
    if targets:
        b.switch(index, dict(enumerate(targets[:-1])), targets[-1])
    else:
        b.end()


@translates("br")
def _branch(t: Context, i: Instruction) -> None:
    jump_away(t.b, t.block_at(i.operands[0]))


@translates("cbr")
def _conditional_branch(t: Context, i: Instruction) -> None:
    following = t.b.new_block()
    t.b.branch(t.read(i.operands[0], 1), t.block_at(i.operands[1]), following)
    t.b.start(following)


@translates("sbr")
def _switch_branch(t: Context, i: Instruction) -> None:
    index = t.read(i.operands[0], i.type.bits)
    switch_or_trap(t.b, index, [t.block_at(label) for label in cast(CodeList, i.operands[1]).elements], index)
    t.b.start(t.b.new_block())


@translates("debugtrap")
def _debug_trap(t: Context, i: Instruction) -> None:
    t.b.trap(Trap.DEBUG, details=[t.read(i.operands[0], 32)])


@translates("nop")
def _nothing(t: Context, i: Instruction) -> None:
    pass
