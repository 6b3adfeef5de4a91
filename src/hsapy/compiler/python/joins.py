"""Where paths meet: one type for what each path brings, and the variables that carry it across.

A *template* is an item with an undefined value, a hole, wherever the paths may differ.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hsapy.compiler.ir import Block, Value, Variable
from hsapy.compiler.ir.operations import CONSTANT, UNDEFINED
from hsapy.compiler.python.conversions import convert, number
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import (
    INT,
    INT_MAX,
    PYTHON_TYPES,
    Array,
    Fixed,
    Item,
    Maybe,
    Number,
    describe,
    is_numeric,
    limits,
    part_bits,
    within,
)

Names = dict[str, Item]
Edge = tuple[Block, Names]  # A block that has no way out yet, and what the names stand for at its end.


def common(e: Emitter, items: Sequence[Item | None], *, looping: bool = False) -> Item:
    """The template that holds any of the items; None is a path that has assigned nothing.

    For the head of a loop, integers forget all but their sign, so that types settle quickly.
    """
    present = [item.item if isinstance(item, Maybe) else item for item in items if item is not None]
    if any(item is None or isinstance(item, Maybe) for item in items):
        return Maybe(e.b.undefined(1), _common(e, present, looping, dominating=False))
    return _common(e, present, looping, dominating=True)


def _common(e: Emitter, items: Sequence[Item], looping: bool, dominating: bool) -> Item:
    first = items[0]
    same = all(item == first for item in items)
    if all(map(is_numeric, items)):
        kept = same and not looping and (dominating or not isinstance(first, Number))
        return first if kept else _common_number(e, [number(e, item) for item in items], looping)
    tuples = [item for item in items if isinstance(item, tuple)]
    if len(tuples) == len(items) and len({len(item) for item in tuples}) == 1:
        return tuple(_common(e, column, looping, dominating) for column in zip(*tuples, strict=True))
    arrays = [item for item in items if isinstance(item, Array)]
    if len(arrays) == len(items) and len({describe(array) for array in arrays}) == 1:
        return _common_array(e, arrays, dominating)
    if same and (dominating or isinstance(first, Fixed)):
        return first
    kinds = list(dict.fromkeys(map(describe, items)))
    raise Unsupported(f"is {' on one path and '.join(kinds)} on another" if kinds[1:] else "differs between paths")


def _common_number(e: Emitter, numbers: Sequence[Number], looping: bool) -> Number:
    weak = all(each.weak for each in numbers)
    dtype = np.result_type(*(PYTHON_TYPES[each.kind]() if each.weak else each.dtype for each in numbers))
    span = None
    if dtype.kind in "iu":
        span = min(each.span[0] for each in numbers), max(each.span[1] for each in numbers)
        if dtype.itemsize < 8 and not within(span, limits(dtype)):
            dtype = INT  # A Python int that NumPy's type cannot hold keeps its value.
        if looping:
            span = (0, INT_MAX) if weak and span[0] >= 0 else None
        span = span if span and within(span, limits(dtype)) else None
    return Number(dtype, tuple(map(e.b.undefined, part_bits(dtype))), weak, span)


def _array_values(array: Array) -> tuple[Value, ...]:
    return (array.base, *array.shape, *array.strides)


def _with_values(array: Array, values: Sequence[Value]) -> Array:
    middle = 1 + len(array.shape)
    return replace(array, base=values[0], shape=tuple(values[1:middle]), strides=tuple(values[middle:]))


def _common_array(e: Emitter, arrays: Sequence[Array], dominating: bool) -> Array:
    values = [
        first if all(other is first for other in others) and (dominating or first.operation is CONSTANT)
        else e.b.undefined(first.bits)
        for first, *others in zip(*map(_array_values, arrays), strict=True)
    ]  # fmt: skip
    return replace(_with_values(arrays[0], values), origins=frozenset().union(*(array.origins for array in arrays)))


def _is_hole(value: Value) -> bool:
    return value.operation is UNDEFINED


def fillings(e: Emitter, template: Item, item: Item | None) -> list[Value]:
    """The item's values for the template's holes. With no item, the holes themselves."""
    match template, item:
        case Maybe(), Maybe(assigned, inner):
            return [assigned, *fillings(e, template.item, inner)]
        case Maybe(), _:
            return [e.b.constant(1, item is not None), *fillings(e, template.item, item)]
        case Number(), _ if _is_hole(template.value):
            return list(template.parts if item is None else convert(e, number(e, item), template.dtype).parts)
        case Array(), _:
            pairs = zip(
                _array_values(item if isinstance(item, Array) else template), _array_values(template), strict=True
            )
            return [value for value, place in pairs if _is_hole(place)]
        case tuple(), _:
            elements = item if isinstance(item, tuple) else [None] * len(template)
            return [value for pair in zip(template, elements, strict=True) for value in fillings(e, *pair)]
    return []


def filled(template: Item, values: Iterator[Value]) -> Item:
    match template:
        case Maybe():
            return Maybe(next(values), filled(template.item, values))
        case Number() if _is_hole(template.value):
            return replace(template, parts=tuple(next(values) for _ in template.parts))
        case Array():
            return _with_values(template, [next(values) if _is_hole(old) else old for old in _array_values(template)])
        case tuple():
            return tuple(filled(element, values) for element in template)
    return template


def select(e: Emitter, condition: Value, if_true: Item, if_false: Item) -> Item:
    template = templates(e, [{"the result": if_true}, {"the result": if_false}], ["the result"])["the result"]
    pairs = zip(fillings(e, template, if_true), fillings(e, template, if_false), strict=True)
    return filled(template, iter([e.b.select(condition, *pair) for pair in pairs]))


def templates(e: Emitter, paths: Sequence[Names], names: Sequence[str], *, looping: bool = False) -> Names:
    found = {}
    for name in names:
        if any(name in path for path in paths):
            try:
                found[name] = common(e, [path.get(name) for path in paths], looping=looping)
            except Unsupported as error:
                raise Unsupported(f"{name} {error}") from None
    return found


class Junction:
    """A block that paths lead to, bringing the names that have templates."""

    def __init__(self, e: Emitter, wanted: Names) -> None:
        self.e = e
        self.templates = wanted
        self.block = e.b.new_block()
        self.variables = {
            name: [Variable(hole.bits, name if name.isidentifier() else "") for hole in fillings(e, template, None)]
            for name, template in wanted.items()
        }

    def arrive(self, names: Names) -> None:
        """From the current block."""
        values = {name: fillings(self.e, template, names.get(name)) for name, template in self.templates.items()}
        for name, variables in self.variables.items():
            for variable, value in zip(variables, values[name], strict=True):
                self.e.b.set(variable, value)
        self.e.b.jump(self.block)

    def enter(self) -> Names:
        self.e.b.start(self.block)
        return {
            name: filled(template, map(self.e.b.get, self.variables[name])) for name, template in self.templates.items()
        }


def join(e: Emitter, edges: Sequence[Edge], live: Sequence[str]) -> Names:
    """Lead one or more edges to one block, go on there, and give what the live names stand for."""
    if len(edges) == 1:
        e.b.start(edges[0][0])
        return dict(edges[0][1])
    junction = Junction(e, templates(e, [names for _, names in edges], live))
    for block, names in edges:
        e.b.start(block)
        junction.arrive(names)
    return junction.enter()
