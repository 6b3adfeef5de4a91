"""The LLVM code of one thread."""

import itertools
from collections.abc import Callable, Container

from hsapy.abi.cuda_launch import ENTRY, MOST_PARAMETER_BYTES
from hsapy.abi.launch import Trap
from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.instantiate import instantiate, scalar_constant
from hsapy.compiler.ir.operation import Types
from hsapy.compiler.jobs import CompileError, Shape
from hsapy.compiler.nvidia import mailbox, resident, warp
from hsapy.compiler.nvidia.alignment import aligned_accesses
from hsapy.compiler.nvidia.bounds import settled_checks
from hsapy.compiler.nvidia.memory import GROUP_MEMORY, Memory, argument_offset
from hsapy.compiler.nvidia.parameters import ARGUMENTS, group_ids, launch_field, may_point_at_parameters, parameter
from hsapy.compiler.passes.variables import demote
from hsapy.compiler.section import Section

_MOST_TO_DOUBLE = 4000  # Operations.
_TURNS_BETWEEN_LOOKS = 1024
_BYTE_DOTS = {ar.UDOT: "u.u", ar.SDOT: "s.s", ar.SUDOT: "s.u"}
_SCOPES = {"group": 'syncscope("block")', "agent": 'syncscope("device")', "system": ""}


def _drop_fences_at_barriers(block: Block) -> None:
    """A barrier orders the memory of its group by itself."""
    effects = [value for value in block.values if value.operation.kind != "pure"]
    pairs = [*itertools.pairwise(effects), *itertools.pairwise(reversed(effects))]
    needless = {a for a, b in pairs if a.operation is op.FENCE and a.attribute == "group" and b.operation is op.BARRIER}
    block.values[:] = [value for value in block.values if value not in needless]


