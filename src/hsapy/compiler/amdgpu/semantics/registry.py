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


def handles_family(prefix: str) -> Callable[[Handler], Handler]:
    """As `handles`, for each memory instruction that begins so and has no handler of its own."""
    return lambda handler: _FAMILIES.setdefault(f"{prefix}_", handler)


@cache
def handler_of(meaning: str) -> Handler | None:
    return HANDLERS.get(meaning) or next((each for key, each in _FAMILIES.items() if meaning.startswith(key)), None)
