"""The rules for annotations and control directives (PRM chapter 13)."""

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.types import TYPES
from hsapy.compiler.hsail.validate.constants import check_constant
from hsapy.compiler.hsail.validate.context import Context

_U32, _U64 = TYPES["u32"], TYPES["u64"]
CONTROL_OPERANDS = {
    "enablebreakexceptions": (_U32,),
    "enabledetectexceptions": (_U32,),
    "maxdynamicgroupsize": (_U32,),
    "maxflatgridsize": (_U64,),
    "maxflatworkgroupsize": (_U32,),
    "requireddim": (_U32,),
    "requiredgridsize": (_U64,) * 3,
    "requiredworkgroupsize": (_U32,) * 3,
    "requirenopartialworkgroups": (),
}
_SIZE_CONTROLS = ("maxflatgridsize", "maxflatworkgroupsize", "requiredgridsize", "requiredworkgroupsize")


def check_annotation(context: Context, entry: model.Entry, registers: set[model.Register] | None) -> None:
    """`registers` collects those named in a code block; it is None outside one."""
    if isinstance(entry, model.Loc) and not (entry.line and entry.column):
        raise HsailError("lines and columns count from 1")
    if not isinstance(entry, model.Pragma):
        return
    if not entry.operands:
        raise HsailError("a pragma needs an operand")
    for operand in entry.operands:
        if isinstance(operand, model.Symbol):
            context.resolve(operand)
        elif isinstance(operand, model.Register):
            if registers is None:
                raise HsailError("only a pragma in a code block can name a register")
            registers.add(operand)
        elif not isinstance(operand, model.String | model.Wavesize):
            check_constant(context, operand)


def check_control(context: Context, directive: model.Control) -> None:
    name, types = directive.control, CONTROL_OPERANDS.get(directive.control)
    if types is None:
        raise HsailError("the control directive has no kind")
    if len(directive.operands) != len(types):
        raise HsailError(f"{name} takes {len(types)} operands, not {len(directive.operands)}")
    for operand, type_ in zip(directive.operands, types, strict=True):
        if operand is model.WAVESIZE and name in _SIZE_CONTROLS:
            continue
        if not isinstance(operand, model.Constant):
            raise HsailError(f"{name} takes integer constants")
        check_constant(context, operand, type_)
        if name in _SIZE_CONTROLS and operand.value == 0:
            raise HsailError(f"the operands of {name} must be positive")
        if name == "requireddim" and operand.value not in (1, 2, 3):
            raise HsailError("requireddim takes 1, 2 or 3")
