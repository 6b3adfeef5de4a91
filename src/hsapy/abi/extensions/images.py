"""Images and samplers."""

from ..c_types import Const, Ptr, size_t, u32, void
from ..hsa.agents import Agent
from ..hsa.system import AccessPermission, Dim3, Status
from ..model import Alias, Enum, Handle, Struct, Table, array, function


class ImageStatus(Enum, prefix="HSA_EXT_STATUS_ERROR_"):
    IMAGE_FORMAT_UNSUPPORTED = 0x3000
    IMAGE_SIZE_UNSUPPORTED = 0x3001
    IMAGE_PITCH_UNSUPPORTED = 0x3002
    SAMPLER_DESCRIPTOR_UNSUPPORTED = 0x3003


class ImageAgentInfo(Enum, prefix="HSA_EXT_AGENT_INFO_"):
    IMAGE_1D_MAX_ELEMENTS = 0x3000
    IMAGE_1DA_MAX_ELEMENTS = 0x3001
    IMAGE_1DB_MAX_ELEMENTS = 0x3002
    IMAGE_2D_MAX_ELEMENTS = 0x3003
    IMAGE_2DA_MAX_ELEMENTS = 0x3004
    IMAGE_2DDEPTH_MAX_ELEMENTS = 0x3005
    IMAGE_2DADEPTH_MAX_ELEMENTS = 0x3006
    IMAGE_3D_MAX_ELEMENTS = 0x3007
    IMAGE_ARRAY_MAX_LAYERS = 0x3008
    MAX_IMAGE_RD_HANDLES = 0x3009
    MAX_IMAGE_RORW_HANDLES = 0x300A
    MAX_SAMPLER_HANDLERS = 0x300B
    IMAGE_LINEAR_ROW_PITCH_ALIGNMENT = 0x300C


class Image(Handle, c="hsa_ext_image_t"): ...


class ImageGeometry(Enum, c="hsa_ext_image_geometry_t", prefix="HSA_EXT_IMAGE_"):
    GEOMETRY_1D = 0
    GEOMETRY_2D = 1
    GEOMETRY_3D = 2
    GEOMETRY_1DA = 3
    GEOMETRY_2DA = 4
    GEOMETRY_1DB = 5
    GEOMETRY_2DDEPTH = 6
    GEOMETRY_2DADEPTH = 7


class ImageChannelType(Enum, c="hsa_ext_image_channel_type_t", prefix="HSA_EXT_IMAGE_CHANNEL_TYPE_"):
    SNORM_INT8 = 0
    SNORM_INT16 = 1
    UNORM_INT8 = 2
    UNORM_INT16 = 3
    UNORM_INT24 = 4
    UNORM_SHORT_555 = 5
    UNORM_SHORT_565 = 6
    UNORM_SHORT_101010 = 7
    SIGNED_INT8 = 8
    SIGNED_INT16 = 9
    SIGNED_INT32 = 10
    UNSIGNED_INT8 = 11
    UNSIGNED_INT16 = 12
    UNSIGNED_INT32 = 13
    HALF_FLOAT = 14
    FLOAT = 15


class ImageChannelType32(Alias, c="hsa_ext_image_channel_type32_t", of=u32): ...


class ImageChannelOrder(Enum, c="hsa_ext_image_channel_order_t", prefix="HSA_EXT_IMAGE_CHANNEL_ORDER_"):
    A = 0
    R = 1
    RX = 2
    RG = 3
    RGX = 4
    RA = 5
    RGB = 6
    RGBX = 7
    RGBA = 8
    BGRA = 9
    ARGB = 10
    ABGR = 11
    SRGB = 12
    SRGBX = 13
    SRGBA = 14
    SBGRA = 15
    INTENSITY = 16
    LUMINANCE = 17
    DEPTH = 18
    DEPTH_STENCIL = 19


class ImageChannelOrder32(Alias, c="hsa_ext_image_channel_order32_t", of=u32): ...


class ImageFormat(Struct, c="hsa_ext_image_format_t"):
    channel_type: ImageChannelType32
    channel_order: ImageChannelOrder32


class ImageDescriptor(Struct, c="hsa_ext_image_descriptor_t"):
    geometry: ImageGeometry
    width: size_t
    height: size_t
    depth: size_t
    array_size: size_t
    format: ImageFormat


class ImageCapability(Enum, c="hsa_ext_image_capability_t", prefix="HSA_EXT_IMAGE_CAPABILITY_"):
    NOT_SUPPORTED = 0
    READ_ONLY = 1
    WRITE_ONLY = 2
    READ_WRITE = 4
    READ_MODIFY_WRITE = 8
    ACCESS_INVARIANT_DATA_LAYOUT = 0x10


class ImageDataLayout(Enum, c="hsa_ext_image_data_layout_t", prefix="HSA_EXT_IMAGE_DATA_LAYOUT_"):
    OPAQUE = 0
    LINEAR = 1


@function
def hsa_ext_image_get_capability(
    agent: Agent, geometry: ImageGeometry, image_format: Ptr[Const[ImageFormat]], capability_mask: Ptr[u32]
) -> Status: ...


@function
def hsa_ext_image_get_capability_with_layout(
    agent: Agent,
    geometry: ImageGeometry,
    image_format: Ptr[Const[ImageFormat]],
    image_data_layout: ImageDataLayout,
    capability_mask: Ptr[u32],
) -> Status: ...


class ImageDataInfo(Struct, c="hsa_ext_image_data_info_t"):
    size: size_t
    alignment: size_t


