"""Control directives (PRM 13.4): the promises that hold for a kernel, from its code and from the finalizer's caller."""

import math
from collections.abc import Iterable, Mapping

from hsapy.compiler.hsail.brig.model import Constant, Control
from hsapy.compiler.hsail.brig.names import CONTROLS
from hsapy.compiler.hsail.link.errors import DirectiveMismatchError, LinkError

Controls = Mapping[str, tuple[int, ...]]  # Each directive's operands, by its name.

BREAK, DETECT = "enablebreakexceptions", "enabledetectexceptions"
_ALL_EXCEPTIONS = 0b11111
_LIMITS = ("maxflatgridsize", "maxflatworkgroupsize")  # The caller may lower these.
_OPERAND_COUNTS = {"requiredgridsize": 3, "requiredworkgroupsize": 3, "requirenopartialworkgroups": 0}  # Others have 1.


def is_control(name: str, values: tuple[object, ...]) -> bool:
    return (
        name in CONTROLS and isinstance(values, tuple) and [*map(type, values)] == [int] * _OPERAND_COUNTS.get(name, 1)
    )


def merge_controls(kernel: str, directives: Iterable[Control], given: Controls, wave_size: int) -> Controls:
    merged: dict[str, tuple[int, ...]] = {}
    stated = [
        (directive.control, tuple(x.value if isinstance(x, Constant) else wave_size for x in directive.operands))
        for directive in directives
    ]
    for index, (name, values) in enumerate([*stated, *given.items()]):
        earlier = merged.get(name, values)
        tightens = index >= len(stated) and name in _LIMITS and values < earlier
        if name in (BREAK, DETECT):
            values = ((earlier[0] | values[0]) & _ALL_EXCEPTIONS,)
        elif values != earlier and not tightens:
            raise DirectiveMismatchError(f"{kernel}: {name} is given as both {_show(earlier)} and {_show(values)}")
        merged[name] = values
    _check_consistent(kernel, merged)
    return merged


def enabled_exceptions(controls: Controls, policy: str) -> int:
    return controls.get(policy, (0,))[0]


def check_profile(kernel: str, controls: Controls, profile: str) -> None:
    if profile == "base" and any(enabled_exceptions(controls, policy) for policy in (BREAK, DETECT)):
        raise LinkError(f"{kernel} enables exceptions, which the base profile lacks")


def _check_consistent(kernel: str, controls: Controls) -> None:
    (dimensions,) = controls.get("requireddim", (3,))
    if dimensions not in (1, 2, 3):
        raise DirectiveMismatchError(f"{kernel}: requireddim is {dimensions}")
    for name in ("requiredgridsize", "requiredworkgroupsize"):
        sizes = controls.get(name, (1, 1, 1))
        if 0 in sizes or math.prod(sizes[dimensions:]) != 1:
            raise DirectiveMismatchError(f"{kernel}: {name} {_show(sizes)} is no size in {dimensions} dimensions")


def _show(values: tuple[int, ...]) -> str:
    return ", ".join(map(str, values))
