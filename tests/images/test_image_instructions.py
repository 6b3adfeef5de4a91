import itertools
from typing import NamedTuple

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
        self.geometry, self.format = geometry, format_
        self.data = random.integers(0, 256, (*layout.sizes[AXES[geometry] - 1 :: -1], format_.size), "u1")
        self.elements = np.moveaxis(self.data.T, 0, -1)
        self.handle = np.frombuffer(layout.descriptor(self.data.ctypes.data), "u1")
        self.places = np.array(list(np.ndindex(self.elements.shape[:-1])), "u4")


class Case(NamedTuple):
    """The work of one group. Many go into one launch, since compiling takes most of the time."""

    image: Image
    coordinates: np.ndarray
    values: np.ndarray | None = None
    sampler: int = 0


def execute(engine, instruction, cases, group=None):
    """Each work-item has four values in $s0 to $s3, which are returned by case, and coordinates from $s4 on.

    A `group` of another size than the cases' makes the handles differ within a wave.
    """
    rows = max(len(case.coordinates) for case in cases)

    def table(arrays):
        padded = [np.pad(array.view("u4"), ((0, 0), (0, 4 - array.shape[1]))) for array in arrays]
        return np.array([np.resize(array, (rows, 4)) for array in padded])

    values = table(case.coordinates if case.values is None else case.values for case in cases)
    handles_ = np.array([(case.image.handle.ctypes.data, case.sampler) for case in cases], "u8")
    number = f"workitemflatabsid_u32 $s8; div_u32 $s8, $s8, {rows}" if group else "workgroupid_u32 $s8, 0"
    program = finalize(f"""module &m:1:0:$full:$large:$default; extension "IMAGE";
        prog kernel &main(kernarg_u64 %handles, kernarg_u64 %values, kernarg_u64 %coordinates) {{
            {number}; cvt_u64_u32 $d4, $s8;
            ld_kernarg_u64 $d0, [%handles]; mad_u64 $d0, $d4, 16, $d0; ld_v2_global_const_u64 ($d0, $d1), [$d0];
            workitemflatabsid_u64 $d4;
            ld_kernarg_u64 $d2, [%values]; mad_u64 $d2, $d4, 16, $d2; ld_v4_global_u32 ($s0, $s1, $s2, $s3), [$d2];
            ld_kernarg_u64 $d3, [%coordinates]; mad_u64 $d3, $d4, 16, $d3; ld_v3_global_u32 ($s4, $s5, $s6), [$d3];
            {instruction};
            st_v4_global_u32 ($s0, $s1, $s2, $s3), [$d2];
        }};""")
    coordinates = table(case.coordinates for case in cases)
    run(engine, program, handles_, values, coordinates, grid=rows * len(cases), group=group or rows)
    return [results[: len(case.coordinates)] for results, case in zip(values, cases, strict=True)]


def access(engine, opcode, cases, group=None):
    """The cases share their geometry and type of coordinates. The instruction has the first one's access type."""
    geometry, format_ = cases[0].image.geometry, cases[0].image.format
    vector, texel = ("", "$s0") if format_.is_depth else ("_v4", "($s0, $s1, $s2, $s3)")
    place = {1: "$s4", 2: "($s4, $s5)", 3: "($s4, $s5, $s6)"}[AXES[geometry]]
    coord_type = {"f": "f32", "i": "s32", "u": "u32"}[cases[0].coordinates.dtype.kind]
    handle_type, handles_ = ("roimg", "$d0, $d1") if opcode == "rdimage" else ("rwimg", "$d0")
    mnemonic = f"{opcode}{vector}_{geometry}_{format_.access_type}_{handle_type}_{coord_type}"
    results = execute(engine, f"{mnemonic} {texel}, {handles_}, {place}", cases, group)
    return [
        got.view(case.image.format.dtype)[:, : len(format_.access)] for got, case in zip(results, cases, strict=True)
    ]


def sampler_handle(coord, filter_, addressing):
    modes = [names.SAMPLER_ADDRESSINGS.index(addressing)] * 3
    return handles.sampler_handle(names.SAMPLER_COORDS.index(coord), names.SAMPLER_FILTERS.index(filter_), modes)


def check_load_and_store(engine, geometry, formats_, group=None):
    random = np.random.default_rng(1)
    images = [Image(geometry, format_, random) for format_ in formats_]
    loaded = access(engine, "ldimage", [Case(image, image.places) for image in images], group)
    for image, texels in zip(images, loaded, strict=True):
        expected = [image.format.decode(image.elements[tuple(place)]) for place in image.places]
        np.testing.assert_array_equal(texels, np.array(expected, texels.dtype), err_msg=str(image.format))

    # Every other element must keep its bytes, as must every stencil.
    cases = [Case(image, image.places[::2], image.format.examples(random, len(image.places[::2]))) for image in images]
    wanted = [image.elements.copy() for image in images]
    for (image, places, values, _), elements in zip(cases, wanted, strict=True):
        for place, value in zip(places, values, strict=True):
            elements[tuple(place)][: image.format.used_bytes] = list(image.format.encode(value))
    access(engine, "stimage", cases, group)
    for image, elements in zip(images, wanted, strict=True):
        np.testing.assert_array_equal(image.elements, elements, err_msg=str(image.format))


