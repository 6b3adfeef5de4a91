"""What each operation takes and gives: the part of verifying that looks at one instruction."""

from collections.abc import Sequence
from typing import get_args

from hsapy.abi.launch import Launch, Service, Trap
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.ir.matrices import PRODUCTS
from hsapy.compiler.ir.model import Access, Atomic, Space, Value, Variable

WIDTHS = (1, *ar.INTEGERS)
MOST_SYMBOLS = 1 << 24
Signature = tuple[Sequence[int], int]  # The widths of the operands, and of the result.


class Broken(Exception):
    """A rule, to which `verify` adds the place."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise Broken(rule)


def check_instruction(value: Value, wave_size: int) -> None:
    operation = value.operation
    require(operation not in (op.CONSTANT, op.UNDEFINED), "a constant belongs to no block")
    require(operation.kind != "tile" and operation is not op.OBSERVE, f"{operation.name} is the compiler's own")
    require(operation.arity in (len(value.args), -1), f"{operation.name} takes {operation.arity} operands")
    operands, result = _signature(value, wave_size)
    require([arg.bits for arg in value.args] == list(operands), f"the operands must have {list(operands)} bits")
    require(value.bits == result, f"the result must have {result} bits")
    if operation is op.SET:
        require(value.args[0].uniform or not value.attribute.uniform, "a uniform variable takes a varying value")
    elif value.uniform and value.bits:
        sure = value.attribute.uniform if operation is op.GET else is_uniform(value)
        require(sure, "the value is marked uniform, but may vary")
    for index in {op.LANE_BIT: (0,), op.READ_LANE: (1,), op.WRITE_LANE: (1, 2)}.get(operation, ()):
        require(value.args[index].uniform, f"operand {index + 1} must be uniform")


def _signature(value: Value, wave_size: int) -> Signature:
    """Checks the attribute too."""
    operation, attribute, bits = value.operation, value.attribute, value.bits
    match operation:
        case op.GET | op.SET:
            require(isinstance(attribute, Variable) and attribute.bits in WIDTHS, "the attribute must be a variable")
            return ((), attribute.bits) if operation is op.GET else ((attribute.bits,), 0)
        case op.LOAD | op.STORE | op.ATOMIC | op.COMPARE_SWAP:
            return _memory_signature(value)
        case op.PRODUCT:
            require(attribute in PRODUCTS.values() and attribute.lanes == wave_size, "there is no such product")
            return (attribute.bits,) * (2 * attribute.factors + attribute.totals), attribute.bits
        case op.PART:
            whole = value.args[0]
            require(whole.operation is op.PRODUCT and whole.attribute in PRODUCTS.values(), "it takes a product")
            require(attribute in range(whole.attribute.totals), "the product has no such part")
            return (whole.bits,), whole.bits
        case op.LAUNCH:
            return (), _launch_width(attribute)
        case op.SYMBOL:
            require(isinstance(attribute, int) and 0 <= attribute < MOST_SYMBOLS, "the index is out of range")
            return (), 64
        case op.GROUP_ID | op.LOCAL_ID:
            require(attribute in (0, 1, 2), "the dimension must be 0, 1 or 2")
            return (), 32
        case op.FENCE:
            require(attribute in ("wave", "group", "agent", "system"), "the scope is unknown")
            return (), 0
        case op.PAUSE:
            return (), 0
        case op.TRAP | op.SERVICE:
            require(isinstance(attribute, Trap if operation is op.TRAP else Service), "the kind is unknown")
            return (64, 64, 1), 0 if operation is op.TRAP else 64
    require(attribute is None, f"{operation.name} takes no attribute")
    if operation.kind == "pure":
        width = value.args[-1].bits
        require((width, bits) in operation.widths, f"there is no {operation.name} from {width} to {bits} bits")
        return ((1, width, width) if operation is ar.SELECT else (width,) * operation.arity), bits
    return {
        op.WAVE_ID: ((), 32),
        op.LANE_ID: ((), 32),
        op.UNIT: ((), 32),
        op.ACTIVE: ((), 1),
        op.BALLOT: ((1,), wave_size),
        op.LANE_BIT: ((wave_size,), 1),
        op.ANY: ((1,), 1),
        op.OCCUPIED: ((1,), 1),
        op.FIRST_LANE: ((bits, 1), bits),
        op.READ_LANE: ((bits, 32), bits),
        op.WRITE_LANE: ((bits, 32, bits), bits),
        op.PERMUTE: ((bits, 32), bits),
        op.BARRIER: ((), 0),
    }[operation]


def _launch_width(attribute: object) -> int:
    for name, kind, *_ in Launch._fields_:
        count = getattr(kind, "_length_", 1)
        if attribute in [(name, index) for index in range(count)]:
            return 8 * int(getattr(Launch, name).size) // count
    raise Broken("Launch has no such field")


def _memory_signature(value: Value) -> Signature:
    operation, access = value.operation, value.attribute
    require(isinstance(access, Access) and access.space in get_args(Space), "the attribute must be an access")
    require(operation is op.LOAD or access.space != "constant", "constant memory is only read")
    require(access.atomic in (get_args(Atomic) if operation is op.ATOMIC else (None,)), "the atomic kind is wrong")
    bits = value.args[1].bits if operation is op.STORE else value.bits
    widths: tuple[int, ...] = ar.INTEGERS
    if operation in (op.ATOMIC, op.COMPARE_SWAP):
        require(access.coherent and access.space != "private", "an atomic is coherent, and not private")
        widths = (32,) if access.atomic in ("fadd2", "bfadd2") else (32, 64)
    require(bits in widths, f"the width must be one of {widths}")
    address = 64 if access.space in ("global", "constant") else 32
    return (address, *[bits] * (operation.arity - 2), 1), 0 if operation is op.STORE else bits
