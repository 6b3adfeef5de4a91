"""The one exception for bad HSAIL, whether text or BRIG."""

from collections.abc import Iterator
from contextlib import contextmanager


class HsailError(ValueError):
    """A module is malformed or breaks a rule of the language.

    `position` is that of the guilty entry: an offset into the text, or into BRIG's code section.
    """

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position

    def locate(self, position: int) -> None:
        if self.position is None:
            self.position = position


class VersionError(HsailError):
    """A module is of a version other than 1.0 Final."""


@contextmanager
def blaming(position: int) -> Iterator[None]:
    """Give a position to an error that is raised without one."""
    try:
        yield
    except HsailError as error:
        error.locate(position)
        raise
