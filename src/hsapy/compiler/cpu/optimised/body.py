"""The LLVM code of one wave."""

from hsapy.abi.launch import Service
from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.accesses.atomics import combine_atomic
from hsapy.compiler.cpu.optimised.accesses.bundles import find_bundles
from hsapy.compiler.cpu.optimised.accesses.fallback import Fallback
from hsapy.compiler.cpu.optimised.accesses.memory import Memory
from hsapy.compiler.cpu.optimised.accesses.prefetch import Prefetcher
from hsapy.compiler.cpu.optimised.accesses.walks import find_walks
from hsapy.compiler.cpu.optimised.accesses.windows import Windows
from hsapy.compiler.cpu.optimised.checks import Checks
from hsapy.compiler.cpu.optimised.debug_info import SITE_COMMENT
from hsapy.compiler.cpu.optimised.forms import Aspect, Form, Scope
from hsapy.compiler.cpu.optimised.frames import Frames
from hsapy.compiler.cpu.optimised.hoping import AGREED, GIVE_UP, Role, repeatable
from hsapy.compiler.cpu.optimised.lanes import Lanes
from hsapy.compiler.cpu.optimised.observations import Observations
from hsapy.compiler.cpu.optimised.permutes import Permutes
from hsapy.compiler.cpu.optimised.seldom import Seldom
from hsapy.compiler.cpu.optimised.tiles import Tiles
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import Types
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.section import Section

_WRITTEN_AS_EFFECTS = (op.LOAD, op.ATOMIC, op.COMPARE_SWAP, op.SERVICE, op.OBSERVE)


