"""Objects that the client names by handle. A handle is only ever looked up, and is never given out twice."""

import itertools

from .errors import HsaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Self

_handles = itertools.count(0x4853_0000_0000_0100, 0x10)  # Not addresses, so a client that follows one faults at once.
_live: dict[int, Resource] = {}


class Resource:
    invalid: ClassVar[int]  # The status for a handle that names no live object of this class.
    permanent: ClassVar[bool] = False  # Whether the handle outlasts hsa_shut_down.

    def __init__(self) -> None:
        self.handle = next(_handles)
        _live[self.handle] = self

    def retire(self) -> None:
        _live.pop(self.handle, None)

    @classmethod
    def find(cls, handle: int, invalid: int | None = None) -> Self:
        found = _live.get(handle)
        if not isinstance(found, cls):
            raise HsaError(cls.invalid if invalid is None else invalid)
        return found

    @classmethod
    def live(cls) -> list[Self]:
        return [resource for resource in list(_live.values()) if isinstance(resource, cls)]


def retire_all() -> None:
    for resource in Resource.live():
        if not resource.permanent:
            resource.retire()
