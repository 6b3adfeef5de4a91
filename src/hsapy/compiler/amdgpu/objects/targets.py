"""The processor that a code object was built for, and the agents that can run it."""

from hsapy.tuples import NamedTuple

# EF_AMDGPU_MACH in an ELF header, counted from 0x20. A dash marks a reserved value.
_MACHINES = """
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a
    940 1100 1013 1150 1103 1036 1101 1102 1200 - 1151 941 942 - 1201 950
    - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic - - - - - 9-4-generic
"""
_PROCESSORS = {number: f"gfx{name}" for number, name in enumerate(_MACHINES.split(), 0x20) if name != "-"}

_FAMILIES = {
    "gfx11-generic": ("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"),
    "gfx9-4-generic": ("gfx942", "gfx940", "gfx941", "gfx950"),
}
_SETTINGS = {2: False, 3: True}  # Of a feature; 0 is "not supported" and 1 is "either".


class Target(NamedTuple):
    """A processor, and each feature that the code needs on (True) or off (False)."""

    processor: str
    sramecc: bool | None = None
    xnack: bool | None = None

    @classmethod
    def from_flags(cls, flags: int, version: int) -> Target:
        processor = _PROCESSORS.get(flags & 0xFF, f"processor {flags & 0xFF:#x}")
        if version == 3:  # One bit for each feature, which cannot tell "off" from "not supported".
            return cls(processor, bool(flags & 0x200) or None, bool(flags & 0x100) or None)
        return cls(processor, _SETTINGS.get(flags >> 10 & 3), _SETTINGS.get(flags >> 8 & 3))

    @property
    def processors(self) -> tuple[str, ...]:
        """Those that can run the code; a generic target has several."""
        return _FAMILIES.get(self.processor, (self.processor,))

    def __str__(self) -> str:
        features = (("sramecc", self.sramecc), ("xnack", self.xnack))
        return self.processor + "".join(f":{name}{'-+'[on]}" for name, on in features if on is not None)
