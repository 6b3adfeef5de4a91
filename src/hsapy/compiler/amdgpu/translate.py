"""From a kernel of an AMD code object to IR, in the wave form. `symbol(0)` is the object's load address."""

from collections.abc import Callable
from functools import lru_cache

from hsapy.abi.launch import Trap
from hsapy.compiler.amdgpu.disassemble import words
from hsapy.compiler.amdgpu.entry import start_wave
from hsapy.compiler.amdgpu.function import Entry, Function, Jump
from hsapy.compiler.amdgpu.isa.instruction import Instruction, branch_target
from hsapy.compiler.amdgpu.isa.printer import Printer
from hsapy.compiler.amdgpu.objects.code_object import CodeObject, CodeObjectError
from hsapy.compiler.amdgpu.program import Program
from hsapy.compiler.amdgpu.prune import prune
from hsapy.compiler.amdgpu.registers import Unsupported
from hsapy.compiler.amdgpu.semantics import IGNORED, handler_of
from hsapy.compiler.amdgpu.semantics.system import BRANCH_CONDITIONS, DEBUG_TRAP, mode_choices
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.jobs import CompileError, Site, Source
from hsapy.compiler.passes.counting import mark_instruction

_CAN_FAULT = ("SMEM", "FLAT", "MUBUF", "MTBUF")
_read_code_object = lru_cache(maxsize=2)(CodeObject)  # A library's kernels are compiled one after another.


def translate(source: Source) -> Kernel:
    try:
        code = _read_code_object(source.code)
        symbol = code.kernel(source.kernel)
        descriptor = code.descriptor(symbol)
        program = Program(code, symbol.address + descriptor.start_offset, descriptor.wave_lanes)
    except CodeObjectError as error:
        raise CompileError(f"kernel {source.kernel}: {error}") from None
    kernel = Kernel(symbol.name.removesuffix(".kd"), wave_size=descriptor.wave_lanes, form="wave")
    kernel.checked = source.checked
    wave = Wave(kernel, program, descriptor)
    _Translator(wave, source).run()
    if source.keeps_registers:
        kernel.registers = wave.named_registers()
    else:
        prune(kernel)
    return kernel


class _Body:
    """One copy of a function."""

    def __init__(self, function: Function, calls: tuple[int, ...] = ()) -> None:
        self.function = function
        self.calls = calls  # See `Site`.
        self.blocks: dict[tuple[int, int], Block] = {}  # By address and float mode.
        self.callees: dict[tuple[int, Entry], _Body] = {}  # The copies made for its calls, by return address.
        self.callers: dict[int, _Body] = {}  # By return address.
        self.stands_for: list[_Body] = []  # Those whose calls return into this one, which then returns for them.
        self.exits: dict[int, Block] = {}  # Where a shared body chooses among its callers, by float mode.


