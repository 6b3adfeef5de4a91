"""A Python function and the types of its arguments, to IR in the lane form."""

from collections.abc import Sequence
from types import FunctionType

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir.text import to_text
from hsapy.compiler.passes.editing import remove_dead
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import SourceError, Unsupported
from hsapy.compiler.python.signature import ArgumentType, Translation
from hsapy.compiler.python.statements import Function


def translate(function: FunctionType, types: Sequence[ArgumentType], captures: Captures, checked: bool) -> Translation:
    """`captures` is new and for this function; afterwards it holds all that the translation depends on."""
    e = Emitter(function.__name__, captures, checked)
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    try:
        Function(e, function, {name: e.arguments.load(kind) for name, kind in zip(names, types, strict=True)}).run()
        e.b.end()
        e.arguments.finish()
    except Unsupported as error:
        raise SourceError(f"{function.__name__}(): {error}") from None
    except RecursionError:
        raise SourceError(f"{function.__name__}() is nested too deeply") from None
    remove_dead(e.kernel)  # The quick tier runs all that it is given, such as both widths of a `math` function.
    _drop_unused_sites(e.kernel)
    memory = e.memory["group"], e.memory["private"]
    return Translation(e.kernel.name, to_text(e.kernel), e.arguments.size, *memory, tuple(e.written), tuple(e.formats))


def _drop_unused_sites(kernel: Kernel) -> None:
    numbers = {0: 0}
    places: list[Block | Value] = [*kernel.blocks, *kernel.values()]
    for place in places:
        place.site = numbers.setdefault(place.site, len(numbers))
    kernel.sites = [kernel.sites[old] for old in numbers]
