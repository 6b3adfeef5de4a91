"""`--check` for Python: a launch raises `CheckError` once it has ended."""

import ctypes
import json
import os
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hsapy import settings
from hsapy.abi.hsa.packets import KernelDispatchPacket
from hsapy.api import library
from hsapy.api.errors import CheckError

if TYPE_CHECKING:
    from hsapy.api.native import Lender

_REPORT_BYTES = 2**18


def enable_checks(*, seed: int | None = None, suppressions: str | os.PathLike[str] | None = None) -> None:
    """Check every kernel of this process and its children. Call it before anything that needs an agent."""
    if library.is_loaded():
        raise RuntimeError("checks must be enabled before the first use of an agent")
    settings.enable_checks(seed, None if suppressions is None else os.fspath(suppressions))


class Loan:
    """An attachment that tells the checks where a launch's arrays end."""

    def __init__(self, lender: Lender, packet: bytes, arguments: Sequence[object]) -> None:
        (self._kernel,) = struct.unpack_from("<Q", packet, KernelDispatchPacket.fields["kernel_object"].offset)
        self._lender, self._loan = lender, lender.lend(self._kernel, arguments)

    def finish(self) -> BaseException | None:
        failure: CheckError | None = self._lender.end(self._kernel, self._loan)
        return failure


def take_findings(kernel_object: int) -> CheckError | None:
    text = ctypes.create_string_buffer(_REPORT_BYTES)
    _request("hsapy_take_findings", kernel_object, ctypes.addressof(text), _REPORT_BYTES)
    findings = json.loads(text.value)
    return CheckError(findings) if findings else None


def _request(name: str, *arguments: int) -> None:
    words = struct.pack(f"{len(arguments)}Q", *arguments)
    library.check(library.private("hsapy_request")(name.encode(), words, len(arguments)), name)
