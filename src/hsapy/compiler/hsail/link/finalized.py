"""A whole program, linked for one target."""

from typing import NamedTuple

from hsapy.compiler.hsail.brig.model import Executable, Symbol
from hsapy.compiler.hsail.link.call_graph import CallGraph
from hsapy.compiler.hsail.link.controls import Controls, check_profile, merge_controls
from hsapy.compiler.hsail.link.errors import LinkError
from hsapy.compiler.hsail.link.layout import Layout
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.link.usage import Usage, is_global


class Options(NamedTuple):
    """All that decides the code, besides the modules."""

    isa: str
    wave_size: int
    profile: str = "full"
    rounding: str = "default"  # For modules that leave it to the program.
    controls: Controls = {}


class Plan(NamedTuple):
    """How one kernel is put together."""

    kernel: Executable
    graph: CallGraph
    layout: Layout
    controls: Controls


class Finalized:
    """Making one, or a `plan`, raises `LinkError` if the program is incomplete or contradicts itself."""

    def __init__(self, program: Program, options: Options) -> None:
        if program.machine != "large":
            raise LinkError("the small machine model is not supported: addresses here have 64 bits")
        self.program = program
        self.options = options
        bodies = [
            s for s in program.symbols() if isinstance(s, Executable) and s.is_definition and s.kind != "signature"
        ]
        indirect = [function for function in bodies if function.kind == "indirect function"]
        self.usage = {function: Usage(program, function, indirect) for function in bodies}
        self.kernels = {program.full_name(function): function for function in bodies if function.kind == "kernel"}
        for usage in self.usage.values():
            self._keep_referenced_arguments_in_memory(usage)
        used = (symbol for usage in self.usage.values() for symbol in (*usage.referenced, *usage.declared))
        variables = dict.fromkeys([*(symbol for symbol in program.symbols() if symbol.is_definition), *used])
        # The index in Launch.symbols of each global variable's address and each indirect function's handle.
        self.slots: dict[Symbol, int] = {s: slot for slot, s in enumerate([*filter(is_global, variables), *indirect])}

    def plan(self, kernel: Executable) -> Plan:
        graph = CallGraph(kernel, self.usage)
        directives = (directive for function in graph.functions for directive in self.usage[function].controls)
        controls = merge_controls(kernel.name, directives, self.options.controls, self.options.wave_size)
        check_profile(kernel.name, controls, self.options.profile)
        return Plan(kernel, graph, Layout(kernel, graph, self.usage), controls)

    def _keep_referenced_arguments_in_memory(self, caller: Usage) -> None:
        """A formal argument that lives in memory is passed by reference."""
        for call in caller.calls.values():
            for callee in call.targets:
                for actual, formal in zip([*call.outputs, *call.inputs], callee.outputs + callee.inputs, strict=True):
                    if formal in self.usage[callee].in_memory:
                        caller.in_memory.add(actual)
