"""Reads what a launch must know of each kernel in an AMD code object or an HSAIL program."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hsapy.api.parameters import Parameter, Signature

if TYPE_CHECKING:
    from hsapy.compiler.amdgpu.objects.code_object import CodeObject
    from hsapy.compiler.hsail.brig.model import Variable
    from hsapy.compiler.hsail.link.finalized import Finalized

_OPENCL_TYPES = {
    **{"char": "i1", "short": "i2", "int": "i4", "long": "i8", "half": "f2", "float": "f4", "double": "f8"},
    **{"uchar": "u1", "ushort": "u2", "uint": "u4", "ulong": "u8"},
}
_MANGLED_TYPES = {
    **{"b": "b1", "c": "i1", "a": "i1", "h": "u1", "s": "i2", "t": "u2", "i": "i4", "j": "u4"},
    **{"l": "i8", "m": "u8", "x": "i8", "y": "u8", "f": "f4", "d": "f8"},
}
_MANGLED_PARAMETER = re.compile(r"(P?)([rVK]*)([a-z]|S\d?_)")
_AMD_KINDS: dict[str, Any] = {
    "global_buffer": "pointer",
    "dynamic_shared_pointer": "group",
    "by_value": "value",
}
# What OpenCL compilers put before an HSAIL kernel's own arguments.
_HSAIL_HIDDEN = {
    **{f"global_offset_{index}": f"hidden_global_offset_{axis}" for index, axis in enumerate("xyz")},
    **dict.fromkeys(("printf_buffer", "vqueue_pointer", "aqlwrap_pointer"), "hidden_none"),
}


def amd_signatures(code: CodeObject) -> Iterator[Signature]:
    for symbol, kernel in code.kernel_metadata.items():
        arguments, name = kernel.get(".args", []), symbol.removesuffix(".kd")
        parameters = [_amd_parameter(index, argument) for index, argument in enumerate(arguments)]
        for index, (dtype, constant) in enumerate(_mangled_types(name)[: len(parameters)]):
            parameters[index] = parameters[index]._replace(dtype=dtype, constant=constant or parameters[index].constant)
        prints = any(parameter.name == "hidden_printf_buffer" for parameter in parameters)
        yield Signature(
            name,
            symbol,
            "",
            tuple(parameters),
            max([kernel[".kernarg_segment_size"], *(each.offset + each.size for each in parameters)]),
            required_group=tuple(kernel.get(".reqd_workgroup_size", ())) or None,
            most_items=min(kernel.get(".max_flat_workgroup_size", 1024), 1024),
            whole_groups=True,
            refusal="it may call printf, which needs the OpenCL runtime; use `hsapy run`" * prints,
        )


def _amd_parameter(index: int, argument: dict[str, Any]) -> Parameter:
    kind, place = argument[".value_kind"], (argument[".offset"], argument[".size"])
    if kind.startswith("hidden_"):
        return Parameter(kind, "hidden", *place)
    read_only = "read_only" in (argument.get(".actual_access"), argument.get(".access"))
    return Parameter(
        argument.get(".name", str(index + 1)),
        _AMD_KINDS.get(kind, "handle"),
        *place,
        dtype=_OPENCL_TYPES.get(argument.get(".type_name", "").rstrip("*0123456789")),
        constant=read_only or argument.get(".is_const", False) or argument.get(".address_space") == "constant",
        alignment=argument.get(".pointee_align", 16),
    )


def plain_name(symbol: str) -> str:
    """A C++ function's own name, if it is in no namespace."""
    found = re.match(r"_ZL?(\d+)", symbol)
    return symbol[found.end() : found.end() + int(found[1])] if found else symbol


def _mangled_types(symbol: str) -> list[tuple[str | None, bool]]:
    """HIP's metadata has no types, but a C++ name has. This reads it up to the first that is not plain."""
    types: list[tuple[str | None, bool]] = []
    earlier: list[tuple[str | None, bool]] = []  # What a substitution may name.
    rest = re.sub(r"^_ZL?\d+", "", symbol).removeprefix(plain_name(symbol))
    while found := _MANGLED_PARAMETER.match(rest):
        (pointer, qualifiers, code), rest = found.groups(), rest[found.end() :]
        dtype, constant = _MANGLED_TYPES.get(code), False
        if code[0] == "S":
            place = int(code[1:-1] or -1) + 1
            dtype, constant = earlier[place] if place < len(earlier) else (None, False)
        elif code == "v" and not pointer:
            break
        types.append((dtype, constant or "K" in qualifiers))
        earlier += [types[-1]] * (bool(qualifiers) + bool(pointer))
    return types


def hsail_signatures(finalized: Finalized) -> Iterator[Signature]:
    for kernel in finalized.kernels.values():
        _, _, layout, controls = finalized.plan(kernel)
        yield Signature(
            kernel.name.removeprefix("&"),
            kernel.name,
            "" if kernel.linkage == "program" else finalized.program.home[kernel].name,
            tuple(_hsail_parameter(each, layout.offsets[each]) for each in kernel.inputs),
            layout.kernarg_bytes,
            required_group=tuple(controls.get("requiredworkgroupsize", ())) or None,
            most_items=min([*controls.get("maxflatworkgroupsize", ()), 1024]),
            whole_groups="requirenopartialworkgroups" in controls,
        )


def _hsail_parameter(variable: Variable, offset: int) -> Parameter:
    name, element = variable.name.removeprefix("%"), variable.type.element.element
    if name.lstrip("_") in _HSAIL_HIDDEN:
        return Parameter(_HSAIL_HIDDEN[name.lstrip("_")], "hidden", offset, variable.size)
    if element.kind not in ("u", "s", "f", "b"):
        return Parameter(name, "handle", offset, variable.size)
    dtype = None if element.kind == "b" else f"{element.kind.replace('s', 'i')}{element.size}"
    is_word = variable.size == element.size == 8 and element.kind != "f"
    return Parameter(name, "word" if is_word else "value", offset, variable.size, dtype)
