"""An AMD code object of version 3 to 6. Each part is read when first asked for."""

from functools import cached_property

from hsapy.compiler import elf
from hsapy.compiler.amdgpu.isa import LONGEST
from hsapy.compiler.amdgpu.objects import descriptor
from hsapy.compiler.amdgpu.objects.descriptor import Descriptor
from hsapy.compiler.amdgpu.objects.targets import Target
from hsapy.tuples import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IMAGE_LIMIT = 1 << 40
SEGMENT_LIMIT = 64

_HSA_ABI = 64
_METADATA_NOTE = 32
_SYMBOL_KINDS = {elf.VARIABLE_SYMBOL: "variable", elf.FUNCTION_SYMBOL: "function"}
_WEAK = 2  # A binding.
_RELATIVE64 = 13
_RELOCATION_FIELDS = {1: (0, 4), 2: (32, 4), 3: (0, 8), 6: (0, 4), _RELATIVE64: (0, 8)}  # Shift and bytes.


class CodeObjectError(ValueError):
    """The bytes are not a code object that can be loaded. The message says why."""


class Symbol(NamedTuple):
    name: str
    kind: str  # "kernel" (a descriptor, named NAME.kd), "variable", "function" or "label".
    address: int
    size: int
    defined: bool
    weak: bool


class Relocation(NamedTuple):
    address: int
    kind: int
    symbol: Symbol | None  # None where the value is relative to the load address.
    addend: int

    @property
    def field(self) -> tuple[int, int]:
        """How far the value is shifted right, and how many of its bytes are then stored."""
        return _RELOCATION_FIELDS[self.kind]

    def patch(self, value: int) -> bytes:
        """What to write at `address`, given where `symbol` (or, without one, the code object) was loaded."""
        shift, size = self.field
        return ((value + self.addend) >> shift & (1 << 8 * size) - 1).to_bytes(size, "little")


def is_code_object(data: bytes) -> bool:
    """Whether `data` begins as a 64-bit ELF file for an AMD GPU."""
    return data[:6] == b"\x7fELF\2\1" and data[18:20] == b"\xe0\0"


