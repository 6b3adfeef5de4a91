"""Random kernels that are free of races, so that every engine must leave the same memory."""

import contextlib
import itertools
import math
import random

import numpy as np

from hsapy.compiler.ir import Builder, Kernel, Variable
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.operation import OPERATIONS

PURE = [operation for operation in OPERATIONS.values() if operation.kind == "pure"]
COMMON = [ar.ADD, ar.ADD, ar.SUB, ar.MUL, ar.AND, ar.XOR, ar.SHL, ar.LSHR, ar.SELECT, ar.ULT, ar.SLT, ar.ZEXT, ar.SEXT]
GROUPS = [
    (1,),
    (7,),
    (32,),
    (48,),
    (64,),
    (128,),
    (8, 8),
    (16, 4),
    (5, 3),
    (32, 2),
    (1, 9),
    (4, 4, 4),
    (3, 5, 2),
    (8, 2, 2),
]
NUMBERS = [0, 1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 255, -1, -2, -16, 2**31 - 5, 2**31, 2**32 - 9, 2**63 - 3, 1.0, -2.5]
TABLE = 1024  # Elements of the input, on each side of its pointer.
ROWS = 4  # Of each work-item's own cells, in each layout.
PRIVATE_BYTES = 48
COUNTERS = ("add", "umax", "xor", "smin")


