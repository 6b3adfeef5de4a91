import pytest
from compare_tiers import WIDTHS, contenders
from engines import ENGINES
from random_ir import Program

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
