"""Starts and ends the libraries that HSA_TOOLS_LIB names. The control process decides what to call."""

from .bridge import ask
from .c import RTLD_NOW, Raw, Struct, api_tables, blank, dlerror, dlopen, dlsym, getenv, reset_api_tables, u64, word
from .tracing import tracer


class Tools(Struct):
    loaded: bool


tools = blank(Tools)


def load_tools() -> None:
    """Once the runtime is up, since tools call it."""
    if getenv(b"HSA_TOOLS_LIB"):
        tools.loaded = tracer.routes_calls = True
        ask(b"hsapy_load_tools", word(api_tables), 0, 0)


def unload_tools() -> None:
    if tools.loaded:
        ask(b"hsapy_unload_tools", 0, 0, 0)
        forget_tools()


def forget_tools() -> None:
    tools.loaded = False
    tracer.routes_calls = tracer.records_calls
    reset_api_tables()


def core_open_tool(path: bytes) -> u64:
    return word(dlopen(path, RTLD_NOW))


def core_tool_function(library: Raw, name: bytes) -> u64:
    return word(dlsym(library, name))


def core_tool_error() -> u64:
    return word(dlerror())
