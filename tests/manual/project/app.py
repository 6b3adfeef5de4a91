import numpy as np

import hsapy


def test_add_one():
    data = np.full(1, 41, "f4")
    hsapy.load("add.hsail")["add_one"](data, grid=1)
    assert data[0] == 42


if __name__ == "__main__":
    test_add_one()
