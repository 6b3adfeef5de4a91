"""One copy of a function's body, and the region that shared copies belong to. `link.call_graph` tells which is which."""

from collections.abc import Hashable

from hsapy.compiler.hsail.brig.model import Executable, Label
from hsapy.compiler.ir import Block, Builder, Variable

_WHOLE_WAVE = 1 << 30  # Marks the number of a meeting that must not start while other lanes are under way.
_LEFT = _WHOLE_WAVE - 1


class Region:
    """Code with one way in and one way out, within which lanes may drift apart for good.

    Returning through a switch hides where paths join. So before an instruction that needs the other lanes, a lane
    leaves for a block that every path reaches, and from there all go back in to where they were.
    """

    def __init__(self, b: Builder) -> None:
        """The code that follows is inside."""
        self._b = b
        self.frames: dict[Executable, Frame] = {}
        self._head, self._gather, self._after = b.new_block(), b.new_block(), b.new_block()
        self._place = Variable(32, "place")
        self._places: dict[int, Block] = {}
        self._go_round(0, self._head)

    def meet(self, *, whole_wave: bool) -> None:
        """Values made before this cannot be used after it."""
        self._go_round(len(self._places) | (_WHOLE_WAVE if whole_wave else 0), self._gather)

    def leave(self) -> None:
        self._b.set(self._place, _LEFT)
        self._b.jump(self._gather)
        self._b.start(self._after)

    def finish(self) -> None:
        b, start = self._b, self._places.pop(0)
        b.start(self._gather)
        b.branch(b.ne(b.get(self._place), _LEFT) if self._places else b.false, self._head, self._after)
        b.start(self._head)
        place = b.get(self._place)
        if self._places:
            patient, go_on = b.uge(place, _WHOLE_WAVE), b.new_block()
            b.branch(b.and_(patient, b.any(b.not_(patient))), self._gather, go_on)
            b.start(go_on)
        b.switch(place, self._places, start)

    def _go_round(self, number: int, through: Block) -> None:
        self._b.set(self._place, number)
        self._b.jump(through)
        self._places[number] = self._b.new_block()
        self._b.start(self._places[number])


class Frame:
    def __init__(self, b: Builder, function: Executable, region: Region | None, *, recursive: bool) -> None:
        self.function = function
        self.region = region
        self.recursive = recursive
        self.entry, self.exit = b.new_block(), b.new_block()
        self.labels: dict[Label, Block] = {}
        self.returns: list[Block] = []  # One for each call.
        self.variables: dict[Hashable, Variable] = {}
        self.return_index = self.variable("return", 32)
        self.base = self.variable("base", 32)  # Where a recursive function's variables start.
        self.callers_stack = self.variable("callers_stack", 32)
        self.ports: dict[Variable, Variable] = {}
        self.saved: list[Variable] = []  # What a recursive function keeps on the stack for its earlier call.

    def variable(self, key: Hashable, bits: int, name: str = "") -> Variable:
        variable = self.variables.get(key)
        if variable is None:
            variable = self.variables[key] = Variable(bits, name or str(key))
        return variable

    def port(self, variable: Variable) -> Variable:
        """What callers use in a variable's place, since a recursive function's own may belong to a live call."""
        if not self.recursive:
            return variable
        return self.ports.setdefault(variable, Variable(variable.bits, f"{variable.name}_port"))
