"""Fetches ahead what the same wave of a later group will touch.

The processor does so itself where groups follow each other along rows of memory, but not where they go down a column.
"""

from collections.abc import Iterable

from hsapy.compiler.cpu.optimised.values import Values, apply
from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.section import Section

_LINE = 64
_MOST_LINES = 4
_ITEMS_AHEAD = 512
_DEEPEST = 24


class Prefetcher:
    def __init__(self, kernel: Kernel, values: Values) -> None:
        self.values = values
        self.groups_ahead = max(_ITEMS_AHEAD // (values.layout.waves * values.lanes), 1)
        self.looping = {block for block, loop in Flow(kernel).loop_of.items() if loop}
        self.depth: dict[Value, int] = {}  # Of the values that follow the group's x.
        self.leaping: set[Value] = set()  # Those in which it is the number of a row.
        for value in kernel.values():
            depths = [self.depth[arg] for arg in value.args if arg in self.depth]
            if value.operation is op.GROUP_ID and value.attribute == 0:
                self.depth[value] = 0
            elif value.operation.kind == "pure" and value.bits > 1 and depths and max(depths) < _DEEPEST:
                self.depth[value] = max(depths) + 1
                by_pitch = (
                    value.operation is ar.MUL and not value.uniform and value.args[1].operation is not op.CONSTANT
                )
                if by_pitch or not self.leaping.isdisjoint(value.args):
                    self.leaping.add(value)

    def fetch(self, code: Section, address: Value, row: int, offsets: Iterable[int]) -> None:
        """The lines at some offsets from a row's first address."""
        lines = {offset // _LINE * _LINE for offset in offsets}
        if address in self.leaping and code.block not in self.looping and len(lines) <= _MOST_LINES:
            start = code.let(f"inttoptr i64 {self._later(code, address, row)} to ptr")
            for line in sorted(lines):
                place = code.let(f"getelementptr i8, ptr {start}, i64 {line}")
                code.do(f"call void @llvm.prefetch(ptr {place}, i32 0, i32 3, i32 1)")

    def _later(self, code: Section, value: Value, row: int) -> str:
        if value not in self.depth:
            return self.values.first(code, value, row)
        if (value, row) not in code.memo:
            if value.operation is op.GROUP_ID:
                result = code.let(f"add i32 {self.values.first(code, value)}, {self.groups_ahead}")
            else:
                operands = [self._later(code, arg, row) for arg in value.args]
                result = apply(code, value.operation, value.args[-1].bits, value.bits, 0, operands)
            code.memo[value, row] = result
        return code.memo[value, row]