class CodeObject:
    """Addresses are the file's own; add the load address. Any part may raise `CodeObjectError`."""

    def __init__(self, data: bytes) -> None:
        if not is_code_object(data):
            raise CodeObjectError("not an AMD GPU code object")
        self.data = data
        self._elf = elf.Elf(data, "the code object", CodeObjectError)
        header = self._elf.header
        self.version = header.abi_version + 2
        if header.abi != _HSA_ABI:
            raise CodeObjectError("the code object was not built for HSA (the triple must be amdgcn-amd-amdhsa)")
        if not 3 <= self.version <= 6:
            raise CodeObjectError(f"the code object has version {self.version}; versions 3 to 6 are supported")
        if header.kind != elf.SHARED_OBJECT:
            raise CodeObjectError("the code object is not linked (link it with `ld.lld -shared`)")
        if header.segment_count > SEGMENT_LIMIT:
            raise CodeObjectError(f"the code object has {header.segment_count} segments; the limit is {SEGMENT_LIMIT}")
        self.target = Target.from_flags(header.flags, self.version)
        self.segments = [segment for segment in self._elf.segments if segment.kind == elf.LOAD_SEGMENT]
        self.image_bytes = max((segment.address + segment.memory_bytes for segment in self.segments), default=0)
        if not 0 < self.image_bytes <= IMAGE_LIMIT:
            raise CodeObjectError(f"the code object's segments span {self.image_bytes} bytes")
        for segment in self.segments:
            self._elf.check_part(segment.offset, segment.file_bytes, "segment")
            if segment.file_bytes > segment.memory_bytes:
                raise CodeObjectError("a segment of the code object is larger in the file than in memory")

    def contents(self, segment: elf.Segment) -> memoryview:
        return memoryview(self.data)[segment.offset : segment.offset + segment.file_bytes]

    def read(self, address: int, size: int) -> bytes:
        """Bytes of the image, before relocation."""
        for segment in self.segments:
            start = address - segment.address
            if 0 <= start <= segment.file_bytes - size:
                return bytes(self.contents(segment)[start : start + size])
        raise CodeObjectError(f"the code object holds no {size} bytes at {address:#x}")

    def fetch(self, address: int) -> bytes:
        """As many bytes as the longest instruction has, or fewer where the code ends."""
        for start, end, offset in self._code_ranges:
            if start <= address < end:
                return self.data[offset + address : offset + min(address + LONGEST, end)]
        return b""

    def is_code(self, address: int) -> bool:
        return address % 4 == 0 and bool(self.fetch(address))

    @cached_property
    def _code_ranges(self) -> list[tuple[int, int, int]]:
        segments = (segment for segment in self.segments if segment.executable)
        return [(each.address, each.address + each.file_bytes, each.offset - each.address) for each in segments]

    @cached_property
    def code_sections(self) -> list[elf.Section]:
        sections = [section for section in self._elf.sections if section.flags & elf.EXECUTABLE]
        self._elf.count_reading(sum(section.size for section in sections))
        return sections

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """What the object exports and imports."""
        return {symbol.name: symbol for symbol in self._dynamic_symbols if symbol.name}

    @cached_property
    def functions(self) -> dict[int, Symbol]:
        """Every function and kernel body by address, with the local ones unless the object was stripped."""
        symbols = self._symbol_table(elf.SYMBOL_SECTION) or self._dynamic_symbols
        return {symbol.address: symbol for symbol in symbols if symbol.kind == "function" and symbol.defined}

    @cached_property
    def relocations(self) -> list[Relocation]:
        return [
            self._relocation(*row)
            for section in self._elf.sections
            if section.kind == elf.RELOCATION_SECTION and section.flags & elf.ALLOCATED
            for row in self._elf.relocations(section)
        ]

    @cached_property
    def pointers(self) -> dict[int, int]:
        """What each pointer from the object into itself first points to, by its own address."""
        return {
            relocation.address: relocation.addend + (relocation.symbol.address if relocation.symbol else 0)
            for relocation in self.relocations
            if relocation.symbol is None or relocation.symbol.defined
        }

    @cached_property
    def fixed_pointers(self) -> dict[int, int]:
        """Those of `pointers` that never change, as in the global offset table."""
        spans = [segment for segment in self._elf.segments if segment.kind == elf.RELRO_SEGMENT]
        return {
            address: target
            for address, target in self.pointers.items()
            if any(0 <= address - span.address < span.file_bytes for span in spans)
        }

    @cached_property
    def kernel_entries(self) -> dict[int, Symbol]:
        """Each kernel's descriptor symbol, by the address of its first instruction."""
        kernels = (symbol for symbol in self.symbols.values() if symbol.kind == "kernel")
        return {symbol.address + self.descriptor(symbol).entry_offset: symbol for symbol in kernels}

    def kernel(self, name: str) -> Symbol:
        """A kernel's descriptor symbol; `name` may lack the ".kd"."""
        for symbol in (self.symbols.get(name), self.symbols.get(f"{name}.kd")):
            if symbol and symbol.kind == "kernel":
                return symbol
        raise CodeObjectError(f"the code object has no kernel {name!r}")

    def descriptor(self, kernel: Symbol) -> Descriptor:
        found = Descriptor.parse(self.read(kernel.address, descriptor.SIZE))
        if (count := len(found.preloaded_arguments)) > descriptor.USER_REGISTER_LIMIT:
            raise CodeObjectError(f"the descriptor {kernel.name!r} is damaged: it preloads {count} registers")
        return found

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The metadata note, or nothing. It is the slowest part to read."""
        import msgpack

        kernels: list[Any] = []
        merged: dict[str, Any] = {}
        # Objects that were linked together bring one each.
        for note in [contents for _, kind, contents in self._elf.notes() if kind == _METADATA_NOTE]:
            try:
                part = msgpack.unpackb(note, unicode_errors="surrogateescape")
                kernels += part.get("amdhsa.kernels", [])
                merged |= part | {"amdhsa.kernels": kernels}
            except (ValueError, TypeError, AttributeError) as error:
                raise CodeObjectError(f"the code object's metadata is damaged: {error}") from None
        return merged

    @cached_property
    def kernel_metadata(self) -> dict[str, dict[str, Any]]:
        """The metadata of each kernel, by the name of its descriptor symbol."""
        try:
            return {kernel[".symbol"]: kernel for kernel in self.metadata.get("amdhsa.kernels", ())}
        except KeyError, TypeError:
            raise CodeObjectError("the code object's metadata has a kernel without a symbol") from None

    @cached_property
    def _dynamic_symbols(self) -> list[Symbol]:
        return self._symbol_table(elf.DYNAMIC_SYMBOL_SECTION)

    def _symbol_table(self, section_kind: int) -> list[Symbol]:
        symbols = []
        for name, type_, binding, section, address, size in self._elf.symbols(section_kind):
            kind = _SYMBOL_KINDS.get(type_, "label")
            if kind != "function" and section and name.endswith(".kd"):
                kind = "kernel"
            symbols.append(Symbol(name, kind, address, size, section != 0, binding == _WEAK))
        return symbols

    def _relocation(self, address: int, kind: int, symbol: int, addend: int) -> Relocation:
        if kind not in _RELOCATION_FIELDS:
            raise CodeObjectError(f"the code object has a relocation of type {kind}, which no loader applies")
        if symbol >= len(self._dynamic_symbols) or address + _RELOCATION_FIELDS[kind][1] > self.image_bytes:
            raise CodeObjectError(f"the code object's relocation at {address:#x} is damaged")
        return Relocation(address, kind, None if kind == _RELATIVE64 else self._dynamic_symbols[symbol], addend)
