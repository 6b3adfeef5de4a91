"""Which functions a kernel reaches, and which of them are inlined."""

from collections.abc import Iterator, Mapping

from hsapy.compiler.hsail.brig.model import Executable
from hsapy.compiler.hsail.link.usage import Usage

# In instructions. Inlining may make a kernel so large, or so many times its source if that is more.
_BUDGET, _GROWTH = 20_000, 4
_ALWAYS_INLINED = 32


class CallGraph:
    """A function is either inlined at each call, or `shared`: entered and left through a switch.

    A call to a shared function opens a region, with one copy of each shared function that it reaches. Recursive
    functions are shared. Past the budget all but small ones are, and the kernel too, so that there is one region.
    """

    def __init__(self, kernel: Executable, usage: Mapping[Executable, Usage]) -> None:
        self._usage = usage
        self.components = self._find_components(kernel)  # The cycles and single functions, callees first.
        self.functions = [function for component in self.components for function in component]
        self.recursive = {f for cycle in self.components for f in cycle if len(cycle) > 1 or f in self.callees(f)}
        self.shared = set(self.recursive)
        source_size = sum(usage[function].instructions for function in self.functions)
        if self._translated_size(kernel) > max(_BUDGET, _GROWTH * source_size):
            self._share_large_functions()
            self.shared.add(kernel)

    def callees(self, function: Executable) -> Iterator[Executable]:
        return (target for call in self._usage[function].calls.values() for target in call.targets)

    def _inlined_size(self, function: Executable, sizes: Mapping[Executable, int]) -> int:
        inlined = (sizes[callee] for callee in self.callees(function) if callee not in self.shared)
        return 1 + self._usage[function].instructions + sum(inlined)

    def _translated_size(self, kernel: Executable) -> int:
        sizes: dict[Executable, int] = {}
        regions: dict[Executable, int] = {}
        for function in self.functions:
            sizes[function] = self._inlined_size(function, sizes)
            regions[function] = sum(
                1 if callee in self.shared else regions[callee] for callee in self.callees(function)
            )
        return sizes[kernel] + regions[kernel] * sum(sizes[function] for function in self.shared)

    def _share_large_functions(self) -> None:
        sizes: dict[Executable, int] = {}
        for function in self.functions:
            sizes[function] = self._inlined_size(function, sizes)
            if sizes[function] > _ALWAYS_INLINED:
                self.shared.add(function)

    def _find_components(self, kernel: Executable) -> list[list[Executable]]:
        """Gabow's path-based search for strong components, with its own stack, since call chains may be long."""
        components: list[list[Executable]] = []
        unassigned, roots = [kernel], [0]
        places: dict[Executable, int | None] = {kernel: 0}  # In `unassigned`; None once it has left.
        path = [(kernel, self.callees(kernel))]
        while path:
            function, callees = path[-1]
            callee = next(callees, None)
            if callee is None:
                path.pop()
                if roots[-1] == places[function]:
                    components.append(unassigned[roots[-1] :])
                    del unassigned[roots.pop() :]
                    places.update(dict.fromkeys(components[-1]))
            elif callee not in places:
                places[callee] = len(unassigned)
                roots.append(len(unassigned))
                unassigned.append(callee)
                path.append((callee, self.callees(callee)))
            elif (place := places[callee]) is not None:
                while roots[-1] > place:
                    roots.pop()
        return components
