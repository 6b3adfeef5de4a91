"""Python functions as kernels."""

import functools
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple, overload

import numpy as np

from hsapy import settings
from hsapy.api import forms
from hsapy.api.agents import Agent
from hsapy.api.executables import Code, Executable
from hsapy.api.forms import native
from hsapy.api.translations import translation
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.language import WAVE_SIZE
from hsapy.compiler.python.signature import ArgumentType, ArrayType, NumberType, Translation, TupleType
from hsapy.compiler.python.sources import no_source, source_lines
from hsapy.control.code import ir

_WEAK: dict[type, str] = {bool: "b1", int: "i8", float: "f8", complex: "c16"}
_DTYPES = {name: np.dtype(name) for name in "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()}  # noqa: SIM905
_INT_LIMITS = -(2**63), 2**63 - 1
_VARIADIC = 0x4 | 0x8  # The code flags for *args and **kwargs.

Leaf = tuple[str, Any]  # A parameter's name, and an array or a number.


class _Specialised(NamedTuple):
    translation: Translation
    captures: Captures
    code: Code
    form: native.Form
    template: Callable[[Any, Any], bytes]
    direct: bool  # Whether it needs nothing made anew for each launch.


class Kernel(forms.Launchable):
    """A Python function that is compiled for the types of its arguments, on first use."""

    def __init__(self, function: Callable[..., None], *, checked: bool = True) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"hsapy.kernel takes a Python function, not {type(function).__name__}")
        code = function.__code__
        if code.co_flags & _VARIADIC or code.co_kwonlyargcount:
            raise TypeError(f"the kernel {function.__name__}() may have only positional parameters")
        if not source_lines(code, function.__globals__):
            raise no_source(function)
        functools.update_wrapper(self, function)
        self.function, self.name = function, function.__name__
        self.checked = checked
        self._specialised: dict[object, _Specialised] = {}

    def __repr__(self) -> str:
        return f"<hsapy.Kernel {self.function.__name__}({', '.join(self._parameters())})>"

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def _parameters(self) -> tuple[str, ...]:
        return self.function.__code__.co_varnames[: self.function.__code__.co_argcount]

    def ir(self, *arguments: Any) -> str:
        """The IR for arguments of these types."""
        return translation(self.function, self._classify(arguments)[0], self.checked)[0].ir

    def prepare(
        self, agent: Agent, arguments: tuple[Any, ...], grid: Any, group: Any, **options: Any
    ) -> forms.Prepared:
        name = self.name
        if options:
            raise TypeError(f"{name}() takes its arguments by position, and has no option {min(options)!r}")
        types, leaves = self._classify(arguments)
        forms.geometry(grid, group)
        key = agent, types, tuple(type(leaf) for _, leaf in leaves)
        special = self._specialised.get(key)
        if special is None or not special.form.holds():
            special = self._specialised[key] = self._specialise(agent, types, leaves)
        template, values = special.template(grid, group), tuple(leaf for _, leaf in leaves)
        _refuse_read_only(name, special, leaves)
        if not template:
            return forms.Prepared(name, b"", None)
        attachments, hidden = _attach(special) if not special.direct else ([], [])
        packed = special.form.pack((*values, *hidden), template)
        if packed is None:  # A captured array has been reshaped in place.
            forms.finish(attachments)
            del self._specialised[key]
            return self.prepare(agent, arguments, grid, group)
        as_given = forms.same(values, arguments)
        return forms.Prepared(
            name, packed, (special, values), attachments, special.form if special.direct and as_given else None
        )

    def _classify(self, arguments: tuple[Any, ...]) -> tuple[tuple[ArgumentType, ...], list[Leaf]]:
        names, defaults = self._parameters(), self.function.__defaults__ or ()
        missing = len(names) - len(arguments)
        if not 0 <= missing <= len(defaults):
            wanted = f"{len(names)} argument{'s' * (len(names) != 1)} ({', '.join(names)})"
            raise TypeError(f"{self.function.__name__}() takes {wanted}, not {len(arguments)}")
        leaves: list[Leaf] = []
        given = zip(names, (*arguments, *defaults[len(defaults) - missing :]), strict=True)
        return tuple([_classify(name, argument, leaves) for name, argument in given]), leaves

    def _specialise(self, agent: Agent, types: tuple[ArgumentType, ...], leaves: list[Leaf]) -> _Specialised:
        result, captures = translation(self.function, types, self.checked or settings.checking())
        if result.kernarg_bytes > native.KERNARG_LIMIT:
            raise TypeError(f"the arguments take {result.kernarg_bytes} bytes; the limit is {native.KERNARG_LIMIT}")
        sizes = result.kernarg_bytes, result.group_bytes, result.private_bytes, WAVE_SIZE
        code = Executable(agent, ir.write(agent.isa, result.name, result.ir, sizes)).code(result.name)

        def template(grid: Any, group: Any) -> bytes:
            packet = forms.packet(code, forms.geometry(grid, group))
            return packet and packet + bytes(result.kernarg_bytes)

        captured = captures.arguments()
        direct = not result.formats and all(type(each) is np.ndarray for each in captured)
        words = np.empty(1, "u8")
        hidden = [np.asarray(each) if isinstance(each, np.ndarray) else words for each in captured]
        slots = list(_slots([*(leaf for _, leaf in leaves), *hidden], result))
        if result.formats:
            slots.append(native.Slot("pointer", np.ndarray, result.kernarg_bytes - 8, dtype=words.dtype))
        form = forms.make_form(agent, slots, tuple(hidden) if direct else (), captures.watches, template)
        return _Specialised(result, captures, code, form, template, direct)


