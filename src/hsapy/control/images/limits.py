"""What an agent that has images says of them."""

from ...abi.extensions.images import ImageAgentInfo
from ...compiler.hsail.brig.names import GEOMETRIES, IMAGE_AXES
from ...compiler.images.handles import MAX_LAYERS, size_limits
from ..answers import Answers, u32, u64

_HANDLES = 1 << 16  # That one kernel may use. Nothing counts them.


def size_attributes() -> Answers:
    """The headers of 1.0 make these 32 bits each, and ROCr still stores them so."""
    answers: Answers = {ImageAgentInfo.IMAGE_ARRAY_MAX_LAYERS: u32(MAX_LAYERS)}
    for geometry in GEOMETRIES:
        limits = zip(IMAGE_AXES[geometry], size_limits(geometry), strict=True)
        attribute = getattr(ImageAgentInfo, f"IMAGE_{geometry.upper()}_MAX_ELEMENTS")
        answers[attribute] = u32(*(limit for axis, limit in limits if axis != "array"))
    return answers


def image_attributes() -> Answers:
    return size_attributes() | {
        ImageAgentInfo.MAX_IMAGE_RD_HANDLES: u32(_HANDLES),
        ImageAgentInfo.MAX_IMAGE_RORW_HANDLES: u32(_HANDLES),
        ImageAgentInfo.MAX_SAMPLER_HANDLERS: u32(_HANDLES),
        ImageAgentInfo.IMAGE_LINEAR_ROW_PITCH_ALIGNMENT: u64(1),
    }
