"""The one exception for bad HSAIL, whether text or BRIG."""


class HsailError(ValueError):
    """A module is malformed or breaks a rule of the language.

    `position` is that of the guilty entry: an offset into the text, or into BRIG's code section.
    """

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class VersionError(HsailError):
    """A module is of a version other than 1.0 Final."""
