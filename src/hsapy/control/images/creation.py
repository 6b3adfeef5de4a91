"""Making and destroying images. Every legal format has every capability; the opaque layout is dense."""

from ...abi.extensions.images import (
    ImageCapability,
    ImageDataInfo,
    ImageDataLayout,
    ImageDescriptor,
    ImageFormat,
    ImageGeometry,
    ImageStatus,
)
from ...abi.hsa.system import AccessPermission, Status
from ...compiler.hsail.brig import names
from ...compiler.images.formats import Format
from ...compiler.images.handles import Layout
from ..agents.attributes import agent_attributes
from ..agents.topology import Agent
from ..answers import reply, u32
from ..calls import Address, on_shut_down, serves
from ..client import Client
from ..errors import HsaError, require
from .limits import size_attributes

_CAPABILITIES = sum(ImageCapability.members().values())
_ADDRESS_SPACE = 2**48


class Image:
    def __init__(self, layout: Layout, data: int) -> None:
        self.layout = layout
        self.data = data


# Kernels read what these handles hold, so they cannot be those of a `Resource`.
_images: dict[tuple[Agent, int], Image] = {}


def find_image(agent: Agent, handle: int) -> Image:
    require((agent, handle) in _images)
    return _images[agent, handle]


@on_shut_down
def _forget_images(client: Client) -> None:
    for _, handle in _images:
        client.helper("core_free", handle)
    _images.clear()


def _supported_format(agent: Agent, geometry: int, given: ImageFormat) -> Format | None:
    known = given.channel_order < len(names.CHANNEL_ORDERS) and given.channel_type < len(names.CHANNEL_TYPES)
    if not (known and agent.has_images):
        return None
    format_ = Format(names.CHANNEL_ORDERS[given.channel_order], names.CHANNEL_TYPES[given.channel_type])
    return format_ if format_.is_legal(names.GEOMETRIES[geometry]) else None


def _dense_layout(client: Client, agent: Agent, descriptor: int, access: int) -> Layout:
    (given,) = client.read_structs(ImageDescriptor, descriptor, 1)
    require(access != AccessPermission.NONE and given.geometry in range(len(names.GEOMETRIES)))
    format_ = _supported_format(agent, given.geometry, given.format)
    if format_ is None:
        raise HsaError(ImageStatus.IMAGE_FORMAT_UNSUPPORTED)
    sizes = {"width": given.width, "height": given.height, "depth": given.depth, "array": given.array_size}
    layout = Layout.dense(names.GEOMETRIES[given.geometry], format_, **sizes)
    require(layout.is_within_limits, ImageStatus.IMAGE_SIZE_UNSUPPORTED)
    return layout


def _with_pitches(layout: Layout, kind: int, row: int, slice_: int) -> Layout:
    """A pitch of 0 asks for the least."""
    require(kind == ImageDataLayout.LINEAR)
    element, least_row, _ = layout.pitches
    axes = names.IMAGE_AXES[layout.geometry]
    row = row or least_row
    least_slice = row * (layout.sizes[1] if "height" in axes else 1)
    has_slices = axes[-1] in ("depth", "array")
    valid_slice = not slice_ or (has_slices and slice_ >= least_slice and slice_ % row == 0)
    slice_ = slice_ or least_slice
    pitches = (element, slice_, slice_ * layout.sizes[1]) if layout.geometry == "1da" else (element, row, slice_)
    layout = layout._replace(pitches=pitches)
    valid = row >= least_row and row % element == 0 and valid_slice and layout.data_bytes < _ADDRESS_SPACE
    require(valid, ImageStatus.IMAGE_PITCH_UNSUPPORTED)
    return layout


def _alignment(layout: Layout) -> int:
    element = layout.format.element_bytes
    return element & -element


def _report(client: Client, layout: Layout, info: int) -> None:
    client.write(info, bytes(ImageDataInfo(size=layout.data_bytes, alignment=_alignment(layout))))


def _create(client: Client, agent: Agent, layout: Layout, data: int, result: int) -> None:
    require(data % _alignment(layout) == 0)
    descriptor = layout.descriptor(data)
    handle = client.helper("core_allocate", len(descriptor))
    require(handle, Status.ERROR_OUT_OF_RESOURCES)
    _images[agent, handle] = Image(layout, data)
    client.write(handle, descriptor)
    client.write_word(result, handle)


@serves
def hsa_ext_image_get_capability(
    client: Client, agent: Agent, geometry: ImageGeometry, format_: Address, capabilities: Address
) -> None:
    supported = _supported_format(agent, geometry, client.read_structs(ImageFormat, format_, 1)[0])
    client.write(capabilities, u32(_CAPABILITIES if supported else ImageCapability.NOT_SUPPORTED))


@serves
def hsa_ext_image_get_capability_with_layout(
    client: Client, agent: Agent, geometry: ImageGeometry, format_: Address, kind: int, capabilities: Address
) -> None:
    require(kind == ImageDataLayout.LINEAR)
    hsa_ext_image_get_capability(client, agent, geometry, format_, capabilities)


@serves
def hsa_ext_image_data_get_info(
    client: Client, agent: Agent, descriptor: Address, access: AccessPermission, info: Address
) -> None:
    _report(client, _dense_layout(client, agent, descriptor, access), info)


@serves
def hsa_ext_image_data_get_info_with_layout(
    client: Client,
    agent: Agent,
    descriptor: Address,
    access: AccessPermission,
    kind: int,
    row_pitch: int,
    slice_pitch: int,
    info: Address,
) -> None:
    _report(client, _with_pitches(_dense_layout(client, agent, descriptor, access), kind, row_pitch, slice_pitch), info)


@serves
def hsa_ext_image_create(
    client: Client, agent: Agent, descriptor: Address, data: Address, access: AccessPermission, image: Address
) -> None:
    _create(client, agent, _dense_layout(client, agent, descriptor, access), data, image)


@serves
def hsa_ext_image_create_with_layout(
    client: Client,
    agent: Agent,
    descriptor: Address,
    data: Address,
    access: AccessPermission,
    kind: int,
    row_pitch: int,
    slice_pitch: int,
    image: Address,
) -> None:
    layout = _with_pitches(_dense_layout(client, agent, descriptor, access), kind, row_pitch, slice_pitch)
    _create(client, agent, layout, data, image)


@serves
def hsa_ext_image_destroy(client: Client, agent: Agent, image: int) -> None:
    require(_images.pop((agent, image), None))
    client.helper("core_free", image)


@serves
def hsa_amd_image_create(client: Client, agent: Agent) -> None:
    raise HsaError(ImageStatus.IMAGE_FORMAT_UNSUPPORTED, "AMD's tiled layouts are not supported")


@serves
def hsa_amd_image_get_info_max_dim(client: Client, agent: Agent, attribute: int, value: Address) -> None:
    require(attribute in size_attributes())
    reply(client, agent_attributes(agent), attribute, value)
