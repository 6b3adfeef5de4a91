"""Turns a kernel into threaded code. Time spent here is time before a kernel's first result."""

import functools
from array import array

from hsapy.abi.launch import Launch
from hsapy.compiler.cpu.fields import locate
from hsapy.compiler.cpu.quick.layout import FIXED_BYTES, Frame, Header
from hsapy.compiler.cpu.quick.library import routine_offsets
from hsapy.compiler.cpu.quick.lifetimes import Lifetimes, tested
from hsapy.compiler.cpu.quick.names import masked_name
from hsapy.compiler.cpu.quick.slots import SCALAR, Slots, kind_of
from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.matrices import Product
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.ir.order import postorder
from hsapy.compiler.jobs import Binary

_FRAME_FIELDS = {op.GROUP_ID: "group_id", op.WAVE_ID: "wave_id", op.ACTIVE: "active"}
_ALL_UNIFORM = -1


def compile_kernel(kernel: Kernel) -> Binary:
    """The kernel is in the wave form, without phis."""
    encoder = _Encoder(kernel.wave_size)
    bodies = {block: encoder.encode(block) for block in postorder(kernel.blocks[0])}
    code = _join([block for block in kernel.blocks if block in bodies], bodies, encoder.places)
    constants = encoder.slots.constant_bytes()
    wave_bytes = len(constants) + encoder.slots.frame_bytes()
    image = bytes(Header(kernel.wave_size, wave_bytes, len(constants))) + constants + array("i", code).tobytes()
    entry = routine_offsets()["entry"]
    sites, spreads = tuple(kernel.sites), tuple(encoder.spreads)
    return Binary("quick", image, entry, kernel.wave_size, wave_bytes, FIXED_BYTES, kernel.size(), sites, spreads)


@functools.cache
def _routine(name: str) -> int:
    offsets = routine_offsets()
    return offsets[name] - offsets["entry"]


@functools.cache
def _pure_routine(operation: Operation, bits: int, result_bits: int, scalars: int) -> int | None:
    """`scalars` has a bit for each operand that is one, the first highest. Only common shapes have a routine."""
    shape = f"{scalars:0{operation.arity}b}".replace("0", "v").replace("1", "s")
    name = f"{operation.name}.{bits}.{result_bits}."
    name += "uniform" if scalars == _ALL_UNIFORM or bits == result_bits == 1 else shape
    return _routine(name) if name in routine_offsets() else None


