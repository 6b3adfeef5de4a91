"""Puts a finding into words, and into fields for JSON."""

from ...abi.checks import UNNUMBERED, Suspicion, Use
from ...abi.records import Finding
from ..places import Locator, stack_fields, stack_lines
from .ledger import Report

_KINDS = {
    Suspicion.GLOBAL_BOUNDS: ("out-of-bounds", "global"),
    Suspicion.GROUP_BOUNDS: ("out-of-bounds", "group"),
    Suspicion.PRIVATE_BOUNDS: ("out-of-bounds", "private"),
    Suspicion.FREED: ("use-after-free", "global"),
    Suspicion.UNKNOWN_MEMORY: ("host-memory", "global"),
    Suspicion.GLOBAL_UNWRITTEN: ("uninitialised", "global"),
    Suspicion.GROUP_UNWRITTEN: ("uninitialised", "group"),
    Suspicion.UNWRITTEN_USED: ("uninitialised", "group"),
    Suspicion.GLOBAL_RACE: ("race", "global"),
    Suspicion.GROUP_RACE: ("race", "group"),
    Suspicion.BARRIER_MISSED: ("divergent-barrier", None),
    Suspicion.BARRIER_MISMATCH: ("divergent-barrier", None),
}
_USES = {
    Use.READ: "read",
    Use.WRITE: "write",
    Use.READ_AND_ATOMIC: "read and atomic update",
    Use.ATOMIC: "atomic update",
}


def describe(finding: Finding, surroundings: list[str]) -> Report:
    suspicion, locator = Suspicion(finding.suspicion), Locator(finding.place)
    (kind, space), place = _KINDS[suspicion], locator.place()
    use = _USES[Use.READ if suspicion is Suspicion.UNWRITTEN_USED else Use(finding.use)]
    other, other_lines = _other_side(finding, locator)
    lines = [
        f"{kind}: {_headline(finding, locator, use, space)}",
        *surroundings,
        f"in kernel {locator.source_name}",
        f"by work-item {place.work_item}, in work-group {place.group}",
        *stack_lines(place.stack),
        *other_lines,
    ]
    return {
        "kind": kind,
        "space": space,
        "access": space and use,
        "address": space and finding.place.address,
        "kernel": locator.kernel or "",
        "group": place.group,
        "work_item": place.work_item,
        "site": stack_fields(place.stack),
        "other": other,
        "message": "\n  ".join(lines),
    }


def _headline(finding: Finding, locator: Locator, use: str, space: str | None) -> str:
    address, packet = finding.place.address, finding.place.packet
    if not space:
        missed = finding.suspicion == Suspicion.BARRIER_MISSED
        return "this barrier is skipped" if missed else "the waves of a work-group wait at different barriers"
    size = "" if finding.suspicion == Suspicion.UNWRITTEN_USED else f" of {finding.size} byte{'s' * (finding.size > 1)}"
    if space == "global":
        return f"{use}{size} at {address:#x}"
    limit = packet.group_segment_size if space == "group" else locator.private_bytes
    return f"{use}{size} at offset {address - (address >> 31 << 32)} of the {limit} bytes of {space} memory"


def _other_side(finding: Finding, locator: Locator) -> tuple[Report | None, list[str]]:
    other: Report = {}
    if finding.suspicion in (Suspicion.GLOBAL_RACE, Suspicion.GROUP_RACE):
        stack = [] if finding.other_site == UNNUMBERED else locator.stack(-1 - finding.other_site)
        other["access"] = _USES[Use(finding.other_use)]
        if finding.other_is_unknown:
            party = "work-group" if finding.suspicion == Suspicion.GLOBAL_RACE else "wave"
            words = f"and a {other['access']} by another {party}, with nothing to order them"
        elif finding.suspicion == Suspicion.GLOBAL_RACE:
            other["group"] = locator.group(finding.other_party)
            words = f"and a {other['access']} by work-group {other['group']}, with nothing to order them"
        else:
            other["work_item"] = locator.work_item(finding.other_party * finding.wave_lanes)
            words = f"and a {other['access']} by the wave from work-item {other['work_item']}, with no barrier between"
    elif finding.suspicion == Suspicion.BARRIER_MISMATCH:
        stack, other["work_item"] = locator.stack(finding.other_site), locator.work_item(finding.other_party)
        words = f"while work-item {other['work_item']} waits"
    elif finding.suspicion == Suspicion.UNWRITTEN_USED:
        stack, words = locator.stack(finding.other_site), "and the value is used"
    else:
        return None, []
    return other | {"site": stack_fields(stack)}, [words.replace("a atomic", "an atomic"), *stack_lines(stack)]
