"""The image instructions (PRM 7.2 to 7.6)."""

from collections.abc import Sequence
from functools import reduce

from hsapy.compiler.hsail.brig.model import Instruction, Operand
from hsapy.compiler.hsail.brig.names import IMAGE_AXES
from hsapy.compiler.hsail.lower.context import Context, elements_of
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.images.sampling import sample, sampler_mode
from hsapy.compiler.images.texels import Image
from hsapy.compiler.ir import Value


def _image(t: Context, i: Instruction) -> Image:
    return Image(t.b, t.read(i.operands[1], 64), len(elements_of(i.operands[0])))


def _coordinates(t: Context, operand: Operand) -> list[Value]:
    return [t.read(element, 32) for element in elements_of(operand)]


def _write_texel(t: Context, i: Instruction, texel: Sequence[Value]) -> None:
    for register, value in zip(elements_of(i.operands[0]), texel, strict=True):
        t.write(register, t.b.fconvert(value, i.type.bits))


@translates("rdimage")
def _read(t: Context, i: Instruction) -> None:
    sampler, coordinates = t.read(i.operands[2], 64), _coordinates(t, i.operands[3])
    is_array = "array" in IMAGE_AXES[i.geometry]
    _write_texel(t, i, sample(_image(t, i), sampler, coordinates, is_array, is_float=i.coord_type.kind == "f"))


@translates("ldimage")
def _load(t: Context, i: Instruction) -> None:
    """Outside the image, which the PRM leaves undefined, it reads the far edge."""
    b, image = t.b, _image(t, i)
    indices = [b.umin(index, b.sub(image.size(axis), 1)) for axis, index in enumerate(_coordinates(t, i.operands[2]))]
    _write_texel(t, i, image.load(image.address(indices)))


@translates("stimage")
def _store(t: Context, i: Instruction) -> None:
    """Outside the image, which the PRM leaves undefined, it stores nothing."""
    b, image, indices = t.b, _image(t, i), _coordinates(t, i.operands[2])
    texel = [b.fconvert(t.read(element, i.type.bits), 32) for element in elements_of(i.operands[0])]
    inside = reduce(b.and_, [b.ult(index, image.size(axis)) for axis, index in enumerate(indices)])
    image.store(image.address(indices), texel, inside)


@translates("queryimage")
def _query_image(t: Context, i: Instruction) -> None:
    image, axes = _image(t, i), IMAGE_AXES[i.geometry]
    t.write(i.operands[0], image.size(axes.index(i.query)) if i.query in axes else image.header(i.query))


@translates("querysampler")
def _query_sampler(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], sampler_mode(t.b, t.read(i.operands[1], 64), i.query))


@translates("imagefence")
def _fence(t: Context, i: Instruction) -> None:
    t.b.fence("group")
