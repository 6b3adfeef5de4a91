"""The rules for constants (PRM 4.8, 7.1.7 and 7.1.8)."""

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Align, Constant, ConstantList, ImageConstant, Operand, SamplerConstant
from hsapy.compiler.hsail.brig.types import NO_TYPE, Type, stored_type
from hsapy.compiler.hsail.validate.context import Context

AnyConstant = Constant | ImageConstant | SamplerConstant | ConstantList
_IMAGE_TYPES = ("roimg", "woimg", "rwimg")


def check_constant(context: Context, constant: Operand, expected: Type | None = None) -> AnyConstant:
    if not isinstance(constant, AnyConstant):
        raise HsailError("expected a constant")
    if expected is not None:
        is_bit_array = expected.is_array and expected.kind == "b"
        if constant.type is not (NO_TYPE if is_bit_array else stored_type(expected)):
            found = "an aggregate" if constant.type is NO_TYPE else f"a constant of type {constant.type}"
            raise HsailError(f"expected {'an aggregate' if is_bit_array else expected}, not {found}")
        if expected.bits == 1 and isinstance(constant, Constant) and constant.value > 1:
            raise HsailError("a b1 constant must be 0 or 1")
    context.check_type(constant.type)
    if isinstance(constant, Constant):
        _check_bytes(constant)
    elif isinstance(constant, ImageConstant):
        _check_image(constant)
    elif isinstance(constant, SamplerConstant):
        _check_sampler(constant)
    else:
        _check_list(context, constant)
    return constant


def holds_images_or_samplers(constant: Operand) -> bool:
    if isinstance(constant, ConstantList):
        return any(map(holds_images_or_samplers, constant.elements))
    return isinstance(constant, ImageConstant | SamplerConstant)


def _check_bytes(constant: Constant) -> None:
    type_, size = constant.type, len(constant.data)
    if type_.kind not in ("u", "s", "f", "sig"):
        raise HsailError(f"a constant of bytes cannot have {type_}")
    if size != type_.size and not (type_.is_array and size and size % type_.size == 0):
        raise HsailError(f"a constant of type {type_} cannot have {size} bytes")
    if type_.kind == "sig" and any(constant.data):
        raise HsailError("a signal constant must be 0")


def _check_image(image: ImageConstant) -> None:
    if image.type.name not in _IMAGE_TYPES:
        raise HsailError(f"an image constant cannot have {image.type}")
    for axis in ("width", "height", "depth", "array"):
        needed = axis in names.IMAGE_AXES[image.geometry]
        if needed != bool(getattr(image, axis)):
            raise HsailError(f"a {image.geometry} image {'needs a positive' if needed else 'has no'} {axis}")
    if (image.geometry in names.DEPTH_GEOMETRIES) != (image.channel_order in names.DEPTH_ORDERS):
        raise HsailError(f"a {image.geometry} image cannot have channel order {image.channel_order}")


def _check_sampler(sampler: SamplerConstant) -> None:
    if sampler.type.name != "samp":
        raise HsailError(f"a sampler constant cannot have {sampler.type}")
    if sampler.coord == "unnormalized" and sampler.addressing in ("repeat", "mirrored_repeat"):
        raise HsailError(f"addressing mode {sampler.addressing} needs normalized coordinates")


def _check_list(context: Context, constant: ConstantList) -> None:
    values = [element for element in constant.elements if not isinstance(element, Align)]
    if not values:
        raise HsailError("a list of constants needs at least one value")
    if constant.type is NO_TYPE:
        for value in values:
            if isinstance(value, ConstantList) and value.type is NO_TYPE:
                raise HsailError("aggregates do not nest")
            check_constant(context, value)
    elif constant.type.is_array and constant.type.kind in (*_IMAGE_TYPES, "samp"):
        for element in constant.elements:
            check_constant(context, element, constant.type.element)
    else:
        raise HsailError(f"a list of constants cannot have {constant.type}")
