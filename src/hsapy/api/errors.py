"""The exceptions of the Python API."""

import builtins
import functools
from typing import Any

from hsapy.abi.amd.system import AmdStatus
from hsapy.abi.hsa.system import Status
from hsapy.compiler.jobs import CompileError


class HsaError(Exception):
    """A call of the library failed. `status` is its `hsa_status_t`."""

    def __init__(self, message: str, status: int = 0) -> None:
        Exception.__init__(self, message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class KernelError(HsaError):
    """A launch failed. What a Python kernel raises, such as an `IndexError`, is also one of these."""

    kernel = ""
    work_item: tuple[int, ...] = ()
    filename = ""
    lineno = 0


class MemoryFault(KernelError):
    """A kernel used an address that it may not."""

    address = 0


class CheckError(KernelError):
    """Checks are on, and have found something. The launch has run to its end; the attributes are of `findings[0]`."""

    def __init__(self, findings: list[dict[str, Any]]) -> None:
        first, site = findings[0], findings[0]["site"] or {}
        super().__init__("\n".join([*(each["message"] for each in findings), f"with seed {first['seed']}"]))
        self.findings, self.kernel, self.work_item = findings, first["kernel"], tuple(first["work_item"])
        self.filename, self.lineno = site.get("file", ""), site.get("line", 0)


@functools.cache
def _also(builtin: type[Exception]) -> type[KernelError]:
    if builtin is Exception:
        return KernelError
    return type(builtin.__name__, (KernelError, builtin), {"__module__": "hsapy"})


def from_report(report: dict[str, Any]) -> Exception:
    """The exception for a failed queue's report."""
    site, trap = report.get("site") or {}, report.get("trap")
    kind, message, item = KernelError, report["message"], tuple(report.get("work_item") or ())
    if trap == "INDEX":
        index, size = report["details"]
        kind = _also(IndexError)
        message = f"index {index - (index >> 63 << 64)} is out of bounds for {site['text']} with size {size}"
    elif trap == "RAISE":
        name, _, message = site["text"].partition(": ")
        kind = _also(getattr(builtins, name))
    elif report["status"] == AmdStatus.ERROR_MEMORY_FAULT:
        kind = MemoryFault
    elif report["status"] in (Status.ERROR_INVALID_CODE_OBJECT, Status.ERROR_INVALID_ISA):
        return CompileError(message)
    if trap in ("INDEX", "RAISE"):
        import linecache

        message += f'\n  in kernel {report["kernel"]}, work-item {item}\n  File "{site["file"]}", line {site["line"]}'
        message = f"{message}\n    {linecache.getline(site['file'], site['line']).strip()}".rstrip()
    error = kind(message, report["status"])
    error.kernel, error.work_item = report.get("kernel") or "", item
    error.filename, error.lineno = site.get("file", ""), site.get("line", 0)
    if isinstance(error, MemoryFault):
        error.address = report["address"]
    return error
