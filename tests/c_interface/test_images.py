import ctypes

import numpy as np
import pytest
from dispatching import Bench
from hsa_library import OUT, Hsa, fails, out, own_runtime
from image_oracle import FORMATS, Format

from hsapy.abi.extensions.images import (
    ImageAgentInfo,
    ImageDataLayout,
    ImageDescriptor,
    ImageFormat,
    ImageRegion,
    ImageStatus,
    SamplerDescriptor,
    SamplerDescriptorV2,
)
from hsapy.abi.hsa.system import AccessPermission, Dim3, Status
from hsapy.compiler.hsail.brig import names

RW, LINEAR = AccessPermission.RW, ImageDataLayout.LINEAR
WORDS = Format("r", "unsigned_int32")
with_images = own_runtime(HSAPY_AGENTS="hsail")


def start():
    hsa = Hsa()
    hsa.init()
    return hsa, hsa.gpu


def image_format(format_):
    order, type_ = names.CHANNEL_ORDERS.index(format_.order), names.CHANNEL_TYPES.index(format_.type)
    return ImageFormat(channel_order=order, channel_type=type_)


def describe(geometry, format_, width, height=0, depth=0, layers=0):
    sizes = {"width": width, "height": height, "depth": depth, "array_size": layers}
    return ImageDescriptor(geometry=names.GEOMETRIES.index(geometry), format=image_format(format_), **sizes)


def dim3(x, y, z):
    return Dim3(x=x, y=y, z=z)


def region(offset, range_):
    return ImageRegion(offset=dim3(*offset), range=dim3(*range_))


def address(array):
    return array.ctypes.data


@with_images
def test_clear_stores_every_format():
    hsa, agent = start()
    random = np.random.default_rng(0)
    for format_ in FORMATS:
        descriptor = describe("2ddepth" if format_.is_depth else "2d", format_, 4, 3)
        data = np.full((3, 4, format_.size), 0xA5, "u1")
        assert hsa.ext_image_data_get_info(agent, descriptor, RW, out("2Q"))[0] == data.nbytes
        image = hsa.ext_image_create(agent, descriptor, address(data), RW, OUT)
        for value in format_.examples(random, 6):
            expected = data.copy()
            expected[1:, 1:3] = list(format_.encode(value).ljust(format_.size, b"\0"))
            hsa.ext_image_clear(agent, image, value.tobytes(), region((1, 1, 0), (2, 2, 1)))
            assert (data == expected).all(), (format_, value)
        hsa.ext_image_destroy(agent, image)


@with_images
def test_clear_fills_long_runs_and_many_rows():
    hsa, agent = start()
    data = np.zeros((600, 1500), "u4")
    image = hsa.ext_image_create(agent, describe("2d", WORDS, 1500, 600), address(data), RW, OUT)
    hsa.ext_image_clear(agent, image, np.full(4, 7, "u4").tobytes(), region((0, 1, 0), (1500, 598, 1)))
    hsa.ext_image_clear(agent, image, np.full(4, 9, "u4").tobytes(), region((1, 0, 0), (1400, 599, 0)))
    expected = np.zeros_like(data)
    expected[1:599], expected[:599, 1:1401] = 7, 9
    assert (data == expected).all()


@with_images
def test_regions_move_between_memory_and_images_of_any_layout():
    hsa, agent = start()
    volume, rows, host = (
        np.zeros((4, 6, 8), "u4"),
        np.zeros((3, 2, 5), "u4"),
        np.arange(60, dtype="u4").reshape(3, 4, 5),
    )
    create = hsa.ext_image_create_with_layout
    image_3d = create(agent, describe("3d", WORDS, 7, 5, 4), address(volume), RW, LINEAR, 32, 192, OUT)
    image_1da = create(agent, describe("1da", WORDS, 4, layers=3), address(rows), RW, LINEAR, 20, 40, OUT)

    hsa.ext_image_import(agent, address(host), 20, 80, image_3d, region((2, 1, 1), (4, 3, 2)))
    expected = np.zeros_like(volume)
    expected[1:3, 1:4, 2:6] = host[:2, :3, :4]
    assert (volume == expected).all()

    hsa.ext_image_copy(agent, image_3d, dim3(3, 2, 2), image_1da, dim3(1, 1, 0), dim3(3, 2, 1))
    expected = np.zeros_like(rows)
    expected[1:3, 0, 1:4] = host[1, 1:3, 1:4]
    assert (rows == expected).all()

    dense = np.zeros((3, 4), "u4")
    hsa.ext_image_export(agent, image_1da, address(dense), 0, 0, region((0, 0, 0), (4, 3, 1)))
    assert (dense == rows[:, 0, :4]).all()


@with_images
def test_bad_images_are_refused():
    hsa, agent = start()
    data, plane, illegal = np.zeros(64, "u4"), describe("2d", WORDS, 4, 4), Format("bgra", "float")
    assert hsa.ext_image_get_capability(agent, 1, image_format(WORDS), OUT) == 0x1F
    assert hsa.ext_image_get_capability(agent, 1, image_format(illegal), OUT) == 0
    widest, _ = hsa.agent_get_info(agent, ImageAgentInfo.IMAGE_2D_MAX_ELEMENTS, out("2I"))
    assert hsa.ext_image_data_get_info(agent, describe("2d", WORDS, widest, 1), RW, out("2Q")) == (4 * widest, 4)
    for descriptor, status in (
        (describe("2d", illegal, 4, 4), ImageStatus.IMAGE_FORMAT_UNSUPPORTED),
        (describe("2ddepth", WORDS, 4, 4), ImageStatus.IMAGE_FORMAT_UNSUPPORTED),
        (describe("2d", WORDS, widest + 1, 1), ImageStatus.IMAGE_SIZE_UNSUPPORTED),
        (describe("2d", WORDS, 4, 0), ImageStatus.IMAGE_SIZE_UNSUPPORTED),
    ):
        with fails(status):
            hsa.ext_image_create(agent, descriptor, address(data), RW, OUT)
    for pitches in ((12, 0), (18, 0), (16, 64)):
        with fails(ImageStatus.IMAGE_PITCH_UNSUPPORTED):
            hsa.ext_image_data_get_info_with_layout(agent, plane, RW, LINEAR, *pitches, out("2Q"))
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_image_create(agent, plane, address(data) + 1, RW, OUT)
    image = hsa.ext_image_create(agent, plane, address(data), RW, OUT)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_image_clear(agent, image, ctypes.create_string_buffer(16), region((1, 0, 0), (4, 4, 1)))
    hsa.ext_image_destroy(agent, image)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_image_destroy(agent, image)


