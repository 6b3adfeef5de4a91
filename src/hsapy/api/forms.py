"""What Python kernels and loaded kernels share: the shape of a launch, and calls that wait."""

import functools
import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from hsapy import settings
from hsapy.abi.hsa.packets import KernelDispatchPacket, PacketType
from hsapy.abi.launch import GROUP_LIMIT
from hsapy.api import agents, gpu, library
from hsapy.api.agents import Agent
from hsapy.api.executables import Code
from hsapy.api.rings import Ring, header
from hsapy.api.signals import LONGEST_SLICE_NS, Signal

if TYPE_CHECKING:
    from hsapy.api import native as native
else:
    from hsapy.built import native

Extent = int | Sequence[int]
GROUP_ITEMS = 1024
_DEFAULT_ITEMS, _DEFAULT_ROW = 256, 64
_RECENT_FORMS = 8
_CHANNEL_SIZE = 64


class Geometry(NamedTuple):
    grid: tuple[int, ...]  # Three of each.
    group: tuple[int, ...]
    dimensions: int


def extent(given: Any, what: str, least: int, most: int) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, given if isinstance(given, tuple | list) else [given]))
    except TypeError:
        raise TypeError(f"{what} must be an integer or a tuple of them, not {given!r}") from None
    if not 1 <= len(sizes) <= 3 or not least <= min(sizes) <= max(sizes) <= most:
        raise ValueError(f"{what} must be one to three sizes from {least} to {most}, not {given!r}")
    return sizes


def geometry(grid: Any, group: Any, *, most: int = GROUP_ITEMS, whole_groups: bool = False) -> Geometry:
    """With `whole_groups`, a group that is chosen here divides the grid."""
    sizes = extent(grid, "grid", 0, 2**32 - 1)
    chosen = (
        _choose(sizes, min(most, _DEFAULT_ITEMS), whole_groups) if group is None else extent(group, "group", 1, most)
    )
    if math.prod(chosen) > most:
        raise ValueError(f"a group of this kernel has at most {most} work-items, not {math.prod(chosen)}")
    if math.prod(chosen[len(sizes) :]) > 1:
        raise ValueError(f"group {group!r} has more dimensions than grid {grid!r}")
    return Geometry((*sizes, 1, 1)[:3], (*chosen, 1, 1)[:3], len(sizes))


def _choose(grid: tuple[int, ...], room: int, whole_groups: bool) -> tuple[int, ...]:
    """As long in x as is useful, since neighbours in x share a vector."""
    group = []
    for axis, size in enumerate(grid):
        most = min(room, _DEFAULT_ROW) if axis == 0 and math.prod(grid[1:]) > 1 else room
        if whole_groups:
            group.append(next(divisor for divisor in range(most, 0, -1) if size % divisor == 0))
        else:
            group.append(most if len(grid) == 1 else min(most, 1 << (size - 1).bit_length()))
        room //= group[-1]
    return tuple(group)


def packet(code: Code, shape: Geometry, more_group_bytes: int = 0) -> bytes:
    """A dispatch that lacks only its arguments and its signal. An empty grid gives no bytes."""
    group_bytes = code.group_bytes + more_group_bytes
    if group_bytes > GROUP_LIMIT:
        raise ValueError(f"the launch needs {group_bytes} bytes of group memory, but there are {GROUP_LIMIT}")
    if 0 in shape.grid:
        return b""
    start = header(PacketType.KERNEL_DISPATCH, ordered=True), shape.dimensions, *shape.group
    sizes = *shape.grid, code.private_bytes, group_bytes
    return struct.pack("<5H2x5IQ", *start, *sizes, code.kernel_object).ljust(KernelDispatchPacket.ctype.size, b"\0")


def as_array(given: Any) -> np.ndarray[Any, Any] | None:
    """A view of anything that has memory, with no copy."""
    if (view := gpu.device_view(given)) is not None:
        return view
    if isinstance(given, np.ndarray):
        array = np.asarray(given)
    elif hasattr(given, "__dlpack__"):
        array = np.from_dlpack(given)
    else:
        try:
            array = np.asarray(given if hasattr(given, "__array_interface__") else memoryview(given))
        except TypeError:
            return None
    return array


def same(values: Sequence[object], arguments: Sequence[object]) -> bool:
    views = [getattr(argument, "_device_view", argument) for argument in arguments]
    return len(values) == len(views) and all(map(operator.is_, values, views, strict=True))


