"""Adds `loc` directives that name the HSAIL text itself."""

import re
from bisect import bisect_right

from hsapy.compiler.hsail.brig.model import Entry, Executable, Instruction, Loc, Module


def add_lines(module: Module, source: str, filename: str) -> None:
    """Code that has such directives already comes from some other source, and keeps them."""
    starts = [0, *(newline.end() for newline in re.finditer("\n", source))]
    for code in module.entries:
        if not isinstance(code, Executable) or any(isinstance(entry, Loc) for entry in code.body):
            continue
        body: list[Entry] = []
        for entry in code.body:
            if isinstance(entry, Instruction):
                line = bisect_right(starts, entry.position)
                body.append(Loc(filename=filename, line=line, column=entry.position - starts[line - 1] + 1))
            body.append(entry)
        code.body = tuple(body)
