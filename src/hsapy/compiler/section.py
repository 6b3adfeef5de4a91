"""A stretch of LLVM text that is being written."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hsapy.compiler.ir import Block

LIKELY = '!prof !{!"branch_weights", i32 2000, i32 1}'


class Section:
    """It may hold labels, and goes on into whatever follows it. Outside the wave's code, `block` is None."""

    def __init__(self, numbers: itertools.count[int], block: Block | None) -> None:
        self.numbers = numbers
        self.block = block
        self.lines: list[str] = []
        self.is_conditional = False  # Whether a path can go round what is written now.
        self.memo: dict[object, str] = {}  # What has been computed on every path to here.

    def name(self) -> str:
        return f"%t{next(self.numbers)}"

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def let(self, instruction: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def label(self, name: str) -> None:
        self.lines.append(f"{name[1:]}:")

    def branch(self, condition: str, taken: str, otherwise: str) -> None:
        self.do(f"br i1 {condition}, label {taken}, label {otherwise}")

    def require(self, condition: str, otherwise: str) -> None:
        if condition != "true":
            self.do(f"br i1 {condition}, label {(onward := self.name())}, label {otherwise}, {LIKELY}")
            self.label(onward)

    def at(self, pointer: str, offset: int | str) -> str:
        """So many bytes on."""
        return self.let(f"getelementptr i8, ptr {pointer}, i64 {offset}") if offset else pointer

    def load(self, kind: str, pointer: str, how: str = "") -> str:
        return self.let(f"load {how} {kind}, ptr {pointer}, align 1")

    def store(self, kind: str, value: object, pointer: str, how: str = "") -> None:
        self.do(f"store {how} {kind} {value}, ptr {pointer}, align 1")

    def both(self, *conditions: str) -> str:
        result, *others = [condition for condition in dict.fromkeys(conditions) if condition != "true"] or ["true"]
        for other in others:
            result = self.let(f"and i1 {result}, {other}")
        return "false" if "false" in conditions else result

    def shuffle(self, kind: str, a: str, lanes: Sequence[int], b: str = "poison") -> str:
        return self.let(f"shufflevector {kind} {a}, {kind} {b}, <{len(lanes)} x i32> {literal(32, lanes)}")

    def join(self, bits: int, pieces: list[str], lanes: int) -> str:
        """Put vectors of `lanes` lanes end to end; a power of two of them."""
        while len(pieces) > 1:
            kind, lanes = f"<{lanes} x i{bits}>", 2 * lanes
            pieces = [self.shuffle(kind, a, range(lanes), b) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
        return pieces[0]

    def repeat(self, bits: int, scalars: list[str], times: int) -> str:
        """A vector with each of the scalars in `times` neighbouring lanes."""
        kind = f"<1 x i{bits}>"
        pieces = [
            self.shuffle(kind, self.let(f"bitcast i{bits} {scalar} to {kind}"), (0,) * times) for scalar in scalars
        ]
        return self.join(bits, pieces, times)

    @contextmanager
    def _on_one_path(self) -> Iterator[None]:
        before, self.is_conditional = self.is_conditional, True
        yield
        self.is_conditional = before

    @contextmanager
    def unless(self, condition: str, *, likely: bool = True) -> Iterator[None]:
        """Write code for the case that a condition fails."""
        rare, after, memo = self.name(), self.name(), dict(self.memo)
        self.do(f"br i1 {condition}, label {after}, label {rare}" + f", {LIKELY}" * likely)
        self.label(rare)
        with self._on_one_path():
            yield
        self.do(f"br label {after}")
        self.label(after)
        self.memo = memo

    def either(
        self,
        condition: str,
        kind: str,
        usual: Callable[[], list[str]],
        rare: Callable[[], list[str]],
        *,
        likely: bool = True,
    ) -> list[str]:
        """The results, all of one type, of one of two pieces of code."""
        starts, ends, after, memo = (self.name(), self.name()), (self.name(), self.name()), self.name(), self.memo
        self.do(f"br i1 {condition}, label {starts[0]}, label {starts[1]}" + f", {LIKELY}" * likely)
        results = []
        for start, end, write in zip(starts, ends, (usual, rare), strict=True):
            self.label(start)
            self.memo = dict(memo)
            with self._on_one_path():
                results.append(write())
            self.do(f"br label {end}")
            self.label(end)
            self.do(f"br label {after}")
        self.label(after)
        self.memo = memo
        return [self.let(f"phi {kind} [{a}, {ends[0]}], [{b}, {ends[1]}]") for a, b in zip(*results, strict=True)]


def literal(bits: int, numbers: Sequence[int]) -> str:
    return "<" + ", ".join([f"i{bits} {number}" for number in numbers]) + ">"
