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
from hsapy.compiler.hsail.link.finalized import ROUNDINGS, Finalized, Options
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.jobs import Source

FORMAT = 1


def serialize(modules: Sequence[bytes], options: Options) -> bytes:
    payload: bytes = msgpack.packb({"format": FORMAT, **options._asdict(), "modules": modules})
    return payload


def deserialize(payload: bytes, read: Callable[[bytes], Module]) -> Finalized:
    """`read` decodes each module, and validates it unless the payload is known to be good."""
    try:
        fields = msgpack.unpackb(payload, use_list=False)
        if (found := fields.pop("format")) != FORMAT:
            raise ValueError(f"its format is {found}, and this release knows only {FORMAT}")
        modules = [bytes(memoryview(module)) for module in fields.pop("modules")]
        guests = fields.pop("guests", ())
        options = _checked(Options(**fields))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise HsailError(f"the finalized program cannot be read: {error}") from None
    program = Program(options.profile)
    for module in modules:
        program.add(read(module))
    return Finalized(program, options, [deserialize(guest, read) for guest in guests])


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


def _checked(options: Options) -> Options:
    if options.wave_size not in (32, 64) or options.profile not in PROFILES or options.rounding not in ROUNDINGS:
        raise ValueError("its wavefront size, profile or rounding mode is unknown")
    return options
