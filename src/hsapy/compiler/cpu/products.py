"""The matrix product, blocked for registers. Both tiers call it.

    void routine(ptr a, ptr b, ptr c, ptr d)

Each is a *tile*: an array of values, each an array of lanes. Those of A and B have only the lanes that matter.
`d` may be `c`.
"""

import itertools

from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.ir.matrices import BIAS, Product
from hsapy.compiler.ir.numbers import to_float
from hsapy.compiler.ir.operation import Types
from hsapy.compiler.section import Section

# Half the vector registers: enough to hide the latency of a multiply-add, with room left for a row of B.
_SUM_BYTES: dict[Cpu, int] = {"x86-64-v3": 256, "x86-64-v4": 1024, "aarch64": 256}


def routine_name(product: Product) -> str:
    return f"@multiply.{product}"


def define(product: Product, cpu: Cpu, attributes: str) -> str:
    """A loop over bands of rows, whose sums stay in registers from the first k to the last."""
    name, size = routine_name(product), product.size
    rows = min(_SUM_BYTES[cpu] // (size * product.bits // 8), size)
    bands = list(itertools.product(range(product.blocks), range(0, size, rows)))
    starts = [(block * size + row, block * size, _total_index(product, block, row)) for block, row in bands]
    table = ", ".join(f"[3 x i32] [i32 {a}, i32 {b}, i32 {total}]" for a, b, total in starts)
    code = Section(itertools.count(), None)
    _write_band(code, product, rows, f"{name}.bands")
    head = f"{name}(ptr %a, ptr %b, ptr %c, ptr %d) {attributes}"
    return f"{name}.bands = internal constant [{len(bands)} x [3 x i32]] [{table}]\n{looping(head, code, len(bands))}"


def looping(head: str, body: Section, turns: int) -> str:
    """A routine that runs its body so many times, counting in `%turn`."""
    lines = "\n".join(body.lines)
    return f"""define internal void {head} {{
        start:
            br label %each
        each:
            %turn = phi i64 [0, %start], [%next, %each]
            {lines}
            %next = add i64 %turn, 1
            %more = icmp ult i64 %next, {turns}
            br i1 %more, label %each, label %done
        done:
            ret void
        }}"""


def _total_index(product: Product, block: int, row: int) -> int:
    value, lane = product.total_place(block, row)
    return value * product.lanes + lane


def _write_band(code: Section, product: Product, rows: int, table: str) -> None:
    """Every band has its elements at the same distances from its first ones, which the table gives."""
    element, vector = (Types(product.bits, product.bits, lanes).float for lanes in (0, product.size))
    single, words = f"<1 x {element}>", f"<{product.size} x i32>"

    def at(pointer: str, index: int | str) -> str:
        return code.let(f"getelementptr {element}, ptr {pointer}, i32 {index}")

    def start(pointer: str, column: int) -> str:
        return at(pointer, code.load("i32", code.let(f"getelementptr [3 x i32], ptr {table}, i64 %turn, i64 {column}")))

    a, b, c, d = start("%a", 0), start("%b", 1), start("%c", 2), start("%d", 2)
    places = [_total_index(product, 0, row) for row in range(rows)]
    bias = f"splat (float {to_float(BIAS, 32)})"
    sums = [bias if product.integral else code.load(vector, at(c, place)) for place in places]
    for k in range(product.depth):
        value, lane = product.factor_place(0, k)
        first = value * product.factor_lanes + lane
        y = code.load(vector, at(b, first))
        for row, total in enumerate(sums):
            x = code.shuffle(single, code.load(single, at(a, first + row)), [0] * product.size)
            sums[row] = code.let(f"call {vector} @llvm.fma({vector} {x}, {vector} {y}, {vector} {total})")
    for place, total in zip(places, sums, strict=True):
        if product.integral:
            gain = code.let(f"sub {words} {code.let(f'bitcast {vector} {total} to {words}')}, splat (i32 {BIAS})")
            code.store(words, code.let(f"add {words} {gain}, {code.load(words, at(c, place))}"), at(d, place))
        else:
            code.store(vector, total, at(d, place))
