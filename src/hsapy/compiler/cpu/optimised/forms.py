"""The forms in which values exist in LLVM's code, made only if asked for.

A form is computed where its value is defined, or once for all waves or groups if it is the same in them.
"""

import itertools
import math
import re
from collections.abc import Callable, Container
from enum import IntEnum
from typing import NamedTuple

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.rewriter import is_argument_load
from hsapy.compiler.section import Section


class Aspect(IntEnum):
    """Of one value, each may be computed from those before it."""

    RECORDS = -1  # Of a bundle of loads, as they lie in memory.
    VECTOR = 0
    FIRST = 1  # The first lane of a row.
    HOLDS = 2  # Whether the guessed pattern does.
    ALL = 3  # If true, all lanes of a mask are set. It may be false needlessly.
    NONE = 4  # Likewise.
    BITS = 5  # Of a mask, in 64 bits.
    ANY = 6  # Exact.
    RECIPROCAL = 7  # Of a uniform divisor: the greatest word divided by it.


class Form(NamedTuple):
    value: Value
    aspect: Aspect
    row: int = 0


class Scope(IntEnum):
    LAUNCH = 0
    GROUP = 1
    WAVE = 2


class Forms:
    def __init__(
        self, kernel: Kernel, type_of: Callable[[Form], str], suspends: bool, pinned: Container[Value]
    ) -> None:
        """A pinned value is computed in each wave."""
        self.type_of = type_of
        self.suspends = suspends
        self.numbers = itertools.count()
        self.home: dict[Value, Block | None] = {}
        self.scope: dict[Value, Scope] = {}
        for block in kernel.blocks:
            for value in (*block.phis, *block.values):
                self.scope[value] = Scope.WAVE if value in pinned else self._scope_of(value)
                self.home[value] = block if self.scope[value] is Scope.WAVE else None
        self.names: dict[Form, str] = {}
        self.sections: dict[Value, dict[Form, Section]] = {}
        self._definitions: dict[Form, Section] = {}
        self.wanted: list[Form] = []
        # A wave may be suspended between a form's block and these, so the form travels through memory.
        self.far_uses: dict[Form, set[Block]] = {}

    def _scope_of(self, value: Value) -> Scope:
        if value.operation is op.GROUP_ID:
            return Scope.GROUP
        if value.operation not in (op.WAVE_ID, op.PERMUTE) and (
            value.operation.kind in ("pure", "fixed", "wave") or is_argument_load(value)
        ):
            return max((self.scope.get(arg, Scope.LAUNCH) for arg in value.args), default=Scope.LAUNCH)
        return Scope.WAVE

    def bytes_of(self, form: Form) -> int:
        bits = math.prod(int(number) for number in re.findall(r"\d+", self.type_of(form)))
        return -(-bits // 8)

    def new_section(self, block: Block | None) -> Section:
        return Section(self.numbers, block)

    def name(self, form: Form) -> str:
        if form not in self.names:
            self.names[form] = f"%v{len(self.names)}"
            self.wanted.append(form)
        return self.names[form]

    def use(self, code: Section, form: Form) -> str:
        name = self.name(form)
        if not self.suspends or code.block is None or self.home[form.value] in (None, code.block):
            return name
        self.far_uses.setdefault(form, set()).add(code.block)
        if form not in code.memo:
            code.memo[form] = code.load(self.type_of(form), f"{name}.slot")
        return code.memo[form]

    def section(self, form: Form) -> Section:
        """Where the form is computed."""
        code = self.sections.setdefault(form.value, {})[form] = self.new_section(self.home[form.value])
        return code

    def define(self, code: Section, form: Form, result: str) -> None:
        kind = self.type_of(form)
        code.do(f"{self.name(form)} = bitcast {kind} {result} to {kind}")
        self._definitions[form] = code

    def fill_slots(self) -> None:
        """Once all uses are known."""
        for form in self.far_uses:
            self._definitions[form].store(self.type_of(form), self.names[form], f"{self.names[form]}.slot")

    def lines(self, value: Value) -> list[str]:
        sections = self.sections.get(value, {})
        return [line for form in sorted(sections, key=lambda form: form[1:]) for line in sections[form].lines]
