"""A form is one row of the instruction set: the modifiers that go together, and the operands that they ask for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.brig.types import TYPES, Type

# The fields that choose a form, in the order they are tried, with their names in messages.
MODIFIERS = {
    "operation": "operation",
    "geometry": "geometry",
    "query": "query",
    "segment": "segment",
    "type": "type",
    "source_type": "source type",
    "coord_type": "coordinate type",
    "compare": "comparison",
    "pack": "packing",
    "round": "rounding",
    "ftz": "ftz",
    "order": "memory order",
    "scope": "memory scope",
    "align": "alignment",
    "is_const": "const",
    "equivalence": "equivalence class",
    "width": "width",
    "nonull": "nonull",
}
_DEFAULTED = ("round", "segment", "align", "width")  # left out, these take the form's first choice
_LISTED_CHOICES = 12
ANY_LENGTH = -1


class Slot(NamedTuple):
    """What one operand must be."""

    role: str
    type: Type
    length: int  # of a vector; 0 for a scalar; ANY_LENGTH for either


class Form:
    """One row. A modifier that is not named must be absent.

    `operands` has a word `role[:type][*length]` for each. The type is the instruction's unless it is a type's name,
    `source`, `coord`, or `unsigned` for the instruction's with unsigned lanes. Length `n` allows one to four.
    The roles are those of `instructions.py`. `implied` holds the modifiers that BRIG has and the text leaves out.
    """

    def __init__(
        self,
        opcodes: str,
        format: str,
        operands: str,
        implied: Mapping[str, object] | None = None,
        **choices: str | Sequence[object],
    ) -> None:
        self.opcodes = opcodes.split()
        self.format = format
        self.implied = implied or {}
        self._operands = operands
        self._choices = choices

    def choices(self, modifier: str) -> Sequence[Any]:
        """The values that a modifier may have."""
        given = self._choices.get(modifier)
        if given is None:
            return (self.implied.get(modifier, getattr(Instruction, modifier)),)
        if not isinstance(given, str):
            return given
        return [TYPES[name] for name in given.split()] if modifier.endswith("type") else given.split()

    def default(self, modifier: str) -> Any:
        """The value that a modifier has where the text leaves it out."""
        if modifier == "segment" and modifier not in self.implied and "flat" not in self.choices(modifier):
            return ""
        if modifier in _DEFAULTED or modifier in self.implied:
            return self.choices(modifier)[0]
        return getattr(Instruction, modifier)

    def slots(self, instruction: Instruction) -> tuple[Slot, ...]:
        return tuple(_slot(word, instruction) for word in self._operands.split())


def _slot(word: str, instruction: Instruction) -> Slot:
    word, _, length = word.partition("*")
    role, _, type_name = word.partition(":")
    if type_name == "unsigned":
        type_ = TYPES["u" + instruction.type.name[1:]]
    else:
        own = {"": instruction.type, "source": instruction.source_type, "coord": instruction.coord_type}
        type_ = own.get(type_name) or TYPES[type_name]
    return Slot(role, type_, ANY_LENGTH if length == "n" else int(length or 0))


def choose_form(forms: Sequence[Form], opcode: str, given: Mapping[str, Any]) -> Form:
    """The form that has the `given` modifiers, and defaults for the others."""
    for modifier, label in MODIFIERS.items():
        if modifier in given:
            fitting = [form for form in forms if given[modifier] in form.choices(modifier)]
        else:
            fitting = [form for form in forms if form.default(modifier) in form.choices(modifier)]
        if not fitting:
            choices = [choice for form in forms for choice in form.choices(modifier)]
            raise HsailError(_describe_misfit(opcode, label, given.get(modifier), choices))
        forms = fitting
    return forms[0]


def _describe_misfit(opcode: str, label: str, value: object, choices: Iterable[object]) -> str:
    absent = (None, "", False, TYPES[""])
    listed = [str(choice) for choice in dict.fromkeys(choices) if choice not in absent]
    if isinstance(value, bool) or not listed:
        return f"this form of {opcode} takes no {label}"
    expected = ", ".join(listed[:_LISTED_CHOICES]) + (", ..." if len(listed) > _LISTED_CHOICES else "")
    problem = f"needs its {label}" if value in absent else f"cannot have {label} {value} here"
    return f"{opcode} {problem}; expected {expected}"
