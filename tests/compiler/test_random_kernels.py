import pytest
from engines import ENGINES
from random_ir import WIDTHS, Program, contenders


@pytest.mark.parametrize("seed", range(24))
def test_the_tiers_agree_with_the_evaluator(seed):
    program = Program(seed)
    expected = program.run(ENGINES["evaluator"])
    for name, engine in contenders([WIDTHS[seed % len(WIDTHS)]]).items():
        assert program.run(engine) == expected, name
