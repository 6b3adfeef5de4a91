"""Source lines of code that was built with -g. DWARF is slow to read, so only a report or a debugger asks for them."""

import bisect
import io
import os
from functools import lru_cache
from itertools import pairwise
from typing import Any

from elftools.elf.elffile import ELFFile

from hsapy.compiler.jobs import Site


def with_source_lines(data: bytes, sites: list[Site]) -> list[Site]:
    """A site stays as it is, if the code object does not say where its address comes from."""
    ranges = line_ranges(data)

    def locate(site: Site) -> Site:
        following = bisect.bisect(ranges, site.address, key=lambda each: each[0])
        if not following or site.address >= ranges[following - 1][1]:
            return site
        return ranges[following - 1][2]._replace(text=site.text, address=site.address)

    return [locate(site) for site in sites]


@lru_cache(maxsize=4)
def line_ranges(data: bytes) -> list[tuple[int, int, Site]]:
    """The start, end and source of each stretch of an ELF file's code, in order."""
    ranges = []
    try:
        dwarf = dwarf_of(data)
        for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
            for row, following in pairwise(entry.state for entry in program.get_entries() if entry.state):
                if row.address < following.address and not row.end_sequence:
                    path = file_name(program, row.file)
                    ranges.append((row.address, following.address, Site(file=path, line=row.line, column=row.column)))
    except Exception:  # pyelftools has no one error for damaged input, and the report matters more than the line.
        pass
    return sorted(ranges)


def dwarf_of(data: bytes) -> Any:
    return ELFFile(io.BytesIO(data)).get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)


def file_name(program: Any, number: int) -> str:
    first = int(program.header.version < 5)  # The number of the first file, and of the first folder.
    file = program["file_entry"][number - first]
    folder = program["include_directory"][file.dir_index - first] if file.dir_index else b""
    path: str = os.fsdecode(os.path.join(folder, file.name))
    return path
