"""Accesses through a flat address, which may be in global, group or private memory."""

from collections.abc import Callable, Collection

from hsapy.abi.apertures import GROUP_APERTURE, PRIVATE_APERTURE
from hsapy.compiler.ir import Builder, Space, Value

APERTURES: dict[Space, int] = {"group": GROUP_APERTURE, "private": PRIVATE_APERTURE}


def access_flat(
    b: Builder,
    address: Value,
    mask: Value,
    access: Callable[[Space, Value, Value], Value | None],
    reachable: Collection[Space] = ("group", "private"),
) -> Value | None:
    """Call `access(space, address, mask)` for each space, and merge what it returns.

    `reachable` leaves out the spaces whose flat addresses the kernel never makes.
    """
    inside = {space: b.eq(b.high(address), APERTURES[space]) for space in reachable}
    outside = mask
    for test in inside.values():
        outside = b.and_(outside, b.not_(test))
    result = access("global", address, outside)
    for space, test in inside.items():
        part = access(space, b.low(address), b.and_(mask, test))
        if result is not None and part is not None:
            result = b.select(test, part, result)
    return result
