"""Fits an optimised kernel to a layout of lanes, in one version or as a hopeful and a careful one."""

from collections.abc import Container
from typing import NamedTuple

from hsapy.compiler.cpu.optimised.body import Body
from hsapy.compiler.cpu.optimised.entry import STATE_BYTES, Entry
from hsapy.compiler.cpu.optimised.frames import split_at_suspensions
from hsapy.compiler.cpu.optimised.fusing import count_fused, fuse_groups
from hsapy.compiler.cpu.optimised.hoping import Role, agree_on_bounds, trustworthy
from hsapy.compiler.cpu.optimised.machines import Machine
from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.cpu.optimised.sweeps import count_sweeps
from hsapy.compiler.cpu.optimised.tiles import Tiles
from hsapy.compiler.cpu.optimised.updates import merge_updates
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.editing import duplicate
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.layout import Layout, lay_out, place_work_items
from hsapy.compiler.passes.optimise import simplify
from hsapy.compiler.passes.uniformity import mark_uniform


class Version(NamedTuple):
    """A kernel whose work-items have their lanes."""

    kernel: Kernel
    shape: Shape
    layout: Layout
    fused: int = 1

    @property
    def group_size(self) -> tuple[int, int, int] | None:
        """What bounds the ids. No size does so for fused groups."""
        return self.shape.group_size if self.fused == 1 else None

    def strides(self, trusted: Container[Value] = (), role: Role = "only") -> Strides:
        Flow(self.kernel)
        facts = Facts(self.layout.lanes, self.group_size)
        return Strides(self.kernel, self.layout, facts, trusted, long_rows=role != "careful")

    def simplify(self, rounds: int) -> None:
        """Masks that have become flags take some rounds to go."""
        mark_uniform(self.kernel)
        for _ in range(rounds):
            simplify(self.kernel, self.group_size)

    def entry(self, machine: Machine, role: Role, trusted: Container[Value] = (), *, described: bool = False) -> Entry:
        kernel = self.kernel
        if kernel.checked:
            merge_updates(kernel)
        suspending = split_at_suspensions(kernel, self.layout.waves)
        Flow(kernel)
        tiles = Tiles(kernel, suspending, STATE_BYTES)
        strides = self.strides(trusted, role)
        values = Values(kernel, strides, machine, bool(suspending))
        body = Body(kernel, values, suspending, tiles, role)
        body.names_sites = described
        return Entry(body, count_sweeps(kernel, self.shape, self.layout, strides), self.fused)


def fit(kernel: Kernel, shape: Shape, lanes: int, fused: int = 1) -> Version:
    if fused > 1:
        shape = fuse_groups(kernel, shape, fused)
    version = Version(kernel, shape, lay_out(shape, lanes), fused)
    place_work_items(kernel, shape, version.layout)
    mark_uniform(kernel)
    if _branches_as_one(kernel):
        version.simplify(3 if lanes == 1 else 1)
    return version


def hopeful_entry(kernel: Kernel, shape: Shape, lanes: int, machine: Machine) -> Entry | None:
    """None if it would assume nothing. The kernel is left as it is."""
    version = _fused(kernel, shape, lanes) or fit(duplicate(kernel), shape, lanes)
    if agreed := agree_on_bounds(version.kernel, version.strides()):
        version.simplify(2)
    trusted = trustworthy(version.kernel, version.strides())
    return version.entry(machine, "hopeful", trusted) if agreed or trusted or version.fused > 1 else None


def _fused(kernel: Kernel, shape: Shape, lanes: int) -> Version | None:
    """Only a kernel that streams through memory gains."""
    count = count_fused(shape, lanes)
    if count == 1 or Flow(kernel).loops:
        return None
    version = fit(duplicate(kernel), shape, lanes, count)
    streams = count_sweeps(version.kernel, version.shape, version.layout, version.strides()) > 1
    return version if streams and _branches_as_one(version.kernel) else None


def _branches_as_one(kernel: Kernel) -> bool:
    return all(block.condition.uniform for block in kernel.blocks if block.condition)
