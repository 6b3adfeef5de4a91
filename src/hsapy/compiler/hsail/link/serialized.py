"""The stored form of a finalized program. It holds BRIG, not machine code, so it outlives releases and hosts.

It is a MessagePack map of "format", the fields of `Options`, and "modules", a list of BRIG modules. For the compiler
alone, "guests" may list other stored programs: see `Finalized`.
"""

import hashlib
from collections.abc import Callable, Sequence

import msgpack

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Module
from hsapy.compiler.hsail.brig.names import PROFILES
from hsapy.compiler.hsail.link.controls import is_control
from hsapy.compiler.hsail.link.finalized import ROUNDINGS, Finalized, Options
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.jobs import Source

FORMAT = 1


def serialize(modules: Sequence[bytes], options: Options) -> bytes:
    payload: bytes = msgpack.packb({"format": FORMAT, **options._asdict(), "modules": modules})
    return payload


def is_serialized(data: bytes) -> bool:
    return data.startswith(msgpack.packb("format"), 1)


def stored_modules(payload: bytes) -> list[bytes]:
    return _unpack(payload)[0]


def deserialize(payload: bytes, read: Callable[[bytes], Module]) -> Finalized:
    """`read` decodes each module, and validates it unless the payload is known to be good."""

    def link(modules: list[bytes], options: Options, guests: Sequence[Finalized] = ()) -> Finalized:
        program = Program(options.profile)
        for module in modules:
            program.add(read(module))
        return Finalized(program, options, guests)

    modules, options, guests = _unpack(payload)
    return link(modules, options, [link(*_unpack(guest)[:2]) for guest in guests])


def kernel_sources(finalized: Finalized, payload: bytes) -> dict[str, Source]:
    """By full name. `payload` is the program's stored form."""
    digest = _digest(payload)
    return {name: Source("hsail", payload, digest, name, finalized.options.isa) for name in finalized.kernels}


def with_guests(source: Source, guests: Sequence[bytes]) -> Source:
    """The kernel's `Launch.symbols` must then go on with those of each guest."""
    payload = msgpack.packb({**msgpack.unpackb(source.code), "guests": guests})
    return source._replace(code=payload, digest=_digest(payload))


def _digest(payload: bytes) -> bytes:
    return hashlib.blake2b(payload, digest_size=32).digest()


def _unpack(payload: bytes) -> tuple[list[bytes], Options, list[bytes]]:
    """The modules, the options and the guests."""
    try:
        fields = {"guests": (), **msgpack.unpackb(payload, use_list=False)}
        if (found := fields.pop("format")) != FORMAT:
            raise ValueError(f"its format is {found!r}, and this release knows only {FORMAT}")
        modules, guests = ([bytes(memoryview(each)) for each in fields.pop(name)] for name in ("modules", "guests"))
        return modules, _checked(Options(**fields)), guests
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise HsailError(f"the finalized program cannot be read: {error}") from None


def _checked(options: Options) -> Options:
    if options.wave_size not in (32, 64) or options.profile not in PROFILES or options.rounding not in ROUNDINGS:
        raise ValueError("its wavefront size, profile or rounding mode is unknown")
    if not isinstance(options.isa, str) or not isinstance(options.wave_size, int):
        raise ValueError("its target is unknown")
    if not all(is_control(name, values) for name, values in options.controls.items()):
        raise ValueError("its control directives are damaged")
    return options
