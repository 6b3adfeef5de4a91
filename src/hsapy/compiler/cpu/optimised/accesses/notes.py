"""Keeps the slice told of the site and the base address, for a fault's report, with as few stores as will do."""

from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.ir import Block, Value
from hsapy.compiler.section import Section


class Notes:
    """Accesses have to be noted in the order of their block."""

    def __init__(self) -> None:
        self._block: Block | None = None
        self._known: dict[str, str] = {}

    def access(self, code: Section, value: Value, base: str | None = None) -> None:
        self._note(code, "site", str(value.site))
        if base:
            self._note(code, "base", base)

    def forget_base(self) -> None:
        """Other code is about to set it."""
        self._known.pop("base", None)

    def _note(self, code: Section, name: str, value: str) -> None:
        if code.block is None:  # Before the waves' code.
            fields.set_slice(code, name, value)
            return
        if code.block is not self._block:
            self._block, self._known = code.block, {}
        if self._known.pop(name, None) != value:
            fields.set_slice(code, name, value)
            if code.is_conditional:
                return
        self._known[name] = value
