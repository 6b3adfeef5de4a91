"""What sets one generation's machine code apart, and the decoder that all share."""

from collections.abc import Callable

from hsapy.compiler.amdgpu.isa.instruction import Instruction

Reader = Callable[[int], Instruction]
LONGEST = 12  # Bytes in an instruction.


class Generation:
    """The attributes hold RDNA's values."""

    permute_lanes = 32  # How far ds_permute and ds_bpermute reach.
    granule_words = 256  # The registers of one granule, in all lanes together.

    def __init__(self, formats: dict[str, Reader], wait_counters: dict[str, int]) -> None:
        """`formats` has a reader for the leading bits of each encoding; the longest match wins.

        A reader raises KeyError for an unknown opcode. `wait_counters` has the bits of each field of s_waitcnt.
        """
        self.wait_counters = wait_counters
        self._readers: dict[int, Reader] = {}
        for prefix in sorted(formats, key=len):
            first, last = (int(prefix.ljust(9, fill), 2) for fill in "01")
            self._readers.update(dict.fromkeys(range(first, last + 1), formats[prefix]))
        self._one_word: dict[int, Instruction] = {}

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
