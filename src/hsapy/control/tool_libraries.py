"""Loads the libraries that HSA_TOOLS_LIB names, and calls their `OnLoad` and `OnUnload`."""

import struct

from .. import settings
from ..abi.api_tables import ROOT_MAJOR
from .calls import serves_concurrently
from .client import Client
from .errors import tell_user

_unloaders: list[int] = []


@serves_concurrently
def hsapy_load_tools(client: Client, tables: int) -> None:
    failed: list[int] = []  # Each tool is told the names of those that failed before it.
    for path in settings.tool_libraries():
        if problem := _load(client, path, tables, failed):
            tell_user(f"the tool {path!r} in HSA_TOOLS_LIB is left out: {problem}")
            failed.append(client.constant(path))


@serves_concurrently
def hsapy_unload_tools(client: Client) -> None:
    while _unloaders:
        client.call(_unloaders.pop())


def _load(client: Client, path: str, tables: int, failed: list[int]) -> str | None:
    library = client.call(client.functions["core_open_tool"], client.constant(path))
    if not library:
        return client.read_string(client.helper("core_tool_error"))
    on_load, on_unload = (
        client.helper("core_tool_function", library, client.constant(name)) for name in ("OnLoad", "OnUnload")
    )
    if on_load:
        names = client.stage(struct.pack(f"{len(failed)}Q", *failed))
        if not client.call(on_load, tables, ROOT_MAJOR, len(failed), names) & 0xFF:
            return "its OnLoad returned false"
    if on_unload:
        _unloaders.append(on_unload)
    return None