class Program:
    """Each statement has a path, from which its choices follow; so leaving one out changes no other."""

    def __init__(self, seed, omitted=()):
        self.seed, self.omitted, self.paths = seed, omitted, []
        r = self.r = random.Random(seed)
        self.group = r.choice(GROUPS)
        self.plain = r.random() < 0.5  # With global memory alone, the optimising tier makes a hopeful version.
        counts = (r.randint(1, 5) if self.plain else r.randint(1, 2), r.randint(1, 2), r.randint(1, 2))
        extras = (0,) if r.random() < 0.3 else (0, 0, 1, 0.5)
        self.grid = tuple(
            size * count + math.ceil(r.choice(extras) * (size - 1) / 2)
            for size, count in zip(self.group, counts, strict=False)
        )
        self.dimensions = len(self.group)
        self.items = math.prod(self.grid)
        self.kernel = Kernel("random", wave_size=r.choice((32, 32, 64)), form=r.choice(("lane", "lane", "wave")))
        self.b = Builder(self.kernel)
        self.variables = {bits: [Variable(bits) for _ in range(4 if bits == 32 else 2)] for bits in (1, *ar.INTEGERS)}
        self.lanes = Variable(1, "lanes")  # In the wave form, those that take part.
        self.counters, self.exits = [], []
        self.together = True  # Whether the whole group gets here, so that a barrier may stand here.
        self.crossing = not self.plain and r.random() < 0.8  # Whether lanes may communicate.
        self._begin()
        self._statements((), r.randint(3, 9))
        self._finish()

    def run(self, engine):
        data = np.random.default_rng(self.seed).integers(0, 256, 16 * TABLE + 64, "u1")
        cells, counters = np.zeros((3 * ROWS + 12) * self.items, "u8"), np.zeros(16 * len(COUNTERS), "u4")
        options = {"grid": self.grid, "group": self.group, "group_bytes": 4096, "private_bytes": PRIVATE_BYTES}
        engine.run(self.kernel, data[8 * TABLE :], cells, counters, **options)
        return cells.tobytes() + counters.tobytes()

    # Values

    def mask(self):
        return self.b.get(self.lanes) if self.kernel.form == "wave" else self.b.true

    def pointer(self, argument, offset):
        b = self.b
        return b.add(b.load("constant", 64, b.add(b.launch("kernarg"), 8 * argument)), offset)

    def flat(self, position, size):
        return self.b.add(position(0), self.b.mul(size(0), self.b.add(position(1), self.b.mul(size(1), position(2)))))

    def item(self):
        return self.flat(self.b.global_id, lambda axis: self.b.launch("grid_size", axis))

    def local_item(self):
        return self.flat(self.b.local_id, self.b.current_group_size)

    def uniform(self):
        b, r = self.b, self.r
        return b.get(r.choice(self.counters)) if self.counters and r.random() < 0.6 else b.group_id(r.randrange(3))

    def affine(self):
        b, r = self.b, self.r
        start = r.choice((self.item, self.local_item, lambda: b.global_id(r.randrange(2)), lambda: b.local_id(0)))()
        offset = r.choice((0, 1, 5, -3, -40, 100, 2**31 - 20, self.uniform()))
        return b.add(b.mul(start, r.choice((1, 1, 1, 1, 2, 3, 4, -1, 16, 2**28))), offset)

    def value(self, bits):
        b, r = self.b, self.r
        kind = r.random()
        if kind < 0.15:
            number = r.choice(NUMBERS)
            return b.constant(bits, number if bits >= 16 else int(number))
        if kind < 0.35:
            return b.resize(r.choice((self.uniform, self.affine))(), bits, signed=r.random() < 0.5)
        return b.get(r.choice(self.variables[bits]))

    def condition(self):
        b, r = self.b, self.r
        if r.random() < 0.4:
            return r.choice((b.ult, b.slt, b.sge, b.eq, b.ne))(self.affine(), r.choice((0, 3, 16, 32, 50, 100)))
        return self.value(1) if r.random() < 0.4 else b.ne(b.and_(self.value(32), r.choice((1, 3, 32))), 0)

    def assign(self, value):
        variable = self.r.choice(self.variables[value.bits])
        self.b.set(variable, self.b.select(self.mask(), value, self.b.get(variable)))

    def cell(self, index):
        return self.pointer(1, self.b.mul(self.b.resize(index, 64), 8))

    def shared(self, index):
        return self.b.add(self.b.mul(index, 4), 64)

    # The whole

    def _begin(self):
        b = self.b
        b.set(self.lanes, b.active())
        for number, variable in enumerate(itertools.chain(*self.variables.values())):
            address = self.pointer(0, b.resize(b.add(b.mul(b.and_(self.item(), 511), 8), number), 64))
            b.set(variable, b.resize(b.load("global", 64, address, self.mask()), variable.bits))
        if self.plain:
            self.together = False
            return
        for offset in range(0, PRIVATE_BYTES, 4):
            b.store("private", b.constant(32, offset), b.add(self.item(), offset), self.mask())
        b.store("group", self.shared(self.local_item()), self.item(), self.mask())
        b.store("group", b.constant(32, 0), b.constant(32, 0), b.and_(self.mask(), b.eq(self.local_item(), 0)))
        if self.r.random() < 0.5:
            b.barrier()
        else:
            self.together = False

    def _finish(self):
        b = self.b
        for row, variable in enumerate(itertools.chain(*self.variables.values()), 3 * ROWS):
            if (-row,) not in self.omitted:
                self.paths.append((-row,))
                value = b.resize(b.get(variable), max(variable.bits, 8))
                b.store("global", self.cell(b.add(self.item(), row * self.items)), value, self.mask())
        b.end()

    def _statements(self, path, count):
        simple = [self._compute] * 5 + [self._load, self._load, self._own_cell, self._count]
        simple += [self._load, self._load, self._walk] if self.plain else [self._private]
        nested = [self._if, self._if, self._uniform_loop, self._divergent_loop, self._tangle, self._leave]
        outer = self.r
        for here in [(*path, number) for number in range(count)]:
            if here not in self.omitted:
                self.paths.append(here)
                self.r = random.Random(f"{self.seed} {here}")
                choices = simple + nested * (len(path) < 5) + [self._exchange] * 2 * self.together
                self.r.choice(choices + [self._cross] * 3 * self.crossing)(here)
        self.r = outer

    def _body(self, path, number, **state):
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        self._statements((*path, number), self.r.randint(1, 3))
        vars(self).update(before)

    # Simple statements

    def _compute(self, _path):
        b, r = self.b, self.r
        operation = r.choice(r.choice((PURE, COMMON)))
        bits, result_bits = r.choice([pair for pair in operation.widths if 32 in pair] * 3 + list(operation.widths))
        widths = (1, bits, bits) if operation is ar.SELECT else (bits,) * operation.arity
        result = b.pure(operation, result_bits, tuple(map(self.value, widths)))
        self.assign(b.select(b.unordered(result, result), 0, result) if operation.makes_float else result)

    def _load(self, _path):
        b, r = self.b, self.r
        bits, index, mask = (
            r.choice((8, 16, 32, 32, 32, 64)),
            r.choice((self.affine, self.affine, self.uniform))(),
            b.true,
        )
        match r.randrange(8):
            case 0:
                index = b.resize(b.and_(r.choice((index, self.value(32))), r.choice((15, 63, TABLE - 1))), 64)
            case 1:
                index = b.resize(b.resize(index, 8), 64, signed=r.random() < 0.5)
            case 2:
                index, mask = b.resize(index, 64), b.ult(index, r.choice((20, 90, TABLE)))
            case 3:
                index, mask = b.resize(index, 64, signed=True), b.ult(b.add(index, 50), TABLE)
            case 4:
                index = b.resize(r.choice((b.urem, b.umin))(index, r.choice((5, 24, 100, 300))), 64)
            case 5 | 6:
                index = b.resize(self._row_or_column(index), 64, signed=True)
                mask = b.ult(b.add(index, 50), TABLE)
            case 7:
                index = b.resize(
                    b.and_(index, b.sub(r.choice((b.shl(64, b.and_(self.uniform(), 1)), self.width())), 1)), 64
                )
                mask = b.ult(index, TABLE)
        address = self.pointer(0, b.add(b.mul(index, bits // 8), r.choice((0, 0, 0, 1))))
        for field in range(r.choice((1, 1, 2, 3))):
            loaded = b.load(
                r.choice(("global", "constant")), bits, b.add(address, field * bits // 8), b.and_(mask, self.mask())
            )
            self.assign(b.select(mask, loaded, 0))

    def width(self):
        """Known only at run time."""
        return self.b.add(self.b.launch("dimensions"), self.r.choice((-self.dimensions, -90, 5, 70, 200)))

    def _row_or_column(self, index):
        b, r = self.b, self.r
        match r.randrange(4):
            case 0:
                return r.choice((b.udiv, b.sdiv, b.urem, b.srem))(index, r.choice((self.width(), 200)))
            case 1:
                return r.choice((b.ashr, b.lshr))(index, r.choice((7, 8, 31)))
            case 2:
                return b.smax(index, b.sub(0, index))
        return b.xor(index, b.ashr(r.choice((self.affine, self.width))(), 31))

    def _walk(self, _path):
        """Each lane goes along a row of its own, and may change what lies ahead."""
        b, r, counter = self.b, self.r, Variable(32, uniform=True)
        bits, is_own, turns = r.choice(ar.INTEGERS), r.random() < 0.5, r.choice((3, 11, 35))
        size = bits // 8
        b.set(counter, 0)
        if is_own:
            start, turns = b.mul(self.item(), 8 * ROWS // size), min(turns, 8 * ROWS // size - 1)
        else:
            start = b.and_(r.choice((self.value(32), b.mul(self.item(), 37))), TABLE // 2 - 1)

        def element(ahead):
            offset = b.mul(b.resize(b.add(b.add(start, b.get(counter)), ahead), 64, signed=self.seed % 2), size)
            return self.pointer(1, b.add(offset, 8 * ROWS * self.items)) if is_own else self.pointer(0, offset)

        with b.repeat_while(lambda: b.ult(b.get(counter), b.add(b.launch("dimensions"), turns - self.dimensions))):
            mask, total = b.and_(self.mask(), r.choice((b.true, self.condition()))), r.choice(self.variables[bits])
            loaded = b.load("global", bits, element(0), mask)
            b.set(total, b.select(mask, b.add(b.mul(b.get(total), 3), loaded), b.get(total)))
            if is_own and r.random() < 0.7:
                b.store("global", element(1), b.get(total), mask)
            b.set(counter, b.add(b.get(counter), 1))

    def _own_cell(self, _path):
        b, r = self.b, self.r
        row, layout = b.and_(r.choice((self.uniform(), self.value(32))), ROWS - 1), r.randrange(3)
        if layout == 1:
            index = b.add(b.mul(self.item(), ROWS), row)
        else:
            index = b.add(b.mul(row, self.items), b.sub(self.items - 1, self.item()) if layout else self.item())
        # In the first layout, cells of each width are packed tight.
        bits = (32, 64, 8, 16)[self.seed % 4] if layout == 0 else r.choice(ar.INTEGERS)
        offset = b.mul(b.resize(index, 64), bits // 8 if layout == 0 else 8)
        self._own_access("global", self.pointer(1, b.add(offset, 8 * layout * ROWS * self.items)), bits)

    def _own_access(self, space, address, bits):
        b, r = self.b, self.r
        mask, coherent = r.choice((b.true, self.condition())), space == "global" and r.random() < 0.1
        if r.random() < 0.6:
            b.store(space, address, self.value(bits), b.and_(mask, self.mask()), coherent=coherent)
        else:
            self.assign(b.select(mask, b.load(space, bits, address, b.and_(mask, self.mask()), coherent=coherent), 1))

    def _private(self, _path):
        b, r = self.b, self.r
        bits = r.choice((8, 16, 32, 32, 64))
        index = r.choice((self.uniform(), self.value(32), b.constant(32, r.randrange(32))))
        self._own_access("private", b.and_(index, r.choice((31, 32 - bits // 8, 32 - bits // 8))), bits)

    def _count(self, _path):
        b, r = self.b, self.r
        kind = r.randrange(len(COUNTERS))
        index = b.add(b.and_(r.choice((self.uniform(), self.value(32))), 15), 16 * kind)
        b.atomic("global", COUNTERS[kind], self.pointer(2, b.resize(b.mul(index, 4), 64)), self.value(32), self.mask())

    def _exchange(self, _path):
        b, r = self.b, self.r
        total = b.constant(32, 0)
        b.store("group", self.shared(self.local_item()), self.value(32), b.and_(self.mask(), self.condition()))
        b.atomic("group", r.choice(COUNTERS), total, self.value(32), self.mask())
        b.barrier()
        count = b.mul(b.mul(b.current_group_size(0), b.current_group_size(1)), b.current_group_size(2))
        other = r.choice((b.urem, lambda a, n: b.umin(a, b.sub(n, 1))))(
            r.choice((self.affine(), self.value(32))), count
        )
        self.assign(
            b.add(b.load("group", 32, self.shared(other), self.mask()), b.load("group", 32, total, self.mask()))
        )
        b.barrier()

    def _cross(self, _path):
        b, r = self.b, self.r
        value, size = self.value(r.choice((1, 8, 16, 32, 32, 64))), self.kernel.wave_size
        lane = b.and_(r.choice((self.value(32), self.uniform(), b.xor(b.lane_id(), 1))), size - 1)
        present = b.resize(b.lshr(b.ballot(self.mask()), lane), 1)
        votes = b.and_(self.mask(), self.condition())
        match r.randrange(6):
            case 0:
                self.assign(b.ballot(votes))
            case 1:
                self.assign(b.any(votes))
            case 2:
                self.assign(b.first_lane(value, self.mask()))
            case 3:
                self.assign(b.lane_bit(b.reverse(b.ballot(votes))))
            case 4:
                self.assign(b.write_lane(value, self.uniform(), b.resize(b.wave_id(), value.bits)))
            case 5:
                self.assign(b.select(present, b.permute(value, lane), value))

    # Control flow

    @contextlib.contextmanager
    def _narrowed(self):
        """In the wave form, gives the lanes back afterwards."""
        saved = Variable(1)
        self.b.set(saved, self.b.get(self.lanes))
        yield saved
        self.b.set(self.lanes, self.b.get(saved))

    def _only(self, condition):
        """The condition of a branch into code for these lanes alone."""
        if self.kernel.form == "lane":
            return condition
        self.b.set(self.lanes, self.b.and_(self.mask(), condition))
        return self.b.occupied(self.mask())

    def _if(self, path):
        b, uniform = self.b, self.r.random() < 0.3
        condition = b.resize(self.uniform(), 1) if uniform else self.condition()
        if self.kernel.form == "wave" and not uniform:
            for number, wish in enumerate((condition, b.not_(condition))[: self.r.randint(1, 2)]):
                with self._narrowed(), b.when(self._only(wish)):
                    self._body(path, number, together=False)
            return
        *sides, after = (b.new_block() for _ in range(3))
        b.branch(condition, *sides)
        for number, side in enumerate(sides):
            b.start(side)
            self._body(path, number, together=self.together and uniform)
            b.jump(after)
        b.start(after)

    def _uniform_loop(self, path):
        b, counter, turns = self.b, Variable(32, uniform=True), self.r.randint(0, 3)
        b.set(counter, 0)
        with b.repeat_while(lambda: b.ult(b.get(counter), b.add(b.and_(b.group_id(0), 1), turns))):
            self._body(path, 0, counters=[*self.counters, counter], exits=[] if self.together else self.exits)
            b.set(counter, b.add(b.get(counter), 1))

    def _divergent_loop(self, path):
        b, left, counter = self.b, Variable(32), Variable(32, uniform=True)
        head, body, latch, after = (b.new_block() for _ in range(4))
        b.set(left, b.and_(self.value(32), 3))
        b.set(counter, 0)
        with self._narrowed():
            b.jump(head)
            b.start(head)
            b.branch(self._only(b.ne(b.get(left), 0)), body, after)
            b.start(body)
            self._body(path, 0, together=False, counters=[*self.counters, counter], exits=[*self.exits, latch, after])
            b.jump(latch)
            b.start(latch)
            b.set(left, b.sub(b.get(left), 1))
            b.set(counter, b.add(b.get(counter), 1))
            b.jump(head)
            b.start(after)

    def _leave(self, _path):
        """Break, continue or return."""
        if self.kernel.form == "lane" and not self.together:
            b, onward, end = self.b, self.b.new_block(), self.b.new_block()
            b.branch(b.and_(self.condition(), self.condition()), self.r.choice([*self.exits * 3, end]), onward)
            b.start(end)
            b.end()
            b.start(onward)

    def _tangle(self, path):
        """Blocks that jump among each other at random, often irreducibly. Where lanes meet in them is not defined."""
        b, r, fuel = self.b, self.r, Variable(32, uniform=self.kernel.form == "wave")

        def condition():
            return (
                b.resize(b.lshr(b.add(self.uniform(), b.get(fuel)), r.randrange(2)), 1)
                if fuel.uniform
                else self.condition()
            )

        blocks, after = [b.new_block() for _ in range(r.randint(2, 3))], b.new_block()
        b.set(fuel, r.randint(2, 5))
        b.branch(condition(), *r.sample(blocks, 2))
        for number, block in enumerate(blocks):
            b.start(block)
            self._body((*path, 0), number, together=False, crossing=False)
            b.set(fuel, b.sub(b.get(fuel), 1))
            onward = b.new_block()
            b.branch(b.eq(b.get(fuel), 0), after, onward)
            b.start(onward)
            b.branch(condition(), *r.sample([*blocks, after], 2))
        b.start(after)
