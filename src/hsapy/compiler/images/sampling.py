"""IR that reads an image through a sampler (PRM 7.1.6)."""

from collections.abc import Callable, Sequence
from functools import reduce

from hsapy.compiler.hsail.brig.names import SAMPLER_ADDRESSINGS, SAMPLER_COORDS, SAMPLER_FILTERS
from hsapy.compiler.images.handles import SAMPLER_FIELD_BITS, SAMPLER_FIELDS
from hsapy.compiler.images.texels import Image
from hsapy.compiler.ir import Builder, Value, Variable

_Fetch = Callable[[Sequence[Value]], list[Value]]

_FIRST_ADDRESSING = SAMPLER_FIELDS.index("addressing")
_FAR_OUTSIDE = 1 << 30  # An index that can take a step without wrapping.


def sampler_mode(b: Builder, sampler: Value, name: str) -> Value:
    shift = SAMPLER_FIELD_BITS * SAMPLER_FIELDS.index(name)
    return b.and_(b.lshr(b.low(sampler), shift), (1 << SAMPLER_FIELD_BITS) - 1)


class _Axis:
    """One coordinate that is not an array's index."""

    def __init__(self, image: Image, sampler: Value, number: int) -> None:
        b = self._b = image.b
        self._size = image.size(number)
        self._is_normalized = b.eq(sampler_mode(b, sampler, "coord"), SAMPLER_COORDS.index("normalized"))
        addressing = sampler_mode(b, sampler, SAMPLER_FIELDS[_FIRST_ADDRESSING + number])
        self._has_border, self._repeats, self._mirrors = (
            b.eq(addressing, SAMPLER_ADDRESSINGS.index(name))
            for name in ("clamp_to_border", "repeat", "mirrored_repeat")
        )

    def locate(self, coordinate: Value, is_linear: Value) -> tuple[Value, Value]:
        """The index of the first element that an f32 coordinate takes, and the weight of the second."""
        b = self._b
        # Taking off whole periods is exact, and leaves an index at most one image away.
        periods = b.rint(b.fmul(coordinate, b.select(self._mirrors, 0.5, 1.0)))
        wrapped = b.fsub(coordinate, b.fmul(periods, b.select(self._mirrors, 2.0, 1.0)))
        coordinate = b.select(b.or_(self._repeats, self._mirrors), wrapped, coordinate)
        # The product is exact in f64, so rounding never picks a neighbour.
        scale = b.to_float(b.select(self._is_normalized, self._size, 1), 64, signed=True)
        centre = b.select(is_linear, b.constant(64, 0.5), 0.0)
        position = b.fsub(b.fmul(b.fconvert(coordinate, 64), scale), centre)
        first = b.floor(position)
        index = b.smin(b.to_integer(first, 32, signed=True), _FAR_OUTSIDE)
        return index, b.fconvert(b.fsub(position, first), 32)

    def confine(self, index: Value) -> tuple[Value, Value]:
        """An index inside the image, and whether the border takes its place. Undefined addressing clamps."""
        b = self._b
        from_below = b.select(self._mirrors, b.not_(index), b.select(self._repeats, b.add(index, self._size), 0))
        inside = _clamp(b, b.select(b.slt(index, 0), from_below, index), self._size)
        return inside, b.and_(self._has_border, b.ne(inside, index))


def _clamp(b: Builder, index: Value, size: Value) -> Value:
    return b.smin(b.smax(index, 0), b.sub(size, 1))


def sample(image: Image, sampler: Value, coordinates: Sequence[Value], is_array: bool, is_float: bool) -> list[Value]:
    """`is_float` tells f32 coordinates from s32 ones. Only f32 channels at f32 coordinates can be filtered."""
    b = image.b
    spatial, layers = list(coordinates), []
    if is_array:
        layer = spatial.pop()
        layer = b.to_integer(b.rint(layer), 32, signed=True) if is_float else layer
        layers.append(_clamp(b, layer, image.size(len(spatial))))
    axes = [_Axis(image, sampler, number) for number in range(len(spatial))]

    def fetch(indices: Sequence[Value]) -> list[Value]:
        inside, at_border = zip(*map(_Axis.confine, axes, indices, strict=True), strict=True)
        texel, outside = image.load(image.address([*inside, *layers])), reduce(b.or_, at_border)
        border = [b.constant(32, 0)] * 3 + [image.header("border_alpha")]
        return [b.select(outside, colour, value) for colour, value in zip(border, texel, strict=False)]

    if not is_float:
        return fetch(spatial)
    asks_linear = b.eq(sampler_mode(b, sampler, "filter"), SAMPLER_FILTERS.index("linear"))
    is_linear = b.and_(asks_linear, b.ne(image.header("can_filter"), 0))
    firsts, fractions = zip(*(axis.locate(c, is_linear) for axis, c in zip(axes, spatial, strict=True)), strict=True)
    return _blend(image, fetch, firsts, fractions, is_linear)


def _blend(
    image: Image, fetch: _Fetch, firsts: Sequence[Value], fractions: Sequence[Value], is_linear: Value
) -> list[Value]:
    """A loop over the corners, so that the code of a fetch stands once. The nearest filter has one corner."""
    b = image.b
    corner_count = b.select(is_linear, 1 << len(firsts), 1)
    corner, weight_sum = Variable(32, "corner"), Variable(32, "weights")
    sums = [Variable(32, "filtered") for _ in range(image.components)]
    b.set(corner, 0)
    for total in (weight_sum, *sums):
        b.set(total, -0.0)
    with b.repeat_while(lambda: b.ult(b.get(corner), corner_count)):
        steps = [b.and_(b.lshr(b.get(corner), number), 1) for number in range(len(firsts))]
        weights = [b.select(b.eq(step, 0), b.fsub(1.0, f), f) for step, f in zip(steps, fractions, strict=True)]
        weight = reduce(b.fmul, weights)
        for total, value in zip(sums, fetch(list(map(b.add, firsts, steps, strict=True))), strict=True):
            b.set(total, b.select(is_linear, b.fma(weight, value, b.get(total)), value))
        b.set(weight_sum, b.fadd(b.get(weight_sum), weight))
        b.set(corner, b.add(b.get(corner), 1))
    with b.when(is_linear):  # Rounded weights need not add up to 1, but a blend of ones must be 1.
        for total in sums:
            b.set(total, b.fdiv(b.get(total), b.get(weight_sum)))
    return [b.get(total) for total in sums]
