"""One lane's accesses to each kind of memory."""

import ctypes
from typing import Protocol

from hsapy.abi.launch import Trap
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.model import Atomic
from hsapy.compiler.ir.numbers import from_float, ones, to_float

JUNK = 0xA5A5_A5A5_A5A5_A5A5


class Trapped(Exception):
    """A kernel ended its dispatch. `group` counts groups, and `item` the work-items of that group, x fastest."""

    def __init__(self, trap: Trap, details: tuple[int, int], site: int, group: int, item: int) -> None:
        super().__init__(f"{trap.name} {details} at site {site}, in item {item} of group {group}")
        self.trap, self.details, self.site, self.group, self.item = trap, details, site, group, item


def junk_bytes(size: int) -> bytearray:
    return bytearray([JUNK & 0xFF]) * size


class Memory(Protocol):
    def read(self, address: int, size: int) -> int: ...
    def write(self, address: int, size: int, number: int) -> None: ...


class GlobalMemory:
    def read(self, address: int, size: int) -> int:
        return int.from_bytes(ctypes.string_at(address, size), "little")

    def write(self, address: int, size: int, number: int) -> None:
        ctypes.memmove(address, number.to_bytes(size, "little"), size)


class Segment:
    """Group or private memory. Past its end it reads 0 and ignores writes."""

    def __init__(self, data: bytearray) -> None:
        self.data = data

    def holds(self, address: int, size: int) -> bool:
        return address + size <= len(self.data)

    def read(self, address: int, size: int) -> int:
        return int.from_bytes(self.data[address : address + size], "little") if self.holds(address, size) else 0

    def write(self, address: int, size: int, number: int) -> None:
        if self.holds(address, size):
            self.data[address : address + size] = number.to_bytes(size, "little")


def combine(kind: Atomic, bits: int, old: int, operand: int) -> int:
    """What an atomic stores."""
    match kind:
        case "swap":
            return operand
        case "inc":
            return 0 if old >= operand else old + 1
        case "dec":
            return operand if old == 0 or old > operand else old - 1
        case "sub_sat":
            return max(old - operand, 0)
        case "fadd2" | "bfadd2":
            add = _add_halves if kind == "fadd2" else _add_bfloats
            return add(old & 0xFFFF, operand & 0xFFFF) | add(old >> 16, operand >> 16) << 16
    return int(getattr(ar, kind.upper()).evaluate(bits, bits, old, operand)) & ones(bits)


def _add_halves(a: int, b: int) -> int:
    return from_float(to_float(a, 16) + to_float(b, 16), 16)


def _add_bfloats(a: int, b: int) -> int:
    total = ar.FADD.evaluate(32, 32, a << 16, b << 16)
    return 0x7FC0 if total & ones(31) > 0x7F80_0000 else round(total / 0x10000)
