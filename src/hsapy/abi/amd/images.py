"""AMD's additions to images."""

from ..c_types import Const, Ptr, u32, void
from ..extensions.images import Image, ImageDescriptor
from ..hsa.agents import Agent, AgentInfo
from ..hsa.system import AccessPermission, Status
from ..model import Struct, array, function


class AmdImageDescriptor(Struct, c="hsa_amd_image_descriptor_t"):
    version: u32
    deviceID: u32
    data: list[u32] = array(1)


@function
def hsa_amd_image_create(
    agent: Agent,
    image_descriptor: Ptr[Const[ImageDescriptor]],
    image_layout: Ptr[Const[AmdImageDescriptor]],
    image_data: Ptr[Const[void]],
    access_permission: AccessPermission,
    image: Ptr[Image],
) -> Status: ...


@function
def hsa_amd_image_get_info_max_dim(agent: Agent, attribute: AgentInfo, value: Ptr[void]) -> Status: ...
