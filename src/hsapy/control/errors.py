"""How a handler fails."""

import os

from ..abi.hsa.system import Status


class HsaError(Exception):
    """The call returns `status`. Give a `cause` where the status alone would leave the user guessing: it is shown."""

    def __init__(self, status: int, cause: str = "") -> None:
        super().__init__(cause)
        self.status = status
        self.cause = cause


def require(condition: object, status: int = Status.ERROR_INVALID_ARGUMENT) -> None:
    if not condition:
        raise HsaError(status)


def tell_user(message: str) -> None:
    """Write to the client's standard error. Control characters, as a kernel's name may hold, are escaped."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    try:  # noqa: SIM105 - contextlib is slow to import.
        os.write(2, f"hsapy: {shown}\n".encode())
    except OSError:
        pass
