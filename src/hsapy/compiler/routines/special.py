"""The error and gamma functions of floats and doubles, free of branches."""

import math

from hsapy.compiler.routines.constants import PI
from hsapy.compiler.routines.exponential import exp_of_pair, log, log_as_pair
from hsapy.compiler.routines.real import Pair, Real, in_doubles
from hsapy.compiler.routines.trigonometric import sin_pi

# (1 + 2x) exp(x**2) erfc(x) as a polynomial in (x - 4) / (x + 4), interpolated at the Chebyshev nodes of the
# range from 0 to where erfc vanishes.
_ERFC_VANISHES = {32: 11.0, 64: 28.0}
_ERFC_SINGLE = (
    1.23299513, -0.139620936, 0.0153775926, 0.068088399, -0.10100143, 0.0938634879, -0.0665093782, 0.0363834737,
    -0.0162923571, 0.0065980025, 0.000742842785,
)  # fmt: skip
_ERFC_DOUBLE = (
    1.2329951186255526, -0.1396211168405629, 0.01537965210262074, 0.06809705425473732, -0.10103906603635213,
    0.09373283499679412, -0.06633036581152939, 0.03716751556249286, -0.016197734059115006, 0.005031969755895426,
    -0.00075777334141333, -0.00019925550755614952, 0.000150622243948303, -2.4403169244974074e-05,
    -1.1224789135154701e-05, 5.7178872846321855e-06, 3.0135049944875397e-07, -8.351619688696847e-07,
    6.270727157198311e-08, 1.1534943745754157e-07, -7.71541861441783e-09, -1.3670989863347383e-08,
    -1.8206098680308682e-09,
)  # fmt: skip

# Stirling's series, B(2n) / (2n (2n - 1)), is good enough from this argument on.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156, -3617 / 122400, 43867 / 244188)
_STIRLING_FROM = 10


def _positive_erfc(x: Real) -> Real:
    x = x.clamp(0, _ERFC_VANISHES[x.bits])
    scaled = (x * 2 / (x + 4) - 1).polynomial(_ERFC_SINGLE if x.bits == 32 else _ERFC_DOUBLE) / x.fma(2, 1)
    return scaled * exp_of_pair(Pair.product(x, -x))


def erfc(x: Real) -> Real:
    tail = _positive_erfc(abs(x))
    return (x < 0).pick(2 - tail, tail)


def erf(x: Real) -> Real:
    def term(n: int) -> float:
        return 2 / math.sqrt(math.pi) * (-1 if n % 2 else 1) / (math.factorial(n) * (2 * n + 1))

    return (abs(x) < 0.75).pick(x * (x * x).series(term, 9, 16), 1 - _positive_erfc(abs(x))).with_sign_of(x)


def _log_of_pair(x: Pair) -> Pair:
    return log_as_pair(x.high) + Pair(x.low / x.high)


def _log_gamma(x: Real) -> Pair:
    """log |gamma(x)|, where that is finite and x is not huge."""
    one = Pair(x.constant(1))
    raised, product = Pair(abs(x)), one
    for _ in range(_STIRLING_FROM):
        short = raised.high < _STIRLING_FROM
        raised, product = Pair.pick(short, raised + one, raised), Pair.pick(short, product * raised, product)
    inverse, half = 1 / raised.high, Pair(x.constant(0.5))
    stirling = (
        (raised - half) * _log_of_pair(raised) - raised + Pair(inverse * (inverse * inverse).polynomial(_STIRLING))
    )
    positive = stirling + half * _log_of_pair(x.pair(2 * PI)) - _log_of_pair(product)
    # gamma(x) gamma(-x) = -pi / (x sin(pi x))
    reflected = _log_of_pair(x.pair(PI)) - log_as_pair(abs(x)) - log_as_pair(abs(sin_pi(x))) - positive
    return Pair.pick(x < 0, reflected, positive)


@in_doubles
def lgamma(x: Real) -> Real:
    result = (x > 2.0**100).pick(x * (log(x) - 1), _log_gamma(x).high)
    result = ((x <= 0) & x.trunc().equals(x)).pick(math.inf, result)
    return (x.equals(1) | x.equals(2)).pick(0, result)


@in_doubles
def gamma(x: Real) -> Real:
    magnitude = (x > 172).pick(math.inf, exp_of_pair(_log_gamma(x)))
    negative = x.trunc().equals(x).pick(math.nan, magnitude.with_sign_of(sin_pi(x)))
    return x.equals(0).pick(1 / x, (x < 0).pick(negative, magnitude))
