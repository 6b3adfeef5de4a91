"""The functions that exist only inside kernels. Calling one from ordinary Python is an error."""

from collections.abc import Callable
from typing import Any, Literal

WAVE_SIZE = 32

Index = int | tuple[int, ...]


def _outside() -> RuntimeError:
    return RuntimeError("this function works only inside a kernel; decorate its caller with @hsapy.kernel")


def global_id(dimension: int = 0) -> int:
    """The work-item's position in the grid."""
    raise _outside()


def local_id(dimension: int = 0) -> int:
    """The work-item's position in its group."""
    raise _outside()


def group_id(dimension: int = 0) -> int:
    """The group's position in the grid."""
    raise _outside()


def grid_size(dimension: int = 0) -> int:
    """The number of work-items."""
    raise _outside()


def group_size(dimension: int = 0) -> int:
    """The number of work-items in a whole group. The last group may have fewer."""
    raise _outside()


def group_count(dimension: int = 0) -> int:
    """The number of groups."""
    raise _outside()


def group_array(shape: Index, dtype: Any) -> Any:
    """An uninitialised array that the work-items of a group share. The shape is constant."""
    raise _outside()


def private_array(shape: Index, dtype: Any) -> Any:
    """An uninitialised array for each work-item. The shape is constant."""
    raise _outside()


def barrier() -> None:
    """Wait for the rest of the group, and see what it wrote."""
    raise _outside()


def fence(scope: Literal["group", "agent", "system"] = "system") -> None:
    """Order the accesses before this against those after it."""
    raise _outside()


def fma(x: Any, y: Any, z: Any) -> Any:
    """`x * y + z` of floats, rounded once. Kernels never fuse unless asked to."""
    raise _outside()


def _atomic(name: str, effect: str) -> Callable[[Any, Index, Any], Any]:
    def atomic(array: Any, index: Index, value: Any) -> Any:
        raise _outside()

    atomic.__name__ = atomic.__qualname__ = f"atomic_{name}"
    atomic.__doc__ = f"Indivisibly set `array[index]` to {effect}, and return the old value."
    return atomic


atomic_add = _atomic("add", "`old + value`")
atomic_sub = _atomic("sub", "`old - value`")
atomic_min = _atomic("min", "`min(old, value)`")
atomic_max = _atomic("max", "`max(old, value)`")
atomic_and = _atomic("and", "`old & value`")
atomic_or = _atomic("or", "`old | value`")
atomic_xor = _atomic("xor", "`old ^ value`")
atomic_exchange = _atomic("exchange", "`value`")


def atomic_cas(array: Any, index: Index, expected: Any, value: Any) -> Any:
    """Indivisibly store `value` if the element has the bits of `expected`, and return the old value."""
    raise _outside()


def atomic_load(array: Any, index: Index) -> Any:
    """Read an element that others may be writing. A loop around this lets them run."""
    raise _outside()


def atomic_store(array: Any, index: Index, value: Any) -> None:
    """Write an element that others may be reading."""
    raise _outside()


def lane_id() -> int:
    """The work-item's position in its wave of `WAVE_SIZE`."""
    raise _outside()


def wave_ballot(condition: object) -> int:
    """A bit for each lane that is here and whose condition holds."""
    raise _outside()


def wave_any(condition: object) -> bool:
    """Whether the condition holds in any lane that is here."""
    raise _outside()


def wave_all(condition: object) -> bool:
    """Whether the condition holds in every lane that is here."""
    raise _outside()


def wave_shuffle[T](value: T, lane: int) -> T:
    """The value that another lane has. That lane must be here too."""
    raise _outside()


def wave_first[T](value: T) -> T:
    """The value of the lowest lane that is here."""
    raise _outside()


def wave_sum[T](value: T) -> T:
    """The sum over the lanes that are here."""
    raise _outside()


def wave_prefix_sum[T](value: T) -> T:
    """The sum over the lanes that are here, up to and including this one."""
    raise _outside()


def wave_min[T](value: T) -> T:
    """The least value in the lanes that are here."""
    raise _outside()


def wave_max[T](value: T) -> T:
    """The greatest value in the lanes that are here."""
    raise _outside()
