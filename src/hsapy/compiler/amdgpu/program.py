"""A kernel with all the functions that it can call, and the choice of which to copy into their callers."""

import re
from collections import Counter
from functools import cached_property

from hsapy.compiler.amdgpu.function import Entry, Function
from hsapy.compiler.amdgpu.isa.instruction import signed
from hsapy.compiler.amdgpu.isa.processors import generation_of
from hsapy.compiler.amdgpu.objects.code_object import CodeObject
from hsapy.compiler.amdgpu.spinning import waiting_loads

COPY_BUDGET = 4000  # Instructions that copies of callees may add to a kernel.

# s_getpc_b64 (either generation's), maybe a hint, and s_add_u32 with a literal: a compiler taking an address.
_ADDRESS_TAKING = re.compile(rb"(\x00[\x47\x1c][\x80-\xff]\xbe)(?:...\xbf)?.\xff[\x00-\x7f]\x80(....)", re.DOTALL)


class Program:
    def __init__(self, code: CodeObject, address: int, lanes: int) -> None:
        self.code = code
        self._lanes = lanes
        self.generation = generation_of(code.target.processor)
        self.entry = Entry(address, None)
        self.functions: dict[Entry, Function] = {}
        work = [self.entry]
        while work:
            entry = work.pop()
            if entry not in self.functions:
                self.functions[entry] = Function(entry, code, self.generation, lanes, lambda: self._pointees)
                work += self.functions[entry].calls()
        self.call_counts = Counter(callee for function in self.functions.values() for callee in function.calls())
        self.copied = self._choose_copies()

    @cached_property
    def meanings(self) -> set[str]:
        return {each.opcode.meaning for function in self.functions.values() for each in function.instructions.values()}

    @cached_property
    def operands(self) -> set[int]:
        functions = self.functions.values()
        return {code for function in functions for each in function.instructions.values() for code in each.sources}

    @cached_property
    def waiting_loads(self) -> set[int]:
        functions = self.functions.values()
        return set().union(*(waiting_loads(each.instructions, each.branches(), self._lanes) for each in functions))

    @cached_property
    def _pointees(self) -> list[int]:
        """Every function whose address some code or data of the object holds, or that the object exports."""
        code = self.code
        found = set(code.pointers.values())
        found.update(symbol.address for symbol in code.symbols.values() if symbol.kind == "function")
        for section in code.code_sections:
            for match in _ADDRESS_TAKING.finditer(code.read(section.address, section.size)):
                found.add(section.address + match.end(1) + signed(int.from_bytes(match[2], "little"), 32))
        return sorted(address for address in found - code.kernel_entries.keys() if code.is_code(address))

    def _choose_copies(self) -> set[Entry]:
        """Leaves first. The others have one body, which returns through a switch on the return address.

        For that address to name one place, whatever calls such a function has one body too. So has recursion.
        """
        calls = {entry: list(function.calls()) for entry, function in self.functions.items()}
        sizes: dict[Entry, int] = {}  # Of the copied functions, with their callees.
        budget = COPY_BUDGET
        while ready := [entry for entry, callees in calls.items() if all(callee in sizes for callee in callees)]:
            for entry in sorted(ready, key=lambda entry: len(self.functions[entry].instructions)):
                size = len(self.functions[entry].instructions) + sum(sizes[callee] for callee in calls.pop(entry))
                added = size * max(self.call_counts[entry] - 1, 0)
                if added <= budget:
                    budget -= added
                    sizes[entry] = size
        return set(sizes)
