"""What the loader needs to know of a code object, whatever its format.

A format's reader turns bytes into a `CodeObject`, which holds no address. Loading allocates its segments, and
freezing resolves its references. Readers are listed in `formats.py`.
"""

from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...compiler.jobs import Source
from ...tuples import NamedTuple


class Segment(NamedTuple):
    """A block of memory, of which each load gets its own."""

    size: int
    contents: bytes = b""  # What it starts with; the rest is zero.
    alignment: int = 1
    parts: tuple[tuple[int, memoryview], ...] = ()  # Further contents, each at its offset.


class Place(NamedTuple):
    segment: int  # An index into CodeObject.segments.
    offset: int = 0


# A place in this code object, or the `full_name` of a symbol that any code object of the executable, or the
# client, defines. Refer to a program-allocation variable by name: loads for several agents share the first one's.
Reference = Place | str


class Relocation(NamedTuple):
    """Stores the low `size` bytes of `(target + addend) >> shift` at `place`."""

    place: Place
    target: Reference
    addend: int = 0
    size: int = 8
    shift: int = 0


class Variable(NamedTuple):
    name: str
    place: Place | None  # None for a declaration.
    size: int
    alignment: int
    module: str = ""  # Only for module linkage.
    program_allocation: bool = False
    readonly_segment: bool = False
    constant: bool = False
    internal: bool = False  # It has a name only so that loads can share it. The client is not told of it.


class Kernel(NamedTuple):
    name: str
    source: Source
    symbols: tuple[Reference, ...]  # The addresses that the IR's `symbol` operation indexes.
    kernarg_bytes: int
    kernarg_alignment: int
    group_bytes: int
    private_bytes: int
    wavefront_size: int
    dynamic_stack: bool = False
    least_private_bytes: int = 0  # What a dispatch gets if its packet asks for less. A multiple of 16.
    module: str = ""
    place: Place | None = None  # Of its descriptor, whose address is the kernel object. The loader can make one.
    calls_indirectly: bool = False


class IndirectFunction(NamedTuple):
    name: str
    place: Place  # Its address is the function object.
    module: str = ""
    code: bytes = b""  # These two are as for a kernel of the same code object.
    symbols: tuple[Reference, ...] = ()


Symbol = Variable | Kernel | IndirectFunction


class CodeObject(NamedTuple):
    isa: str  # A target's `isa`, such as "gfx1100".
    symbols: tuple[Symbol, ...]
    segments: tuple[Segment, ...] = ()  # The loader extension reports the first as the loaded image.
    relocations: tuple[Relocation, ...] = ()
    profile: int | None = None  # None suits an executable of either profile.
    rounding: int = DefaultFloatRoundingMode.DEFAULT
    version: str = "1.0"


def is_listed(symbol: Symbol) -> bool:
    return not (isinstance(symbol, Variable) and symbol.internal)


def full_name(name: str, module: str | None) -> str:
    return f"{module}::{name}" if module else name