class Body:
    """Effects and branches are written first; what they use is then written on demand.

    The code starts at `%block0`, or at `%resume1` and on, and leaves by `%ended`, `%at_barrier`, `%paused` or
    `%trapped`; a hopeful one also by `%give_up`. Before a suspension it puts the number at which to resume in
    `%state.slot`.
    """

    def __init__(self, kernel: Kernel, values: Values, suspending: list[Block], tiles: Tiles, role: Role) -> None:
        self.hopeful = role == "hopeful"
        self.repeatable = set(repeatable(kernel) if self.hopeful else ())
        self.blocks = kernel.blocks
        self.values = values
        self.tiles = tiles
        self.forms = values.forms
        self.checks = Checks(values)
        self.lanes = Lanes(self.checks)
        self.seldom = Seldom(self.checks)
        self.permutes = Permutes(values)
        self.fallback = Fallback(self.checks, role)
        flow = Flow(kernel)
        self.windows = Windows(self.fallback, find_walks(flow, values.strides))
        self.memory = Memory(self.checks, self.fallback, Prefetcher(kernel, values), self.windows, role)
        self.observations = Observations(self.fallback, self.memory.records)
        self.labels = {block: f"%block{number}" for number, block in enumerate(self.blocks)}
        self.resumptions = {block: number for number, block in enumerate(suspending, 1)}
        self.edges = {block: self.forms.new_section(block) for block in self.blocks}
        self.exits = {block: self.forms.new_section(block) for block in self.blocks}
        self.slots: list[str] = []
        self.names_sites = False  # Whether the lines get the comments that `debug_info` reads.
        self.used = {arg for value in kernel.values() for arg in value.args}
        for block in self.blocks:
            self._write_effects(block)
            self.windows.on_leaving(self.edges[block], block)
            if block not in self.resumptions:
                self._write_exit(block)
        while self.forms.wanted:
            self._write_form(self.forms.wanted.pop())
        self.forms.fill_slots()
        self.slots += self.permutes.slots + self.windows.slots() + tiles.slots()
        self.frames = Frames(self.blocks, flow, self.forms, tiles.frame_end)
        self.slots += self.frames.stack_slots()
        self.frame_slots = self.frames.frame_slots()
        for block in suspending:
            self._write_suspension(block)

    def prologue(self, scope: Scope) -> list[str]:
        """What is the same in all waves of a group, or of the launch."""
        values = [value for block in self.blocks for value in block.values if self.forms.scope[value] is scope]
        return [line for value in values for line in self._lines_of(value)]

    def lines(self) -> list[str]:
        lines = []
        for block in self.blocks:
            lines.append(f"{self.labels[block][1:]}:")
            for value in (*block.phis, *block.values):
                if self.forms.home[value]:
                    lines += self._lines_of(value)
            lines += [*self.edges[block].lines, *self.exits[block].lines]
        return lines

    def routines(self, cpu: Cpu) -> list[str]:
        convention = self.values.machine.convention
        own = [routine.define(name, convention, "#0") for routine, name in self.fallback.routines.items()]
        return [*own, *self.tiles.routines(cpu, "#0")]

    def _lines_of(self, value: Value) -> list[str]:
        lines = self.forms.lines(value)
        return [f"{SITE_COMMENT}{value.site}", *lines] if self.names_sites else lines

    def _write_effects(self, block: Block) -> None:
        bundles = find_bundles(block, self.values.strides)
        self.permutes.start(block)
        for value in block.values:
            if value in bundles:
                self.memory.access(self.forms.section(Form(value, Aspect.RECORDS)), value, bundles[value])
            elif value.operation in (op.ATOMIC, op.COMPARE_SWAP, op.SERVICE):
                form = Form(value, Aspect.VECTOR)
                code = self.forms.section(form)
                if value in self.used or not combine_atomic(code, self.fallback, value):
                    self.forms.define(
                        code, form, self.fallback.in_turn(code, value, rare=value.attribute is Service.CHECK)
                    )
            elif value.operation is op.PERMUTE and not value.uniform:
                code = self.forms.section(form := Form(value, Aspect.VECTOR))
                self.forms.define(code, form, self.permutes.vector(code, value))
            elif value.operation.kind == "tile":
                self.tiles.write(self.values, value)
            elif value.operation is op.OBSERVE:
                self.observations.write(value)
            elif value.operation is op.TRAP:
                self._write_trap(self.forms.section(Form(value, Aspect.VECTOR)), value)
            elif value.operation is op.FENCE and value.attribute in ("agent", "system"):
                self.forms.section(Form(value, Aspect.VECTOR)).do("fence seq_cst")

    def _write_trap(self, code: Section, trap: Value) -> None:
        is_clear = self.checks.surely(code, trap.args[-1], False)
        if trap in self.repeatable:
            code.require(is_clear, GIVE_UP)
            return
        with code.unless(is_clear):
            self.fallback.in_turn(code, trap, rare=True)

    def _write_exit(self, block: Block) -> None:
        code, labels = self.exits[block], [f"label {self.labels[target]}" for target in block.targets]
        if block.condition:
            code.do(f"br i1 {self.values.first(code, block.condition)}, {', '.join(labels)}")
        else:
            code.do(f"br {labels[0] if labels else 'label %ended'}")

    def _write_suspension(self, block: Block) -> None:
        code, value, number = self.exits[block], block.values[-1], self.resumptions[block]
        onward = self.labels[block.targets[0]]
        if value.operation is op.PAUSE and not value.attribute:
            left = code.let(f"sub i32 {code.let('load i32, ptr %patience.slot')}, 1")
            code.do(f"store i32 {left}, ptr %patience.slot")
            code.do(f"br i1 {code.let(f'icmp ne i32 {left}, 0')}, label {onward}, label %pause{number}")
            code.label(f"%pause{number}")
        self.frames.save(code, block)
        code.do(f"store i32 {number}, ptr %state.slot")
        code.do(f"br label {'%paused' if value.operation is op.PAUSE else '%at_barrier'}")
        code.label(f"%resume{number}")
        self.frames.restore(code, block)
        code.do(f"br label {onward}")

    def _write_form(self, form: Form) -> None:
        value = form.value
        written = value.operation in _WRITTEN_AS_EFFECTS or (value.operation is op.PERMUTE and not value.uniform)
        written |= value.operation.kind == "tile"
        is_field = form.aspect is Aspect.VECTOR and value in self.memory.records.loaded
        if form.aspect <= Aspect.FIRST and written and not is_field:
            return
        code = self.forms.section(form)
        if is_field:
            result = self.memory.records.field(code, value)
        elif form.aspect > Aspect.FIRST:
            result = self.checks.compute(code, form)
        elif value.operation is op.PHI:
            result = self._phi(code, form)
        elif form.aspect is Aspect.FIRST:
            result = self._scalar(code, value, form.row)
        elif value.bits == 1 and value.args and value.args[0].bits == 64 and self.values.strides.is_predictable(value):
            result = self.checks.mostly_true(code, value)
        elif value.operation.kind == "pure":
            result = self.seldom.vector(code, value)
        else:
            result = self.lanes.vector(code, value)
        self.forms.define(code, form, result)

    def _phi(self, code: Section, form: Form) -> str:
        """Through a stack slot, which spares us knowing the labels that LLVM's blocks end under."""
        slot, kind = f"{self.forms.name(form)}.in", self.values.type_of(form)
        is_float = form.aspect is Aspect.FIRST and any(arg.operation.makes_float for arg in form.value.args)
        carried = Types(1, 1, 0).of(form.value.bits, floating=True) if is_float else kind  # Decides the register.
        self.slots.append(f"{slot} = alloca {carried}")
        for source, arg in zip(form.value.attribute, form.value.args, strict=True):
            edge = self.edges[source]
            sent = (
                self.values.vector(edge, arg)
                if form.aspect is Aspect.VECTOR
                else self.values.first(edge, arg, form.row)
            )
            edge.do(f"store {carried} {edge.let(f'bitcast {kind} {sent} to {carried}')}, ptr {slot}")
        return code.let(f"bitcast {carried} {code.let(f'load {carried}, ptr {slot}')} to {kind}")

    def _scalar(self, code: Section, value: Value, row: int) -> str:
        match value:
            case Value(operation) if operation.kind == "pure":
                return self.values.compute_first(code, value, row)
            case Value(op.LAUNCH, _, (name, index)):
                return fields.launch(code, name, index)
            case Value(op.SYMBOL, _, index):
                table = code.let(f"inttoptr i64 {fields.launch(code, 'symbols')} to ptr")
                return code.let(f"load i64, ptr {code.let(f'getelementptr i64, ptr {table}, i64 {index}')}")
            case Value(op.GROUP_ID, _, axis):
                return f"%group_id{axis}"
            case Value(operation, (mask,)) if operation is AGREED:
                return self.checks.agreed(code, mask)
            case Value(op.WAVE_ID):
                return "%wave"
            case Value(op.UNIT):
                return fields.slice_(code, "unit")
        return self.lanes.scalar(code, value)
