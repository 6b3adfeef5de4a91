"""The images and samplers that HSAIL variables are initialised with (PRM 7.1.7 and 7.1.8)."""

from ...compiler.hsail.brig import names
from ...compiler.hsail.brig.model import ImageConstant, SamplerConstant
from ...compiler.hsail.link.errors import LinkError
from ...compiler.images.formats import Format
from ...compiler.images.handles import DATA_AT, Layout, sampler_handle
from ..code.model import Place, Relocation, Segment


class Initialisers:
    """Each image adds two segments after the variables' own: its descriptor, and its data."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.relocations: list[Relocation] = []

    def make_handle(self, variable: Place, constant: ImageConstant | SamplerConstant, offset: int) -> int:
        """An image's handle is 0 until a relocation fills it in."""
        if isinstance(constant, SamplerConstant):
            coord, filter_ = names.SAMPLER_COORDS.index(constant.coord), names.SAMPLER_FILTERS.index(constant.filter)
            return sampler_handle(coord, filter_, [names.SAMPLER_ADDRESSINGS.index(constant.addressing)] * 3)
        layout = _layout(constant)
        descriptor, number = layout.descriptor(0), 1 + len(self.segments)
        self.segments += Segment(len(descriptor), descriptor), Segment(layout.data_bytes)
        self.relocations.append(Relocation(variable._replace(offset=variable.offset + offset), Place(number)))
        self.relocations.append(Relocation(Place(number, DATA_AT), Place(number + 1)))
        return 0


def _layout(image: ImageConstant) -> Layout:
    format_ = Format(image.channel_order, image.channel_type)
    if not format_.is_legal(image.geometry):
        raise LinkError(f"no image has channel order {format_.order} and channel type {format_.type}")
    sizes = {axis: getattr(image, axis) for axis in names.IMAGE_AXES[image.geometry]}
    layout = Layout.dense(image.geometry, format_, **sizes)
    if not layout.is_within_limits:
        raise LinkError(f"a {image.geometry} image of {' by '.join(map(str, sizes.values()))} is too large")
    return layout
