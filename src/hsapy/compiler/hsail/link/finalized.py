"""A whole program, linked for one target."""

from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.hsail.brig.model import Executable, Symbol
from hsapy.compiler.hsail.link.call_graph import CallGraph
from hsapy.compiler.hsail.link.controls import Controls, check_profile, merge_controls
from hsapy.compiler.hsail.link.errors import LinkError
from hsapy.compiler.hsail.link.layout import Layout
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.link.usage import Usage, is_global

ROUNDINGS = ("default", "zero", "near")  # A program's, by their numbers in the C interface.
_EXTENSIONS = {"", "CORE", "IMAGE"}


class Options(NamedTuple):
    """All that decides the code, besides the modules."""

    isa: str
    wave_size: int
    profile: str = "full"
    rounding: str = "default"  # For modules that leave it to the program.
    controls: Controls = {}  # noqa: RUF012 - a Mapping is never changed.


class Plan(NamedTuple):
    """How one kernel is put together."""

    kernel: Executable
    graph: CallGraph
    layout: Layout
    controls: Controls


class Finalized:
    """Making one, or a `plan`, raises `LinkError` if the program is incomplete or contradicts itself.

    `guests` are programs that were finalized apart from this one, and whose indirect functions it may call.
    """

    def __init__(self, program: Program, options: Options, guests: Sequence[Finalized] = ()) -> None:
        if program.machine != "large":
            raise LinkError("the small machine model is not supported: addresses here have 64 bits")
        if unknown := program.extensions - _EXTENSIONS:
            raise LinkError(f"the extension {min(unknown)!r} is not supported")
        self.program = program
        self.options = options
        self.kernels = {program.full_name(kernel): kernel for kernel in _defined(program, "kernel")}
        self.usage: dict[Executable, Usage] = {}
        # The index in Launch.symbols of each global variable's address and each indirect function's handle.
        self.slots: dict[Symbol, int] = {}
        indirect = [function for part in (self, *guests) for function in _defined(part.program, "indirect function")]
        for part in (self, *guests):
            self._include(part.program, part.options.rounding, indirect)
        for usage in self.usage.values():
            self._keep_referenced_arguments_in_memory(usage)

    def plan(self, kernel: Executable) -> Plan:
        graph = CallGraph(kernel, self.usage)
        directives = (directive for function in graph.functions for directive in self.usage[function].controls)
        controls = merge_controls(kernel.name, directives, self.options.controls, self.options.wave_size)
        check_profile(kernel.name, controls, self.options.profile)
        return Plan(kernel, graph, Layout(kernel, graph, self.usage), controls)

    def _include(self, program: Program, rounding: str, indirect: Sequence[Executable]) -> None:
        """A function that nothing reaches is left out, and may use what is not defined."""
        used = [symbol for symbol in program.symbols() if symbol.is_definition]
        waiting = _defined(program, "kernel", "indirect function")
        while waiting:
            if (function := waiting.pop()) not in self.usage:
                usage = self.usage[function] = Usage(program, function, rounding, indirect)
                used += [*usage.referenced, *usage.declared]
                waiting += [symbol for symbol in usage.referenced if isinstance(symbol, Executable)]
        for symbol in (*filter(is_global, used), *_defined(program, "indirect function")):
            self.slots.setdefault(symbol, len(self.slots))

    def _keep_referenced_arguments_in_memory(self, caller: Usage) -> None:
        """A formal argument that lives in memory is passed by reference."""
        for call in caller.calls.values():
            for callee in call.targets:
                for actual, formal in zip([*call.outputs, *call.inputs], callee.outputs + callee.inputs, strict=True):
                    if formal in self.usage[callee].in_memory:
                        caller.in_memory.add(actual)


def _defined(program: Program, *kinds: str) -> list[Executable]:
    return [s for s in program.symbols() if isinstance(s, Executable) and s.is_definition and s.kind in kinds]
