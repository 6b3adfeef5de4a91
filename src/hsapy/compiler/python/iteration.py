"""What a `for` loop can run over. Tuples are unrolled; everything else is an `Iteration`."""

from collections.abc import Sequence

import numpy as np

from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.python import arrays, integers
from hsapy.compiler.python.conversions import integer
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import INT_MAX, Array, Fixed, Item, Iteration, Number, describe, python_int
from hsapy.compiler.python.operators import apply

ZERO, ONE = Fixed(0), Fixed(1)


def iterate(e: Emitter, item: Item) -> Iteration:
    if isinstance(item, Iteration):
        return item
    if isinstance(item, Array) and item.shape:
        return _rows(e, item, range_(e, arrays.length(item.shape[0])))
    if isinstance(item, Fixed) and isinstance(item.value, range):
        return range_(e, Fixed(item.value.start), Fixed(item.value.stop), Fixed(item.value.step))
    raise Unsupported(f"a kernel cannot loop over {describe(item)} here")


def _rows(e: Emitter, array: Array, indices: Iteration) -> Iteration:
    backwards = indices.reverse
    return Iteration(
        indices.starts,
        indices.steps,
        indices.goes_on,
        lambda counters: arrays.load(e, arrays.row(e, array, counters[0])),
        backwards and (lambda: _rows(e, array, backwards())),
    )


def range_(e: Emitter, first: Item, second: Item | None = None, third: Item = ONE, /) -> Iteration:
    b = e.b
    given = (ZERO, first, third) if second is None else (first, second, third)
    start, stop, step = (integer(e, item, "an argument of range()") for item in given)
    if step.span[0] <= 0 <= step.span[1]:
        e.throw(b.eq(step.value, 0), ValueError, "range() arg 3 must not be zero")
    rising, falling = (start.span[0], stop.span[1] - 1), (stop.span[0] + 1, start.span[1])
    least, most = rising if step.span[0] >= 0 else falling
    if step.span[0] < 0 < step.span[1]:
        least, most = min(rising[0], falling[0]), max(rising[1], falling[1])

    def goes_on(counters: Sequence[Value]) -> Value:
        if step.span[0] >= 0:
            return b.slt(counters[0], stop.value)
        above = b.sgt(counters[0], stop.value)
        return above if step.span[1] <= 0 else b.select(b.slt(step.value, 0), above, b.slt(counters[0], stop.value))

    def reverse() -> Iteration:
        # One step past the last element is start - step * ((start - stop) // step).
        steps = apply(e, np.floor_divide, integers.subtract(e, start, stop), step)
        past = (
            stop if step.span in ((1, 1), (-1, -1)) else integers.subtract(e, start, integers.multiply(e, step, steps))
        )
        return range_(
            e, integers.subtract(e, past, step), integers.subtract(e, start, step), integers.negative(e, step)
        )

    span = (least, most) if least < most else None
    return Iteration((start.value,), (step.value,), goes_on, lambda counters: python_int(counters[0], span), reverse)


def zip_(e: Emitter, first: Item, /, *others: Item, strict: Item = ZERO) -> Item:
    if not (isinstance(strict, Fixed) and not strict.value):
        raise Unsupported("kernels have no zip(strict=True)")
    tuples = [item for item in (first, *others) if isinstance(item, tuple)]
    if len(tuples) > len(others):
        return tuple(zip(*tuples, strict=False))
    return _together(e, [iterate(e, item) for item in (first, *others)])


def _together(e: Emitter, parts: Sequence[Iteration]) -> Iteration:
    def shares(counters: Sequence[Value]) -> list[tuple[Iteration, list[Value]]]:
        remaining = iter(counters)
        return [(part, [next(remaining) for _ in part.starts]) for part in parts]

    def goes_on(counters: Sequence[Value]) -> Value:
        result = e.b.true
        for part, own in shares(counters):
            result = e.b.and_(result, part.goes_on(own))
        return result

    return Iteration(
        tuple(start for part in parts for start in part.starts),
        tuple(step for part in parts for step in part.steps),
        goes_on,
        lambda counters: tuple(part.element(own) for part, own in shares(counters)),
    )


def enumerate_(e: Emitter, iterable: Item, start: Item = ZERO) -> Item:
    if isinstance(iterable, tuple) and isinstance(start, Fixed):
        return tuple((Fixed(start.value + index), item) for index, item in enumerate(iterable))
    first: Number = integer(e, start, "the start")
    return _together(e, [range_(e, first, Fixed(INT_MAX)), iterate(e, iterable)])


def reversed_(e: Emitter, sequence: Item, /) -> Item:
    if isinstance(sequence, tuple):
        return sequence[::-1]
    reverse = iterate(e, sequence).reverse
    if reverse is None:
        raise Unsupported("only a range, an array or a tuple can be reversed")
    return reverse()


def fill(e: Emitter, place: Array, item: Item) -> None:
    """Assign to a view: a number to every element, or a tuple's elements one by one."""
    b = e.b
    if not place.shape:
        arrays.store(e, place, item)
    elif isinstance(item, tuple):
        e.throw(b.ne(place.shape[0], len(item)), ValueError, f"{len(item)} values do not fit this part of the array")
        for index, each in enumerate(item):
            fill(e, arrays.row(e, place, b.constant(64, index)), each)
    elif isinstance(item, Array):
        raise Unsupported("kernels assign arrays element by element; write a loop")
    else:
        counter = Variable(64)
        b.set(counter, 0)
        with b.repeat_while(lambda: b.slt(b.get(counter), place.shape[0])):
            fill(e, arrays.row(e, place, b.get(counter)), item)
            b.set(counter, b.add(b.get(counter), 1))


def unpack(e: Emitter, item: Item, count: int) -> Sequence[Item]:
    if isinstance(item, Array) and item.shape:
        e.throw(e.b.ne(item.shape[0], count), ValueError, f"expected {count} values to unpack")
        return [arrays.load(e, arrays.row(e, item, e.b.constant(64, index))) for index in range(count)]
    if not isinstance(item, tuple) or len(item) != count:
        raise Unsupported(f"cannot unpack {describe(item)} into {count} values")
    return item
