"""One copy of a function's body, and the region that shared copies belong to. `link.call_graph` tells which."""

from collections.abc import Hashable

from hsapy.compiler.hsail.brig.model import Executable, Label
from hsapy.compiler.ir import Block, Builder, Operand, Variable

_WHOLE_WAVE = 1 << 30  # Marks a place that no lane may go to while others are still under way.
_OUTSIDE = _WHOLE_WAVE - 1  # The place after the region.


class Region:
    """A loop around a switch. Shared functions are called, and return, by going round it to a numbered place.

    That hides where paths join, so lanes that part may stay apart until the loop ends. Hence they also go round
    before an instruction that needs the other lanes, and wait there.
    """

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.frames: dict[Executable, Frame] = {}
        self.after = b.new_block()
        self._head = b.new_block()
        self._place = Variable(32, "place")
        self._numbers: dict[Block, int] = {self.after: _OUTSIDE}

    def number(self, place: Block, *, whole_wave: bool = False) -> int:
        return self._numbers.setdefault(place, len(self._numbers) | (_WHOLE_WAVE if whole_wave else 0))

    def go(self, number: Operand) -> None:
        self._b.set(self._place, number)
        self._b.jump(self._head)

    def finish(self) -> None:
        b, inside = self._b, self._b.new_block()
        places = {number: block for block, number in self._numbers.items() if block is not self.after}
        b.start(self._head)
        place = b.get(self._place)
        b.branch(b.eq(place, _OUTSIDE), self.after, inside)
        b.start(inside)
        if max(places) >= _WHOLE_WAVE:
            patient, ready = b.uge(place, _WHOLE_WAVE), b.new_block()
            b.branch(b.and_(patient, b.any(b.not_(patient))), self._head, ready)
            b.start(ready)
        _, last = places.popitem()
        b.switch(place, places, last)


class Frame:
    def __init__(
        self, b: Builder, function: Executable, region: Region | None, *, shared: bool = False, recursive: bool = False
    ) -> None:
        self._b = b
        self.shared = shared
        self.function = function
        self.region = region
        self.recursive = recursive
        self.entry, self.exit = b.new_block(), b.new_block()
        self.continuation: Block  # Unless the function is shared, where its one call goes on.
        self.labels: dict[Label, Block] = {}
        self.variables: dict[Hashable, Variable] = {}
        self.return_place = self.variable("return", 32)
        self.base = self.variable("base", 32)  # Where a recursive function's variables start.
        self.callers_stack = self.variable("callers_stack", 32)
        self.ports: dict[Variable, Variable] = {}
        self.detours: dict[Block, Block] = {}  # From each block that leaves the body for a while, to where it resumes.
        self.reentries: list[tuple[Block, Block, Frame]] = []  # The empty blocks around each call that may recurse.

    def variable(self, key: Hashable, bits: int, name: str = "") -> Variable:
        variable = self.variables.get(key)
        if variable is None:
            variable = self.variables[key] = Variable(bits, name or str(key))
        return variable

    def enter(self) -> None:
        if self.region and self.shared:
            self.region.go(self.region.number(self.entry))
        else:
            self._b.jump(self.entry)

    def port(self, variable: Variable) -> Variable:
        """What callers use in a variable's place, since a recursive function's own may belong to a live call."""
        if not self.recursive:
            return variable
        return self.ports.setdefault(variable, Variable(variable.bits, f"{variable.name}_port"))
