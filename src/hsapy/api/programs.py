"""Kernels from files: HSAIL, BRIG, AMD code objects and OpenCL C."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from hsapy.abi.hsa.system import Profile
from hsapy.api import agents, signatures
from hsapy.api.agents import Agent
from hsapy.api.executables import Code, Executable
from hsapy.api.loaded_kernels import LoadedKernel
from hsapy.api.parameters import Signature
from hsapy.compiler.jobs import CompileError
from hsapy.control.code import formats


class _Loaded(NamedTuple):
    executable: Executable
    signatures: dict[str, Signature]
    codes: dict[str, Code]


class Program(Mapping[str, LoadedKernel]):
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
            except AttributeError, KeyError, TypeError:
                raise CompileError(f"{self.path}: the code object's metadata is damaged") from None
        from hsapy.compiler.hsail.link.single import finalize_file

        finalized, payload = finalize_file(data, self.path, agent.isa, agent.wave_size)
        profile = Profile.FULL if finalized.options.profile == "full" else Profile.BASE
        return formats.wrap("hsail", payload), profile, list(signatures.hsail_signatures(finalized))

    def __getitem__(self, name: str) -> LoadedKernel:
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


def load(
    source: str | os.PathLike[str] | bytes, agent: Agent | str | None = None, *, options: Sequence[str] = ()
) -> Program:
    """Load a file, or the bytes of one. A name that ends in `.cl` is OpenCL C, for which `options` go to clang."""
    return Program(source, agent, options.split() if isinstance(options, str) else options)
