"""What is said of code outside the subset."""

from hsapy.compiler.jobs import CompileError


class Unsupported(Exception):
    """Raised where the place is not known. The translator turns it into a `SourceError`."""


class SourceError(CompileError):
    """A Python kernel cannot be compiled. The message shows the place, and the calls that led there."""

    def __init__(self, message: str, filename: str = "", lineno: int = 0) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


def excerpt(filename: str, lineno: int, line: str, start: int, end: int | None = None) -> str:
    """A line with carets, laid out as in a traceback. `start` and `end` count UTF-8 bytes, as `ast` does."""
    encoded = line.rstrip().encode()
    before = encoded[:start].decode(errors="replace").lstrip()
    marked = encoded[start:end].decode(errors="replace")
    return f'  File "{filename}", line {lineno}\n    {line.strip()}\n    {" " * len(before)}{"^" * len(marked)}'
