"""Parses constants, and converts them to the type that their place expects (PRM 4.8)."""

from collections.abc import Callable
from functools import partial
from typing import Any

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.hsail.brig.errors import HsailError, blaming
from hsapy.compiler.hsail.brig.model import Align, Constant, ConstantList, ImageConstant, SamplerConstant
from hsapy.compiler.hsail.brig.types import NO_TYPE, TYPES, Type, stored_type
from hsapy.compiler.hsail.text import literals
from hsapy.compiler.hsail.text.tokens import Tokens
from hsapy.compiler.hsail.validate.constants import AnyConstant

_U64 = TYPES["u64"]
_IMAGE_CHOICES = {
    "geometry": names.GEOMETRIES,
    "channel_order": names.CHANNEL_ORDERS,
    "channel_type": names.CHANNEL_TYPES,
}
_IMAGE_SIZES = ("width", "height", "depth", "array")
_SAMPLER_CHOICES = {
    "coord": names.SAMPLER_COORDS,
    "filter": names.SAMPLER_FILTERS,
    "addressing": names.SAMPLER_ADDRESSINGS,
}


class ConstantParser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def integer(self, bits: int = 64) -> int:
        """An integer with no sign, which must fit."""
        tokens = self._tokens
        with blaming(tokens.position):
            value = literals.integer_value(tokens.current)
        if value is None:
            raise tokens.unexpected("an integer")
        if value >> bits:
            raise tokens.error(f"the number does not fit in {bits} bits")
        tokens.take()
        return value

    def string(self) -> bytes:
        if not self._tokens.current.startswith('"'):
            raise self._tokens.unexpected("a string")
        with blaming(self._tokens.position):
            return literals.string_value(self._tokens.take())

    def alignment(self) -> int:
        """The `(n)` after `align`."""
        self._tokens.expect("(")
        position, size = self._tokens.position, self.integer()
        if size not in names.ALIGNMENTS[1:]:
            raise HsailError("an alignment must be a power of two from 1 to 256", position)
        self._tokens.expect(")")
        return size

    def constant(self, expected: Type | None) -> AnyConstant:
        """Any constant, converted to `expected` if that is given."""
        tokens = self._tokens
        with blaming(tokens.position):
            if tokens.current == "{":
                return ConstantList(NO_TYPE, tuple(tokens.enclosed("{}", self._aggregate_item)))
            if tokens.current[:1].isalpha():
                return _convert(self._typed(), expected)
            return self._number(expected)

    def _aggregate_item(self) -> AnyConstant | Align:
        return Align(self.alignment()) if self._tokens.accept("align") else self._typed()

    def _number(self, expected: Type | None) -> Constant:
        tokens = self._tokens
        negative = tokens.accept("-")
        if not negative:
            tokens.accept("+")
        if (value := literals.integer_value(tokens.current)) is not None:
            constant = _integer(-value if negative else value, expected or _U64)
        elif found := literals.float_value(tokens.current):
            type_, bits = found
            bits ^= negative << type_.bits - 1
            constant = Constant(_converted_type(type_, expected), bits.to_bytes(type_.size, "little"))
        else:
            raise tokens.unexpected("a number")
        tokens.take()
        return constant

    def _typed(self) -> AnyConstant:
        tokens = self._tokens
        type_ = TYPES.get(tokens.current, NO_TYPE)
        if type_.kind in ("", "b"):
            raise tokens.unexpected("a constant")
        tokens.take()
        if not tokens.accept("["):
            return self._value(type_)
        tokens.expect("]")
        items = tokens.enclosed("()", partial(self._array_item, type_))
        array = TYPES[f"{type_}[]"]
        if type_.is_opaque and type_.kind != "sig":
            return ConstantList(array, tuple(items))
        return Constant(array, b"".join(item.data for item in items if isinstance(item, Constant)))

    def _array_item(self, type_: Type) -> AnyConstant:
        with blaming(self._tokens.position):
            return self._value(type_) if self._tokens.accept(type_.name) else self._number(type_)

    def _value(self, type_: Type) -> AnyConstant:
        """The part in parentheses of a typed constant that is no array."""
        if type_.kind == "samp":
            return SamplerConstant(type_, **self._properties(_SAMPLER_CHOICES, ()))
        if type_.kind.endswith("img"):
            return ImageConstant(type_, **self._properties(_IMAGE_CHOICES, _IMAGE_SIZES))
        lanes = self._tokens.enclosed("()", partial(self._number, _U64 if type_.kind == "sig" else type_.element))
        if len(lanes) != type_.lanes:
            raise HsailError(f"{type_} takes {type_.lanes} values, not {len(lanes)}")
        return Constant(type_, b"".join(lane.data for lane in reversed(lanes)))

    def _properties(self, choices: dict[str, tuple[str, ...]], sizes: tuple[str, ...]) -> dict[str, Any]:
        tokens = self._tokens
        parsers: dict[str, Callable[[], object]] = {name: partial(tokens.choice, choices[name]) for name in choices}
        parsers |= dict.fromkeys(sizes, self.integer)
        found: dict[str, Any] = {}

        def parse_property() -> None:
            position, name = tokens.position, tokens.choice(parsers)
            if name in found:
                raise HsailError(f"{name} is given twice", position)
            tokens.expect("=")
            found[name] = parsers[name]()
            if not found[name]:
                raise HsailError(f"{name} must be positive", position)

        tokens.enclosed("()", parse_property)
        if missing := [name for name in choices if name not in found]:
            raise HsailError(f"the constant lacks its {missing[0]}")
        return dict.fromkeys(sizes, 0) | found


def _integer(value: int, expected: Type) -> Constant:
    if expected.kind not in ("u", "s", "b") or expected.element is not expected or expected.bits > 64:
        raise HsailError(f"expected {expected}, not an integer")
    value = bool(value) if expected.bits == 1 else value % (1 << expected.bits)
    return Constant(stored_type(expected), value.to_bytes(expected.size, "little"))


def _convert(constant: AnyConstant, expected: Type | None) -> AnyConstant:
    return constant._replace(type=_converted_type(constant.type, expected))


def _converted_type(found: Type, expected: Type | None) -> Type:
    """A bit type takes any number of its size; every other type takes only itself."""
    if expected is None or expected is found:
        return found
    is_plain = not (found.is_array or found.is_opaque or expected.is_array)
    if is_plain and expected.kind == "b" and expected.bits == found.bits:
        return stored_type(expected)
    raise HsailError(f"expected {expected}, not a constant of type {found}")
