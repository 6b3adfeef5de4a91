"""Puts into words why a queue or a copy failed."""

import json
from typing import Any

from .. import settings
from ..abi.amd.system import AmdStatus
from ..abi.cuda_driver import result_text
from ..abi.hsa.packets import AgentDispatchPacket
from ..abi.hsa.system import Status
from ..abi.launch import GROUP_LIMIT, Trap
from ..abi.records import Cause, Failure
from . import hangs
from .calls import serves_concurrently
from .client import Client, turn
from .code.linking import find_kernel
from .errors import require, tell_user
from .kernels import load_errors
from .memory.allocations import TABLE
from .names import source_name
from .places import Locator, relation, stack_fields, stack_lines

_NEAR = 2**30  # An address further than this from every allocation is not said to belong to one.

_CAUSES = {
    Cause.PACKET_TYPE: "the header {packet.header:#06x} names no packet type that this agent knows",
    Cause.SIGNAL: "the packet names a signal that does not exist",
    Cause.CONDITION: "the barrier's condition is none of the four",
    Cause.DIMENSIONS: "a dispatch has 1, 2 or 3 dimensions, and this one has 0",
    Cause.GROUP_SIZE: "a work-group of {packet.workgroup_size_x} x {packet.workgroup_size_y} x "
    "{packet.workgroup_size_z} is more than the agent allows",
    Cause.GRID_SIZE: "the grid has more than 2**62 work-groups",
    Cause.GROUP_MEMORY: f"{{packet.group_segment_size}} bytes of group memory are over the limit of {GROUP_LIMIT}",
    Cause.PRIVATE_MEMORY: "{packet.private_segment_size} bytes of private memory are too many for a work-item",
    Cause.KERNEL: "the kernel object {packet.kernel_object:#x} cannot be loaded; is its executable frozen?",
    Cause.AGENT_DISPATCH_TYPE: "agent dispatch type {request.type} is neither 0 (nothing) nor 1 (steal a signal)",
    Cause.DISPATCH_NUMBER: "dispatch {request.arg[0]} has not been launched, or was too long ago",
    Cause.RETURN_ADDRESS: "the return address {request.return_address:#x} cannot be written",
    Cause.OUT_OF_MEMORY: "the host is out of memory",
    Cause.MEMORY_FAULT: "memory fault at address {failure.address:#x}",
    Cause.COPY_FAULT: "memory fault at address {failure.address:#x}",
    Cause.GPU_LOST: "the NVIDIA GPU has faulted ({cuda}), and is lost to this process",
    Cause.GPU_REFUSED: "the NVIDIA GPU refused the launch ({cuda})",
    Cause.GPU_COPY: "the NVIDIA GPU failed to copy to {failure.address:#x} ({cuda})",
}
_COPY_CAUSES = (Cause.COPY_FAULT, Cause.GPU_COPY)
_TRAPS = {
    Trap.ABORT: "the kernel aborted, with code {0}",
    Trap.DEBUG: "debug trap, with code {0}",
    Trap.PRIVATE_OVERFLOW: "stack overflow or bad index: offset {0} is outside the {private} bytes of private memory",
    Trap.ILLEGAL_INSTRUCTION: "illegal or unsupported instruction",
    Trap.BAD_JUMP: "jump to {0:#x}, where there is no code",
    Trap.EXCEPTION: "floating-point exception, with bits {0:#x}",
    Trap.INDEX: "index {signed} is out of bounds for length {1}",
    Trap.RAISE: "the kernel raised an exception",
}


@serves_concurrently
def hsapy_report_failure(client: Client, record: int, kept_at: int) -> None:
    """Shows the report or, given where to put its address, hands it over as JSON."""
    (failure,) = client.read_structs(Failure, record, 1)
    report = describe(failure)
    in_kernel = failure.cause in (Cause.TRAP, Cause.MEMORY_FAULT)
    if settings.core_folder() and in_kernel and (loaded := find_kernel(failure.packet.kernel_object)):
        from .core_files import write_core

        report["message"] += "\n  " + write_core(client, failure, loaded, report)
    if not kept_at:
        tell_user(report["message"])
        return
    text = json.dumps(report).encode()
    address = client.helper("core_allocate", len(text) + 1)
    require(address, Status.ERROR_OUT_OF_RESOURCES)
    client.write(address, text)
    client.write_word(kept_at, address)


def describe(failure: Failure) -> dict[str, Any]:
    loaded = None if failure.cause in _COPY_CAUSES else find_kernel(failure.packet.kernel_object)
    report: dict[str, Any] = {
        "status": failure.status,
        "cause": _cause(failure),
        "kernel": loaded and loaded.kernel.name,
        "trap": Trap(failure.trap).name if failure.cause == Cause.TRAP else None,
        "details": failure.details,
        "address": failure.address,
        "group": None,
        "work_item": None,
        "site": None,
    }
    lines = [report["cause"]]
    if failure.status == AmdStatus.ERROR_MEMORY_FAULT:
        lines += _neighbourhood(failure.address)
    if loaded:
        lines.append(f"in kernel {source_name(loaded.kernel.name)}")
    if failure.cause in (Cause.TRAP, Cause.MEMORY_FAULT):
        place = Locator(failure).place()
        report |= {"group": place.group, "work_item": place.work_item, "site": stack_fields(place.stack)}
        doubt = "" if place.exact else " or a later one of its wave"
        lines += [f"by work-item {place.work_item}{doubt}, in work-group {place.group}", *stack_lines(place.stack)]
    if failure.cause == Cause.HANG:
        return report | {"message": report["cause"]}
    is_copy = failure.cause in _COPY_CAUSES
    lines.append("in an asynchronous copy" if is_copy else f"packet {failure.packet_id} of queue {failure.queue_id}")
    return report | {"message": "\n  ".join(lines)}


def _cause(failure: Failure) -> str:
    packet = failure.packet
    if failure.cause == Cause.HANG:
        return hangs.verdict
    if failure.cause == Cause.KERNEL and find_kernel(packet.kernel_object) and packet.kernel_object in load_errors:
        return load_errors[packet.kernel_object]
    template = _TRAPS[Trap(failure.trap)] if failure.cause == Cause.TRAP else _CAUSES[failure.cause]
    signed = (failure.details[0] + 2**63) % 2**64 - 2**63
    request = AgentDispatchPacket.unpack(bytes(packet))
    cuda = result_text(failure.details[0])
    private = Locator(failure).private_bytes if failure.cause == Cause.TRAP else 0
    return template.format(
        *failure.details, cuda=cuda, signed=signed, private=private, failure=failure, packet=packet, request=request
    )


def _neighbourhood(address: int) -> list[str]:
    with turn:
        block = TABLE.nearest(address)
    if not block or not block.start - _NEAR < address < block.end + _NEAR:
        return []
    return [relation(address, block.start, block.size)]
