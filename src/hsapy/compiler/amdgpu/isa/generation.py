"""What sets one generation's machine code apart, and the decoder that all share."""

from collections.abc import Callable

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.isa.table import Table, expand

Reader = Callable[[int], Instruction]

_SMALL, _WIDE = "unorm,snorm,uscaled,sscaled,uint,sint", "uint,sint,float"
_BUFFER_FORMATS = f"""
    8_{{{_SMALL}}} 16_{{{_SMALL},float}} 8_8_{{{_SMALL}}} 32_{{{_WIDE}}} 16_16_{{{_SMALL},float}}
    {{10_11_11,11_11_10}}_float 10_10_10_2_{{unorm,snorm,uint,sint}} {{2_10_10_10,8_8_8_8}}_{{{_SMALL}}}
    32_32_{{{_WIDE}}} 16_16_16_16_{{{_SMALL},float}} 32_32_32{{,_32}}_{{{_WIDE}}}
"""


class Generation:
    """The attributes hold RDNA's values."""

    permute_lanes = 32  # How far ds_permute and ds_bpermute reach.
    granule_words = 256  # The registers of one granule, in all lanes together.
    scratch_in_buffers = False  # Whether compilers reach private memory through a buffer resource.
    range_check_in_resource = True  # Otherwise the instruction decides how a buffer's range is checked.
    buffer_format_bits = 6
    row_share_name = "row_share"

    def __init__(self, tables: dict[str, Table], formats: dict[str, Reader], wait_counters: dict[str, int]) -> None:
        """`formats` has a reader for the leading bits of each encoding; the longest match wins.

        A reader raises KeyError for an unknown opcode. `wait_counters` has the bits of each field of s_waitcnt.
        """
        self.tables = tables
        self.wait_counters = wait_counters
        self._readers: dict[int, Reader] = {}
        for prefix in sorted(formats, key=len):
            first, last = (int(prefix.ljust(9, fill), 2) for fill in "01")
            self._readers.update(dict.fromkeys(range(first, last + 1), formats[prefix]))
        self._one_word: dict[int, Instruction] = {}

    def buffer_formats(self) -> dict[int, str]:
        """The name of each data format, by its number in a resource. Widths are listed from the last component."""
        return dict(enumerate((name for pattern in _BUFFER_FORMATS.split() for name in expand(pattern)), 1))

    def decode(self, data: bytes) -> Instruction | None:
        """The instruction that `data` begins with, unless it is unknown or cut short."""
        bits = int.from_bytes(data, "little")
        word = bits & 0xFFFFFFFF
        instruction = self._one_word.get(word)
        if instruction is None:
            try:
                instruction = self._readers[word >> 23](bits)
            except KeyError:
                return None
            if instruction.encoding == "SOPP":  # Waits and hints are a third of all code, and few are distinct.
                self._one_word[word] = instruction
        return instruction if instruction.size <= len(data) else None
