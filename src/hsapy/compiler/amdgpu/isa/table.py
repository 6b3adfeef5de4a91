"""The notation of the opcode tables.

Each name takes the opcode after the one before it, and a number sets the next opcode. Braces expand as in a shell,
the last ones fastest. "/N" says that what follows has N sources. "a=b" is an instruction `a` that means `b`;
both sides expand in step.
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

    def __init__(self, format_name: str, prefix: str, text: str, spellings: dict[str, str] | None = None) -> None:
        """`spellings` has the words of names that are other words in meanings."""
        self.format = format_name
        self._prefix = prefix
        self._text = text
        self._spellings = spellings or {}

    def extended(self, text: str) -> Table:
        """A later generation's table."""
        return Table(self.format, self._prefix, f"{self._text} {text}", self._spellings)

    @cached_property
    def rows(self) -> dict[int, tuple[str, str, int]]:
        """The name, the meaning and the count of sources, by opcode."""
        rows = {}
        number = source_count = 0
        for word in self._text.split():
            if word.isdigit():
                number = int(word)
            elif word.startswith("/"):
                source_count = int(word[1:])
            else:
                for name, meaning in zip(expand(word.split("=")[0]), expand(word.split("=")[-1]), strict=True):
                    rows[number] = name, meaning, source_count
                    number += 1
        return rows

    def __missing__(self, number: int) -> Opcode:
        name, meaning, source_count = self.rows[number]
        meaning = "_".join(self._spellings.get(word, word) for word in meaning.split("_"))
        opcode = describe(self._prefix + name, self._prefix + meaning, self.format, source_count)
        self[number] = opcode
        return opcode