class _Encoder:
    """It takes each block before those that dominate it, so it meets all uses of a value before the value."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.slots = Slots(lanes)
        self.places: dict[Value | Variable, int] = {}
        self.code: list[int] = []
        self.spreads: list[tuple[int, int, tuple[int, ...]]] = []
        self.borrowed: list[tuple[int, int]] = []  # The kinds and slots that are free after this instruction.
        self.tiles: dict[Product, list[int]] = {}  # Where A, B and C go.

    def encode(self, block: Block) -> list[int]:
        places, slots, free = self.places, self.slots, self.slots.free
        lifetimes = Lifetimes(block, places)
        for value in lifetimes.inputs:
            if value not in places:
                homeless = value.operation is op.CONSTANT or value.operation is op.UNDEFINED
                places[value] = slots.constant(value) if homeless else slots.new(kind_of(value))
        code = self.code = []
        views, destinations, busy_until = lifetimes.views, lifetimes.destinations, lifetimes.busy_until
        expiring: dict[int, list[tuple[int, int]]] = {}
        for time, value, until in reversed(lifetimes.steps):
            if value in views:
                places[value] = places[value.args[0]] if value.args else self._variable(value.attribute)
                continue
            words = self._pure(value) if value.operation.kind == "pure" else self._other(value)
            for kind, slot in expiring.pop(time, ()):
                free[kind].append(slot)
            if value.bits:
                if value not in places:
                    variable = destinations.get(value)
                    if variable and busy_until.get(variable, 0) <= time:
                        places[value] = self._variable(variable)
                    else:
                        kind = SCALAR if value.uniform else value.bits
                        slot = places[value] = slots.take(kind)
                        (expiring.setdefault(until, []) if until > time else self.borrowed).append((kind, slot))
                words.insert(1, places[value])
            code += words
            while self.borrowed:
                kind, slot = self.borrowed.pop()
                free[kind].append(slot)
        for kind, slot in expiring.pop(len(block.values), ()):
            free[kind].append(slot)
        return code

    def _variable(self, variable: Variable) -> int:
        if variable not in self.places:
            self.places[variable] = self.slots.new(kind_of(variable))
        return self.places[variable]

    def _borrow(self, kind: int) -> int:
        self.borrowed.append((kind, self.slots.take(kind)))
        return self.borrowed[-1][1]

    def _vector(self, value: Value) -> int:
        """Where the value is, with an element for each lane."""
        if not value.uniform or value.bits == 1:
            return self.places[value]
        slot = self._borrow(value.bits)
        self.code += _routine(f"copy.{value.bits}.s"), slot, self.places[value]
        return slot

    # The methods below give an instruction's words, less the one for its result.

    def _pure(self, value: Value) -> list[int]:
        args, places = value.args, self.places
        scalars = _ALL_UNIFORM if value.uniform else 0
        words = [0]
        for arg in args:
            words.append(places[arg])
            if scalars >= 0:
                scalars += scalars + (arg.uniform and arg.bits > 1)
        routine = _pure_routine(value.operation, args[-1].bits, value.bits, scalars)
        if routine is None:
            words[1:] = map(self._vector, args)
            routine = _pure_routine(value.operation, args[-1].bits, value.bits, 0)
            assert routine is not None
        words[0] = routine
        return words

    def _other(self, value: Value) -> list[int]:
        operation, attribute, args = value.operation, value.attribute, value.args
        if operation is op.SET:
            source, target = self.places[args[0]], self._variable(attribute)
            return [] if source == target else [_copy(args[0].uniform, attribute), target, source]
        if operation is op.GET:
            return [_copy(attribute.uniform, value), self._variable(attribute)]
        if operation is op.OBSERVE:
            return self._observe(value)
        if operation.masked and operation.kind != "wave":
            return self._masked(value)
        if operation in _FRAME_FIELDS:
            return [_copy(True, value), locate(Frame, _FRAME_FIELDS[operation], attribute or 0)[1]]
        if operation in (op.BALLOT, op.LANE_BIT):
            return [_copy(True, value), self.places[args[0]]]
        words = self._special(value)
        if value.bits > 1 and not value.uniform and operation in _SCALAR_RESULTS:
            scalar = self._borrow(SCALAR)
            self.code += words[0], scalar, *words[1:]
            return [_copy(True, value), scalar]
        return words

    def _masked(self, value: Value) -> list[int]:
        *operands, mask = value.args
        uniform = value.uniform and value.operation is op.LOAD
        bits = value.bits or operands[1].bits
        name = masked_name(value.operation, value.attribute, bits, self.lanes, uniform=uniform)
        if not uniform and operands[0].bits == 64:
            self.spreads.append((value.site, bits // 8, ()))
        places = [self.places[operands[0]]] if uniform else map(self._vector, operands)
        return [_routine(name), *places, self.places[mask], value.site]

    def _product(self, value: Value) -> list[int]:
        """The lanes of a factor that do not matter are overwritten by the next one."""
        product, operands = value.attribute, iter(value.args)
        counts = product.factors, product.factors, product.totals
        if product not in self.tiles:
            self.tiles[product] = [self.slots.new(count * value.bits) for count in counts]
        a, b, self.places[value] = tiles = self.tiles[product]
        for tile, count, lanes in zip(
            tiles, counts, (product.factor_lanes, product.factor_lanes, self.lanes), strict=True
        ):
            for item, operand in zip(range(count), operands, strict=False):
                self.code += _copy(operand.uniform, value), tile + item * lanes * value.bits // 8, self.places[operand]
        return [_routine(f"product.{product}"), a, b]

    def _observe(self, value: Value) -> list[int]:
        address, state, party, *pieces, mask = value.args
        shape = f".{pieces[0].bits}.{self.lanes}" if len(pieces) > 1 else ""
        unwanted = [] if value.bits else [self._borrow(SCALAR)]
        places = [self._vector(address), *(self.places[each] for each in (state, party, mask)), value.site]
        halves = divmod(value.attribute, 2**32)[::-1]
        return [_routine(f"observe.{len(pieces)}{shape}"), *unwanted, *places, *halves, *map(self._vector, pieces)]

    def _special(self, value: Value) -> list[int]:
        operation, attribute, args = value.operation, value.attribute, value.args
        match operation:
            case op.LAUNCH:
                return [_routine(f"launch.{value.bits}"), locate(Launch, *attribute)[1]]
            case op.SYMBOL:
                return [_routine("symbol"), attribute]
            case op.PRODUCT:
                return self._product(value)
            case op.PART:
                return [_copy(False, value), self.places[args[0]] + attribute * self.lanes * value.bits // 8]
            case op.LOCAL_ID:
                return [_routine(f"local_id.{attribute}.{self.lanes}")]
            case op.UNIT | op.BARRIER:
                return [_routine(operation.name)]
            case op.PAUSE:
                return [_routine("pause.now" if attribute else "pause.sometimes")]
            case op.FENCE:
                return [_routine("fence")] if attribute in ("agent", "system") else []
        name = "any" if operation is op.OCCUPIED else operation.name
        vectors = 2 if operation is op.PERMUTE else 1
        places = [*map(self._vector, args[:vectors]), *(self.places[arg] for arg in args[vectors:])]
        return [_routine(f"{name}.{value.bits}.{self.lanes}"), *places]


_SCALAR_RESULTS = (op.LAUNCH, op.SYMBOL, op.UNIT, op.FIRST_LANE, op.READ_LANE)


def _copy(from_scalar: bool, target: Value | Variable) -> int:
    if target.uniform or target.bits == 1:
        return _routine("copy.uniform")
    return _routine(f"copy.{target.bits}.{'s' if from_scalar else 'v'}")


def _join(blocks: list[Block], bodies: dict[Block, list[int]], places: dict[Value | Variable, int]) -> list[int]:
    """Put the blocks' code in a row, with the branches between them."""
    ends: dict[Block, Block] = {}  # For a block that only jumps, where it leads.
    for block in bodies:
        if not bodies[block] and len(block.targets) == 1 and block is not blocks[0]:
            ends[block] = ends.get(block.targets[0], block.targets[0])
    code: list[int] = []
    starts: dict[Block, int] = {}
    jumps: list[tuple[int, int, Block]] = []  # The instruction, its word, and the target.
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        starts[block] = len(code)
        code += bodies[block]
        start, targets = len(code), [ends.get(target, target) for target in block.targets]
        if targets == [following]:
            continue
        code.append(_routine(("end", "jump", "branch")[len(targets)]))
        if condition := tested(block):
            code.append(places[condition])
        for target in targets:
            jumps.append((start, len(code), target))
            code.append(0)
    for start, word, target in jumps:
        code[word] = 4 * (starts[target] - start)
    return code
