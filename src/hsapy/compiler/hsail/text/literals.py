"""The values of number and string tokens (PRM 4.5, 4.8.1 and 4.8.2)."""

import re
from fractions import Fraction

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.types import TYPES, Type
from hsapy.compiler.hsail.text.tokens import quoted

_LONGEST_NUMBER = 1200  # the exact decimal form of any f64 fits
_INTEGER = re.compile(r"0[xX](?P<hex>[0-9a-fA-F]+)|(?P<octal>0[0-7]*)|[1-9][0-9]*")
_FLOAT_BITS = re.compile(r"0(?:[hH][0-9a-fA-F]{4}|[fF][0-9a-fA-F]{8}|[dD][0-9a-fA-F]{16})")
_DECIMAL = re.compile(r"(?=\.?\d)(?=\d*[.eE])(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?([hHfFdD]?)")
_HEXADECIMAL = re.compile(r"0[xX](?=\.?[0-9a-fA-F])([0-9a-fA-F]*+)\.?([0-9a-fA-F]*)[pP]([-+]?\d+)([hHfFdD]?)")
_FLOAT_TYPES = {"h": TYPES["f16"], "f": TYPES["f32"], "d": TYPES["f64"], "": TYPES["f64"]}
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_EXPONENT_LIMIT = 8 * _LONGEST_NUMBER  # past this, any digits overflow or vanish

ESCAPES = dict(zip("\\'\"?abfnrtv", b"\\'\"?\a\b\f\n\r\t\v", strict=True))
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))", re.DOTALL)


def integer_value(token: str) -> int | None:
    """None if the token is no integer."""
    match = _INTEGER.fullmatch(token)
    if not match:
        return None
    base = 16 if match["hex"] else 8 if match["octal"] else 10
    if len(token) > _LONGEST_NUMBER or (value := int(token, base)) >> 64:
        raise HsailError(f"{quoted(token)} does not fit in 64 bits")
    return value


def float_value(token: str) -> tuple[Type, int] | None:
    """The type and the bits; None if the token is no floating-point number."""
    if len(token) > _LONGEST_NUMBER:
        raise HsailError(f"a number cannot have more than {_LONGEST_NUMBER} characters")
    if _FLOAT_BITS.fullmatch(token):
        return _FLOAT_TYPES[token[1].lower()], int(token[2:], 16)
    match = _DECIMAL.fullmatch(token) or _HEXADECIMAL.fullmatch(token)
    if not match:
        return None
    whole, fraction, exponent, suffix = match.groups("0")
    digit_base, power_base = (10, 10) if match.re is _DECIMAL else (16, 2)
    power = max(-_EXPONENT_LIMIT, min(int(exponent), _EXPONENT_LIMIT))
    value = Fraction(int(whole + fraction, digit_base), digit_base ** len(fraction)) * Fraction(power_base) ** power
    type_ = _FLOAT_TYPES[suffix.lower()]
    return type_, _nearest_bits(value, type_)


def _nearest_bits(value: Fraction, type_: Type) -> int:
    """Rounds once, from the exact value: going through Python's float would round twice."""
    if not value:
        return 0
    fraction_bits = _FRACTION_BITS[type_.bits]
    infinity_field = (1 << type_.bits - 1 - fraction_bits) - 1
    least_exponent = 1 - infinity_field // 2
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent = max(exponent - (value < Fraction(2) ** exponent), least_exponent)
    # The hidden bit, and any carry out of the rounding, add themselves to the exponent field.
    bits = (exponent - least_exponent << fraction_bits) + round(value / Fraction(2) ** (exponent - fraction_bits))
    if bits >> fraction_bits >= infinity_field:
        raise HsailError(f"the number is too large for {type_}")
    return bits


def string_value(token: str) -> bytes:
    return _ESCAPE.sub(_unescape, token[1:-1].encode(errors="surrogateescape"))


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = match.groups()
    value = int(octal, 8) if octal else int(hexadecimal, 16) if hexadecimal else ESCAPES.get(chr(letter[0]))
    if value is None or value > 0xFF:
        raise HsailError("the string holds an invalid escape sequence")
    return bytes([value])
