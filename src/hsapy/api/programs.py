"""Kernels from files: HSAIL, BRIG, AMD code objects and OpenCL C."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from hsapy.abi.hsa.system import Profile
from hsapy.api import agents, forms, signatures
from hsapy.api.agents import Agent
from hsapy.api.executables import Code, Executable
from hsapy.api.forms import native
from hsapy.api.library import Resource
from hsapy.api.parameters import GroupMemory, Parameter, Signature, bind
from hsapy.compiler.jobs import CompileError
from hsapy.control.code import formats

_GROUP_ALIGNMENT = 16


class _Loaded(NamedTuple):
    executable: Executable
    signatures: dict[str, Signature]
    codes: dict[str, Code]


class Program(Mapping[str, "LoadedKernel"]):
    """The kernels of a file, by name. It is loaded for another agent when first launched there."""

    def __init__(
        self, source: str | os.PathLike[str] | bytes, agent: Agent | str | None, options: Sequence[str]
    ) -> None:
        self.path = "<bytes>" if isinstance(source, bytes) else os.fspath(source)
        if not isinstance(source, bytes):
            with open(source, "rb") as file:
                source = file.read()
        self.agent = agents.agent(agent)
        self._data, self._options = source, options
        self._loaded: dict[Agent, _Loaded] = {}
        self._state = {"open": True}  # Watched by the kernels' forms.
        self._kernels = {name: LoadedKernel(self, name) for name in self.on(self.agent).signatures}

    def on(self, agent: Agent) -> _Loaded:
        if not self._state["open"]:
            raise ValueError("the program is closed")
        if agent not in self._loaded:
            if not agent.runs_kernels:
                raise ValueError("the host runs no kernels")
            image, profile, found = self._build(agent)
            self._loaded[agent] = _Loaded(Executable(agent, image, profile), {each.name: each for each in found}, {})
        return self._loaded[agent]

    def _build(self, agent: Agent) -> tuple[bytes, int, list[Signature]]:
        data = self._data
        if self.path.lower().endswith(".cl"):
            from hsapy.api.opencl import compile_opencl

            data = compile_opencl(self.path, agent.isa, self._options)
        elif self._options:
            raise TypeError("only OpenCL C takes compiler options")
        if formats.is_machine_code(data):
            from hsapy.compiler.amdgpu.objects import bundles, code_object

            try:
                code = bundles.code_objects_for(data, agent.isa)[0]
                return bytes(code.data), Profile.FULL, list(signatures.amd_signatures(code))
            except code_object.CodeObjectError as error:
                raise CompileError(f"{self.path}: {error}") from None
            except (AttributeError, KeyError, TypeError):
                raise CompileError(f"{self.path}: the code object's metadata is damaged") from None
        from hsapy.compiler.hsail.link.single import finalize_file

        finalized, payload = finalize_file(data, self.path, agent.isa, agent.wave_size)
        profile = Profile.FULL if finalized.options.profile == "full" else Profile.BASE
        return formats.wrap("hsail", payload), profile, list(signatures.hsail_signatures(finalized))

    def __getitem__(self, name: str) -> "LoadedKernel":
        """The name may lack HSAIL's `&`, AMD's `.kd`, or C++'s mangling."""
        bare = name.removeprefix("&").removesuffix(".kd")
        spellings = bare, f"__OpenCL_{bare}_kernel"
        found = [bare] if bare in self._kernels else [key for key in self if signatures.plain_name(key) in spellings]
        if len(found) != 1:
            raise KeyError(f"{self.path} has {len(found) or 'no'} kernels named {name}; it has {', '.join(self)}")
        return self._kernels[found[0]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def variable(self, name: str, dtype: Any = "u1", agent: Agent | str | None = None) -> Any:
        """A global variable's memory. An HSAIL name has its `&`, and `&module::` too unless it is `prog`."""
        from hsapy.api.memory import bytes_at

        executable = self.on(self.agent if agent is None else agents.agent(agent)).executable
        module, _, name = name.rpartition("::")
        return bytes_at(*executable.variable(name, module), executable).view(dtype)

    def close(self) -> None:
        """Unload it, once the launches that use it have ended."""
        self._state["open"] = False
        self._loaded.clear()
        for kernel in self._kernels.values():
            kernel._recent = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<hsapy.Program {self.path}: {', '.join(self)}>"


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


def load(
    source: str | os.PathLike[str] | bytes, agent: Agent | str | None = None, *, options: Sequence[str] = ()
) -> Program:
    """Load a file, or the bytes of one. A name that ends in `.cl` is OpenCL C, for which `options` go to clang."""
    return Program(source, agent, options.split() if isinstance(options, str) else options)
