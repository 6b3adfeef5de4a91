"""A wave's registers, kept in IR variables.

Work is put off where it may never be needed. A vector write stays *pending*: reads under the same EXEC see the new
value itself, and it is merged with the inactive lanes only when EXEC changes or the block ends. Lane masks and SCC
are likewise computed only when read.
"""

from collections.abc import Callable

from hsapy.compiler.amdgpu.isa.instruction import AGPR, EXEC, NULL, VGPR, ZERO
from hsapy.compiler.amdgpu.isa.printer import register_name
from hsapy.compiler.ir import Block, Builder, Kernel, Operand, Value, Variable

Later = Callable[[], Value]


class Unsupported(Exception):
    """The instruction cannot be run. The message says why."""


class _Variables(dict[int, Variable]):
    def __missing__(self, register: int) -> Variable:
        if ZERO <= register < VGPR or register >= AGPR + 256:
            raise Unsupported("an operand is no register")
        name = f"s{register}" if register < VGPR else f"v{register - VGPR}"
        variable = self[register] = Variable(32, "exec" if register == EXEC else name, uniform=register < VGPR)
        return variable


class Registers(Builder):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel)
        self.lane_count = kernel.wave_size
        self._mask_registers = kernel.wave_size // 32
        self._variables = _Variables()
        self._scc = Variable(1, "scc", uniform=True)
        self._lanes: Value | None = None
        self._pending: dict[int, Value] = {}
        self._masks: dict[int, tuple[int, Later]] = {}  # By each register of a mask: its first, and its lanes.
        self._next_scc: Later | None = None

    def enter(self, block: Block) -> None:
        """Start a block that machine code can branch to."""
        self.start(block)
        self._lanes = self._next_scc = None
        self._pending, self._masks = {}, {}

    def named_registers(self) -> dict[Variable, str]:
        """Those that the code has mentioned so far."""
        return {self._scc: "scc"} | {self._variables[code]: register_name(code) for code in sorted(self._variables)}

    def settle(self) -> None:
        """Bring every variable up to date, as must be done before a branch of the machine code."""
        self._settle_lanes()
        if self._next_scc:
            self.scc()

    def _settle_lanes(self) -> None:
        for register in list(self._pending):
            self.whole_vector(register)
        while self._masks:
            self._settle_mask(next(iter(self._masks)))

    # Scalar registers

    def scalar(self, register: int) -> Value:
        if register in self._masks:
            self._settle_mask(register)
        return self.constant(32, 0) if register == NULL else self.get(self._variables[register])

    def scalar_pair(self, register: int) -> Value:
        return self.constant(64, 0) if register == NULL else self.pack(self.scalar(register), self.scalar(register + 1))

    def set_scalar(self, register: int, value: Value) -> None:
        """A value of 64 bits fills a pair."""
        if register == NULL:
            return
        if value.bits == 64:
            self.set_scalar(register, self.low(value))
            self.set_scalar(register + 1, self.high(value))
            return
        if not value.uniform:
            raise Unsupported("a scalar operand is a vector register")
        if EXEC <= register < EXEC + self._mask_registers:
            self._settle_lanes()
            self._lanes = None
        elif register in self._masks:
            self._settle_mask(register)
        self.set(self._variables[register], value)

    def scc(self) -> Value:
        if self._next_scc:
            self.set(self._scc, self._next_scc())
            self._next_scc = None
        return self.get(self._scc)

    def set_scc(self, condition: Later) -> None:
        self._next_scc = condition

    # Lane masks

    def lanes(self) -> Value:
        """True in the lanes that EXEC enables."""
        if self._lanes is None:
            self._lanes = self.lane_bit(self.mask_bits(EXEC))
        return self._lanes

    def mask_bits(self, register: int) -> Value:
        return self.scalar(register) if self.lane_count == 32 else self.scalar_pair(register)

    def mask(self, register: int) -> Value:
        """Each enabled lane's bit of a mask."""
        first, condition = self._masks.get(register, (None, None))
        return condition() if condition and first == register else self.lane_bit(self.mask_bits(register))

    def set_mask(self, register: int, condition: Later) -> None:
        """Disabled lanes get 0."""
        if register == NULL:
            return
        covered = range(register, register + self._mask_registers)
        if covered[-1] >= EXEC:
            self.set_scalar(register, self._ballot_enabled(condition))
            return
        for part in covered:
            if part in self._masks and self._masks[part][0] != register:
                self._settle_mask(part)
        self._masks.update(dict.fromkeys(covered, (register, condition)))

    def _ballot_enabled(self, condition: Later) -> Value:
        return self.ballot(self.both(condition(), self.lanes()))

    def _settle_mask(self, register: int) -> None:
        first, condition = self._masks[register]
        for part in range(first, first + self._mask_registers):
            del self._masks[part]
        self.set_scalar(first, self._ballot_enabled(condition))

    def both(self, a: Value, b: Value) -> Value:
        return b if a is self.true else a if b is self.true else self.and_(a, b)

    # Vector registers

    def vector(self, register: int) -> Value:
        """Right in the enabled lanes only."""
        return self._pending.get(register) or self.get(self._variables[register])

    def set_vector(self, register: int, value: Value) -> None:
        """Write the enabled lanes. A value of 64 bits fills a pair."""
        if value.bits == 64:
            self.set_vector(register, self.low(value))
            self.set_vector(register + 1, self.high(value))
        elif self._variables[register].uniform:
            raise Unsupported("a vector operand is a scalar register")
        else:
            self._pending[register] = value

    def whole_vector(self, register: int) -> Value:
        """Right in every lane, for instructions that look across lanes."""
        variable = self._variables[register]
        if new := self._pending.pop(register, None):
            lanes = self.lanes()
            self.set(variable, new if lanes is self.true else self.select(lanes, new, self.get(variable)))
        return self.get(variable)

    def set_whole_vector(self, register: int, value: Operand) -> None:
        self._pending.pop(register, None)
        self.set(self._variables[register], value)
