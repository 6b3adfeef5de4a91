"""The bytes that a global variable starts with (PRM 4.10)."""

from collections.abc import Callable

from hsapy.compiler.hsail.brig.model import (
    Align,
    Constant,
    ConstantList,
    ImageConstant,
    Operand,
    SamplerConstant,
    Variable,
)

HandleMaker = Callable[[ImageConstant | SamplerConstant, int], int]


def initial_bytes(variable: Variable, make_handle: HandleMaker) -> bytes:
    """Empty if it has no initialiser. `make_handle` creates each image and sampler in it, given its offset."""
    data = bytearray()
    _append(data, variable.init, make_handle)
    return bytes(data[: variable.size])


def _append(data: bytearray, constant: Operand | None, make_handle: HandleMaker) -> None:
    if isinstance(constant, Constant):
        data += constant.data
    elif isinstance(constant, Align):
        data += bytes(-len(data) % constant.size)
    elif isinstance(constant, ImageConstant | SamplerConstant):
        data += make_handle(constant, len(data)).to_bytes(8, "little")
    elif isinstance(constant, ConstantList):
        for element in constant.elements:
            _append(data, element, make_handle)
