"""From a file's contents, HSAIL text or BRIG, to a valid module, with errors that say where.

The parser and the writer are imported on demand: the finalizer needs neither, and its start-up time counts.
"""

from hsapy.compiler.collector import uncollected
from hsapy.compiler.hsail.brig.container import is_brig
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Module
from hsapy.compiler.hsail.brig.reader import read_module
from hsapy.compiler.hsail.validate import validate

_CONTEXT = 100  # characters shown on each side of the caret


@uncollected()
def assemble(source: str | bytes, filename: str = "<hsail>", *, with_lines: bool = False) -> bytes:
    """HSAIL text to bare BRIG."""
    from hsapy.compiler.hsail.brig.writer import write_module

    return write_module(load_module(source, filename, with_lines=with_lines))


@uncollected()
def load_module(contents: str | bytes, filename: str = "<hsail>", *, with_lines: bool = False) -> Module:
    """`with_lines` gives text that has no `loc` directives its own lines, for reports."""
    if isinstance(contents, bytes) and is_brig(contents):
        return _load_brig(contents, filename)
    source = contents if isinstance(contents, str) else contents.decode("utf-8-sig", errors="surrogateescape")
    module = _load_text(source, filename)
    if with_lines:
        from hsapy.compiler.hsail.text.lines import add_lines

        add_lines(module, source, filename)
    return module


def _load_brig(data: bytes, filename: str) -> Module:
    try:
        module = read_module(data)
        validate(module)
    except HsailError as error:
        place = "" if error.position is None else f" at code offset {error.position}:"
        raise type(error)(f"{filename}:{place} {error}", error.position) from None
    return module


def _load_text(source: str, filename: str) -> Module:
    from hsapy.compiler.hsail.text.parser import parse_module

    try:
        module = parse_module(source)
        validate(module)
    except HsailError as error:
        raise type(error)(_point_at(source, error.position or 0, filename, str(error)), error.position) from None
    return module


def _point_at(source: str, position: int, filename: str, message: str) -> str:
    line_start = source.rfind("\n", 0, position) + 1
    line = source.count("\n", 0, position) + 1
    before = source[max(line_start, position - _CONTEXT) : position]
    after = source[position : position + _CONTEXT].partition("\n")[0]
    shown = "".join(character if character.isprintable() else " " for character in before + after).rstrip()
    return f"{filename}:{line}:{position - line_start + 1}: {message}\n{shown}\n{' ' * len(before)}^"