@with_images
def test_layout_and_limit_queries():
    hsa, agent = start()
    plane, words = describe("2d", WORDS, 4, 3), image_format(WORDS)
    assert hsa.ext_image_get_capability_with_layout(agent, 1, words, LINEAR, OUT) == 0x1F
    assert hsa.ext_image_data_get_info_with_layout(agent, plane, RW, LINEAR, 32, 0, out("2Q")) == (3 * 32, 4)
    assert hsa.amd_image_get_info_max_dim(agent, ImageAgentInfo.IMAGE_3D_MAX_ELEMENTS, out("3I")) == (2048,) * 3
    for call in (
        lambda: hsa.ext_image_get_capability(agent, 99, words, OUT),
        lambda: hsa.ext_image_get_capability_with_layout(agent, 1, words, 99, OUT),
        lambda: hsa.ext_image_data_get_info(agent, plane, 99, out("2Q")),
        lambda: hsa.amd_image_get_info_max_dim(agent, 0, out("3I")),
    ):
        with fails(Status.ERROR_INVALID_ARGUMENT):
            call()


@with_images
def test_bad_layouts_and_regions_are_refused_and_change_nothing():
    hsa, agent = start()
    data, host, plane = np.zeros(64, "u4"), np.ones(64, "u4"), describe("2d", WORDS, 4, 4)
    with fails(ImageStatus.IMAGE_FORMAT_UNSUPPORTED):
        hsa.amd_image_create(agent, plane, bytes(64), address(data), RW, OUT)
    with fails(ImageStatus.IMAGE_PITCH_UNSUPPORTED):
        hsa.ext_image_create_with_layout(agent, plane, address(data), RW, LINEAR, 12, 0, OUT)
    image, source = (hsa.ext_image_create(agent, plane, address(array), RW, OUT) for array in (data, host))
    outside = region((1, 0, 0), (4, 4, 1))
    for call in (
        lambda: hsa.ext_image_import(agent, address(host), 0, 0, image, outside),
        lambda: hsa.ext_image_export(agent, image, address(host), 0, 0, outside),
        lambda: hsa.ext_image_copy(agent, source, dim3(0, 0, 0), image, outside.offset, outside.range),
    ):
        with fails(Status.ERROR_INVALID_ARGUMENT):
            call()
    assert host.all() and not data.any()


@with_images
def test_a_sampler_with_a_mode_for_each_axis():
    hsa, agent = start()
    normalized, unnormalized = (SamplerDescriptorV2(coordinate_mode=mode, address_modes=[1, 2, 3]) for mode in (1, 0))
    hsa.ext_sampler_destroy(agent, hsa.ext_sampler_create_v2(agent, normalized, OUT))
    with fails(ImageStatus.SAMPLER_DESCRIPTOR_UNSUPPORTED):
        hsa.ext_sampler_create_v2(agent, unnormalized, OUT)


@with_images
def test_equal_samplers_live_apart():
    hsa, agent = start()
    descriptor = SamplerDescriptor(coordinate_mode=1, filter_mode=1, address_mode=3)
    first, second = (hsa.ext_sampler_create(agent, descriptor, OUT) for _ in range(2))
    hsa.ext_sampler_destroy(agent, first)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_sampler_destroy(agent, first)
    hsa.ext_sampler_destroy(agent, second)
    with fails(ImageStatus.SAMPLER_DESCRIPTOR_UNSUPPORTED):
        hsa.ext_sampler_create(agent, SamplerDescriptor(coordinate_mode=0, address_mode=3), OUT)


@with_images
def test_a_kernel_filters_a_created_image_and_initialised_ones():
    bench = Bench(Hsa(), "images.hsail")
    hsa, queue = bench.hsa, bench.queue()
    data, results = np.array([[0, 10], [20, 70]], "f4"), np.zeros(3, "f4")
    image = hsa.ext_image_create(bench.agent, describe("2d", Format("r", "float"), 2, 2), address(data), RW, OUT)
    sampler = hsa.ext_sampler_create(bench.agent, SamplerDescriptor(filter_mode=1, address_mode=1), OUT)
    assert queue.launch("blend", image, sampler, results).reaches_zero()
    assert results.tolist() == [data.mean(), (data.mean() + 5) / 2, 1]


@pytest.mark.parametrize("attribute", [ImageAgentInfo.IMAGE_1D_MAX_ELEMENTS, ImageAgentInfo.MAX_SAMPLER_HANDLERS])
def test_the_default_agent_has_no_images(hsa, attribute):
    assert hsa.agent_get_info(hsa.gpu, attribute, out("I")) == 0
    assert hsa.ext_image_get_capability(hsa.gpu, 1, image_format(WORDS), OUT) == 0
