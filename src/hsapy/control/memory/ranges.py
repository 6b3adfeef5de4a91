"""Ranges of addresses, and a table that finds them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator


class Range:
    __slots__ = ("size", "start")

    def __init__(self, start: int, size: int) -> None:
        self.start = start
        self.size = size

    @property
    def end(self) -> int:
        return self.start + self.size


TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Generic, TypeVar

    _Range = TypeVar("_Range", bound=Range)
else:  # Start-up cannot afford to import `typing`.
    _Range = Range

    class Generic:
        __class_getitem__ = classmethod(type(list[int]))


class RangeTable(Generic[_Range]):
    """Ranges that do not overlap, in order."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._ranges: list[_Range] = []

    def __iter__(self) -> Iterator[_Range]:
        return iter(self._ranges.copy())

    def add(self, new: _Range) -> None:
        index = bisect_left(self._starts, new.start)
        self._ranges.insert(index, new)
        self._starts.insert(index, new.start)

    def remove(self, old: _Range) -> None:
        index = bisect_left(self._starts, old.start)
        del self._starts[index], self._ranges[index]

    def clear(self) -> None:
        self._starts.clear()
        self._ranges.clear()

    def containing(self, address: int) -> _Range | None:
        found = self.overlapping(address, address + 1)
        return found[0] if found else None

    def overlapping(self, start: int, end: int) -> list[_Range]:
        first = max(bisect_right(self._starts, start) - 1, 0)
        return [each for each in self._ranges[first : bisect_left(self._starts, end)] if each.end > start]

    def gap_around(self, address: int) -> tuple[int, int]:
        """The start and end of the free space that holds `address`."""
        after = bisect_right(self._starts, address)
        return self._ranges[after - 1].end if after else 0, self._starts[after] if after < len(self._starts) else 2**64

    def nearest(self, address: int) -> _Range | None:
        after = bisect_right(self._starts, address)
        neighbours = self._ranges[max(after - 1, 0) : after + 1]
        return min(neighbours, key=lambda each: max(each.start - address, address - each.end), default=None)
