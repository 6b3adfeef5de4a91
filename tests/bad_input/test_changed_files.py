"""Each reader takes or refuses our samples with small changes. `tests/suites/fuzz.py` goes much further."""

import random

import pytest
from mutations import change_field, change_text
from readers import READERS, REFUSALS


@pytest.mark.parametrize("name", READERS)
def test_a_changed_file_is_read_or_refused(name):
    reader, chance, refused = READERS[name], random.Random(1), 0
    samples, change = reader.samples(), change_text if name == "hsail" else change_field
    for _ in range(100):
        data = chance.choice(samples)
        for _ in range(chance.choice([1, 2, 20])):
            data = change(data, chance.choice(samples), chance)
        try:
            reader.read(data)
        except REFUSALS:
            refused += 1
    assert 0 < refused < 100
