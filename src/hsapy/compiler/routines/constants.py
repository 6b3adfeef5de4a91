"""Mathematical constants in fixed point, with enough digits to reduce any double by pi."""

PLACES = 1344
ONE = 1 << PLACES


def _inverse_tangent(n: int, *, hyperbolic: bool = False) -> int:
    """Of 1 / n, by its series."""
    total, power, k = 0, ONE // n, 0
    while power:
        total += power // (2 * k + 1) * (1 if hyperbolic or k % 2 == 0 else -1)
        power //= n * n
        k += 1
    return total


def reciprocal(x: int) -> int:
    return ONE * ONE // x


PI = 16 * _inverse_tangent(5) - 4 * _inverse_tangent(239)
ATAN_HALF = _inverse_tangent(2)
LN_2 = 2 * _inverse_tangent(3, hyperbolic=True)
LN_10 = 3 * LN_2 + 2 * _inverse_tangent(9, hyperbolic=True)
