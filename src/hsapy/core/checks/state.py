"""What is kept for a checked dispatch, and for the work-group that a task is running."""

from typing import Annotated, Final

from ...abi.checks import SIGHTS, CheckState, Sight
from ...abi.launch import GROUP_LIMIT
from ..c import Array, Inline, Struct, u8, u32, u64
from .zones import Zone


GROUP_TAGS: Final = GROUP_LIMIT // 4 + GROUP_LIMIT


class CheckedDispatch(Struct):
    """What the dispatch's own `Launch.checks` points to."""

    mode: u32
    first_party: u32
    parties: u32
    shape: u64
    writes_astray: bool  # It has written where no argument led us to expect.


class Witness(Struct):
    site: u32
    item: u32
    address: u64


class Run(Struct):
    """Lanes of an access whose bytes follow each other."""

    observation: u64
    start: u64
    first_lane: u64
    data: u64  # What it stores at `start`, or 0.


class View(Struct):
    """The zone that one instruction last reached."""

    zone: Inline[Zone]
    is_written: bool  # Whether the dispatch may write there. If not, its reads there cannot race.


class CheckedGroup(Struct):
    """What `Task.checks` points to."""

    state: Inline[CheckState]  # First, as the kernel expects,
    sights: Annotated[Array[Inline[Sight]], SIGHTS]  # and then these.
    views: Annotated[Array[Inline[View]], SIGHTS]
    views_used: u64
    latest_view: View
    dispatch: CheckedDispatch
    run: Inline[Run]
    interval: u32  # That which follows the latest barrier.
    barrier: Inline[Witness]  # The first wave to get there.
    acquired: bool
    polled: bool
    has_ended_wave: bool
    ended: Inline[Witness]
    unwritten: Inline[Witness]
    marks: Annotated[Array[u8], GROUP_LIMIT]
    tags: Annotated[Array[u32], GROUP_TAGS]
