"""Keeps the operands and results of matrix products in memory, as the tiles that `cpu.products` takes.

No CPU has the registers for them. A sum that goes round a loop stays in one place, across barriers too, and a factor
that several products share is written once.
"""

from hsapy.compiler.cpu import products
from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.optimised.forms import Aspect, Form
from hsapy.compiler.cpu.optimised.machines import MACHINES
from hsapy.compiler.cpu.optimised.tiles.conversions import Conversion
from hsapy.compiler.cpu.optimised.tiles.lowering import CONVERT, PUT, TAKE, Spot, Tile, lower_products
from hsapy.compiler.cpu.optimised.tiles.placing import ALIGNMENT, place_tiles
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import Product
from hsapy.compiler.section import Section


class Tiles:
    """Making one rewrites the kernel, whose blocks end at suspensions. No pass may follow."""

    def __init__(self, kernel: Kernel, suspending: list[Block], frame_start: int) -> None:
        self.frame_end, self._stack_bytes = frame_start, 0
        if any(value.operation is op.PRODUCT for value in kernel.values()):
            copies = lower_products(kernel)
            self.frame_end, self._stack_bytes = place_tiles(kernel, copies, suspending, frame_start)
        self._products: dict[Product, None] = {}
        self._conversions: dict[Conversion, str] = {}

    def slots(self) -> list[str]:
        return [f"%tiles = alloca [{self._stack_bytes} x i8], align {ALIGNMENT}"] * bool(self._stack_bytes)

    def routines(self, cpu: Cpu, attributes: str) -> list[str]:
        width = MACHINES[cpu].vector_words
        conversions = [conversion.define(name, width, attributes) for conversion, name in self._conversions.items()]
        return conversions + [products.define(product, cpu, attributes) for product in self._products]

    def write(self, values: Values, value: Value) -> None:
        """An operation of the kind "tile"."""
        code = values.forms.section(form := Form(value, Aspect.VECTOR))
        if value.operation is TAKE:
            values.forms.define(code, form, code.load(values.vector_type(value.bits), _pointer(code, value.attribute)))
        elif value.operation is PUT:
            (word,), lanes = value.args, value.attribute.tile.lanes
            kept = code.shuffle(values.vector_type(word.bits), values.vector(code, word), range(lanes))
            code.store(f"<{lanes} x i{word.bits}>", kept, _pointer(code, value.attribute))
        elif value.operation is CONVERT:
            conversion, *tiles = value.attribute
            _call(code, self._conversions.setdefault(conversion, f"@convert{len(self._conversions)}"), tiles)
        else:
            product, *tiles = value.attribute
            self._products[product] = None
            _call(code, products.routine_name(product), tiles)


def _call(code: Section, routine: str, tiles: list[Tile]) -> None:
    pointers = ", ".join(f"ptr {_pointer(code, Spot(tile, 0))}" for tile in tiles)
    code.do(f"call void {routine}({pointers})")


def _pointer(code: Section, spot: Spot) -> str:
    tile = spot.tile
    return code.at("%frame" if tile.in_frame else "%tiles", tile.offset + spot.item * tile.value_bytes)
