"""Takes findings from the core, has the last word on those about global memory, and shows or keeps them."""

import json

from ... import settings
from ...abi.checks import Suspicion
from ...abi.hsa.system import Status
from ...abi.records import Finding
from ..calls import serves, serves_concurrently
from ..client import Client, turn
from ..code.linking import find_kernel
from ..errors import HsaError, tell_user
from ..memory import pointers, svm
from ..memory.allocations import TABLE, Allocation
from ..places import relation
from . import ledger, regions, wording

_GLOBAL = (Suspicion.GLOBAL_BOUNDS, Suspicion.FREED, Suspicion.UNKNOWN_MEMORY, Suspicion.GLOBAL_UNWRITTEN)
_HIP_COPIES = "__amd_rocclr_"  # Its copy kernels move unwritten bytes as innocently as a copy engine does.

_kept: dict[int, list[ledger.Report]] = {}  # By kernel object, for Python to raise.


@serves_concurrently
def hsapy_report_finding(client: Client, record: int) -> None:
    """Ends with INFO_BREAK if it is no finding after all."""
    finding = client.read_structs(Finding, record, 1)[0]
    kernel_object = finding.place.packet.kernel_object
    with turn:
        surroundings = _surroundings(client, finding) if finding.suspicion in _GLOBAL else []
    loaded = find_kernel(kernel_object)
    if finding.suspicion == Suspicion.GLOBAL_UNWRITTEN and loaded and loaded.kernel.name.startswith(_HIP_COPIES):
        return
    report = wording.describe(finding, surroundings)
    report.update(seed=settings.seed(), raised=bool(finding.is_for_python))
    if ledger.is_suppressed(report):
        return
    with turn:
        is_new = ledger.record(report)
        if finding.is_for_python:
            _kept.setdefault(kernel_object, []).append(report)
        elif is_new:
            tell_user(report["message"])


def _surroundings(client: Client, finding: Finding) -> list[str]:
    address = finding.place.address
    if finding.suspicion == Suspicion.UNKNOWN_MEMORY:
        return _unknown_memory(client, finding)
    if finding.array_end:
        return [relation(address, finding.array_start, finding.array_end - finding.array_start, "array")]
    freed = regions.nearest(regions.quarantine.blocks, address)
    block = regions.nearest([each for each in (freed, TABLE.nearest(address)) if each], address)
    return [relation(address, block.start, block.size, "freed " * (block is freed) + "allocation")] if block else []


def _unknown_memory(client: Client, finding: Finding) -> list[str]:
    """It may find that the access is out of bounds instead."""
    start = finding.place.address
    first, reached = (pointers.find_block(address) or svm.run_at(address) for address in (start, finding.reached))
    if reached:
        regions.admit(client, reached, finding.reached)
        raise HsaError(Status.INFO_BREAK)
    near = TABLE.nearest(start)
    mapping = near.mapping if isinstance(near, Allocation) else None
    guarded = mapping and 0 <= start - mapping.start < mapping.size
    if not first and not guarded and _is_mapped(client, start):
        return ["the host's own memory, which has not been allocated from a pool or locked"]
    finding.suspicion, block = Suspicion.GLOBAL_BOUNDS, first or near
    return [relation(start, block.start, block.size)] if block and (first or guarded) else ["outside every allocation"]


def _is_mapped(client: Client, address: int) -> bool:
    try:
        pointers.require_mapped(client, address, 1, Status.ERROR)
    except HsaError:
        return False
    return True


@serves
def hsapy_take_findings(client: Client, kernel_object: int, result: int, room: int) -> None:
    """Gives a JSON list of as many of the kernel's findings as fit."""
    reports = list({ledger.key_of(report): report for report in _kept.pop(kernel_object, [])}.values())
    while len(text := json.dumps(reports).encode()) >= room:
        reports.pop()
    client.write(result, text + b"\0")
