"""What an agent says of its images."""

from ...abi.extensions.images import ImageAgentInfo
from ...abi.hsa.system import Extension
from ...compiler.hsail.brig.names import GEOMETRIES, IMAGE_AXES
from ...compiler.images.handles import MAX_LAYERS, size_limits
from ..agents.topology import Agent
from ..answers import Answers, u32

_HANDLES = 1 << 16  # That one kernel may use. Nothing counts them.


def has_images(agent: Agent) -> bool:
    return Extension.IMAGES in agent.target.extensions


def size_attributes(agent: Agent) -> Answers:
    """The headers of 1.0 make these 32 bits each, and ROCr still stores them so."""
    sizes = {ImageAgentInfo.IMAGE_ARRAY_MAX_LAYERS: [MAX_LAYERS]}
    for geometry in GEOMETRIES:
        limits = zip(IMAGE_AXES[geometry], size_limits(geometry), strict=True)
        attribute = getattr(ImageAgentInfo, f"IMAGE_{geometry.upper()}_MAX_ELEMENTS")
        sizes[attribute] = [limit for axis, limit in limits if axis != "array"]
    return _answers(agent, sizes)


def image_attributes(agent: Agent) -> Answers:
    counts = {
        ImageAgentInfo.MAX_IMAGE_RD_HANDLES: [_HANDLES],
        ImageAgentInfo.MAX_IMAGE_RORW_HANDLES: [_HANDLES],
        ImageAgentInfo.MAX_SAMPLER_HANDLERS: [_HANDLES],
        ImageAgentInfo.IMAGE_LINEAR_ROW_PITCH_ALIGNMENT: [1, 0],  # A size_t.
    }
    return size_attributes(agent) | _answers(agent, counts)


def _answers(agent: Agent, values: dict[int, list[int]]) -> Answers:
    """An agent with no images answers 0."""
    return {attribute: u32(*(n * has_images(agent) for n in numbers)) for attribute, numbers in values.items()}
