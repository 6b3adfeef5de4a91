"""Finds the factors that are unpacked from narrower elements, and makes a routine that unpacks a whole tile.

Written in line, this would be most of a kernel's code, and would spill.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.cpu.optimised.values import apply
from hsapy.compiler.cpu.products import looping
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.section import Section

_MOST_STEPS = 32


class Step(NamedTuple):
    """A pure operation on earlier steps, a constant, or with no operation the source that `number` indexes."""

    operation: Operation | None
    bits: int
    args: tuple[int, ...] = ()
    number: int = 0


class Conversion(NamedTuple):
    """`void (sources, results)`, which are tiles with as many lanes."""

    lanes: int
    steps: tuple[Step, ...]
    results: tuple[int, ...]

    def define(self, name: str, width: int, attributes: str) -> str:
        """A loop that takes `width` lanes at a time."""
        code, vectors = Section(itertools.count(), None), list[str]()
        lane = code.let(f"mul i64 %turn, {width}")

        def place(tile: str, bits: int, item: int) -> str:
            return code.let(f"getelementptr [{self.lanes} x i{bits}], ptr {tile}, i64 {item}, i64 {lane}")

        for index, (operation, bits, args, number) in enumerate(self.steps):
            kind = f"<{width} x i{bits}>"
            if operation is None:
                vectors.append(code.load(kind, place("%sources", bits, number)))
            elif operation is op.CONSTANT:
                vectors.append(f"splat (i{bits} {signed(number, bits)})")
            else:
                operands = [vectors[arg] for arg in args]
                vectors.append(apply(code, operation, self.steps[args[-1]].bits, bits, width, operands))
            for item in (item for item, result in enumerate(self.results) if result == index):
                code.store(kind, vectors[-1], place("%results", bits, item))
        return looping(f"{name}(ptr noalias %sources, ptr noalias %results) {attributes}", code, self.lanes // width)


def find_conversion(words: Sequence[Value], lanes: int) -> tuple[Conversion, tuple[Value, ...]] | None:
    """With its sources, if those are of one width, and smaller than the words."""
    sources = tuple(dict.fromkeys(_source(word) for word in words))
    if len({source.bits for source in sources}) > 1 or len(sources) * sources[0].bits >= len(words) * words[0].bits:
        return None
    steps: dict[Value, tuple[int, Step]] = {}

    def index(value: Value) -> int:
        if value not in steps:
            if value in sources:
                step = Step(None, value.bits, (), sources.index(value))
            else:
                step = Step(value.operation, value.bits, tuple(map(index, value.args)), value.attribute or 0)
            steps[value] = len(steps), step
        return steps[value][0]

    results = tuple(map(index, words))
    return Conversion(lanes, tuple(step for _, step in steps.values()), results), sources


def _source(word: Value) -> Value:
    """The earliest value from which the word follows by pure operations and constants.

    What is computed before it is narrowed, such as an exponential, stays where it is.
    """
    source, inputs = word, [word]
    for _ in range(_MOST_STEPS):
        latest = next((value for value in inputs if _unpacks(value)), None)
        if latest is None:
            break
        merged = dict.fromkeys((*inputs, *latest.args))
        inputs = [value for value in merged if value is not latest and value.operation is not op.CONSTANT]
        if len(inputs) == 1 and inputs[0].bits > 1:
            source = inputs[0]
    return source


def _unpacks(value: Value) -> bool:
    narrows = value.operation.reads_floats and value.args[0].bits > value.bits
    return value.operation.kind == "pure" and not narrows
