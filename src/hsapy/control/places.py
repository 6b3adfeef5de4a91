"""Where a kernel was: its work-group, its work-item and its source line."""

import math
from typing import Any, NamedTuple

from ..abi.launch import GATHERING
from ..abi.records import Cause, Failure
from ..compiler import service
from ..compiler.jobs import Binary, CompileError, Site
from .code.linking import find_kernel
from .kernels import job_for, shape_of
from .names import source_name

Triple = tuple[int, ...]
Stack = list[Site]  # An instruction, and then its callers. It is empty if nothing is known.


class Place(NamedTuple):
    group: Triple
    work_item: Triple  # In the whole grid.
    exact: bool  # If not, the work-item may be a later one of the same wave.
    stack: Stack


class Locator:
    """For one dispatch, from a record that the core has filled in."""

    def __init__(self, record: Failure) -> None:
        self.record = record
        self.loaded = find_kernel(record.packet.kernel_object)
        packet = record.packet
        self._sizes = shape_of(record.shape).group_size
        grid = (packet.grid_size_x, packet.grid_size_y, packet.grid_size_z)
        self._grid = [size if axis < packet.setup & 3 else 1 for axis, size in enumerate(grid)]
        self._binary: Binary | None = None

    @property
    def kernel(self) -> str | None:
        return self.loaded and self.loaded.kernel.name.removesuffix(".kd")

    @property
    def source_name(self) -> str | None:
        return self.loaded and source_name(self.loaded.kernel.name)

    @property
    def private_bytes(self) -> int:
        """A kernel with a dynamic stack gets more than its packet asks for."""
        asked: int = self.record.packet.private_segment_size
        return max(asked, self.loaded.kernel.least_private_bytes if self.loaded else 0)

    def binary(self) -> Binary | None:
        if self.loaded and not self._binary:
            job = job_for(self.loaded, bool(self.record.optimised), self.record.shape)
            try:
                self._binary = service.compile(job)
            except CompileError:
                return None
        return self._binary

    def place(self) -> Place:
        record = self.record
        lane = self.lanes_past_item()
        binary = self.binary()
        later, column = divmod(lane or 0, binary.wave_lanes // binary.fused) if binary else (0, 0)
        work_item = self.work_item(record.item + column, later)
        return Place(self.group(record.group + later), work_item, lane is not None, self.stack(record.site))

    def group(self, number: int) -> Triple:
        return _coordinates(
            number, [math.ceil(grid / size) for grid, size in zip(self._grid, self._sizes, strict=True)]
        )

    def work_item(self, number: int, groups_later: int = 0) -> Triple:
        group = self.group(self.record.group + groups_later)
        starts = [index * size for index, size in zip(group, self._sizes, strict=True)]
        sizes = list(self._sizes)
        if (binary := self.binary()) and binary.packs_partial_groups:
            sizes = [min(size, grid - start) for size, grid, start in zip(sizes, self._grid, starts, strict=True)]
        return tuple(start + offset for start, offset in zip(starts, _coordinates(number, sizes), strict=True))

    def stack(self, index: int) -> Stack:
        binary = self.binary()
        if not self.loaded or not binary or index >= len(binary.sites):
            return []
        if self.loaded.kernel.source.language != "amdgpu":
            return [binary.sites[index]]
        from ..compiler.amdgpu.objects.stacks import source_stack

        return source_stack(self.loaded.kernel.source.code, binary.sites[index])

    def lanes_past_item(self) -> int | None:
        """After a fault in a whole-wave access, the lane whose bytes hold the address; None if that is unknown."""
        record, binary = self.record, self.binary()
        if record.cause != Cause.MEMORY_FAULT or not record.base:
            return 0
        if not binary:
            return None
        lanes = range(binary.wave_lanes)
        if record.base == GATHERING:
            distances = [(record.address - record.addresses[lane]) % 2**32 for lane in lanes]
            size = max((size for site, size, _ in binary.spreads if site == record.site), default=0)
            return next((lane for lane in lanes if distances[lane] < size), None)
        for site, size, offsets in binary.spreads:
            for lane, offset in enumerate(offsets or [size * lane for lane in lanes]) if site == record.site else ():
                if 0 <= record.address - record.base - offset < size:
                    return lane
        return None


def _coordinates(number: int, sizes: list[int]) -> Triple:
    return number % sizes[0], number // sizes[0] % sizes[1], number // sizes[0] // sizes[1]


def stack_lines(stack: Stack) -> list[str]:
    if not stack:
        return []
    site, *callers = stack
    lines = [f"at {_position(site)}"] if site.line else []
    if site.text:
        lines.append(f"{site.address:#x}: {site.text}" if site.address else site.text)
    return lines + [f"called from {_position(caller)}" for caller in callers]


def _position(site: Site) -> str:
    return f"{site.file or 'line'}:{site.line}{f':{site.column}' * bool(site.column)}"


def stack_fields(stack: Stack) -> dict[str, Any] | None:
    if not stack:
        return None
    own, *callers = ({"file": site.file, "line": site.line, "column": site.column} for site in stack)
    return {"text": stack[0].text, "address": stack[0].address, **own, "callers": callers}


def relation(address: int, start: int, size: int, what: str = "allocation") -> str:
    if address < start:
        words = f"{start - address} bytes before"
    elif address < start + size:
        words = f"{address - start} bytes into"
    else:
        words = f"{address - start - size} bytes past the end of"
    return f"{words} the {what} of {size} bytes at {start:#x}"
