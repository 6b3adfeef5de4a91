import pytest
from engines import ENGINES
from random_ir import WIDTHS, Program, contenders


@pytest.mark.parametrize("seed", range(50))
def test_the_tiers_agree_with_the_evaluator(seed):
    """Optimising is slow, so each width gets only two seeds here; run `random_ir` for more."""
    program = Program(seed)
    expected = program.run(ENGINES["evaluator"])
    engines = contenders(seed) if seed < 2 * len(WIDTHS) else {"quick": ENGINES["quick"]}
    for name, engine in engines.items():
        assert program.run(engine) == expected, name
