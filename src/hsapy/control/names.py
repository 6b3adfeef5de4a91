"""A kernel's name as its source spells it."""

from functools import cache


@cache
def source_name(symbol: str) -> str:
    """With a C++ function's parameters, which tell overloads apart."""
    name = symbol.removesuffix(".kd")
    if not name.startswith("_Z"):
        return name
    import ctypes  # Start-up cannot afford it.

    library = ctypes.CDLL("libstdc++.so.6")
    demangle = library["__cxa_demangle"]
    demangle.restype = ctypes.c_char_p  # It is never freed, but is made only once.
    spelled: bytes | None = demangle(name.encode(errors="replace"), None, None, None)
    return spelled.decode(errors="replace").removeprefix("void ") if spelled else name
