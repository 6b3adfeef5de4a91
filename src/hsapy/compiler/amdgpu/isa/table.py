"""The notation of the opcode tables.

Each name takes the opcode after the one before it, and a number sets the next opcode. Braces expand as in a shell,
the last ones fastest. "/N" says that what follows has N sources. "a=b" is an instruction `a` that means `b`.
"""

import itertools
import re
from functools import cached_property

from hsapy.compiler.amdgpu.isa.instruction import Opcode
from hsapy.compiler.amdgpu.isa.signatures import describe


def expand(pattern: str) -> list[str]:
    """The names that a pattern with braces stands for."""
    if "{" not in pattern:
        return [pattern]
    return ["".join(parts) for parts in itertools.product(*(part.split(",") for part in re.split("[{}]", pattern)))]


class Table(dict[int, Opcode]):
    """One format's opcodes, each described when first met. An unknown one raises KeyError."""

    def __init__(self, format_name: str, prefix: str, text: str) -> None:
        self.format = format_name
        self._prefix = prefix
        self._text = text

    @cached_property
    def rows(self) -> dict[int, tuple[str, int]]:
        """The name and the count of sources, by opcode."""
        rows = {}
        number = source_count = 0
        for word in self._text.split():
            if word.isdigit():
                number = int(word)
            elif word.startswith("/"):
                source_count = int(word[1:])
            else:
                for name in expand(word):
                    rows[number] = name, source_count
                    number += 1
        return rows

    def __missing__(self, number: int) -> Opcode:
        names, source_count = self.rows[number]
        name, _, meaning = names.partition("=")
        opcode = describe(self._prefix + name, self._prefix + (meaning or name), self.format, source_count)
        self[number] = opcode
        return opcode