class Attachment(Protocol):
    """What the host keeps up for one launch."""

    def finish(self) -> BaseException | None:
        """Called once the kernel has stopped. Gives the host's own failure, if it had one."""


class Prepared(NamedTuple):
    name: str
    packed: bytes  # A packet and its kernel arguments; empty if there is nothing to run.
    keep: object  # What must outlive the launch.
    attachments: Sequence[Attachment] = ()
    form: native.Form | None = None  # Given if it can repeat this launch from the arguments as they were given.
    lent: Sequence[object] = ()  # The arguments whose bounds the kernel does not check by itself.

    def with_checks(self) -> Prepared:
        if not self.packed or not settings.checking():
            return self
        from hsapy.api.checks import Loan

        return self._replace(attachments=(Loan(_lender(), self.packed, self.lent), *self.attachments))


@functools.cache
def _lender() -> native.Lender:
    from hsapy.api.checks import take_findings

    functions = library.address_of("hsapy_lend_arrays"), library.address_of("hsapy_end_loan")
    return native.Lender(functions, np.ndarray, take_findings)


def finish(attachments: Sequence[Attachment]) -> BaseException | None:
    failures = [attachment.finish() for attachment in attachments]
    return next((failure for failure in failures if failure is not None), None)


class Launchable(native.Launcher):
    """A kernel. Calling it launches it and waits: `kernel(*arguments, grid=..., group=None, agent=None)`."""

    name: str

    def prepare(self, agent: Agent, arguments: tuple[Any, ...], grid: Any, group: Any, **options: Any) -> Prepared:
        raise NotImplementedError

    def prepare_again(
        self, agent: Agent, arguments: tuple[Any, ...], grid: Any, group: Any, context: object, options: dict[str, Any]
    ) -> Prepared:
        """As `prepare`, but by a recent form where one matches. `context` is whatever decided the agent."""
        if not options and (repeated := self._repeat(arguments, grid, group, context)):
            form, packed = repeated
            prepared = Prepared(self.name, packed, (form, arguments), lent=arguments if form.lends else ())
            return prepared if form.lender is None else prepared.with_checks()
        prepared = self.prepare(agent, arguments, grid, group, **options).with_checks()
        if prepared.form is not None:
            self._recent = [prepared.form.within(context), *filter(native.Form.holds, self._recent)][:_RECENT_FORMS]
        return prepared

    def _call(self, arguments: tuple[Any, ...], context: object, /, **options: Any) -> None:
        if "grid" not in options:
            raise TypeError(f"{self.name}() needs grid=, the number of work-items")
        agent, grid, group = agents.agent(options.pop("agent", None)), options.pop("grid"), options.pop("group", None)
        prepared = self.prepare_again(agent, arguments, grid, group, context, options)
        try:
            if prepared.packed:
                native.run(_take_channel(agent), prepared.packed)
        finally:
            if failure := finish(prepared.attachments):
                raise failure from None


def make_form(
    agent: Agent,
    slots: list[native.Slot],
    captured: tuple[Any, ...],
    watches: Sequence[Any],
    template: Callable[..., bytes],
) -> native.Form:
    session = vars(library), "session", library.session
    for slot in slots:
        if agent.is_real:
            slot.reach = gpu.reach
        elif slot.type is gpu.DeviceView:
            raise TypeError(f"the agent {agent.name} cannot reach an array in a GPU's memory")
    watched, lender = [native.Watch(*each) for each in (session, *watches)], _lender() if settings.checking() else None
    return native.Form(slots, captured, watched, template, agent.channels, lender)


class _ChannelRing(Ring):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent, _CHANNEL_SIZE)
        self.signal = Signal()


def _take_channel(agent: Agent) -> native.Channel:
    """Each call in progress has its own, so that a failure reaches only the caller."""
    with library.lock:
        agent.channels[:] = [channel for channel in agent.channels if channel.owner.release.alive]
        channels: list[native.Channel] = agent.channels
        for channel in channels:
            if channel.take():
                return channel
        ring = _ChannelRing(agent)
        functions = library.address_of("hsapy_launch"), library.address_of("hsapy_wait")
        channel = native.Channel(ring, ring.handle, ring.signal.handle, functions, LONGEST_SLICE_NS)
        agent.channels.append(channel)
        return channel
