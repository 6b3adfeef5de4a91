"""A finalized HSAIL program, as the loader sees it."""

from functools import partial

from ...compiler.hsail.brig import model as brig
from ...compiler.hsail.brig.errors import HsailError
from ...compiler.hsail.brig.names import PROFILES
from ...compiler.hsail.link.finalized import ROUNDINGS, Finalized
from ...compiler.hsail.link.initialisers import initial_bytes
from ...compiler.hsail.link.layout import alignment_of, round_up
from ...compiler.hsail.link.serialized import deserialize, kernel_sources
from ...compiler.hsail.link.usage import is_global
from ...compiler.hsail.load import load_module
from ...compiler.jobs import Source
from ..images.initialisers import Initialisers
from .formats import malformed
from .model import CodeObject, IndirectFunction, Kernel, Place, Reference, Segment, Symbol, Variable, full_name

_FUNCTION_BYTES = 8  # An indirect function takes up room only so that its handle is unique.


def read(payload: bytes) -> CodeObject:
    try:
        return describe(deserialize(payload, load_module), payload)
    except HsailError as error:
        raise malformed(str(error)) from None


def describe(finalized: Finalized, payload: bytes) -> CodeObject:
    program, options = finalized.program, finalized.options
    images = Initialisers()
    segment, places = _lay_out(finalized, images)
    internal = _function_variables(finalized, places)
    names = {symbol: full_name(variable.name, variable.module) for symbol, variable in internal.items()}
    table = tuple(names.get(symbol) or program.full_name(symbol) for symbol in finalized.slots)
    sources = kernel_sources(finalized, payload)
    symbols: list[Symbol] = list(internal.values())
    for symbol in program.symbols():
        module = "" if symbol.linkage == "program" else program.home[symbol].name
        if isinstance(symbol, brig.Variable) and is_global(symbol):
            symbols.append(_variable(symbol, places.get(symbol), module))
        elif symbol in places:
            symbols.append(IndirectFunction(symbol.name, places[symbol], module, payload, table))
        elif source := sources.get(program.full_name(symbol)):
            symbols.append(_kernel(finalized, source, table, module))
    profile = PROFILES.index(options.profile)
    rounding = ROUNDINGS.index("near" if options.rounding == "default" else options.rounding)
    segments, relocations = (segment, *images.segments), tuple(images.relocations)
    return CodeObject(options.isa, tuple(symbols), segments, relocations, profile=profile, rounding=rounding)


def _lay_out(finalized: Finalized, images: Initialisers) -> tuple[Segment, dict[brig.Symbol, Place]]:
    """Initialised variables come first, so that the others are never written."""
    places: dict[brig.Symbol, Place] = {}
    contents, end, strictest = bytearray(), 0, 1
    defined = [symbol for symbol in finalized.slots if symbol.is_definition]
    for symbol in sorted(defined, key=lambda symbol: not (isinstance(symbol, brig.Variable) and symbol.init)):
        variable = symbol if isinstance(symbol, brig.Variable) else None
        size, alignment = (variable.size, alignment_of(variable)) if variable else (_FUNCTION_BYTES, _FUNCTION_BYTES)
        start = round_up(end, alignment)
        places[symbol], end, strictest = Place(0, start), start + size, max(strictest, alignment)
        if variable and variable.init:
            make_handle = partial(images.make_handle, places[symbol])
            contents += bytes(start - len(contents)) + initial_bytes(variable, make_handle)
    return Segment(end, bytes(contents), strictest), places


def _function_variables(finalized: Finalized, places: dict[brig.Symbol, Place]) -> dict[brig.Symbol, Variable]:
    found: dict[brig.Symbol, Variable] = {}
    for function, usage in finalized.usage.items():
        scope = full_name(function.name, finalized.program.home[function].name)
        for symbol in usage.declared:
            if isinstance(symbol, brig.Variable) and symbol in places:
                found[symbol] = _variable(symbol, places[symbol], scope)._replace(internal=True)
    return found


def _variable(variable: brig.Variable, place: Place | None, module: str) -> Variable:
    return Variable(
        variable.name,
        place,
        variable.size,
        alignment_of(variable),
        module,
        program_allocation=variable.allocation == "program",
        readonly_segment=variable.segment == "readonly",
        constant=variable.is_const,
    )


def _kernel(finalized: Finalized, source: Source, table: tuple[Reference, ...], module: str) -> Kernel:
    kernel, _, layout, _ = finalized.plan(finalized.kernels[source.kernel])
    return Kernel(
        kernel.name,
        source,
        table,
        kernarg_bytes=layout.kernarg_bytes,
        kernarg_alignment=layout.kernarg.alignment,
        group_bytes=layout.group_bytes,
        private_bytes=layout.private_bytes,
        wavefront_size=finalized.options.wave_size,
        dynamic_stack=layout.has_stack,
        module=module,
        calls_indirectly=layout.calls_indirectly,
    )
