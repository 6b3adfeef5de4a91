import numpy as np
import pytest
from compare_tiers import WIDTHS, contenders
from engines import ENGINES
from random_ir import Program

from hsapy.compiler.ir import Builder, Kernel, Variable

ONCE_WRONG = [50]  # LLVM made a phi's operand poison.
OPTIMISED = [*range(2 * len(WIDTHS)), *ONCE_WRONG]


@pytest.mark.parametrize("seed", sorted({*range(50), *OPTIMISED}))
def test_the_tiers_agree_with_the_evaluator(seed):
    """Optimising is slow, so each width gets only two seeds here; run `compare_tiers` for more."""
    program = Program(seed)
    expected = program.run(ENGINES["evaluator"])
    engines = contenders(seed) if seed in OPTIMISED else {"quick": ENGINES["quick"]}
    for name, engine in engines.items():
        assert program.run(engine) == expected, name


def test_a_ballot_from_a_divergent_loop_is_each_lanes_own(engine):
    kernel = Kernel("last_ballot", wave_size=32, form="lane")
    b, turn = Builder(kernel), Variable(32)
    loop, after = b.new_block(), b.new_block()
    b.set(turn, 0)
    b.jump(loop)
    b.start(loop)
    votes = b.ballot(b.eq(b.and_(b.lane_id(), 2), b.and_(b.get(turn), 2)))
    b.set(turn, b.add(b.get(turn), 1))
    b.branch(b.ule(b.get(turn), b.lane_id()), loop, after)
    b.start(after)
    out = b.add(b.load("constant", 64, b.launch("kernarg")), b.resize(b.mul(b.lane_id(), 4), 64))
    b.store("global", out, b.resize(b.lane_bit(votes), 32))
    b.end()
    results = np.zeros(32, "u4")
    engine.run(kernel, results, grid=32)
    assert results.all()  # Lane n leaves in turn n, in which it votes yes.


def test_a_ballot_masked_by_a_varying_word_is_tested_in_each_lane(engine):
    kernel = Kernel("own_bit", wave_size=32, form="lane")
    b = Builder(kernel)
    own = b.and_(b.ballot(b.ult(b.lane_id(), 5)), b.shl(b.constant(32, 1), b.lane_id()))
    out = b.add(b.load("constant", 64, b.launch("kernarg")), b.resize(b.lane_id(), 64))
    b.store("global", out, b.resize(b.ne(own, 0), 8))
    b.end()
    results = np.zeros(32, "u1")
    engine.run(kernel, results, grid=32)
    assert results.tolist() == [1] * 5 + [0] * 27
