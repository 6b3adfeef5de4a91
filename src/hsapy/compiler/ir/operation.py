"""The record that describes an operation."""

from collections.abc import Callable
from typing import Literal

# How an operation depends on and changes the world:
#   "pure"    each lane's result follows from that lane's operands; the record says how
#   "fixed"   the result follows from the operands and from which wave this is, whenever it is computed
#   "wave"    the result follows from all lanes' operands (in the lane form, from those lanes that are there)
#   "read"    reads state that changes; may go if the result is unused
#   "effect"  must happen, and in order
#   "tile"    made by the optimising tier after its last pass; touches only the memory of matrix products
Kind = Literal["pure", "fixed", "wave", "read", "effect", "tile"]

# Whether the result is uniform: "operands" if all of them are.
Uniformity = Literal["operands", "always", "never"]


class Types:
    """LLVM's names for the types of one use of a pure operation. `lanes` is 0 for scalars."""

    def __init__(self, operand_bits: int, result_bits: int, lanes: int) -> None:
        self.bits = operand_bits
        self.result_bits = result_bits
        self.lanes = lanes
        self.int = self.of(operand_bits)
        self.bool = self.of(1)
        self.result = self.of(result_bits)

    def of(self, bits: int, floating: bool = False) -> str:
        element = {16: "half", 32: "float", 64: "double"}[bits] if floating else f"i{bits}"
        return f"<{self.lanes} x {element}>" if self.lanes else element

    @property
    def float(self) -> str:
        return self.of(self.bits, floating=True)

    @property
    def float_result(self) -> str:
        return self.of(self.result_bits, floating=True)

    def number(self, value: object, bits: int = 0, floating: bool = False) -> str:
        """A constant, by default an integer as wide as the operands."""
        if not self.lanes:
            return str(value)
        return f"splat ({Types(1, 1, 0).of(bits or self.bits, floating)} {value})"


class Operation:
    """All that is known of an operation.

    A pure one also has:

    - `widths`: each pair of operand and result width that it exists for. All operands have the operand
      width, but for the condition of `select`.
    - `evaluate(operand width, result width, *operands)`, on unsigned bit patterns; the caller cuts the
      result to its width.
    - `llvm(types)`: instructions that compute `%r` from `%a`, `%b` and `%c`, with temporaries named `%r.*`.
      They suit scalars and vectors, every target, and never trap or give poison. The operands have
      floating-point type if `reads_floats`, and the result if `makes_float`.
    """

    evaluate: Callable[..., int]
    llvm: Callable[[Types], str]

    def __init__(
        self,
        name: str,
        kind: Kind,
        arity: int,
        summary: str,
        *,
        uniformity: Uniformity = "operands",
        masked: bool = False,
        shared: bool = True,  # If not, one back end makes it for its own use.
    ) -> None:
        self.name = name
        self.kind = kind
        self.arity = arity
        self.summary = summary
        self.uniformity = uniformity
        self.masked = masked  # Whether the last operand tells the lanes that take part.
        self.widths: tuple[tuple[int, int], ...] = ()
        self.commutative = False
        self.reads_floats = False
        self.makes_float = False
        if shared:
            OPERATIONS[name] = self

    def __repr__(self) -> str:
        return self.name


OPERATIONS: dict[str, Operation] = {}
