"""Buffer loads and stores that convert between registers and a data format."""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.semantics import access, bits
from hsapy.compiler.amdgpu.semantics.buffer import Resource, vector_place
from hsapy.compiler.amdgpu.semantics.conversion import to_normalised
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.routines import rounding


class Format(NamedTuple):
    widths: tuple[int, ...]  # Of the components, x first.
    numbers: str

    @classmethod
    def parse(cls, name: str) -> Format:
        *widths, numbers = name.split("_")
        return cls(tuple(map(int, reversed(widths))), numbers)

    @property
    def signed(self) -> bool:
        return self.numbers.startswith("s")

    @property
    def integer(self) -> bool:
        return self.numbers.endswith("int")

    def fields(self) -> Iterator[tuple[int, int]]:
        return zip(accumulate(self.widths, initial=0), self.widths, strict=False)


def _small_float_shift(width: int) -> int:
    """Floats of 10 and 11 bits are halves without the sign and the last digits."""
    return max(15 - width, 0)


def _decode(w: Wave, field: Value, width: int, form: Format) -> Value:
    if form.integer or width == 32:
        return field
    if form.numbers == "float":
        return w.fconvert(w.low(w.shl(field, _small_float_shift(width))), 32)
    number = w.to_float(field, 32, signed=True)
    if form.numbers.endswith("scaled"):
        return number
    return w.fmax(w.fdiv(number, float((1 << width - form.signed) - 1)), -1.0)


def _encode(w: Wave, value: Value, width: int, form: Format) -> Value:
    most = (1 << width - form.signed) - 1
    if width == 32:
        return value
    if form.numbers == "float":
        half = rounding.direct(w, rounding.narrow(w, value if width == 16 else w.fmax(value, 0.0), 16), "zero")
        return w.lshr(w.resize(half, 32), _small_float_shift(width))
    if form.numbers.endswith("norm"):
        return to_normalised(w, value, width, signed=form.signed)
    if not form.integer:
        value = w.to_integer(value, 32, signed=form.signed)
    return bits.bounded(w, value, ~most, most) if form.signed else w.umin(value, most)


def _each_format(w: Wave, instruction: Instruction, resource: Resource) -> Iterator[Format]:
    """Build a case for each format that the instruction may meet. An invalid one reads 0 and writes nothing."""
    formats = {number: Format.parse(name) for number, name in w.generation.buffer_formats().items()}
    if instruction.encoding == "MTBUF":
        if instruction.buffer_format in formats:
            yield formats[instruction.buffer_format]
        return
    cases, after = {number: w.new_block() for number in formats}, w.new_block()
    w.switch(w.field(resource.settings, 12, w.generation.buffer_format_bits), cases, after)
    for number, form in formats.items():
        w.start(cases[number])
        yield form
        w.jump(after)
    w.start(after)


def _halves(instruction: Instruction, first: int) -> list[tuple[int, int | None]]:
    """For each component: its register, and its half of that in a d16 form."""
    words = instruction.opcode.meaning.split("_")
    if "d16" not in words:
        return [(first + index, None) for index in range(len(words[-1]))]
    return [(first + index // 2, int("hi" in words) or index % 2) for index in range(len(words[-1]))]


@handles("{,t}buffer_load{,_d16,_d16_hi}_format_{x,xy,xyz,xyzw}")
def _load(w: Wave, instruction: Instruction) -> None:
    resource = Resource(w, instruction.sources[2])
    place, targets = vector_place(w, instruction, resource), _halves(instruction, instruction.destination)
    # What a selector can pick: zero, one, and x to w.
    choices = {selector: Variable(32, "component") for selector in (0, 1, 4, 5, 6, 7)}
    for variable in choices.values():
        w.set(variable, 0)
    for form in _each_format(w, instruction, resource):
        words = access.load_values(w, place, sum(form.widths), coherent=instruction.coherent, words=True)
        values = [
            _decode(w, w.field(w.resize(words[at // 32], 32), at % 32, width, signed=form.signed), width, form)
            for at, width in form.fields()
        ]
        zero, one = w.constant(32, 0), w.constant(32, 1 if form.integer else 1.0)
        for variable, value in zip(
            choices.values(), [zero, one, *values, *(zero, zero, one)[len(values) - 1 :]], strict=True
        ):
            short = targets[0][1] is not None and not form.integer
            w.set(variable, w.resize(w.fconvert(value, 16), 32) if short else value)
    for index, (register, half) in enumerate(targets):
        typed = instruction.encoding == "MTBUF"
        selector, value = (
            w.constant(32, 4 + index) if typed else w.field(resource.settings, 3 * index, 3),
            w.constant(32, 0),
        )
        for choice, variable in choices.items():
            value = w.select(w.eq(selector, choice), w.get(variable), value)
        if half is None:
            w.set_vector(register, value)
        elif index % 2:
            w.set_vector(register, w.pack(w.low(w.vector(register)), w.low(value)))
        else:
            w.set_half(register, half, w.low(value))


@handles("{,t}buffer_store{,_d16,_d16_hi}_format_{x,xy,xyz,xyzw}")
def _store(w: Wave, instruction: Instruction) -> None:
    resource = Resource(w, instruction.sources[2])
    place = vector_place(w, instruction, resource)
    sources = [
        w.vector(register) if half is None else w.half(w.vector(register), half)
        for register, half in _halves(instruction, instruction.sources[1])
    ]
    for form in _each_format(w, instruction, resource):
        values = [w.resize(each, 32, signed=form.signed) if form.integer else w.fconvert(each, 32) for each in sources]
        words: dict[int, list[Value]] = {}
        for (at, width), value in zip(form.fields(), values + [w.constant(32, 0)] * 3, strict=False):
            words.setdefault(at // 8 & -4, []).append(w.shl(w.field(_encode(w, value, width, form), 0, width), at))
        for step, parts in words.items():
            access.store_value(w, place, step, w.resize(reduce(w.or_, parts), min(sum(form.widths), 32)))
