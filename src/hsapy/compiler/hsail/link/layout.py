"""Where a kernel's arguments, and the group and private variables that it reaches, lie in their segments."""

from collections.abc import Iterable, Mapping

from hsapy.compiler.hsail.brig.model import Executable, Symbol, Variable
from hsapy.compiler.hsail.link.call_graph import CallGraph
from hsapy.compiler.hsail.link.errors import LinkError
from hsapy.compiler.hsail.link.usage import Usage

STACK_ALIGNMENT = 8
DEFAULT_STACK_BYTES = 4096  # For each work-item whose needs are unknown. A dispatch may ask for more.
_FBARRIER_BYTES = 4
_KERNARG_ALIGNMENT = 16
_SEGMENT_LIMIT = 1 << 31


class Area:
    """A run of memory that is filled from its start."""

    def __init__(self, end: int = 0, alignment: int = 1) -> None:
        self.end = end
        self.alignment = alignment


class Layout:
    """A function that cannot recurse has its variables at fixed offsets, above those of all its callers.

    A recursive one has them in a frame, on a stack that starts above all that is fixed.
    """

    def __init__(self, kernel: Executable, graph: CallGraph, usage: Mapping[Executable, Usage]) -> None:
        self._usage = usage
        self.offsets: dict[Symbol, int] = {}
        self.frames: dict[Executable, Area] = {}
        usages = [usage[function] for function in reversed(graph.functions)]
        referenced = dict.fromkeys(symbol for each in usages for symbol in each.referenced)
        declared = [symbol for each in usages for symbol in each.declared]

        self.kernarg = self._place(kernel.inputs, Area(alignment=_KERNARG_ALIGNMENT))
        self.kernarg_bytes = round_up(self.kernarg.end, _KERNARG_ALIGNMENT)
        self.group_bytes = self._place(_in_segment("group", [*referenced, *declared]), Area()).end
        fixed = self._place_functions(graph, self._place(_in_segment("private", referenced), Area()).end)
        self.calls_indirectly = any(each.calls_indirectly for each in usages)
        self.has_stack = bool(graph.recursive) or self.calls_indirectly or any(each.allocates for each in usages)
        self.stack_start = round_up(fixed, STACK_ALIGNMENT)
        self.private_bytes = self.stack_start + DEFAULT_STACK_BYTES if self.has_stack else fixed

    def _place_functions(self, graph: CallGraph, start: int) -> int:
        starts: dict[Executable, int] = {}
        highest = start
        for component in reversed(graph.components):
            end = max(starts.get(function, start) for function in component)
            for function in component:
                if function in graph.recursive:
                    self.frames[function] = self._place_locals(function, Area(alignment=STACK_ALIGNMENT))
                else:
                    end = self._place_locals(function, Area(end)).end
                for callee in graph.callees(function):
                    starts[callee] = max(starts.get(callee, start), end)
            highest = max(highest, end)
        return highest

    def _place_locals(self, function: Executable, area: Area) -> Area:
        usage = self._usage[function]
        spilled = filter(usage.in_memory.__contains__, _in_segment("spill", usage.declared))
        start = highest = self._place([*_in_segment("private", usage.declared), *spilled], area).end
        for block in usage.argument_blocks:
            area.end = start
            highest = max(highest, self._place(filter(usage.in_memory.__contains__, block), area).end)
        area.end = highest
        return area

    def _place(self, symbols: Iterable[Symbol], area: Area) -> Area:
        for symbol in symbols:
            size, alignment = _footprint(symbol)
            self.offsets[symbol] = round_up(area.end, alignment)
            area.end = self.offsets[symbol] + size
            area.alignment = max(area.alignment, alignment)
            if area.end > _SEGMENT_LIMIT:
                raise LinkError(f"{symbol.name} ends more than 2 GiB into its segment", symbol.position)
        return area


def round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def alignment_of(variable: Variable) -> int:
    return max(variable.align, variable.type.size)


def _footprint(symbol: Symbol) -> tuple[int, int]:
    if not isinstance(symbol, Variable):
        return _FBARRIER_BYTES, _FBARRIER_BYTES
    if symbol.segment == "arg":  # Arguments are copied in whole words.
        return round_up(symbol.size, 4), max(alignment_of(symbol), 4)
    return symbol.size, alignment_of(symbol)


def _in_segment(segment: str, symbols: Iterable[Symbol]) -> list[Symbol]:
    """Fbarriers live in group memory."""
    return [
        symbol
        for symbol in symbols
        if not isinstance(symbol, Executable)
        and (symbol.segment if isinstance(symbol, Variable) else "group") == segment
    ]
