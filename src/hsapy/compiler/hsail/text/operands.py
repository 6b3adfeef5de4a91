"""Parses instructions and their operands, and keeps the names in scope."""

import re
from collections import ChainMap
from functools import partial

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Address, CodeList, Instruction, Label, Operand, Register, Symbol
from hsapy.compiler.hsail.brig.types import Type
from hsapy.compiler.hsail.text.constants import ConstantParser
from hsapy.compiler.hsail.text.mnemonics import Mnemonic, parse_mnemonic, vector_length
from hsapy.compiler.hsail.text.tokens import Tokens, quoted
from hsapy.compiler.hsail.validate.bodies import CALLS
from hsapy.compiler.hsail.validate.instruction_set import address_bits

_REGISTER = re.compile(r"\$([csdq])(0|[1-9]\d{0,4})")
_REGISTER_NUMBERS = 1 << 16


class OperandParser:
    def __init__(self, tokens: Tokens, constants: ConstantParser) -> None:
        self.scope: ChainMap[str, Symbol] = ChainMap()
        self.labels: dict[str, Label] | None = None  # made when first named; None outside a code block
        self._tokens = tokens
        self._constants = constants
        self._registers: dict[str, Register] = {}

    def instruction(self, machine: str) -> Instruction:
        tokens = self._tokens
        position = tokens.position
        mnemonic = parse_mnemonic(tokens.current, machine)
        tokens.take()
        opcode = mnemonic.fields["opcode"]
        positions, operands = self._call(mnemonic) if opcode in CALLS else self._operands(mnemonic, machine)
        if mnemonic.vector_length not in (-1, length := vector_length(opcode, operands)):
            raise HsailError(f"the operands call for {f'_v{length}' if length else 'no vector suffix'}", position)
        tokens.expect(";")
        return Instruction(**mnemonic.fields, operands=operands, operand_positions=positions, position=position)

    def _operands(self, mnemonic: Mnemonic, machine: str) -> tuple[tuple[int, ...], tuple[Operand, ...]]:
        tokens = self._tokens
        positions = []
        operands: list[Operand] = []
        for slot in mnemonic.slots:
            if operands and slot.role != "labels":
                if tokens.current == ";":
                    raise tokens.error(f"{mnemonic.fields['opcode']} takes {len(mnemonic.slots)} operands here")
                tokens.expect(",")
            positions.append(tokens.position)
            if slot.role == "labels":
                operands.append(self._symbols("[]"))
            elif slot.role == "address":
                operands.append(self._address(address_bits(machine, mnemonic.fields["segment"])))
            elif tokens.current == "(":
                operands.append(model.Vector(tuple(tokens.enclosed("()", partial(self.operand, slot.type)))))
            else:
                operands.append(self.operand(slot.type))
        return tuple(positions), tuple(operands)

    def _call(self, mnemonic: Mnemonic) -> tuple[tuple[int, ...], tuple[Operand, ...]]:
        target = self.operand(mnemonic.slots[1].type)
        first = self._symbols("()")
        outputs, inputs = (first, self._symbols("()")) if self._tokens.current == "(" else (CodeList(()), first)
        operands: list[Operand] = [outputs, target, inputs]
        for slot in mnemonic.slots[len(operands) :]:
            operands.append(self._symbols("[]") if slot.role == "functions" else self._symbol())
        return (), tuple(operands)

    def operand(self, expected: Type | None) -> Operand:
        """A register, a name, `WAVESIZE` or a constant."""
        token = self._tokens.current
        if token.startswith("$"):
            return self._register()
        if token.startswith(("&", "%", "@")):
            return self._symbol()
        if self._tokens.accept("WAVESIZE"):
            return model.WAVESIZE
        return self._constants.constant(expected)

    def label(self) -> Label:
        if self.labels is None:
            raise self._tokens.error("a label must be in a code block")
        position, name = self._tokens.position, self._tokens.take()
        if name not in self.labels:
            self.labels[name] = Label(name=name, position=position, is_definition=False)
        return self.labels[name]

    def _register(self) -> Register:
        token = self._tokens.current
        register = self._registers.get(token)
        if register is None:
            match = _REGISTER.fullmatch(token)
            if not match or int(match[2]) >= _REGISTER_NUMBERS:
                raise self._tokens.error(f"{quoted(token)} is not a register")
            register = self._registers[token] = Register(match[1], int(match[2]))
        self._tokens.take()
        return register

    def _symbol(self) -> Symbol:
        tokens = self._tokens
        if tokens.current.startswith("@"):
            return self.label()
        position, name = tokens.position, tokens.name("&%@")
        if name not in self.scope:
            raise HsailError(f"{name} is not declared", position)
        return self.scope[name]

    def _symbols(self, brackets: str) -> CodeList:
        return CodeList(tuple(self._tokens.enclosed(brackets, self._symbol)))

    def _address(self, bits: int) -> Address:
        tokens = self._tokens
        tokens.expect("[")
        variable = None
        if tokens.current.startswith(("&", "%")):
            position, symbol = tokens.position, self._symbol()
            if not isinstance(symbol, model.Variable):
                raise HsailError(f"{symbol.name} is not a variable", position)
            variable = symbol
            tokens.expect("]")
            if not tokens.accept("["):
                return Address(variable, None, 0)
        register = self._register() if tokens.current.startswith("$") else None
        sign = tokens.take() if tokens.current in ("+", "-") else ""
        offset = self._constants.integer() if sign or not register else 0
        tokens.expect("]")
        return Address(variable, register, (-offset if sign == "-" else offset) % (1 << bits))
