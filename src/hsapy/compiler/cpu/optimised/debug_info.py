"""Adds a kernel's name and source lines to its LLVM text, from which LLVM writes DWARF."""

import os
from collections.abc import Sequence

from hsapy.compiler.jobs import Site

SITE_COMMENT = "; site "  # With a number, it comes before the code for that site.
SUBPROGRAM = "!dbg !0"


def with_locations(lines: list[str], name: str, sites: Sequence[Site]) -> tuple[list[str], list[str]]:
    """The lines of a function that is marked with SUBPROGRAM, and the metadata that they refer to."""
    first = next((site for site in sites if site.line), Site(file=name))
    located, site = [], first
    for line in "\n".join(lines).split("\n"):
        if line.startswith(SITE_COMMENT):
            site = sites[int(line.removeprefix(SITE_COMMENT))]
        elif line and not line.endswith(":"):
            scope = f"!DILexicalBlockFile(scope: !0, file: {_file(site)}, discriminator: 0)" if site.line else "!0"
            located.append(f"{line}, !dbg !DILocation(line: {site.line}, scope: {scope})")
        else:
            located.append(line)
    return located, [
        f"!0 = distinct !DISubprogram(name: {_string(name)}, file: {_file(first)}, line: {first.line}, "
        f"scopeLine: {first.line}, type: !DISubroutineType(types: !{{null}}), spFlags: DISPFlagDefinition, unit: !1)",
        f"!1 = distinct !DICompileUnit(language: DW_LANG_C, file: {_file(first)}, emissionKind: FullDebug)",
        '!2 = !{i32 2, !"Debug Info Version", i32 3}',
        '!3 = !{i32 2, !"Dwarf Version", i32 4}',
        "!llvm.dbg.cu = !{!1}",
        "!llvm.module.flags = !{!2, !3}",
    ]


def _file(site: Site) -> str:
    return f'!DIFile(filename: {_string(site.file or "unknown")}, directory: "")'


def _string(text: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in os.fsencode(text)) + '"'
