"""The IR's text and its verifier."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_ir import Program

from hsapy.compiler.ir import Block, Builder, Kernel, Variable
from hsapy.compiler.ir.order import postorder
from hsapy.compiler.ir.text import parse, to_text
from hsapy.compiler.ir.verify import InvalidKernel, verify
from hsapy.compiler.jobs import CompileError, Site

SEEDED = settings(derandomize=True, deadline=None, database=None)
HEAD = (
    'kernel "k" wave 32\nvariable $u 32 uniform\nentry:\n%lane = lane_id.32\n%odd = trunc.1 %lane\n%any = any.1 %odd\n'
)


def described(kernel):
    """All that a kernel is, with numbers in place of identities."""
    numbers = {}

    def name(thing):
        if isinstance(thing, Variable):
            return numbers.setdefault(thing, len(numbers)), thing.name, thing.bits, thing.uniform
        if isinstance(thing, Block) or getattr(thing, "operation", None):
            homeless = not isinstance(thing, Block) and thing.operation.name in ("constant", "undefined")
            return (thing.bits, thing.attribute) if homeless else numbers.setdefault(thing, len(numbers))
        return thing

    def line(v):
        return name(v), v.operation, v.bits, [*map(name, v.args)], name(v.attribute), v.bits and v.uniform, v.site

    blocks = [
        (name(block), [*map(line, block.values)], name(block.condition), [*map(name, block.targets)], block.site)
        for block in postorder(kernel.blocks[0])
    ]
    return kernel.name, kernel.form, kernel.wave_size, kernel.sites, blocks


@pytest.mark.parametrize("seed", range(20))
def test_text_loses_nothing(seed):
    kernel = Program(seed).kernel
    assert described(parse(to_text(kernel))) == described(kernel)


@SEEDED
@given(st.text() | st.sampled_from(['"\nend', "\\", "a # b", "x", "0", "\u2028", "\udc80"]))
def test_names_stay_text(name):
    b = Builder(Kernel(name, wave_size=64, form="lane"))
    b.locate(Site(name, 2**40, name, 3, 4))
    b.set(Variable(32, name), b.get(Variable(32, name)))
    b.jump(last := b.new_block())
    b.start(last)
    b.end()
    assert described(parse(to_text(b.kernel))) == described(b.kernel)


def test_a_file_as_an_editor_saves_it_reads_the_same():
    text = to_text(Program(0).kernel)
    assert to_text(parse("\ufeff" + text.replace("    ", "\t").replace("\n", " # é\r\n").rstrip())) == text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%x = add.32 %lane", "line 7: add takes 2 operands"),
        ("%x = sum.32 1, 2", "line 7: unknown operation 'sum'"),
        ("%x = add.32 %y, 2", "line 7: unknown value '%y'"),
        ("%lane = lane_id.32", "'%lane' is defined twice"),
        ("%x = add.8 256:8, 1:8", "does not fit"),
        ("jump nowhere\nnext:", "unknown label 'nowhere'"),
        ("end\nnext:\nend\nlast:\njump next\nsite 2", "expected site"),
        ("%x = add.32 %lane, 1:64", "no add from 64 to 32 bits"),
        ("%x = add.32 1:64, %lane", "must have [32, 32] bits"),
        ("%x = add.32 %x, 1", "does not dominate"),
        ("branch %any, a, b\na:\n%x = add.32 1, 2\njump b\nb:\nset[$u] %x", "does not dominate"),
        ("branch %odd, a, b\na:\nend\nb:", "condition must be uniform"),
        ("branch %any, a, a\na:", "two targets, which differ"),
        ("jump entry\na:", "the entry is a target"),
        ("set[$u] %lane", "uniform variable takes a varying value"),
        ("%x = add.32 %lane, 1 uniform", "marked uniform"),
        ("%x = read_lane.32 %lane, %lane", "operand 2 must be uniform"),
        ("%x = ballot.64 %odd", "must have 32 bits"),
        ("%x = load.32[group] 0:64", "must have [32, 1] bits"),
        ("store[constant] 0:64, 1", "only read"),
        ("%x = atomic.32[private add] 0, 1", "not private"),
        ("%x = atomic.32[group nand] 0, 1", "atomic kind is wrong"),
        ("%x = launch.32[grid_size 3]", "no such field"),
        ("observe 0:64, 0:64, 0", "observe is the compiler's own"),
        ("barrier @1", "site does not exist"),
        ("%x = phi.32[entry] 1", "phis come first"),
        ("branch %any, a, b\na:\njump b\nb:\n%x = phi.32[a] 1", "a block for each predecessor"),
    ],
)
def test_what_is_wrong_is_named(body, message):
    with pytest.raises(CompileError, match=re.escape(message)):
        parse(f"{HEAD}{body}\nend")


def test_the_verifier_names_the_guilty_pass():
    kernel = parse(f"{HEAD}end")
    del kernel.blocks[0].values[0]
    with pytest.raises(InvalidKernel, match=r"after pruning in kernel 'k', block b0, <trunc.*defined nowhere"):
        verify(kernel, after="pruning")


WORDS = re.findall(r"[\w%$]+|\s+|.", to_text(Program(3).kernel))


@settings(SEEDED, max_examples=300)
@given(st.integers(0, len(WORDS) - 1), st.integers(0, 2), st.sampled_from(["", "-1", "9" * 5000, *sorted(set(WORDS))]))
def test_damaged_text_is_refused_or_read_whole(where, count, replacement):
    with contextlib.suppress(CompileError):
        kernel = parse("".join([*WORDS[:where], replacement, *WORDS[where + count :]]))
        assert to_text(parse(to_text(kernel))) == to_text(kernel)
