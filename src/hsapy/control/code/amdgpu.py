"""Reads AMD code objects, alone or in an offload bundle, for the loader."""

import hashlib

from ...abi.hsa.system import Status
from ...compiler.amdgpu.objects import bundles, code_object
from ...compiler.jobs import Source
from ..agents.targets import TARGETS
from ..errors import HsaError
from .formats import malformed
from .model import CodeObject, Kernel, Place, Relocation, Segment, Symbol, Variable
from .symbols import KERNARG_ALIGNMENT

_IMAGE = Place(0)
# HIP gives a kernel of unknown depth 1 KB, which its own malloc outgrows at -O0. This is what LLVM assumes for one.
_LEAST_STACK = 16384
_LARGEST_ALIGNMENT = 256  # An ELF symbol states none, so a variable reports what its address shows.


def read(image: bytes, isa: str) -> CodeObject:
    """The code in `image` that suits `isa`; with no `isa`, its first code object."""
    try:
        found = bundles.code_objects(image)
        code = bundles.suited_to(found, isa, TARGETS)[0] if isa else found[0]
        isa = isa or code.target.processors[0]
        return CodeObject(isa, _symbols(code, isa), (_segment(code),), _relocations(code), version=f"{code.version}.0")
    except bundles.WrongTarget as error:
        raise HsaError(Status.ERROR_INCOMPATIBLE_ARGUMENTS, str(error)) from None
    except code_object.CodeObjectError as error:
        raise malformed(str(error)) from None


def _segment(code: code_object.CodeObject) -> Segment:
    """Code finds data by its distance, so the whole image is one block."""
    return Segment(code.image_bytes, parts=tuple((each.address, code.contents(each)) for each in code.segments))


def _symbols(code: code_object.CodeObject, isa: str) -> tuple[Symbol, ...]:
    digest = hashlib.sha256(code.data).digest()
    symbols: list[Symbol] = []
    for symbol in code.symbols.values():
        if symbol.kind == "kernel":
            symbols.append(_kernel(code, symbol, Source("amdgpu", code.data, digest, symbol.name, isa)))
        elif symbol.kind == "variable" and symbol.defined:
            symbols.append(_variable(code, symbol))
    return tuple(symbols)


def _kernel(code: code_object.CodeObject, symbol: code_object.Symbol, source: Source) -> Kernel:
    descriptor = code.descriptor(symbol)
    return Kernel(
        symbol.name,
        source,
        symbols=(_IMAGE,),
        kernarg_bytes=descriptor.kernarg_bytes,  # Assembly may leave it 0; clients then read the metadata, as on ROCr.
        kernarg_alignment=KERNARG_ALIGNMENT,
        group_bytes=descriptor.group_bytes,
        private_bytes=descriptor.private_bytes,
        wavefront_size=descriptor.wave_lanes,
        dynamic_stack=descriptor.dynamic_stack,
        least_private_bytes=_LEAST_STACK if descriptor.dynamic_stack else 0,
        place=Place(0, symbol.address),
    )


def _variable(code: code_object.CodeObject, symbol: code_object.Symbol) -> Variable:
    if symbol.address + symbol.size > code.image_bytes:
        raise malformed(f"variable {symbol.name} lies outside the code object")
    holders = (each for each in code.segments if 0 <= symbol.address - each.address < each.memory_bytes)
    constant = not any(each.writable for each in holders)
    aligned = symbol.address | _LARGEST_ALIGNMENT
    return Variable(symbol.name, Place(0, symbol.address), symbol.size, aligned & -aligned, constant=constant)


def _relocations(code: code_object.CodeObject) -> tuple[Relocation, ...]:
    relocations = []
    for relocation in code.relocations:
        symbol, (shift, size) = relocation.symbol, relocation.field
        if symbol and symbol.weak and not symbol.defined:
            continue  # It stays null.
        target = _IMAGE if symbol is None else Place(0, symbol.address) if symbol.defined else symbol.name
        relocations.append(Relocation(Place(0, relocation.address), target, relocation.addend, size, shift))
    return tuple(relocations)
