"""Code objects, loaded for an agent."""

import os
from typing import NamedTuple

from hsapy.abi.hsa import executables as abi
from hsapy.abi.hsa.agents import DefaultFloatRoundingMode
from hsapy.abi.hsa.system import Profile
from hsapy.api.agents import Agent
from hsapy.api.library import Hold, call, get

_STACK_BYTES = 16384  # For each work-item of a kernel that recurses or calls through pointers.


class Code(NamedTuple):
    executable: Executable
    kernel_object: int
    group_bytes: int
    private_bytes: int


class Executable(Hold):
    def __init__(self, agent: Agent, image: bytes, profile: int = Profile.FULL) -> None:
        handle = get(abi.hsa_executable_create_alt, profile, DefaultFloatRoundingMode.DEFAULT, None)
        super().__init__(handle, _destroy, handle, image)
        self.agent = agent
        reader = get(abi.hsa_code_object_reader_create_from_memory, image, len(image))
        try:
            call(abi.hsa_executable_load_agent_code_object, handle, agent.handle, reader, None, None)
            call(abi.hsa_executable_freeze, handle, None)
        finally:
            call(abi.hsa_code_object_reader_destroy, reader)

    def _symbol(self, name: str, module: str) -> int:
        where = os.fsencode(module) or None, os.fsencode(name)
        return int(get(abi.hsa_executable_get_symbol, self.handle, *where, self.agent.handle, 0))

    def code(self, name: str, module: str = "") -> Code:
        symbol, info = self._symbol(name, module), abi.ExecutableSymbolInfo
        kernel_object, group_bytes, private_bytes, has_stack = (
            get(abi.hsa_executable_symbol_get_info, symbol, attribute, layout=layout)
            for attribute, layout in (
                (info.KERNEL_OBJECT, "Q"),
                (info.KERNEL_GROUP_SEGMENT_SIZE, "I"),
                (info.KERNEL_PRIVATE_SEGMENT_SIZE, "I"),
                (info.KERNEL_DYNAMIC_CALLSTACK, "?"),
            )
        )
        return Code(self, kernel_object, group_bytes, private_bytes + has_stack * _STACK_BYTES)

    def variable(self, name: str, module: str = "") -> tuple[int, int]:
        """Its address and size."""
        symbol, info = self._symbol(name, module), abi.ExecutableSymbolInfo
        address = get(abi.hsa_executable_symbol_get_info, symbol, info.VARIABLE_ADDRESS)
        return address, get(abi.hsa_executable_symbol_get_info, symbol, info.VARIABLE_SIZE, layout="I")


def _destroy(handle: int, _image: bytes) -> None:
    """The image lasts as long as the executable, since tools may read it."""
    call(abi.hsa_executable_destroy, handle)
