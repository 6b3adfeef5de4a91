"""Which findings are new, across all the processes of one run, and which the user has suppressed."""

import hashlib
import json
import os
from fnmatch import fnmatchcase
from typing import Any

from ... import settings
from ..names import source_name

Report = dict[str, Any]

KINDS = (
    "out-of-bounds",
    "use-after-free",
    "host-memory",
    "uninitialised",
    "race",
    "divergent-barrier",
)
_seen: set[str] = set()


def read_suppressions() -> list[tuple[str, str, str]]:
    """Patterns for the kind, the kernel and `file:line`. Raises `SettingError`."""
    path, rules = settings.suppressions(), []
    if not path:
        return []
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = [line.split(maxsplit=2) for line in file.read().splitlines()]
    except (OSError, UnicodeError) as error:
        raise settings.SettingError(settings.SUPPRESSIONS_VARIABLE, f"a readable UTF-8 file ({error})") from None
    for number, words in enumerate(lines, 1):
        if words and not words[0].startswith("#"):
            if not any(fnmatchcase(kind, words[0]) for kind in KINDS):
                expected = f"a file whose line {number} starts with one of {', '.join(KINDS)}, or *"
                raise settings.SettingError(settings.SUPPRESSIONS_VARIABLE, expected)
            kind, kernel, place = (*words, "*", "*")[:3]
            rules.append((kind, kernel, place.rstrip()))
    return rules


def _sites(report: Report) -> list[dict[str, Any]]:
    """Those of both sides, and their callers."""
    sides = (report["site"], (report["other"] or {}).get("site"))
    return [site for side in sides if side for site in (side, *side["callers"])]


def is_suppressed(report: Report) -> bool:
    places = [f"{site['file']}:{site['line']}" for site in _sites(report)] or [""]
    spelled = source_name(report["kernel"])
    names = (report["kernel"], spelled, spelled.partition("(")[0])
    return any(
        fnmatchcase(report["kind"], kind)
        and any(fnmatchcase(name, kernel) for name in names)
        and any(fnmatchcase(place, pattern) or fnmatchcase(place, f"*/{pattern}") for place in places)
        for kind, kernel, pattern in read_suppressions()
    )


def key_of(report: Report) -> str:
    """A finding is its kind, its kernel and its source lines, or else its instructions."""
    places = sorted({(site["file"], site["line"], 0 if site["line"] else site["address"]) for site in _sites(report)})
    return hashlib.sha256(ascii((report["kind"], report["space"], report["kernel"], places)).encode()).hexdigest()


def record(report: Report) -> bool:
    """Gives whether it is new."""
    key = key_of(report)
    if key in _seen:
        return False
    _seen.add(key)
    if folder := settings.findings_folder():
        draft = os.path.join(folder, f"{key}.{os.getpid()}")
        try:
            with open(draft, "w") as file:
                json.dump(report, file)
            os.link(draft, os.path.join(folder, f"{key}.json"))  # Whole or not at all, and only if it is the first.
        except FileExistsError:
            return False
        except OSError:  # The run that made the folder is over; the finding is still shown.
            pass
    return True


def collect(folder: str) -> list[Report]:
    """What all processes have recorded, oldest first."""
    paths = [entry.path for entry in os.scandir(folder) if entry.name.endswith(".json")]
    reports = []
    for path in sorted(paths, key=os.path.getmtime):
        with open(path) as file:
            reports.append(json.load(file))
    return reports
