"""Launches of a kernel that came from a file: its arguments, the hidden ones too, and its shape."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hsapy.api import forms
from hsapy.api.agents import Agent
from hsapy.api.forms import native
from hsapy.api.library import Resource
from hsapy.api.parameters import GroupMemory, Parameter, Signature, bind
from hsapy.compiler.jobs import CompileError

if TYPE_CHECKING:
    from hsapy.api.programs import Program

_GROUP_ALIGNMENT = 16


class LoadedKernel(forms.Launchable):
    """Besides `grid` and `group`, a launch takes the global `offset`, and bytes of dynamic `group_memory`."""

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.name = name

    @property
    def parameters(self) -> list[Parameter]:
        return _explicit(self.program.on(self.program.agent).signatures[self.name])

    def __repr__(self) -> str:
        return f"<hsapy kernel {self.name}({', '.join(each.name for each in self.parameters)}) of {self.program.path}>"

    def prepare(
        self, agent: Agent, arguments: tuple[Any, ...], grid: Any, group: Any, **options: Any
    ) -> forms.Prepared:
        loaded = self.program.on(agent)
        signature = loaded.signatures[self.name]
        _check_call(signature, arguments, options)
        if self.name not in loaded.codes:
            loaded.codes[self.name] = loaded.executable.code(signature.symbol, signature.module)
        code = loaded.codes[self.name]
        offset = forms.extent(options.get("offset", 0), "offset", 0, 2**63)
        (group_end,) = forms.extent(options.get("group_memory", 0), "group_memory", 0, 2**31)
        group_end += code.group_bytes
        kernarg, values, slots = bytearray(signature.kernarg_bytes), [], []
        for parameter, given in zip(_explicit(signature), arguments, strict=True):
            try:
                if isinstance(given, GroupMemory) and parameter.size == 4:
                    group_end += -group_end % max(parameter.alignment, _GROUP_ALIGNMENT)
                    value, slot = group_end.to_bytes(4, "little"), None
                    group_end += forms.extent(given.size, "its size", 0, 2**31)[0]
                elif parameter.kind == "group":
                    raise TypeError("must be hsapy.GroupMemory(size)")
                else:
                    value, slot = bind(parameter, given)
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"argument {parameter.name} of {self.name}() {error}") from None
            if slot is None:
                kernarg[parameter.offset : parameter.offset + parameter.size] = value
            else:
                values.append(value)
                slots.append(slot)

        def template(grid: Any, group: Any) -> bytes:
            shape, dynamic = _geometry(signature, grid, group), group_end - code.group_bytes
            packet = forms.packet(code, shape, dynamic)
            return packet and packet + _with_hidden(kernarg, signature, shape, offset, dynamic)

        form = forms.make_form(agent, slots, (), [(self.program._state, "open", True)], template)
        start = template(grid, group)
        packed = start and form.pack(tuple(values), start)
        assert packed is not None
        keep = code, values, arguments, [each.hold() for each in arguments if isinstance(each, Resource)]
        return forms.Prepared(
            self.name, packed, keep, (), form if forms.same(values, arguments) and not options else None, values
        )


def _explicit(signature: Signature) -> list[Parameter]:
    return [parameter for parameter in signature.parameters if parameter.kind != "hidden"]


def _check_call(signature: Signature, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    names = [parameter.name for parameter in _explicit(signature)]
    if unknown := options.keys() - {"offset", "group_memory"}:
        raise TypeError(f"{signature.name}() takes its arguments by position, and has no option {min(unknown)!r}")
    if len(arguments) != len(names):
        raise TypeError(f"{signature.name}() takes {len(names)} arguments ({', '.join(names)}), not {len(arguments)}")
    if signature.refusal or signature.kernarg_bytes > native.KERNARG_LIMIT:
        cause = signature.refusal or f"its arguments take over {native.KERNARG_LIMIT} bytes"
        raise CompileError(f"{signature.name}() cannot be launched from Python: {cause}")
    if "offset" in options and not any(each.name == "hidden_global_offset_x" for each in signature.parameters):
        raise TypeError(f"{signature.name}() has no hidden arguments for an offset")


def _geometry(signature: Signature, grid: Any, group: Any) -> forms.Geometry:
    required = signature.required_group
    shape = forms.geometry(
        grid, required if group is None else group, most=signature.most_items, whole_groups=signature.whole_groups
    )
    if required and shape.group != required:
        raise ValueError(f"{signature.name}() requires a group of {required}, not {group!r}")
    return shape


def _with_hidden(
    kernarg: bytearray, signature: Signature, shape: forms.Geometry, offset: Sequence[int], dynamic: int
) -> bytes:
    values = {"hidden_grid_dims": shape.dimensions, "hidden_dynamic_lds_size": dynamic}
    for axis, size, group, start in zip("xyz", shape.grid, shape.group, (*offset, 0, 0), strict=False):
        values[f"hidden_block_count_{axis}"], values[f"hidden_remainder_{axis}"] = divmod(size, group)
        values[f"hidden_group_size_{axis}"], values[f"hidden_global_offset_{axis}"] = group, start
    filled = bytearray(kernarg)
    for name, kind, place, size, *_ in signature.parameters:
        if kind == "hidden":
            filled[place : place + size] = values.get(name, 0).to_bytes(size, "little")
    return bytes(filled)