def test_the_legal_formats_are_those_of_the_manual():
    for geometry in names.GEOMETRIES:
        every = itertools.starmap(formats.Format, itertools.product(names.CHANNEL_ORDERS, names.CHANNEL_TYPES))
        expected = {(f.order, f.type) for f in FORMATS if f.is_depth == ("depth" in geometry)}
        assert {format_ for format_ in every if format_.is_legal(geometry)} == expected


def formats_of(access_type, is_depth=False):
    return [format_ for format_ in FORMATS if (format_.access_type, format_.is_depth) == (access_type, is_depth)]


@pytest.mark.parametrize(
    ("geometry", "access_type"),
    [("1d", "u32"), ("1db", "s32"), ("2d", "f32"), ("1da", "s32"), ("2ddepth", "f32"), ("2dadepth", "f32")],
)
def test_every_format_loads_and_stores(engine, geometry, access_type):
    check_load_and_store(engine, geometry, formats_of(access_type, "depth" in geometry))


def test_the_lanes_of_a_wave_may_hold_images_of_different_access_types(engine):
    check_load_and_store(engine, "3d", [format_ for format_ in FORMATS[::5] if not format_.is_depth], group=64)


def test_every_srgb_level_survives_a_load_and_a_store(engine):
    image = Image("1d", Format("srgba", "unorm_int8"), np.random.default_rng(2), width=256)
    image.data[:] = levels = np.arange(256)[:, None]
    (linear,) = access(engine, "ldimage", [Case(image, image.places)])
    image.data[:] = 7
    access(engine, "stimage", [Case(image, image.places, linear)])
    assert (image.data == levels).all()


def test_access_outside_an_image_touches_no_other_memory(engine):
    image = Image("2d", Format("r", "unsigned_int8"), np.random.default_rng(3))
    before = image.data.copy()
    cases = [Case(image, np.array([[5, 0], [0, 3], [2**32 - 1, 2**31]], "u4"), np.ones((3, 4), "u4"))]
    access(engine, "stimage", cases)
    assert (image.data == before).all()
    assert access(engine, "ldimage", cases)[0][:, 0].tolist() == before.flat[[4, 10, 14]].tolist()


def check_sampling(engine, geometry, formats_, samplers, dtype="f4"):
    random = np.random.default_rng(4)
    shape, cases, expected = (32, AXES[geometry]), [], []
    for format_, modes in itertools.product(formats_, samplers):
        image, reach = Image(geometry, format_, random), 3 if modes[0] == "normalized" else 7
        # Half of the coordinates lie on the edges and centres of elements, where rounding would show.
        steps = random.integers(-2 * reach, 2 * reach + 1, shape) / 2
        places = np.where(random.random(shape) < 0.5, steps, random.uniform(-reach / 3, reach * 0.6, shape))
        places[:2, : shape[1] - (geometry in ARRAYS)] = [[1e9], [-1e9]]
        cases.append(Case(image, places.astype(dtype), sampler=sampler_handle(*modes)))
        expected.append([sample(format_, image.elements, geometry, at, *modes) for at in places.astype(dtype).tolist()])
    np.testing.assert_allclose(access(engine, "rdimage", cases), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("geometry", [geometry for geometry in AXES if geometry != "1db"])
def test_every_sampler(engine, geometry):
    format_ = Format("depth", "unorm_int24") if "depth" in geometry else Format("srgb", "unorm_int8")
    check_sampling(engine, geometry, [format_], SAMPLERS)


def test_a_blend_of_ones_is_one(engine):
    random = np.random.default_rng(6)
    image = Image("3d", Format("r", "unorm_int8"), random)
    image.data[:] = 255
    case = Case(image, random.random((200, 3), "f4"), sampler=sampler_handle("normalized", "linear", "repeat"))
    assert (access(engine, "rdimage", [case])[0] == [1, 0, 0, 1]).all()


@pytest.mark.parametrize(("type_", "dtype"), [("signed_int16", "f4"), ("unsigned_int32", "i4"), ("snorm_int8", "i4")])
def test_sampling_that_cannot_filter(engine, type_, dtype):
    samplers = [modes for modes in SAMPLERS if modes[:2] == ("unnormalized", "nearest")]
    check_sampling(engine, "2da", [Format("rg", type_), Format("rgx", type_)], samplers, dtype)


@pytest.mark.parametrize(
    ("instruction", "answers"),
    [
        ("queryimage_2da_{}_u32_roimg $s{}, $d0", {"width": 5, "height": 3, "array": 4}),
        ("queryimage_2da_{}_u32_roimg $s{}, $d0", {"channelorder": 9, "channeltype": 8}),
        ("querysampler_{}_u32 $s{}, $d1", {"coord": 1, "filter": 0, "addressing": 4}),
    ],
)
def test_queries(engine, instruction, answers):
    image = Image("2da", Format("bgra", "signed_int8"), np.random.default_rng(5))
    case = Case(image, image.places[:1], sampler=sampler_handle("normalized", "nearest", "mirrored_repeat"))
    (results,) = execute(engine, "; ".join(instruction.format(query, n) for n, query in enumerate(answers)), [case])
    assert results[0, : len(answers)].tolist() == list(answers.values())