def _classify(name: str, given: Any, leaves: list[Leaf]) -> ArgumentType:
    if given is None:
        return None
    if isinstance(given, tuple):
        return TupleType(tuple([_classify(name, element, leaves) for element in given]))
    if isinstance(given, np.generic):
        leaves.append((name, given))
        return NumberType(_dtype(name, given.dtype))
    for python_type, dtype in _WEAK.items():
        if issubclass(type(given), python_type):
            if python_type is int and not _INT_LIMITS[0] <= given <= _INT_LIMITS[1]:
                raise OverflowError(f"argument {name} does not fit in int64; for a large one use np.uint64")
            leaves.append((name, python_type(given)))
            return NumberType(dtype, weak=True)
    array = forms.as_array(given)
    if array is None:
        raise TypeError(f"argument {name} must be a number, an array, a tuple or None, not {type(given).__name__}")
    dtype = _dtype(name, array.dtype)
    leaves.append((name, array if array.dtype is _DTYPES[dtype] else array.view(_DTYPES[dtype])))
    return ArrayType(dtype, array.ndim, array.strides[-1:] == (array.itemsize,))


def _dtype(name: str, dtype: np.dtype[Any]) -> str:
    if not dtype.isnative or dtype.str[1:] not in _DTYPES:
        raise TypeError(f"argument {name} has the dtype {dtype}, which kernels do not have")
    return dtype.str[1:]


def _slots(values: list[Any], result: Translation) -> Iterator[native.Slot]:
    offset = arrays = 0
    for value in values:
        if isinstance(value, np.ndarray):
            yield native.Slot(
                "view",
                type(value),
                offset,
                value.itemsize,
                dtype=value.dtype,
                dimensions=value.ndim,
                contiguous=value.strides[-1:] == (value.itemsize,),
                written=arrays in result.written,
            )
            offset, arrays = offset + 8 * (1 + 2 * value.ndim), arrays + 1
        else:
            size = np.asarray(value).itemsize
            yield native.Slot(
                "integer" if isinstance(value, int) else "bits", type(value), offset, size, limits=_INT_LIMITS
            )
            offset += max(size, 8)


def _refuse_read_only(name: str, special: _Specialised, leaves: list[Leaf]) -> None:
    arrays: list[Leaf] = [(f"argument {each}", leaf) for each, leaf in leaves if isinstance(leaf, np.ndarray)]
    arrays += [("an array that it captures", each) for each in special.captures.arguments()]
    for index in special.translation.written:
        if not arrays[index][1].flags.writeable:
            raise ValueError(f"{name}() writes to {arrays[index][0]}, which is read-only")


def _attach(special: _Specialised) -> tuple[list[forms.Attachment], list[Any]]:
    """This launch's own service lines and print buffer, and all its hidden arrays."""
    from hsapy.api.printing import Printer
    from hsapy.api.services import Service

    attachments: list[Any] = []
    hidden = []
    for each in special.captures.arguments():
        if isinstance(each, Service):
            attachments.append(each.serve())
        hidden.append(attachments[-1].array if isinstance(each, Service) else np.asarray(each))
    if special.translation.formats:
        attachments.append(Printer(special.translation.formats))
        hidden.append(attachments[-1].array)
    return attachments, hidden


@overload
def kernel(function: Callable[..., None], /, *, checked: bool = True) -> Kernel: ...
@overload
def kernel(*, checked: bool = True) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(function: Callable[..., None] | None = None, /, *, checked: bool = True) -> Any:
    """Make a function a kernel. `checked=False` drops the checks of indices, divisors and integer ranges."""
    return functools.partial(Kernel, checked=checked) if function is None else Kernel(function, checked=checked)
