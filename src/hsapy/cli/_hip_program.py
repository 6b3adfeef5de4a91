"""Looks at the device code in a HIP program. HIP itself never shows the runtime code that is for another GPU."""

import mmap
import shutil
import struct

from ..control.agents.targets import TARGETS
from ..control.agents.topology import agents

_HEADER = struct.Struct("<40xQ12xHH")  # Where the sections are listed, their count, and which one holds their names.
_SECTION = struct.Struct("<I20xQQ24x")  # Its name, offset and size.
_DEVICE_CODE = b".hip_fatbin\0"
_SIZE_LIMIT = 32 << 20  # The first source file's code is enough to judge by.


def target_mismatch(program: str) -> str | None:
    """Why no agent can run the program's device code, if it has any and that is so."""
    try:
        device_code = _device_code(shutil.which(program) or "")
    except (OSError, ValueError, IndexError, struct.error):  # It is for the system to say if this can run.
        return None
    if not device_code:
        return None
    from ..compiler.amdgpu.objects import bundles
    from ..compiler.amdgpu.objects.code_object import CodeObjectError

    isas = [agent.target.isa for agent in agents() if agent.runs_kernels]
    try:
        found = bundles.code_objects(device_code, bundle_limit=1)
        if not any(isa in code.target.processors for code in found for isa in isas):
            bundles.suited_to(found, isas[0], TARGETS)
    except CodeObjectError as error:
        return str(error) if isinstance(error, bundles.WrongTarget) else None
    return None


def _device_code(path: str) -> bytes:
    """Read with `struct`, since importing pyelftools would double the command's start-up."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data[:5] != b"\x7fELF\2":
            return b""
        table, count, names_index = _HEADER.unpack_from(data)
        sections = list(_SECTION.iter_unpack(data[table : table + count * _SECTION.size]))
        names = sections[names_index][1]
        for name, offset, size in sections:
            if data[names + name : names + name + len(_DEVICE_CODE)] == _DEVICE_CODE:
                return data[offset : offset + min(size, _SIZE_LIMIT)]
    return b""
