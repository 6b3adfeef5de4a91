"""The calls that led to an instruction of code that was built with -g, be they real or inlined."""

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from elftools.dwarf.descriptions import describe_form_class
from elftools.dwarf.ranges import BaseAddressEntry

from hsapy.compiler.amdgpu.objects.lines import dwarf_of, file_name, with_source_lines
from hsapy.compiler.jobs import Site

_TOOLCHAIN = re.compile(r"/include/(hip|c\+\+)/|/lib/clang/|device-libs")


def source_stack(data: bytes, site: Site) -> list[Site]:
    """The site's own line, and then each caller's. It starts outside the toolchain's headers, if it can."""
    frames = []
    for frame in with_source_lines(data, [site, *(Site(address=call) for call in site.calls)]):
        inlined = [call for start, end, call in _inlined_calls(data) if start <= frame.address < end]
        frames += [frame, *reversed(inlined)]
    frames = [frame for frame in frames if frame.line]
    first = next((index for index, frame in enumerate(frames) if not _TOOLCHAIN.search(frame.file)), 0)
    own, *callers = frames[first:] or [site]
    return [own._replace(text=site.text, address=site.address), *callers]


@lru_cache(maxsize=4)
def _inlined_calls(data: bytes) -> list[tuple[int, int, Site]]:
    """The start and end of each stretch of inlined code, and its call. A stretch comes before those inside it."""
    calls = []
    with contextlib.suppress(Exception):  # As for lines.
        dwarf = dwarf_of(data)
        for unit in dwarf.iter_CUs():
            program = dwarf.line_program_for_CU(unit)
            for entry in unit.iter_DIEs():
                if entry.tag == "DW_TAG_inlined_subroutine" and "DW_AT_call_line" in entry.attributes:
                    file, line, column = (_value(entry, f"DW_AT_call_{name}") for name in ("file", "line", "column"))
                    call = Site(file=file_name(program, file), line=line, column=column)
                    calls += [(start, end, call) for start, end in _stretches(entry)]
    return calls


def _value(entry: Any, name: str) -> int:
    return int(entry.attributes[name].value) if name in entry.attributes else 0


def _stretches(entry: Any) -> Iterator[tuple[int, int]]:
    if high := entry.attributes.get("DW_AT_high_pc"):
        low = _value(entry, "DW_AT_low_pc")
        yield low, high.value + low * (describe_form_class(high.form) != "address")
    elif "DW_AT_ranges" in entry.attributes:
        base = _value(entry.cu.get_top_DIE(), "DW_AT_low_pc")
        for part in entry.dwarfinfo.range_lists().get_range_list_at_offset(_value(entry, "DW_AT_ranges"), entry.cu):
            if isinstance(part, BaseAddressEntry):
                base = part.base_address
            else:
                origin = 0 if part.is_absolute else base
                yield origin + part.begin_offset, origin + part.end_offset
