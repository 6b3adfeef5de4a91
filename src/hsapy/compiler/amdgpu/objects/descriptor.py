"""The 64 bytes that say how a kernel starts."""

import struct

from hsapy.tuples import NamedTuple

_LAYOUT = struct.Struct("<3I4xq20x3I2H4x")
SIZE = _LAYOUT.size
USER_REGISTER_LIMIT = 31  # What the field for their count can hold.

# What a wave may ask for in its first scalar registers, in order, with the registers that each takes.
_USER_INPUTS = (
    ("private_buffer", 4),
    ("packet", 2),
    ("queue", 2),
    ("kernarg", 2),
    ("dispatch_id", 2),
    ("flat_scratch", 2),
    ("private_bytes", 1),
)
_SYSTEM_INPUTS = ("group_x", "group_y", "group_z", "group_info")


class Descriptor(NamedTuple):
    group_bytes: int
    private_bytes: int
    kernarg_bytes: int  # 0 in older objects and in assembly kernels; the metadata then has it.
    entry_offset: int  # From the descriptor to the first instruction.
    resources3: int
    resources1: int
    resources2: int
    properties: int
    preload: int

    @classmethod
    def parse(cls, data: bytes) -> Descriptor:
        return cls(*_LAYOUT.unpack(data))

    @property
    def wave_lanes(self) -> int:
        return 32 if self.properties >> 10 & 1 else 64

    @property
    def dynamic_stack(self) -> bool:
        """Whether the kernel may need more private memory than `private_bytes`."""
        return bool(self.properties >> 11 & 1)

    @property
    def mode(self) -> int:
        """The first value of the wave's MODE register: rounding, denormals, DX10 clamp, IEEE and f16 overflow."""
        bits = self.resources1
        return bits >> 12 & 0xFF | (bits >> 21 & 1) << 8 | (bits >> 23 & 1) << 9 | (bits >> 26 & 1) << 23

    @property
    def vector_granules(self) -> int:
        """How many blocks of vector registers the wave has; the generation says how large they are."""
        return (self.resources1 & 63) + 1

    @property
    def item_dimensions(self) -> int:
        """How many of the work-item's ids the wave starts with."""
        return min(self.resources2 >> 11 & 3, 2) + 1

    @property
    def preloaded_arguments(self) -> range:
        """The kernarg words that follow the user inputs in the scalar registers."""
        first = self.preload >> 7
        return range(first, first + (self.preload & 0x7F))

    @property
    def start_offset(self) -> int:
        """As `entry_offset`, but past the 256 bytes that are there for firmware that cannot preload arguments."""
        return self.entry_offset + 256 * bool(self.preloaded_arguments)

    def scalar_inputs(self) -> dict[str, int]:
        """The first scalar register of each input that the kernel asks for."""
        inputs = {}
        register = 0
        for bit, (name, count) in enumerate(_USER_INPUTS):
            if self.properties >> bit & 1:
                inputs[name] = register
                register += count
        if self.preloaded_arguments:
            inputs["preloaded"] = register
        register = self.resources2 >> 1 & 31
        for bit, name in enumerate(_SYSTEM_INPUTS, 7):
            if self.resources2 >> bit & 1:
                inputs[name] = register
                register += 1
        if self.resources2 & 1:
            inputs["private_offset"] = register
        return inputs
