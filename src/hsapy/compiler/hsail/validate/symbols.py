"""The rules for variables, formal arguments and redeclarations (PRM 4.3, 4.10 and 4.12)."""

from hsapy.compiler.hsail.brig.errors import HsailError, blaming
from hsapy.compiler.hsail.brig.model import Executable, Symbol, Variable, constant_size
from hsapy.compiler.hsail.validate.constants import check_constant, holds_images_or_samplers
from hsapy.compiler.hsail.validate.context import Context, check_name

_STATIC_SEGMENTS = ("global", "readonly")
_HANDLE_SEGMENTS = (*_STATIC_SEGMENTS, "kernarg", "arg")
_ALLOCATIONS = {"global": ("program", "agent"), "readonly": ("agent",)}
_MAX_ARGUMENTS = 0xFFFF
# The segments that a variable may have in each place.
_SEGMENTS = {
    "module": (*_STATIC_SEGMENTS, "group", "private"),
    "code block": (*_STATIC_SEGMENTS, "group", "private", "spill"),
    "argument block": ("arg",),
    "kernel's argument list": ("kernarg",),
    "function's argument list": ("arg",),
}


def check_linkage(symbol: Symbol, *allowed: str) -> None:
    if symbol.linkage not in allowed:
        raise HsailError(f"{symbol.name} cannot have {symbol.linkage or 'no'} linkage here")


def check_variable(context: Context, variable: Variable, place: str, may_be_open: bool = False) -> None:
    """`may_be_open` allows an array whose size is left out."""
    name, type_, segment = variable.name or "the argument", variable.type, variable.segment
    if segment not in _SEGMENTS[place]:
        raise HsailError(f"a variable in a {place} cannot be in the {segment or 'unnamed'} segment")
    if type_.bits < 8:
        raise HsailError(f"a variable cannot have type {type_.name or 'none'}")
    context.check_type(type_)
    if type_.is_opaque and type_.kind != "sig" and segment not in _HANDLE_SEGMENTS:
        raise HsailError(f"images and samplers cannot be in the {segment} segment")
    if variable.align < type_.size:
        raise HsailError(f"{name} needs an alignment of at least {type_.size}")
    if variable.allocation not in _ALLOCATIONS.get(segment, ("automatic",)):
        raise HsailError(f"a {segment} variable cannot have {variable.allocation or 'no'} allocation")
    if variable.is_const and segment not in _STATIC_SEGMENTS:
        raise HsailError("only global and readonly variables can be const")
    if variable.dim and not type_.is_array:
        raise HsailError(f"{name} has a dimension but no array type")
    if type_.is_array and not variable.dim and not may_be_open:
        raise HsailError(f"the array {name} needs a size")
    if variable.size >> 64:
        raise HsailError(f"{name} has 2^64 bytes or more")
    _check_initializer(context, variable)


def _check_initializer(context: Context, variable: Variable) -> None:
    if variable.init is None:
        if variable.is_const and variable.is_definition:
            raise HsailError(f"the const variable {variable.name} needs an initializer")
        return
    if variable.segment not in _STATIC_SEGMENTS or not variable.is_definition:
        raise HsailError("only definitions of global and readonly variables can have an initializer")
    check_constant(context, variable.init, variable.type)
    if (size := constant_size(variable.init)) != variable.size:
        raise HsailError(f"{variable.name} has {variable.size} bytes but its initializer has {size}")
    if variable.allocation != "agent" and holds_images_or_samplers(variable.init):
        raise HsailError("a variable initialized with images or samplers needs alloc(agent)")


def check_formals(context: Context, executable: Executable) -> None:
    is_kernel, is_signature = executable.kind == "kernel", executable.kind == "signature"
    if len(executable.outputs) > (0 if is_kernel else 1):
        raise HsailError(f"{executable.name} has too many output arguments")
    if len(executable.inputs) > _MAX_ARGUMENTS:
        raise HsailError(f"{executable.name} has more than {_MAX_ARGUMENTS} arguments")
    place = "kernel's argument list" if is_kernel else "function's argument list"
    names = set()
    for formal in (*executable.outputs, *executable.inputs):
        with blaming(formal.position):
            if formal.name or not is_signature:
                check_name(formal, "%")
                if formal.name in names:
                    raise HsailError(f"{formal.name} is already an argument")
                names.add(formal.name)
            check_linkage(formal, "function" if executable.is_definition and not is_signature else "")
            check_variable(context, formal, place, may_be_open=not is_kernel and (formal,) == executable.inputs[-1:])


def are_compatible(first: Symbol, second: Symbol) -> bool:
    """Whether two symbols of one name can denote the same thing."""
    if type(first) is not type(second) or first.linkage != second.linkage:
        return False
    if isinstance(first, Variable) and isinstance(second, Variable):
        dims_agree = first.dim == second.dim or not (first.dim and second.dim)
        return dims_agree and _qualifiers(first) == _qualifiers(second)
    if isinstance(first, Executable) and isinstance(second, Executable):
        return _prototype(first) == _prototype(second)
    return True


def _qualifiers(variable: Variable) -> tuple[object, ...]:
    return variable.segment, variable.type, variable.align, variable.is_const, variable.allocation


def _prototype(executable: Executable) -> tuple[object, ...]:
    formals = [(formal.dim, _qualifiers(formal)) for formal in (*executable.outputs, *executable.inputs)]
    return executable.kind, len(executable.outputs), formals
