"""Looks at the device code in a HIP or OpenMP program. Neither shows the runtime code that is for another GPU."""

from __future__ import annotations

import mmap
import os
import re
import struct

from ..control.agents.targets import TARGETS
from ..control.agents.topology import agents, is_agent_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..compiler.amdgpu.objects.code_object import CodeObject

_HEADER = struct.Struct("<40xQ12xHH")  # Where the sections are listed, their count, and which one holds their names.
_SECTION = struct.Struct("<I20xQQ24x")  # Its name, offset and size.
_HIP_SECTION = b".hip_fatbin\0"
_OPENMP_SECTION = b".llvm.offloading\0"
_AMD_ELF = re.compile(rb"\x7fELF\x02\x01\x01\x40")
_SIZE_LIMIT = 32 << 20  # The first source file's code is enough to judge by.


def device_code(program: str) -> list[CodeObject]:
    """The code objects that the program carries, as far as that can be told."""
    try:
        name, section = _device_section(_path_of(program))
    except (OSError, ValueError, IndexError, struct.error):  # It is for the system to say if this can run.
        return []
    if not section:
        return []
    from ..compiler.amdgpu.objects import bundles, code_object

    try:
        if name == _HIP_SECTION:
            return bundles.code_objects(section, bundle_limit=1)
        return [code_object.CodeObject(section[found.start() :]) for found in _AMD_ELF.finditer(section)]
    except code_object.CodeObjectError:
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
    isas = [agent.target.isa for agent in agents() if agent.runs_kernels]
    if not carried or any(isa in code.target.processors for code in carried for isa in isas):
        return None
    from ..compiler.amdgpu.objects import bundles

    try:
        bundles.suited_to(carried, isas[0], TARGETS)
    except bundles.WrongTarget as error:
        return str(error)
    return None


def _path_of(program: str) -> str:
    if "/" in program:
        return program if os.path.isfile(program) else ""
    import shutil

    return shutil.which(program) or ""


def _device_section(path: str) -> tuple[bytes, bytes]:
    """Its name and contents. Read with `struct`, since importing pyelftools would double the command's start-up."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data[:5] != b"\x7fELF\2":
            return b"", b""
        table, count, names_index = _HEADER.unpack_from(data)
        sections = list(_SECTION.iter_unpack(data[table : table + count * _SECTION.size]))
        names = sections[names_index][1]
        for name, offset, size in sections:
            for wanted in (_HIP_SECTION, _OPENMP_SECTION):
                if data[names + name : names + name + len(wanted)] == wanted:
                    return wanted, data[offset : offset + min(size, _SIZE_LIMIT)]
    return b"", b""
