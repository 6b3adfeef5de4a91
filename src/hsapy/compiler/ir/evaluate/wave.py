"""Runs one wave. A value is a list with a number for each lane."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import Literal, NamedTuple

from hsapy.abi.launch import Launch, Slice, Trap
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.evaluate.memory import JUNK, GlobalMemory, Memory, Segment, Trapped, combine, junk_bytes
from hsapy.compiler.ir.evaluate.paths import Loop, Nest
from hsapy.compiler.ir.evaluate.products import multiply
from hsapy.compiler.ir.model import Block, Kernel, Value, Variable
from hsapy.compiler.ir.numbers import ones

Stop = Literal["barrier", "paused"]
Lanes = Sequence[int]

_COHERENT_READS_IN_A_TURN = 16  # A wave that reads so often may be waiting, with no `pause` until the passes add it.
_SERVICE = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.POINTER(Slice), ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint64)


class Group(NamedTuple):
    launch: Launch
    number: int
    place: tuple[int, ...]
    size: tuple[int, ...]
    memory: bytearray


class Wave:
    def __init__(self, kernel: Kernel, group: Group, first_item: int) -> None:
        self.kernel, self.group, self.first_item = kernel, group, first_item
        self.size = kernel.wave_size
        self.items = min(self.size, math.prod(group.size) - first_item)
        self.registers: dict[Value | Variable, list[int]] = {}
        self.private = defaultdict[int, Segment](lambda: Segment(junk_bytes(group.launch.private_bytes)))
        self.waiting = defaultdict[Block, list[int]](list)
        self.coherent_reads = 0
        self.parts: list[list[int]] = []  # Of the latest product.

    def run(self, nest: Nest) -> Iterator[Stop]:
        if self.kernel.form == "lane":
            self.waiting[self.kernel.blocks[0]] += range(self.items)
            yield from self._run_nest(nest)
            return
        onward: dict[Block, Lanes] = {self.kernel.blocks[0]: range(self.size)}
        while onward:
            onward = yield from self._run_block(*onward.popitem())

    def _run_nest(self, nest: Nest) -> Iterator[Stop]:
        for part in nest:
            if isinstance(part, Loop):
                while not part.blocks.isdisjoint(self.waiting):
                    yield from self._run_nest(part.body)
            elif part in self.waiting:
                onward = yield from self._run_block(part, sorted(self.waiting.pop(part)))
                for target, lanes in onward.items():
                    self.waiting[target] += lanes

    def _run_block(self, block: Block, here: Lanes) -> Generator[Stop, None, dict[Block, Lanes]]:
        """Returns the lanes that go on to each target."""
        for value in block.values:
            if value.operation is op.BARRIER:
                yield "barrier"
            elif value.operation is op.PAUSE or self.coherent_reads >= _COHERENT_READS_IN_A_TURN:
                self.coherent_reads = 0
                yield "paused"
            self._execute(value, here)
        onward = dict.fromkeys(block.targets, here)
        if block.condition is not None:
            holds = self._read(block.condition)
            parts = [lane for lane in here if holds[lane]], [lane for lane in here if not holds[lane]]
            onward = {target: lanes for target, lanes in zip(block.targets, parts, strict=True) if lanes}
        for target, lanes in onward.items():
            incoming = [self._read(phi.args[phi.attribute.index(block)]) for phi in target.phis]
            for phi, numbers in zip(target.phis, incoming, strict=True):
                self._write(phi, lanes, [numbers[lane] for lane in lanes])
        return onward

    def _read(self, source: Value | Variable) -> list[int]:
        """The list is never changed."""
        if source not in self.registers:
            known = isinstance(source, Value) and source.operation is op.CONSTANT
            number = source.attribute if isinstance(source, Value) and known else JUNK & ones(source.bits)
            self.registers[source] = [number] * self.size
        return self.registers[source]

    def _write(self, target: Value | Variable, here: Lanes, numbers: list[int]) -> None:
        if len(here) < self.size:
            merged = self._read(target).copy()
            for lane, number in zip(here, numbers, strict=True):
                merged[lane] = number
            numbers = merged
        self.registers[target] = numbers

    def _execute(self, value: Value, here: Lanes) -> None:
        operation = value.operation
        args = [self._read(arg) for arg in value.args]
        if operation.kind == "pure":
            rows = list(zip(*args, strict=True))
            rows = rows if len(here) == self.size else [rows[lane] for lane in here]
            width, most = value.args[-1].bits, ones(value.bits)
            results = {row: operation.evaluate(width, value.bits, *row) & most for row in set(rows)}
            self._write(value, here, [results[row] for row in rows])
        elif operation is op.SET:
            self._write(value.attribute, here, [args[0][lane] for lane in here])
        elif operation is op.PRODUCT:
            self.parts = multiply(value.attribute, args)
        elif operation not in (op.BARRIER, op.PAUSE, op.FENCE):
            chosen = [lane for lane in here if args[-1][lane]] if operation.masked else here
            if operation.kind == "effect" or operation is op.LOAD:
                self._lane_by_lane(value, args, here, chosen)
            else:
                numbers = self._whole_wave(value, args, chosen)
                self._write(value, here, [numbers[lane] for lane in here])

    def _whole_wave(self, value: Value, args: list[list[int]], chosen: Lanes) -> Sequence[int]:
        size, lanes = self.size, range(self.size)
        match value.operation:
            case op.GET:
                return self._read(value.attribute)
            case op.PART:
                return self.parts[int(value.attribute)]
            case op.LANE_ID:
                return lanes
            case op.LOCAL_ID:
                below, extent = math.prod(self.group.size[: value.attribute]), self.group.size[value.attribute]
                return [(self.first_item + lane) // below % extent for lane in lanes]
            case op.ACTIVE:
                return [int(lane < self.items) for lane in lanes]
            case op.LANE_BIT:
                return [args[0][lane] >> lane & 1 for lane in lanes]
            case op.WRITE_LANE:
                return [args[2][lane] if args[1][lane] % size == lane else args[0][lane] for lane in lanes]
            case op.PERMUTE | op.READ_LANE:
                return [args[0][source % size] for source in args[1]]
        return [self._uniform(value, args, chosen)] * size

    def _uniform(self, value: Value, args: list[list[int]], chosen: Lanes) -> int:
        launch = self.group.launch
        match value.operation:
            case op.LAUNCH:
                field = getattr(launch, value.attribute[0])
                return field if isinstance(field, int) else int(field[value.attribute[1]])
            case op.SYMBOL:
                return GlobalMemory().read(launch.symbols + 8 * value.attribute, 8)
            case op.GROUP_ID:
                return int(self.group.place[value.attribute])
            case op.WAVE_ID:
                return self.first_item // self.size
            case op.UNIT:
                return 0
            case op.BALLOT:
                return sum(1 << lane for lane in chosen)
            case op.ANY | op.OCCUPIED:
                return int(bool(chosen))
            case op.FIRST_LANE:
                return args[0][chosen[0] if chosen else 0]
        raise NotImplementedError(f"the evaluator lacks {value.operation.name}")

    def _lane_by_lane(self, value: Value, args: list[list[int]], here: Lanes, chosen: Lanes) -> None:
        results = {lane: self._perform(value, lane, *[arg[lane] for arg in args[:-1]]) for lane in chosen}
        if value.bits:
            others = results[chosen[0]] if chosen and value.uniform else JUNK & ones(value.bits)
            self._write(value, here, [results.get(lane, others) for lane in here])
            self.coherent_reads += value.operation is not op.SERVICE and value.attribute.coherent

    def _perform(self, value: Value, lane: int, first: int, *rest: int) -> int:
        if value.operation is op.TRAP:
            raise self._trap(value, lane, value.attribute, (first, rest[0]))
        if value.operation is op.SERVICE:
            return int(_SERVICE(self.group.launch.service)(Slice(), value.attribute, first, rest[0]))
        bits = value.data_bits
        memory, size = self._memory(value, lane, first, bits // 8), bits // 8
        old = memory.read(first, size) if value.bits else 0
        if value.operation is op.STORE or (value.operation is op.COMPARE_SWAP and old == rest[0]):
            memory.write(first, size, rest[-1])
        elif value.operation is op.ATOMIC:
            memory.write(first, size, combine(value.attribute.atomic, bits, old, rest[0]))
        return old

    def _memory(self, value: Value, lane: int, address: int, size: int) -> Memory:
        if value.attribute.space == "group":
            return Segment(self.group.memory)
        if value.attribute.space != "private":
            return GlobalMemory()
        if not self.private[lane].holds(address, size):
            raise self._trap(value, lane, Trap.PRIVATE_OVERFLOW, (address, 0))
        return self.private[lane]

    def _trap(self, value: Value, lane: int, trap: Trap, details: tuple[int, int]) -> Trapped:
        return Trapped(trap, details, value.site, self.group.number, self.first_item + lane)
