"""The one intermediate representation: `model` describes it, `builder` makes it."""

from hsapy.compiler.ir.builder import Builder, Operand
from hsapy.compiler.ir.model import Access, Atomic, Block, Kernel, Space, Value, Variable

__all__ = ["Access", "Atomic", "Block", "Builder", "Kernel", "Operand", "Space", "Value", "Variable"]
