import functools
import itertools

import numpy as np
import pytest
from hsail_kernels import finalize, run
from image_oracle import ARRAYS, AXES, FORMATS, Format, sample

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.images import formats, handles

SIZES = {"width": 5, "height": 3, "depth": 2, "array": 4}
SAMPLERS = [
    (coord, filter_, addressing)
    for coord, filter_, addressing in itertools.product(
        names.SAMPLER_COORDS, names.SAMPLER_FILTERS, names.SAMPLER_ADDRESSINGS[1:]
    )
    if coord == "normalized" or "repeat" not in addressing
]


class Image:
    """Filled with random bytes. `elements` is indexed by the coordinates, and then by byte."""

    def __init__(self, geometry, format_, random, **sizes):
        layout = handles.Layout.dense(geometry, formats.Format(format_.order, format_.type), **(SIZES | sizes))
        self.data = random.integers(0, 256, (*layout.sizes[AXES[geometry] - 1 :: -1], format_.size), "u1")
        self.elements = np.moveaxis(self.data.T, 0, -1)
        self.handle = np.frombuffer(layout.descriptor(self.data.ctypes.data), "u1")


@functools.cache
def program(instruction):
    """Each work-item has four values in $s0 to $s3, which it stores back, and four coordinates in $s4 to $s7."""
    return finalize(f"""module &m:1:0:$full:$large:$default; extension "IMAGE";
        prog kernel &main(kernarg_u64 %image, kernarg_u64 %sampler, kernarg_u64 %values, kernarg_u64 %coordinates) {{
            ld_kernarg_u64 $d0, [%image]; ld_kernarg_u64 $d1, [%sampler];
            workitemflatabsid_u64 $d4;
            ld_kernarg_u64 $d2, [%values]; mad_u64 $d2, $d4, 16, $d2;
            ld_kernarg_u64 $d3, [%coordinates]; mad_u64 $d3, $d4, 16, $d3;
            ld_v4_global_u32 ($s0, $s1, $s2, $s3), [$d2];
            ld_v4_global_u32 ($s4, $s5, $s6, $s7), [$d3];
            {instruction};
            st_v4_global_u32 ($s0, $s1, $s2, $s3), [$d2];
        }};""")


def execute(engine, instruction, image, coordinates, values, sampler=0):
    def padded(rows):
        return np.ascontiguousarray(np.pad(rows, ((0, 0), (0, 4 - rows.shape[1]))))

    results = padded(values)
    run(engine, program(instruction), image.handle, np.uint64(sampler), results, padded(coordinates), grid=len(values))
    return results[:, : values.shape[1]]


def access(engine, opcode, geometry, format_, image, coordinates, values=None, sampler=0):
    if values is None:
        values = np.zeros((len(coordinates), len(format_.access)), format_.dtype)
    vector, texel = ("", "$s0") if format_.is_depth else ("_v4", "($s0, $s1, $s2, $s3)")
    place = {1: "$s4", 2: "($s4, $s5)", 3: "($s4, $s5, $s6)"}[AXES[geometry]]
    coord_type = {"f": "f32", "i": "s32", "u": "u32"}[coordinates.dtype.kind]
    handle_type, handles_ = ("roimg", "$d0, $d1") if opcode == "rdimage" else ("rwimg", "$d0")
    mnemonic = f"{opcode}{vector}_{geometry}_{format_.access_type}_{handle_type}_{coord_type}"
    return execute(engine, f"{mnemonic} {texel}, {handles_}, {place}", image, coordinates, values, sampler)


def all_coordinates(image):
    return np.array(list(np.ndindex(image.elements.shape[:-1])), "u4")


def sampler_handle(coord, filter_, addressing):
    modes = [names.SAMPLER_ADDRESSINGS.index(addressing)] * 3
    return handles.sampler_handle(names.SAMPLER_COORDS.index(coord), names.SAMPLER_FILTERS.index(filter_), modes)


def check_load_and_store(engine, geometry, format_):
    random = np.random.default_rng(1)
    image = Image(geometry, format_, random)
    coordinates = all_coordinates(image)
    expected = [format_.decode(image.elements[tuple(place)]) for place in coordinates]
    loaded = access(engine, "ldimage", geometry, format_, image, coordinates)
    np.testing.assert_array_equal(loaded, np.array(expected, format_.dtype), err_msg=str(format_))

    coordinates = coordinates[::2]  # The others must keep their bytes, as must every stencil.
    values, wanted = format_.examples(random, len(coordinates)), image.elements.copy()
    for place, value in zip(coordinates, values, strict=True):
        wanted[tuple(place)][: format_.used_bytes] = list(format_.encode(value))
    access(engine, "stimage", geometry, format_, image, coordinates, values)
    np.testing.assert_array_equal(image.elements, wanted, err_msg=str(format_))


