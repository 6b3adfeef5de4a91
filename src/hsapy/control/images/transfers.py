"""Import, export, copy and clear. The client copies the rows itself, so the data never crosses the channel."""

from collections.abc import Iterator
from typing import NamedTuple

from ...abi.extensions.images import ImageRegion
from ...abi.hsa.system import Dim3
from ...compiler.images.handles import Triple
from ..agents.topology import Agent
from ..calls import Address, serves
from ..client import Client
from ..errors import require
from .creation import Image, find_image
from .elements import encode_element

_SEED_ELEMENTS = 1024  # How many of a clear's elements are sent. The client copies the rest from them.
_Copy = tuple[int, int, int]  # Destination, source and size.


class _Box(NamedTuple):
    """A region, in memory."""

    start: int
    pitches: Triple


def _triple(dim3: Dim3) -> Triple:
    return dim3.x, dim3.y, dim3.z


def _read_region(client: Client, image: Image, address: int) -> tuple[_Box, Triple]:
    """Programs leave 0 in the range of an axis that the geometry lacks."""
    (region,) = client.read_structs(ImageRegion, address, 1)
    counts = _counts(region.range, image)
    return _box(image, _triple(region.offset), counts), counts


def _counts(range_: Dim3, *images: Image) -> Triple:
    axes = max(image.layout.axes for image in images)
    x, y, z = (count if axis < axes else count or 1 for axis, count in enumerate(_triple(range_)))
    return x, y, z


def _box(image: Image, offsets: Triple, counts: Triple) -> _Box:
    sizes, pitches = image.layout.sizes, image.layout.pitches
    require(all(offset + count <= size for offset, count, size in zip(offsets, counts, sizes, strict=True)))
    return _Box(image.data + sum(offset * pitch for offset, pitch in zip(offsets, pitches, strict=True)), pitches)


def _linear_box(image: Image, start: int, row_pitch: int, slice_pitch: int, counts: Triple) -> _Box:
    """A pitch that is too small stands for the least that fits."""
    element = image.layout.format.element_bytes
    row = max(row_pitch, element * counts[0])
    if image.layout.geometry == "1da":
        row = max(row, slice_pitch)
    return _Box(start, (element, row, max(slice_pitch, row * counts[1])))


def _runs(counts: Triple, *boxes: _Box) -> tuple[int, Iterator[tuple[int, ...]]]:
    """The size of the longest pieces that are contiguous in every box, and the pieces' addresses in each."""
    size, rows, slices = counts[0] * boxes[0].pitches[0], counts[1], counts[2]
    if rows == 1 or all(box.pitches[1] == size for box in boxes):
        size, rows = size * rows, 1
        if all(box.pitches[2] == size for box in boxes):
            size, slices = size * slices, 1

    def starts(box: _Box) -> Iterator[int]:
        _, row_pitch, slice_pitch = box.pitches
        return (box.start + z * slice_pitch + y * row_pitch for z in range(slices) for y in range(rows))

    return size, zip(*map(starts, boxes), strict=True)


def _copy(client: Client, destination: _Box, source: _Box, counts: Triple) -> None:
    if all(counts):
        size, pieces = _runs(counts, destination, source)
        client.call_each(client.functions["hsa_memory_copy"], ((to, from_, size) for to, from_ in pieces))


@serves
def hsa_ext_image_import(
    client: Client, agent: Agent, memory: Address, row_pitch: int, slice_pitch: int, handle: int, region: Address
) -> None:
    image = find_image(agent, handle)
    box, counts = _read_region(client, image, region)
    _copy(client, box, _linear_box(image, memory, row_pitch, slice_pitch, counts), counts)


@serves
def hsa_ext_image_export(
    client: Client, agent: Agent, handle: int, memory: Address, row_pitch: int, slice_pitch: int, region: Address
) -> None:
    image = find_image(agent, handle)
    box, counts = _read_region(client, image, region)
    _copy(client, _linear_box(image, memory, row_pitch, slice_pitch, counts), box, counts)


@serves
def hsa_ext_image_copy(
    client: Client,
    agent: Agent,
    source_handle: int,
    source_offset: Address,
    destination_handle: int,
    destination_offset: Address,
    range_: Address,
) -> None:
    source, destination = find_image(agent, source_handle), find_image(agent, destination_handle)
    require(source.layout.format.element_bytes == destination.layout.format.element_bytes)
    from_, to, extent = (client.read_structs(Dim3, at, 1)[0] for at in (source_offset, destination_offset, range_))
    counts = _counts(extent, source, destination)
    _copy(client, _box(destination, _triple(to), counts), _box(source, _triple(from_), counts), counts)


@serves
def hsa_ext_image_clear(client: Client, agent: Agent, handle: int, value: Address, region: Address) -> None:
    image = find_image(agent, handle)
    box, counts = _read_region(client, image, region)
    if not all(counts):
        return
    format_ = image.layout.format
    size, pieces = _runs(counts, box)
    seed = (encode_element(format_, client.read(value, 4 * format_.components)) * _SEED_ELEMENTS)[:size]

    def copies() -> Iterator[_Copy]:
        filled = len(seed)
        while filled < size:
            yield box.start + filled, box.start, min(filled, size - filled)
            filled *= 2
        yield from ((start, box.start, size) for (start,) in pieces if start != box.start)

    client.write(box.start, seed)
    client.call_each(client.functions["hsa_memory_copy"], copies())