class Thread:
    """For a promoted kernel whose work-items have been placed. Its wave size is 1 unless its lanes communicate."""

    def __init__(self, kernel: Kernel, shape: Shape) -> None:
        if ARGUMENTS + shape.kernarg_bytes > MOST_PARAMETER_BYTES:
            most = MOST_PARAMETER_BYTES - ARGUMENTS
            raise CompileError(f"kernel {kernel.name!r}: an NVIDIA GPU takes at most {most} bytes of arguments")
        self.kernel = kernel
        self.private_bytes = shape.private_bytes
        self.group_bytes = shape.group_bytes
        self.resident = shape.resident
        self.parameter_bytes = ARGUMENTS + shape.kernarg_bytes
        self.code = Section(itertools.count(), None)
        self.traps: dict[str, tuple[str, str, str, str]] = {}  # By their labels: the kind, the site and the details.
        self.names: dict[Value, str] = {}
        self.slots: dict[Variable, str] = {}
        loads = [value for value in kernel.values() if value.operation is op.LOAD]
        self.arguments = {load: offset for load in loads if (offset := argument_offset(load)) is not None}
        pointers = may_point_at_parameters(kernel)
        generic = {load for load in loads if load.args[0].bits == 64 and (pointers is None or load.args[0] in pointers)}
        self.memory = Memory(self.code, generic)
        for block in kernel.blocks:
            _drop_fences_at_barriers(block)
        values = list(kernel.values())
        self.aligned, self.needs = aligned_accesses(values * (len(values) < _MOST_TO_DOUBLE), self.arguments)
        self.settled = settled_checks(kernel, self.arguments) if len(values) < _MOST_TO_DOUBLE else {}
        self.trusted: Container[Value] = ()  # The checks that are settled in the body being written.

    def text(self, workers: int, threads: int) -> str:
        """Of a block's threads, the first `workers` run the kernel."""
        code = self.code
        self._begin(workers)
        usual = self._arguments_are_usual()
        demote(self.kernel)  # Only now, since it replaces operands.
        if self.needs or self.settled:
            code.branch(usual, "%usual0", "%careful0")
            self._write_blocks("careful")
        else:
            code.do("br label %usual0")
        self.memory.aligned, self.trusted = self.aligned, self.settled
        self._write_blocks("usual")
        self._write_ends()
        size = self.parameter_bytes = self.parameter_bytes + -self.parameter_bytes % 4
        entry = ["call void @body(ptr %given)", "ret void"]
        if self.resident:
            entry = resident.entry_lines(workers, threads, size, self.kernel)
        whole = f'ptr byval([{size} x i8]) align 16 "nvvm.grid_constant" %given'
        return "\n".join([
            GROUP_MEMORY,
            *resident.shared_variables(size) * self.resident,
            f'define ptx_kernel void @{ENTRY}({whole}) convergent "nvvm.reqntid"="{threads}" {{',
            *entry,
            "}",
            "define internal void @body(ptr %parameters) convergent alwaysinline {",
            *(f"{slot} = alloca i{variable.bits}" for variable, slot in self.slots.items()),
            *code.lines,
            "}",
            mailbox.request_routine(),
        ])  # fmt: skip

    def _arguments_are_usual(self) -> str:
        code, tests = self.code, []
        for argument, zeros in self.needs.items():
            low = code.let(f"and i{argument.bits} {self._from_arguments(argument)}, {2**zeros - 1}")
            tests.append(code.let(f"icmp eq i{argument.bits} {low}, 0"))
        for check, bound in self.settled.items():
            operands = f"{self._from_arguments(bound)}, {self._from_arguments(check.args[0])}"
            tests.append(code.let(f"icmp sle i{bound.bits} {operands}"))
        return code.both(*tests)

    def _from_arguments(self, value: Value) -> str:
        if value.operation is op.CONSTANT:
            return self._name(value)
        return self._emit(value, [] if value in self.arguments else [self._from_arguments(arg) for arg in value.args])

    def _write_blocks(self, prefix: str) -> None:
        code, labels = self.code, {block: f"%{prefix}{number}" for number, block in enumerate(self.kernel.blocks)}
        for block, label in labels.items():
            code.label(label)
            for value in block.values:
                self.names[value] = self._emit(value, [self._name(arg) for arg in value.args])
            if block.condition:
                code.branch(self._name(block.condition), *[labels[target] for target in block.targets])
            else:
                code.do(f"br label {labels[block.targets[0]]}" if block.targets else "ret void")

    def _begin(self, workers: int) -> None:
        code = self.code
        code.do(f"%private_memory = alloca [{self.private_bytes} x i8], align 16")
        code.lines += ["%turns = alloca i32", "store i32 0, ptr %turns"]
        code.do("%thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
        code.do(f"call void @llvm.assume(i1 {code.let(f'icmp ult i32 %thread, {workers}')})")
        for name in ("mailbox", "claims"):
            code.do(f"%{name} = inttoptr i64 {parameter(code, name)} to ptr")
        for axis, group in enumerate(group_ids(code)):
            code.do(f"%group{axis} = add i32 {group}, 0")

    def _name(self, value: Value) -> str:
        return scalar_constant(value) if value.operation in (op.CONSTANT, op.UNDEFINED) else self.names[value]

    def _slot(self, variable: Variable) -> str:
        return self.slots.setdefault(variable, f"%slot{len(self.slots)}")

    def _emit(self, value: Value, operands: list[str]) -> str:
        code, operation = self.code, value.operation
        if value in self.trusted:
            return code.let(f"icmp slt i{value.args[1].bits} {operands[1]}, 0")
        if operation in (ar.FNEG, ar.FABS):  # The GPU's own instructions do not keep a NaN's bits.
            sign = 1 << value.bits - 1
            action, mask = ("xor", -sign) if operation is ar.FNEG else ("and", sign - 1)
            return code.let(f"{action} i{value.bits} {operands[0]}, {mask}")
        if signs := _BYTE_DOTS.get(operation):
            return code.let(f"call i32 @llvm.nvvm.idp4a.{signs}(i32 {operands[0]}, i32 {operands[1]}, i32 0)")
        if operation.kind == "pure":
            code.do(instantiate(operation, Types(value.args[-1].bits, value.bits, 0), operands, result := code.name()))
            return result
        match value:
            case Value(op.GET, _, variable):
                return code.let(f"load i{value.bits}, ptr {self._slot(variable)}")
            case Value(op.SET, _, variable):
                code.do(f"store i{variable.bits} {operands[0]}, ptr {self._slot(variable)}")
            case Value(op.LOAD) if value in self.arguments:
                return self._argument(value.bits, self.arguments[value])
            case Value(op.LOAD | op.STORE | op.ATOMIC | op.COMPARE_SWAP):
                return self._access(value, operands)
            case Value(op.TRAP, _, trap):
                self._trap(operands[2], trap, value.site, operands[0], operands[1])
            case Value(op.SERVICE, _, service):
                return self._where(operands[2], 64, lambda: [mailbox.request(code, 1 + service, *operands[:2])])
            case Value(op.FENCE, _, "wave"):
                code.do("call void @llvm.nvvm.bar.warp.sync(i32 -1)")
            case Value(op.FENCE, _, scope):
                code.do(f"fence {_SCOPES[scope]} seq_cst")
            case Value(op.BARRIER) if self.resident:
                resident.barrier(code, finished=False)
            case Value(op.BARRIER):
                code.do("call void @llvm.nvvm.barrier.cta.sync.all(i32 0)")
            case Value(op.PAUSE, _, now):
                self._pause(now)
            case Value(op.OCCUPIED) if self.kernel.wave_size == 1:
                return operands[0]
            case _:
                return warp.across_lanes(code, value, operands) if value.args else self._place(value)
        return ""

    def _place(self, value: Value) -> str:
        code = self.code
        match value:
            case Value(op.LAUNCH, _, (name, index)):
                return launch_field(code, name, index)
            case Value(op.SYMBOL, _, index):
                table = code.let(f"inttoptr i64 {launch_field(code, 'symbols')} to ptr")
                return code.let(f"load i64, ptr {code.at(table, 8 * index)}, !invariant.load !{{}}")
            case Value(op.GROUP_ID, _, axis):
                return f"%group{axis}"
            case Value(op.WAVE_ID):
                return code.let(f"udiv i32 %thread, {self.kernel.wave_size}")
            case Value(op.LANE_ID):
                return warp.lane_id(code)
        return code.let("call i32 @llvm.nvvm.read.ptx.sreg.smid()")

    def _argument(self, bits: int, offset: int) -> str:
        if offset + bits // 8 > self.parameter_bytes:  # Compilers widen loads past the last argument.
            self.parameter_bytes = min(offset + bits // 8, MOST_PARAMETER_BYTES)
        alignment = min(bits // 8, offset & -offset or 16)
        return self.code.let(f"load i{bits}, ptr {self.code.at('%parameters', offset)}, align {alignment}")

    def _where(self, condition: str, bits: int, write: Callable[[], list[str]]) -> str:
        """The result of code that runs only if a condition holds; otherwise 0."""
        results = (
            write()
            if condition == "true"
            else self.code.either(condition, f"i{bits}", write, lambda: ["0"] * bool(bits))
        )
        return results[0] if results else ""

    def _access(self, value: Value, operands: list[str]) -> str:
        code, (*operands, mask), space = self.code, operands, value.attribute.space
        if space in ("group", "private"):
            offset = code.let(f"zext i32 {operands[0]} to i64")
            end = code.let(f"add i64 {offset}, {value.data_bits // 8}")
            if space == "group":
                limit = code.let(f"zext i32 {launch_field(code, 'group_bytes')} to i64")
                inside = [code.let(f"icmp ule i64 {end}, {bound}") for bound in (self.group_bytes, limit)]
                mask = code.both(mask, code.let("or i1 {}, {}".format(*inside)))  # LLVM mostly proves the first.
            else:
                overflows = code.both(mask, code.let(f"icmp ugt i64 {end}, {self.private_bytes}"))
                self._trap(overflows, Trap.PRIVATE_OVERFLOW, value.site, offset, "0")
        return self._where(mask, value.bits, lambda: self.memory.access(value, operands))

    def _trap(self, condition: str, trap: Trap, site: int, a: str, b: str) -> None:
        """Lanes that move as one end as one."""
        code, here = self.code, self.code.name()
        ends = condition if self.kernel.wave_size == 1 else warp.vote(code, condition)
        with code.unless(code.let(f"xor i1 {ends}, true")):
            code.branch(condition, here, "%ended")
            code.label(here)
            self.traps[here] = str(int(trap)), str(site), a, b
            code.do("br label %trapped")
            code.label(code.name())

    def _write_ends(self) -> None:
        code = self.code
        if self.traps:
            code.label("%trapped")
            facts = [
                code.let(f"phi i{bits} " + ", ".join(f"[{each[index]}, {label}]" for label, each in self.traps.items()))
                for index, bits in enumerate((32, 32, 64, 64))
            ]
            mailbox.report_trap(code, *facts)
            code.do("br label %ended")
        code.lines += ["ended:", "ret void"]

    def _pause(self, sleeps: bool) -> None:
        """A loop that may be waiting ends once the host says so. Asking takes microseconds, so that is done seldom."""
        code, going_on = self.code, self.code.name()
        code.lines += ["call void @llvm.nvvm.nanosleep(i32 64)"] * sleeps
        turn = code.let(f"add i32 {code.let('load i32, ptr %turns')}, 1")
        code.do(f"store i32 {turn}, ptr %turns")
        with code.unless(code.let(f"icmp ne i32 {code.let(f'urem i32 {turn}, {_TURNS_BETWEEN_LOOKS}')}, 0")):
            stopped = mailbox.is_stopped(code)
            code.branch(stopped if self.kernel.wave_size == 1 else warp.vote(code, stopped), "%ended", going_on)
            code.label(going_on)