def test_the_legal_formats_are_those_of_the_manual():
    for geometry in names.GEOMETRIES:
        every = itertools.starmap(formats.Format, itertools.product(names.CHANNEL_ORDERS, names.CHANNEL_TYPES))
        expected = {(f.order, f.type) for f in FORMATS if f.is_depth == ("depth" in geometry)}
        assert {format_ for format_ in every if format_.is_legal(geometry)} == expected


def test_every_format_loads_and_stores(engine):
    for format_ in FORMATS:
        check_load_and_store(engine, "2ddepth" if format_.is_depth else "2d", format_)


@pytest.mark.parametrize("geometry", AXES)
def test_every_geometry_loads_and_stores(engine, geometry):
    check_load_and_store(engine, geometry, Format("depth", "float") if "depth" in geometry else Format("rg", "float"))


def test_every_srgb_level_survives_a_load_and_a_store(engine):
    format_ = Format("srgba", "unorm_int8")
    image = Image("1d", format_, np.random.default_rng(2), width=256)
    image.data[:] = levels = np.arange(256)[:, None]
    linear = access(engine, "ldimage", "1d", format_, image, all_coordinates(image))
    image.data[:] = 7
    access(engine, "stimage", "1d", format_, image, all_coordinates(image), linear)
    assert (image.data == levels).all()


def test_access_outside_an_image_touches_no_other_memory(engine):
    format_ = Format("r", "unsigned_int8")
    image = Image("2d", format_, np.random.default_rng(3))
    before, outside = image.data.copy(), np.array([[5, 0], [0, 3], [2**32 - 1, 2**31]], "u4")
    access(engine, "stimage", "2d", format_, image, outside, np.ones((3, 4), "u4"))
    assert (image.data == before).all()
    assert access(engine, "ldimage", "2d", format_, image, outside)[:, 0].tolist() == before.flat[[4, 10, 14]].tolist()


def check_sampling(engine, geometry, format_, modes, dtype="f4"):
    random = np.random.default_rng(4)
    image = Image(geometry, format_, random)
    shape, reach = (48, AXES[geometry]), 3 if modes[0] == "normalized" else 7
    # Half of the coordinates lie on the edges and centres of elements, where rounding would show.
    steps = random.integers(-2 * reach, 2 * reach + 1, shape) / 2
    coordinates = np.where(random.random(shape) < 0.5, steps, random.uniform(-reach / 3, reach * 0.6, shape))
    coordinates[:2, : shape[1] - (geometry in ARRAYS)] = [[1e9], [-1e9]]
    coordinates = coordinates.astype(dtype)
    expected = [sample(format_, image.elements, geometry, place, *modes) for place in coordinates.tolist()]
    got = access(engine, "rdimage", geometry, format_, image, coordinates, sampler=sampler_handle(*modes))
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-6, err_msg=f"{format_} {modes}")


@pytest.mark.parametrize("geometry", [geometry for geometry in AXES if geometry != "1db"])
def test_every_sampler(engine, geometry):
    format_ = Format("depth", "unorm_int24") if "depth" in geometry else Format("srgb", "unorm_int8")
    for modes in SAMPLERS:
        check_sampling(engine, geometry, format_, modes)


@pytest.mark.parametrize("dtype", ["f4", "i4"])
@pytest.mark.parametrize("type_", ["signed_int16", "unsigned_int32", "snorm_int8"])
def test_nearest_sampling_of_every_access_type(engine, type_, dtype):
    for order, addressing in itertools.product(["rg", "rgx"], ["clamp_to_edge", "clamp_to_border"]):
        check_sampling(engine, "2da", Format(order, type_), ("unnormalized", "nearest", addressing), dtype)


def test_queries(engine):
    image = Image("2da", Format("bgra", "signed_int8"), np.random.default_rng(5))
    sampler = sampler_handle("normalized", "nearest", "mirrored_repeat")

    def answers(*instructions):
        text = "; ".join(instruction.format(f"$s{n}") for n, instruction in enumerate(instructions))
        results = execute(engine, text, image, np.zeros((1, 1), "u4"), np.zeros((1, len(instructions)), "u4"), sampler)
        return results[0].tolist()

    assert answers(*(f"queryimage_2da_{axis}_u32_roimg {{}}, $d0" for axis in ("width", "height", "array"))) == [
        5,
        3,
        4,
    ]
    assert answers(*(f"queryimage_2da_channel{what}_u32_roimg {{}}, $d0" for what in ("order", "type"))) == [9, 8]
    assert answers(*(f"querysampler_{mode}_u32 {{}}, $d1" for mode in ("coord", "filter", "addressing"))) == [1, 0, 4]
