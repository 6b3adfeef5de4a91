"""The table that every file of this package adds its instructions to."""

from collections.abc import Callable
from functools import cache

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.isa.table import expand
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value

Handler = Callable[[Wave, Instruction], None]
Compute = Callable[..., Value]  # From a wave and the values of the sources to the result.

HANDLERS: dict[str, Handler] = {}
_FAMILIES: dict[str, Handler] = {}


def names(patterns: str) -> list[str]:
    return [name for pattern in patterns.split() for name in expand(pattern)]


def handles(patterns: str) -> Callable[[Handler], Handler]:
    """Register a function that reads and writes the instruction's operands itself."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names(patterns), handler))
        return handler

    return register


def handles_family(prefixes: str) -> Callable[[Handler], Handler]:
    """As `handles`, for each instruction that begins with one of these words and has no handler of its own."""

    def register(handler: Handler) -> Handler:
        _FAMILIES.update({f"{prefix}_": handler for prefix in prefixes.split()})
        return handler

    return register


@cache
def handler_of(meaning: str) -> Handler | None:
    return HANDLERS.get(meaning) or next((each for key, each in _FAMILIES.items() if meaning.startswith(key)), None)
