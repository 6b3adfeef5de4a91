"""Looks at the device code in a HIP or OpenMP program. Neither shows the runtime code that is for another GPU."""

import mmap
import os
import re
import struct

from ..compiler import elf
from ..control.agents.targets import TARGETS
from ..control.agents.topology import agents, find_isa, is_agent_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..compiler.amdgpu.objects.code_object import CodeObject

_HIP_SECTION = ".hip_fatbin"
_OPENMP_SECTION = ".llvm.offloading"
_DYNAMIC_SECTION, _DYNAMIC_NAMES = ".dynamic", ".dynstr"
_DYNAMIC_ENTRY = struct.Struct("<QQ")
_NEEDED, _RPATH, _RUNPATH = 1, 15, 29
_AMD_ELF = re.compile(rb"\x7fELF\x02\x01\x01\x40")
_SIZE_LIMIT = 32 << 20  # The first source file's code is enough to judge by.


def device_code(program: str) -> list[CodeObject]:
    """The code objects that the program carries, or else the first of its libraries, as far as that can be told."""
    try:
        sections = _sections(path := _path_of(program))
        in_libraries = (_code_in(_sections(library)) for library in _own_libraries(path, sections))
        return _code_in(sections) or next(filter(None, in_libraries), [])
    except OSError, ValueError, struct.error:  # It is for the system to say if this can run.
        return []


def agent_for(carried: list[CodeObject]) -> str | None:
    """The name of the first target that runs some of the code, with the features that the code needs."""
    for target in TARGETS:
        for code in carried:
            name = str(code.target._replace(processor=target))
            if target in code.target.processors and is_agent_name(name):
                return name
    return None


def target_mismatch(carried: list[CodeObject]) -> str | None:
    """Why no agent can run the code, if there is any and that is so."""
    isas = [agent.isa for agent in agents() if agent.isa]
    needed = filter(None, (find_isa(str(code.target)) for code in carried))
    if not carried or any(isa.runs(code) for code in needed for isa in isas):
        return None
    from ..compiler.amdgpu.objects import bundles

    try:
        suited = bundles.suited_to(carried, isas[0].processor, TARGETS)
    except bundles.WrongTarget as error:
        return str(error)
    built_for, ours = suited[0].target, ":".join((isas[0].processor, *isas[0].features))
    return f"the code was built for {built_for}, but the agent is {ours}: run with --agent {agent_for(suited)}"


def _path_of(program: str) -> str:
    if "/" in program:
        return program if os.path.isfile(program) else ""
    import shutil

    return shutil.which(program) or ""


def _sections(path: str) -> dict[str, bytes]:
    """Those of interest."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data[: len(elf.IDENTITY)] != elf.IDENTITY:
            return {}
        program = elf.Elf(data)
        return {
            name: program.part(section.offset, min(section.size, _SIZE_LIMIT), name)
            for name, section in program.named_sections()
            if name in (_HIP_SECTION, _OPENMP_SECTION, _DYNAMIC_SECTION, _DYNAMIC_NAMES)
        }


def _own_libraries(program: str, sections: dict[str, bytes]) -> list[str]:
    """Those that it links to and finds by LD_LIBRARY_PATH or its own search path, as in a build folder."""
    entries = list(_DYNAMIC_ENTRY.iter_unpack(sections.get(_DYNAMIC_SECTION, b"")))
    names = sections.get(_DYNAMIC_NAMES, b"")

    def texts(wanted: int) -> list[str]:
        return [os.fsdecode(names[start : names.index(0, start)]) for tag, start in entries if tag == wanted]

    search = ":".join((*texts(_RPATH), os.environ.get("LD_LIBRARY_PATH", ""), *texts(_RUNPATH)))
    origin = os.path.dirname(os.path.realpath(program))
    folders = [each.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", origin) for each in search.split(":") if each]
    places = ((os.path.join(folder, name) for folder in folders) for name in texts(_NEEDED))
    return [path for paths in places if (path := next(filter(os.path.isfile, paths), None))]


def _code_in(sections: dict[str, bytes]) -> list[CodeObject]:
    if _HIP_SECTION not in sections and _OPENMP_SECTION not in sections:
        return []
    from ..compiler.amdgpu.objects import bundles, code_object

    if _HIP_SECTION in sections:
        return bundles.code_objects(sections[_HIP_SECTION], bundle_limit=1)
    section = sections[_OPENMP_SECTION]
    return [code_object.CodeObject(section[found.start() :]) for found in _AMD_ELF.finditer(section)]
