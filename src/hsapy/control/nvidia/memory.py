"""The GPU's own memory, and the pinning that lets it reach the host's."""

import itertools
import struct

from ...abi.cuda_driver import DEVICE_GRANULE, REGISTER_MAPPED, REGISTER_READ_ONLY, CudaResult
from ...abi.hsa.system import AccessPermission, Status
from ..client import Client
from ..errors import HsaError
from ..linux import PAGE, round_up
from ..memory.ranges import Range, RangeTable
from . import driver

# The driver's descriptions of pinned memory on the first GPU, and of that GPU's access to it.
_PROPERTIES = struct.pack("=4I16x", 1, 0, 1, 0)
_ACCESS = struct.Struct("=3I")
_ACCESS_FLAGS = {AccessPermission.NONE: 0, AccessPermission.RO: 1, AccessPermission.WO: 3, AccessPermission.RW: 3}


class _Run(Range):
    """Pages that were registered together. The driver takes no page twice, so overlapping pins share runs."""

    __slots__ = ("borrowed", "users")

    def __init__(self, start: int, size: int, borrowed: bool) -> None:
        super().__init__(start, size)
        self.borrowed = borrowed  # It is not ours to unregister.
        self.users = 0


_runs: RangeTable[_Run] = RangeTable()
_bases: dict[int, int] = {}  # The driver's address for each allocation.


class Pin:
    """While it lasts, the GPU reaches these bytes at their own addresses."""

    def __init__(self, client: Client, start: int, size: int) -> None:
        self._runs: list[_Run] = []
        first, end = start - start % PAGE, round_up(start + size, PAGE)
        # A page shared with a neighbour is a run of its own, so that the neighbour never keeps the others pinned.
        cuts = sorted({first, min(round_up(start, PAGE), end), max((start + size) // PAGE * PAGE, first), end})
        try:
            for low, high in itertools.pairwise(cuts):
                self._cover(client, low, high)
        except HsaError:
            self.release(client)
            raise

    def _cover(self, client: Client, start: int, end: int) -> None:
        while start < end:
            run = _runs.containing(start) or _register(client, start, min(_runs.gap_around(start)[1], end))
            run.users += 1
            self._runs.append(run)
            start = run.end

    def release(self, client: Client) -> None:
        while self._runs:
            run = self._runs.pop()
            run.users -= 1
            if not run.users:
                _runs.remove(run)
                if not run.borrowed:
                    driver.attempt(client, "cuMemHostUnregister", run.start)


def _register(client: Client, start: int, end: int) -> _Run:
    for flags in (REGISTER_MAPPED, REGISTER_MAPPED | REGISTER_READ_ONLY):
        result = driver.attempt(client, "cuMemHostRegister_v2", start, end - start, flags)
        if result in (0, CudaResult.HOST_MEMORY_ALREADY_REGISTERED):
            break
    else:
        if not client.helper("core_cuda_lost"):  # A lost GPU must not stop the other agents.
            raise driver.CudaError("cuMemHostRegister", result)
    run = _Run(start, end - start, borrowed=bool(result))
    _runs.add(run)
    return run


def allocate(client: Client, size: int) -> int:
    """The driver aligns only to 256 bytes."""
    base = driver.get(client, "cuMemAlloc_v2", size + PAGE)
    _bases[round_up(base, PAGE)] = base
    return round_up(base, PAGE)


def free(client: Client, start: int) -> None:
    driver.attempt(client, "cuMemFree_v2", _bases.pop(start))


def reserve(client: Client, size: int, alignment: int, wish: int) -> int:
    """Device memory can be mapped only into addresses that the driver has reserved."""
    size, wish = round_up(size, DEVICE_GRANULE), wish * (wish % DEVICE_GRANULE == 0)
    return driver.get(client, "cuMemAddressReserve", size, max(alignment, DEVICE_GRANULE), wish, 0)


def unreserve(client: Client, start: int, size: int) -> None:
    driver.attempt(client, "cuMemAddressFree", start, round_up(size, DEVICE_GRANULE))


def create_physical(client: Client, size: int) -> int:
    return driver.get(client, "cuMemCreate", size, client.stage(_PROPERTIES, 64), 0)


def release_physical(client: Client, handle: int) -> None:
    driver.attempt(client, "cuMemRelease", handle)


def map_physical(client: Client, start: int, size: int, offset: int, handle: int) -> None:
    if offset or start % DEVICE_GRANULE or size % DEVICE_GRANULE:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT, "an NVIDIA GPU maps multiples of 2 MiB, from offset 0")
    driver.call(client, "cuMemMap", start, size, 0, handle, 0)


def unmap(client: Client, start: int, size: int) -> None:
    driver.attempt(client, "cuMemUnmap", start, size)


def permit(client: Client, start: int, size: int, permission: int) -> None:
    driver.call(client, "cuMemSetAccess", start, size, client.stage(_ACCESS.pack(1, 0, _ACCESS_FLAGS[permission])), 1)
