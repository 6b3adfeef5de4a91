"""How an instruction's opcode and modifiers are spelled, for reading and for writing."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Instruction, Operand, Vector
from hsapy.compiler.hsail.brig.types import TYPES
from hsapy.compiler.hsail.text.literals import integer_value
from hsapy.compiler.hsail.text.tokens import quoted
from hsapy.compiler.hsail.validate.forms import MODIFIERS, Slot, choose_form
from hsapy.compiler.hsail.validate.instruction_set import instruction_set
from hsapy.compiler.hsail.validate.instructions import form_of

# The modifiers of each format, in the order they are written.
_SYNTAX = {
    "addr": "segment type",
    "atomic": "operation segment order scope equivalence type",
    "basic": "type",
    "br": "width type",
    "cmp": "compare ftz pack type source_type",
    "cvt": "ftz round type source_type",
    "image": "vector geometry equivalence type source_type coord_type",
    "lane": "vector width type source_type",
    "mem": "vector segment align is_const equivalence width type",
    "memfence": "order scope",
    "mod": "ftz round pack type",
    "queryimage": "geometry query type source_type",
    "querysampler": "query type",
    "queue": "segment order type",
    "seg": "segment type",
    "segcvt": "segment nonull type source_type",
    "signal": "operation order type source_type",
    "sourcetype": "vector type source_type",
}


def _as_written(values: Iterable[str]) -> dict[str, object]:
    return {value: value for value in values if value not in ("", "flat", "default")}


_TYPE_WORDS: dict[str, object] = {name: type_ for name, type_ in TYPES.items() if name and not type_.is_array}
_WORDS: dict[str, dict[str, object]] = {
    "vector": {"v2": 2, "v3": 3, "v4": 4},
    "ftz": {"ftz": True},
    "is_const": {"const": True},
    "nonull": {"nonull": True},
    "operation": _as_written(names.ATOMIC_OPERATIONS),
    "segment": _as_written(names.SEGMENTS + names.VENDOR_SEGMENTS),
    "order": _as_written(names.MEMORY_ORDERS),
    "scope": _as_written(names.MEMORY_SCOPES),
    "compare": _as_written(names.COMPARISONS),
    "round": _as_written(names.ROUNDINGS),
    "pack": _as_written(names.PACKINGS),
    "geometry": _as_written(names.GEOMETRIES),
    "query": _as_written(names.IMAGE_QUERIES + names.VENDOR_IMAGE_QUERIES + names.SAMPLER_QUERIES),
    "type": _TYPE_WORDS,
    "source_type": _TYPE_WORDS,
    "coord_type": _TYPE_WORDS,
}
_WITH_ARGUMENT = {"align": "align", "equivalence": "equiv", "width": "width"}
_LONGEST_OPCODE = 4  # in words


class Mnemonic(NamedTuple):
    fields: dict[str, Any]
    vector_length: int  # 0 for a scalar; -1 where the syntax does not say
    slots: tuple[Slot, ...]


@cache
def _pattern(modifier: str) -> re.Pattern[str]:
    if modifier in _WITH_ARGUMENT:
        return re.compile(rf"_{_WITH_ARGUMENT[modifier]}\s*\(\s*(\w+)\s*\)")
    return re.compile(f"_({'|'.join(sorted(_WORDS[modifier], key=len, reverse=True))})(?=_|$)")


@lru_cache(maxsize=4096)
def parse_mnemonic(word: str, machine: str) -> Mnemonic:
    parts = word.split("_", _LONGEST_OPCODE)
    prefixes = ("_".join(parts[:count]) for count in range(_LONGEST_OPCODE, 0, -1))
    opcode = next((prefix for prefix in prefixes if prefix in instruction_set(machine)), None)
    if opcode is None:
        raise HsailError(f"{quoted(word)} is not an instruction")
    forms = instruction_set(machine)[opcode]
    syntax = [modifier for modifier in _SYNTAX[forms[0].format].split() if modifier not in forms[0].implied]
    given: dict[str, Any] = {}
    position = len(opcode)
    for modifier in syntax:
        if match := _pattern(modifier).match(word, position):
            given[modifier], position = _value(modifier, match[1]), match.end()
    if position < len(word):
        raise HsailError(f"{opcode} cannot have {quoted(word[position:])} here")
    vector_length = given.pop("vector", 0) if "vector" in syntax else -1
    form = choose_form(forms, opcode, given)
    fields = {modifier: default for modifier in MODIFIERS if (default := form.default(modifier))} | given
    fields |= {"opcode": opcode, "format": form.format}
    if form.format == "mod" and given.keys() == {"type"}:
        fields |= {"format": "basic", "round": ""}
    return Mnemonic(fields, vector_length, form.slots(Instruction(**fields)))


def _value(modifier: str, word: str) -> object:
    if modifier not in _WITH_ARGUMENT:
        return _WORDS[modifier][word]
    number = integer_value(word)
    if number is None:
        return word
    return str(number) if modifier == "width" else number


def vector_length(opcode: str, operands: tuple[Operand, ...]) -> int:
    """What the `_v2`, `_v3` or `_v4` of an instruction must say; 0 for none."""
    index = 1 if opcode == "combine" else 0
    operand = operands[index] if index < len(operands) else None
    return len(operand.elements) if isinstance(operand, Vector) else 0


def spell_mnemonic(instruction: Instruction, machine: str) -> str:
    form = form_of(instruction, machine)
    words = [instruction.opcode]
    for modifier in _SYNTAX[instruction.format].split():
        if modifier == "vector":
            if length := vector_length(instruction.opcode, instruction.operands):
                words.append(f"v{length}")
        elif (value := getattr(instruction, modifier)) != form.default(modifier):
            if modifier in _WITH_ARGUMENT:
                words.append(f"{_WITH_ARGUMENT[modifier]}({value})")
            else:
                words.append(next(iter(_WORDS[modifier])) if value is True else str(value))
    return "_".join(words)