class _Translator:
    def __init__(self, w: Wave, source: Source) -> None:
        self.w = w
        self.source = source
        self.printer = Printer(w.generation, w.lane_count)
        self.shared: dict[Entry, _Body] = {}
        self.continuations: dict[int, _Body] = {}  # Where calls of shared bodies go on, by return address.
        self.work: list[tuple[_Body, int, int]] = []
        self.return_address = Variable(64, "return", uniform=True)
        self.transfers: dict[str, Callable[[_Body, Instruction], None]] = {
            **dict.fromkeys(BRANCH_CONDITIONS, self._branch),
            **dict.fromkeys(("s_swappc_b64", "s_call_b64"), self._call),
            **dict.fromkeys(("s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done"), lambda _body, _: w.end()),
            "s_setpc_b64": self._jump,
            "s_setreg_b32": self._set_register,
            "s_trap": self._trap,
        }

    def run(self) -> None:
        w = self.w
        start_wave(w)
        kernel = _Body(w.program.functions[w.program.entry])
        w.jump(self._block(kernel, w.program.entry.address, w.mode))
        while self.work:
            while self.work:
                body, address, w.mode = self.work.pop()
                w.enter(body.blocks[address, w.mode])
                self._fill(body, address)
            returns = [(block, self._returns(b, mode)) for b in self.shared.values() for mode, block in b.exits.items()]
        for block, cases in returns:
            w.enter(block)
            w.site = block.site
            self._dispatch(w.get(self.return_address), cases)

    def _block(self, body: _Body, address: int, mode: int) -> Block:
        if (address, mode) not in body.blocks:
            body.blocks[address, mode] = self.w.new_block()
            self.work.append((body, address, mode))
        return body.blocks[address, mode]

    def _returns(self, body: _Body, mode: int) -> dict[int, Block]:
        bodies = [body]
        for each in bodies:
            bodies += [other for other in each.stands_for if other not in bodies]
        callers = {address: caller for each in bodies for address, caller in each.callers.items()}
        return {address: self._block(caller, address, mode) for address, caller in callers.items()}

    def _continuation(self, body: _Body, return_address: int) -> _Body:
        """Tail calls put the same code in several bodies, but a return address can lead to only one of them."""
        first = self.continuations.setdefault(return_address, body)
        if first is not body and body not in first.stands_for:
            first.stands_for.append(body)
        return first

    def _fill(self, body: _Body, address: int) -> None:
        w, instructions, leaders = self.w, body.function.instructions, body.function.leaders
        while instruction := instructions.get(address):
            meaning = instruction.opcode.meaning
            if meaning not in IGNORED:
                if instruction.encoding in _CAN_FAULT or meaning == "s_trap":
                    self._show_registers()
                w.instruction, w.address = instruction, address
                text = self.printer.text(instruction) if instruction.encoding in _CAN_FAULT else instruction.opcode.name
                w.locate(Site(text, address, calls=body.calls))
                if self.source.counted:
                    mark_instruction(w, w.lanes())
                try:
                    handler = handler_of(meaning)
                    if handler is None:
                        self._transfer(body, instruction)
                        return
                    handler(w, instruction)
                except Unsupported as reason:
                    self._refuse(address, instruction.size, f"{self.printer.text(instruction)}: {reason}")
                    return
            address += instruction.size
            if address in leaders:
                self._go_on(body, address)
                return
        self._refuse(address, 4, "unknown instruction" if w.program.code.is_code(address) else "not in the code")

    def _show_registers(self) -> None:
        if self.source.keeps_registers:
            self.w.settle()
            self.w.jump(following := self.w.new_block())
            self.w.enter(following)

    def _transfer(self, body: _Body, instruction: Instruction) -> None:
        if instruction.opcode.meaning not in self.transfers:
            raise Unsupported("images are not supported" if instruction.encoding == "MIMG" else "it cannot be run")
        self.transfers[instruction.opcode.meaning](body, instruction)

    def _refuse(self, address: int, size: int, reason: str) -> None:
        w = self.w
        self._show_registers()
        w.locate(Site(f"{reason} (at {address:#x}: {words(w.program.code.fetch(address)[:size])})", address))
        w.trap(Trap.ILLEGAL_INSTRUCTION)
        w.end()

    def _go_on(self, body: _Body, address: int) -> None:
        self.w.settle()
        self.w.jump(self._block(body, address, self.w.mode))

    def _branch(self, body: _Body, instruction: Instruction) -> None:
        w = self.w
        condition = BRANCH_CONDITIONS[instruction.opcode.meaning](w)
        taken, following = branch_target(w.address, instruction), w.address + 4
        if condition is w.true or condition is w.false:
            self._go_on(body, taken if condition is w.true else following)
            return
        if instruction.opcode.meaning in ("s_cbranch_scc0", "s_cbranch_execz"):
            taken, following = following, taken
        w.settle()
        w.branch(condition, self._block(body, taken, w.mode), self._block(body, following, w.mode))

    def _call(self, body: _Body, instruction: Instruction) -> None:
        w = self.w
        jump, return_address = body.function.jumps[w.address], w.address + instruction.size
        target = w.read(instruction.sources[0], "b64") if instruction.sources else w.code_address(jump.targets[0])
        w.set_scalar(instruction.destination, w.code_address(return_address))
        cases = {}
        for address in jump.targets:
            entry = Entry(address, instruction.destination)
            is_only_caller = entry in w.program.copied or w.program.call_counts[entry] == 1
            new = _Body(w.program.functions[entry], (w.address, *body.calls) if is_only_caller else ())
            if entry in w.program.copied:
                callee = body.callees.setdefault((return_address, entry), new)
                callee.callers[return_address] = body
            else:
                callee = self.shared.setdefault(entry, new)
                callee.callers[return_address] = self._continuation(body, return_address)
                for mode in callee.exits:  # Or else `run` would take a round for each call in a row.
                    self._block(callee.callers[return_address], return_address, mode)
            cases[address] = self._block(callee, address, w.mode)
        self._leave_for(jump, target, cases)

    def _jump(self, body: _Body, instruction: Instruction) -> None:
        w = self.w
        jump, target = body.function.jumps[w.address], w.read(instruction.sources[0], "b64")
        cases = {address: self._block(body, address, w.mode) for address in jump.targets}
        if jump.returns and body.function.entry not in w.program.copied:
            if w.mode not in body.exits:
                body.exits[w.mode] = w.new_block()
                body.exits[w.mode].site = w.site
            w.set(self.return_address, target)
            w.settle()
            w.switch(w.sub(target, w.symbol(0)), cases, body.exits[w.mode])
        else:
            self._leave_for(jump, target, cases | (self._returns(body, w.mode) if jump.returns else {}))

    def _leave_for(self, jump: Jump, target: Value, cases: dict[int, Block]) -> None:
        self.w.settle()
        if jump.certain and len(cases) == 1:
            self.w.jump(*cases.values())
        else:
            self._dispatch(target, cases)

    def _dispatch(self, target: Value, cases: dict[int, Block]) -> None:
        w = self.w
        lost = w.new_block()
        w.switch(w.sub(target, w.symbol(0)), cases, lost)
        w.enter(lost)
        w.trap(Trap.BAD_JUMP, details=[target])
        w.end()

    def _set_register(self, body: _Body, instruction: Instruction) -> None:
        """The float mode may now be one of several, so what follows is built for each."""
        w = self.w
        address, other = w.address, w.new_block()
        mode, choices = mode_choices(w, instruction)
        w.settle()
        w.switch(mode, {choice: self._block(body, address + 4, choice) for choice in choices}, other)
        w.enter(other)
        self._refuse(address, 4, f"{self.printer.text(instruction)}: this change of float mode is not supported")

    def _trap(self, body: _Body, instruction: Instruction) -> None:
        code = instruction.immediate & 0xFF
        if code == DEBUG_TRAP:  # With no debugger attached, the wave goes on.
            self._go_on(body, self.w.address + 4)
        else:
            self.w.trap(Trap.ABORT, self.w.lanes(), [code])  # So that the report names a lane that is here.
            self.w.trap(Trap.ABORT, details=[code])
            self.w.end()
