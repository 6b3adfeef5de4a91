"""Connects C functions to their handlers, and takes the steps that all calls share.

A handler has its C function's name, and takes the `Client` and then the C arguments, less any at the end that it
ignores. It returns None for success, or a number for the call to return; it fails by raising `HsaError`. Each
parameter's annotation says how its argument is checked:

    int              the bits as they came
    Signed           a signed 32-bit number
    Address, Size    not null, not zero
    str, str | None  a C string, which only the second allows to be null
    an abi `Enum`    one of its values
    a `Resource`     a handle of a live one
"""

import _thread

from ..abi.hsa.system import Status
from ..abi.model import Enum
from .client import Client, turn
from .errors import HsaError, require, tell_user
from .resources import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Signed(int): ...


class Address(int): ...


class Size(int): ...


class Handler:
    def __init__(self, function: Callable[..., int | None], takes_turn: bool) -> None:
        self._function = function
        self._takes_turn = takes_turn
        annotations = [kind for name, kind in function.__annotations__.items() if name != "return"]
        self._converters = [_converter(kind) for kind in annotations[1:]]

    def __call__(self, client: Client, arguments: list[int]) -> int:
        client.has_turn = self._takes_turn
        try:
            if not self._takes_turn:
                return self._run(client, arguments)
            with turn:
                return self._run(client, arguments)
        except HsaError as error:
            if error.cause:
                tell_user(f"{self._function.__name__}: {error.cause}")
            return error.status
        except (MemoryError, OSError) as error:
            tell_user(f"{self._function.__name__}: {error or 'out of memory'}")
            return Status.ERROR_OUT_OF_RESOURCES

    def _run(self, client: Client, arguments: list[int]) -> int:
        checked = [convert(client, bits) for convert, bits in zip(self._converters, arguments, strict=False)]
        return self._function(client, *checked) or Status.SUCCESS


HANDLERS: dict[str, Handler] = {}
importing = _thread.allocate_lock()  # Held while a module adds to HANDLERS, and so is not yet whole.
SHUT_DOWN_STEPS: list[Callable[[Client], int | None]] = []


def serves[F: Callable[..., int | None]](function: F) -> F:
    """Make `function` the handler of the C function of its name. Such handlers run one at a time."""
    HANDLERS[function.__name__] = Handler(function, takes_turn=True)
    return function


def serves_concurrently[F: Callable[..., int | None]](function: F) -> F:
    """As `serves`, for a handler that may wait long, and so looks after its own locking."""
    HANDLERS[function.__name__] = Handler(function, takes_turn=False)
    return function


def on_shut_down[F: Callable[..., int | None]](function: F) -> F:
    """Have the last `hsa_shut_down` call `function(client)`, before the steps of the modules that its own imports."""
    SHUT_DOWN_STEPS.insert(0, function)
    return function


def _converter(kind: object) -> Callable[[Client, int], object]:
    if isinstance(kind, type) and issubclass(kind, Resource):
        return lambda _, handle: kind.find(handle)
    if isinstance(kind, type) and issubclass(kind, Enum):
        values = set(kind.members().values())
        return lambda client, bits: _member(_signed(client, bits), values)
    return _PLAIN_CONVERTERS[kind]


def _member(value: int, values: set[int]) -> int:
    require(value in values)
    return value


def _signed(_: Client, bits: int) -> int:
    return (bits + 2**31) % 2**32 - 2**31


def _not_zero(_: Client, bits: int) -> int:
    require(bits)
    return bits


_PLAIN_CONVERTERS: dict[object, Callable[[Client, int], object]] = {
    int: lambda _, bits: bits,
    Signed: _signed,
    Address: _not_zero,
    Size: _not_zero,
    str: lambda client, address: client.read_string(_not_zero(client, address)),
    str | None: lambda client, address: client.read_string(address) if address else None,
}
