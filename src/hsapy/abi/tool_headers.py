"""Writes the headers for tools. Unlike AMD's, both are C as well as C++."""

from pathlib import Path

from .amd import interception
from .api_tables import API_TABLES, ROOT_MAJOR, ROOT_STEP, ApiTable
from .headers import Header, header_text
from .interface import FUNCTIONS

_VERSION = "typedef struct ApiTableVersion { uint32_t major_id, minor_id, step_id, reserved; } ApiTableVersion;"


def write_tool_headers(include: Path) -> None:
    versions = Header(preamble=_version_macros())
    tables = Header(
        ("hsa_api_trace_version.h", "hsa_ext_amd.h", "hsa_ext_finalize.h"),
        (interception,),
        f"#define AMD_AQL_FORMAT_INTERCEPT_MARKER {interception.MARKER_FORMAT:#x}\nstruct amd_aql_intercept_marker_s;",
        closing=_structs(),
    )
    for name, header in (("hsa_api_trace_version.h", versions), ("hsa_api_trace.h", tables)):
        (include / "hsa" / name).write_text(header_text(name, header))


def _version_macros() -> str:
    versions = [("HSA", ROOT_MAJOR, ROOT_STEP), *((table.macro, table.major, table.step) for table in API_TABLES)]
    return "\n".join(
        f"#define {macro}_API_TABLE_MAJOR_VERSION {major}\n#define {macro}_API_TABLE_STEP_VERSION {step}"
        for macro, major, step in versions
    )


def _structs() -> str:
    root = _table("HsaApiTable", [f"{table.name} *{table.member}" for table in API_TABLES])
    return "\n\n".join([_VERSION, *(_table(table.name, _pointers(table)) for table in API_TABLES), root])


def _pointers(table: ApiTable) -> list[str]:
    return [
        FUNCTIONS[name].pointer.declare(f"{name}_fn") if name in FUNCTIONS else f"void *{name}_fn"
        for name in table.functions
    ]


def _table(name: str, members: list[str]) -> str:
    body = "".join(f"  {member};\n" for member in ["ApiTableVersion version", *members])
    return f"typedef struct {name} {{\n{body}}} {name};"