@function
def hsa_ext_image_data_get_info(
    agent: Agent,
    image_descriptor: Ptr[Const[ImageDescriptor]],
    access_permission: AccessPermission,
    image_data_info: Ptr[ImageDataInfo],
) -> Status: ...


@function
def hsa_ext_image_data_get_info_with_layout(
    agent: Agent,
    image_descriptor: Ptr[Const[ImageDescriptor]],
    access_permission: AccessPermission,
    image_data_layout: ImageDataLayout,
    image_data_row_pitch: size_t,
    image_data_slice_pitch: size_t,
    image_data_info: Ptr[ImageDataInfo],
) -> Status: ...


@function
def hsa_ext_image_create(
    agent: Agent,
    image_descriptor: Ptr[Const[ImageDescriptor]],
    image_data: Ptr[Const[void]],
    access_permission: AccessPermission,
    image: Ptr[Image],
) -> Status: ...


@function
def hsa_ext_image_create_with_layout(
    agent: Agent,
    image_descriptor: Ptr[Const[ImageDescriptor]],
    image_data: Ptr[Const[void]],
    access_permission: AccessPermission,
    image_data_layout: ImageDataLayout,
    image_data_row_pitch: size_t,
    image_data_slice_pitch: size_t,
    image: Ptr[Image],
) -> Status: ...


@function
def hsa_ext_image_destroy(agent: Agent, image: Image) -> Status: ...


@function
def hsa_ext_image_copy(
    agent: Agent,
    src_image: Image,
    src_offset: Ptr[Const[Dim3]],
    dst_image: Image,
    dst_offset: Ptr[Const[Dim3]],
    range: Ptr[Const[Dim3]],
) -> Status: ...


class ImageRegion(Struct, c="hsa_ext_image_region_t"):
    offset: Dim3
    range: Dim3


@function
def hsa_ext_image_import(
    agent: Agent,
    src_memory: Ptr[Const[void]],
    src_row_pitch: size_t,
    src_slice_pitch: size_t,
    dst_image: Image,
    image_region: Ptr[Const[ImageRegion]],
) -> Status: ...


@function
def hsa_ext_image_export(
    agent: Agent,
    src_image: Image,
    dst_memory: Ptr[void],
    dst_row_pitch: size_t,
    dst_slice_pitch: size_t,
    image_region: Ptr[Const[ImageRegion]],
) -> Status: ...


@function
def hsa_ext_image_clear(
    agent: Agent, image: Image, data: Ptr[Const[void]], image_region: Ptr[Const[ImageRegion]]
) -> Status: ...


class Sampler(Handle, c="hsa_ext_sampler_t"): ...


class SamplerAddressingMode(Enum, c="hsa_ext_sampler_addressing_mode_t", prefix="HSA_EXT_SAMPLER_ADDRESSING_MODE_"):
    UNDEFINED = 0
    CLAMP_TO_EDGE = 1
    CLAMP_TO_BORDER = 2
    REPEAT = 3
    MIRRORED_REPEAT = 4


class SamplerAddressingMode32(Alias, c="hsa_ext_sampler_addressing_mode32_t", of=u32): ...


class SamplerCoordinateMode(Enum, c="hsa_ext_sampler_coordinate_mode_t", prefix="HSA_EXT_SAMPLER_COORDINATE_MODE_"):
    UNNORMALIZED = 0
    NORMALIZED = 1


class SamplerCoordinateMode32(Alias, c="hsa_ext_sampler_coordinate_mode32_t", of=u32): ...


class SamplerFilterMode(Enum, c="hsa_ext_sampler_filter_mode_t", prefix="HSA_EXT_SAMPLER_FILTER_MODE_"):
    NEAREST = 0
    LINEAR = 1


class SamplerFilterMode32(Alias, c="hsa_ext_sampler_filter_mode32_t", of=u32): ...


class SamplerDescriptor(Struct, c="hsa_ext_sampler_descriptor_t"):
    coordinate_mode: SamplerCoordinateMode32
    filter_mode: SamplerFilterMode32
    address_mode: SamplerAddressingMode32


@function
def hsa_ext_sampler_create(
    agent: Agent, sampler_descriptor: Ptr[Const[SamplerDescriptor]], sampler: Ptr[Sampler]
) -> Status: ...


class SamplerDescriptorV2(Struct, c="hsa_ext_sampler_descriptor_v2_t"):
    coordinate_mode: SamplerCoordinateMode32
    filter_mode: SamplerFilterMode32
    address_modes: list[SamplerAddressingMode32] = array(3)


@function
def hsa_ext_sampler_create_v2(
    agent: Agent, sampler_descriptor: Ptr[Const[SamplerDescriptorV2]], sampler: Ptr[Sampler]
) -> Status: ...


@function
def hsa_ext_sampler_destroy(agent: Agent, sampler: Sampler) -> Status: ...


IMAGES_1_00 = Table(
    "hsa_ext_images_1_00_pfn_t",
    hsa_ext_image_get_capability,
    hsa_ext_image_data_get_info,
    hsa_ext_image_create,
    hsa_ext_image_destroy,
    hsa_ext_image_copy,
    hsa_ext_image_import,
    hsa_ext_image_export,
    hsa_ext_image_clear,
    hsa_ext_sampler_create,
    hsa_ext_sampler_destroy,
)


IMAGES_1 = Table(
    "hsa_ext_images_1_pfn_t",
    *IMAGES_1_00.functions,
    hsa_ext_image_get_capability_with_layout,
    hsa_ext_image_data_get_info_with_layout,
    hsa_ext_image_create_with_layout,
)
