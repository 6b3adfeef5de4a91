"""LLVM text that reads and writes a structure's fields, through the pointer named after it: `%launch`, `%slice`."""

import ctypes

Layout = type[ctypes.Structure]


def locate(layout: Layout, name: str, index: int = 0) -> tuple[str, int]:
    """The type and offset of a field, or of one of its elements."""
    kind = next(field[1] for field in layout._fields_ if field[0] == name)
    size = ctypes.sizeof(kind) // getattr(kind, "_length_", 1)
    return f"i{8 * size}", getattr(layout, name).offset + index * size


def read(result: str, layout: Layout, name: str, index: int = 0, *, pointer: bool = False) -> str:
    kind, offset = locate(layout, name, index)
    return f"""{result}.field = getelementptr i8, ptr %{layout.__name__.lower()}, i64 {offset}
        {result} = load {"ptr" if pointer else kind}, ptr {result}.field"""


def write(layout: Layout, name: str, value: object, index: int = 0, *, pointer: bool = False, tag: str = "") -> str:
    """Volatile, since a fault handler may look at any time. A function that writes a field twice gives a `tag`."""
    kind, offset = locate(layout, name, index)
    base = f"%{layout.__name__.lower()}"
    place = f"{base}.{name}{index}.{tag}"
    return f"""{place} = getelementptr i8, ptr {base}, i64 {offset}
        store volatile {"ptr" if pointer else kind} {value}, ptr {place}"""
