"""What the control process asks of the compiler, and what it gets back."""

from hsapy.tuples import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Language = Literal["hsail", "amdgpu", "ir"]
    Tier = Literal["quick", "optimised", "nvidia"]
else:
    Language = Tier = str


class CompileError(Exception):
    """A kernel cannot be compiled. The message names the kernel, the place and the cause."""


class Source(NamedTuple):
    """One kernel of a code object. It holds no address, so it is the same in every process."""

    language: Language
    code: bytes  # A finalized HSAIL program, an AMD ELF code object, or IR text.
    digest: bytes  # Of `code`, taken once for each code object.
    kernel: str
    target: str  # The agent's ISA, such as "gfx1100" or "hsail".
    checked: bool = False  # Whether to add the code of `--check`.
    counted: bool = False  # Whether to add the code of `--profile`.
    described: bool = False  # Whether the optimising tier gives `Binary.elf`.
    keeps_registers: bool = False  # Whether to add the code that fills `Binary.registers`, for core files.


class Shape(NamedTuple):
    """What the optimising tier specialises on."""

    group_size: tuple[int, int, int]
    ragged: bool  # Whether the grid has partial groups.
    # The rest is only for an NVIDIA GPU. See `abi.cuda_launch`.
    private_bytes: int = 0
    kernarg_bytes: int = 0
    resident: bool = False
    group_bytes: int = 0  # The least that a launch has.
    architecture: str = ""  # From "sm_70" up.


class Job(NamedTuple):
    source: Source
    tier: Tier
    shape: Shape | None = None  # The quick tier's code serves every shape.


class Site(NamedTuple):
    """A source instruction."""

    text: str = ""
    address: int = 0  # In the AMD code object or the BRIG code section.
    file: str = ""
    line: int = 0
    column: int = 0
    calls: tuple[int, ...] = ()  # The addresses of the calls that lead here, latest first, as far as they are certain.


class Register(NamedTuple):
    """Where a wave's copy of a source register is."""

    name: str
    bits: int
    uniform: bool
    offset: int

    @property
    def width(self) -> int:
        """The bytes for each lane."""
        return 8 if self.bits == 64 else 4


class Binary(NamedTuple):
    """A compiled kernel, to be run as `hsapy.abi.launch` says.

    A group of n work-items has ceil(n / wave_lanes) waves.
    """

    tier: Tier
    image: bytes  # Free of relocations; map it at a multiple of 64, readable and (unless quick) executable.
    entry: int  # An offset into `image`, or for the quick tier into the routines that all its kernels share.
    wave_lanes: int
    wave_bytes: int
    fixed_bytes: int
    operations: int  # The size of the IR, from which the cost of optimising is estimated.
    sites: tuple[Site, ...]
    # For each whole-wave access of global memory: its site, one lane's bytes, and how far the first lanes' addresses
    # are from `Slice.base`. If they follow each other, none are given.
    spreads: tuple[tuple[int, int, tuple[int, ...]], ...] = ()
    packs_partial_groups: bool = True  # If not, `Slice.item` counts by the shape of a full group.
    elf: bytes = b""  # The object that `image` was linked from, with DWARF, for debuggers.
    written_arguments: int = 0  # See `cpu.optimised.origins`.
    registers: tuple[Register, ...] = ()
    fused: int = 1  # So many neighbouring groups may share a wave, with one row from each.
    names_parties: bool = False  # See `cpu.optimised.parties`.

    @property
    def register_bytes(self) -> int:
        """For each wave."""
        return sum(register.width for register in self.registers) * self.wave_lanes
