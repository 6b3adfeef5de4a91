"""The instructions that control flow reaches from one entry, short of the calls they make."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hsapy.compiler.amdgpu import jumps
from hsapy.compiler.amdgpu.isa.generation import Generation
from hsapy.compiler.amdgpu.isa.instruction import Instruction, branch_target
from hsapy.compiler.amdgpu.objects.code_object import CodeObject

_STOPS = ("s_endpgm", "s_code_end", "s_sethalt", "s_rfe_b64", "v_illegal")
_LEAVES = ("s_branch", "s_setpc_b64", *_STOPS)
_TRANSFERS = ("s_cbranch", "s_swappc_b64", "s_call_b64", *_LEAVES)
_LONG_BRANCH_BYTES = 48  # From s_getpc to s_setpc, at most.


class Entry(NamedTuple):
    address: int
    link: int | None  # The register that holds the return address; a kernel has none.


class Jump(NamedTuple):
    """Where a call or an s_setpc goes."""

    targets: list[int]
    certain: bool  # Otherwise the address is unknown, and `targets` is a guess that must be checked.
    returns: bool = False


class Function:
    """A tail call is a jump, so the callee's code counts as the caller's."""

    def __init__(
        self, entry: Entry, code: CodeObject, generation: Generation, lanes: int, guess: Callable[[], list[int]]
    ) -> None:
        """`guess` gives every address that an unknown pointer may hold."""
        self.entry = entry
        self.instructions: dict[int, Instruction] = {}  # An address that cannot be decoded is left out.
        self.leaders = {entry.address}  # Where blocks begin.
        self.jumps: dict[int, Jump] = {}
        self._code, self._generation, self._lanes, self._guess = code, generation, lanes, guess
        roots = [entry.address]
        while roots:
            self._explore(roots)
            if self.jumps:
                self._resolve_jumps()
            roots = [target for address in self.jumps for target in self._successors(address)]
            roots = [target for target in roots if target not in self.leaders]

    def branches(self) -> list[int]:
        return [address for address, each in self.instructions.items() if "branch" in each.opcode.meaning]

    def calls(self) -> Iterator[Entry]:
        """The callees, once for each place that can call them."""
        for address, jump in self.jumps.items():
            instruction = self.instructions[address]
            if instruction.opcode.meaning != "s_setpc_b64":
                yield from (Entry(target, instruction.destination) for target in jump.targets)

    def _explore(self, roots: list[int]) -> None:
        instructions, fetch, decode = self.instructions, self._code.fetch, self._generation.decode
        while roots:
            address = roots.pop()
            self.leaders.add(address)
            while address not in instructions and (instruction := decode(fetch(address))):
                instructions[address] = instruction
                if instruction.opcode.meaning.startswith(_TRANSFERS):
                    self._note_jump(address, instruction)
                    roots += self._successors(address)
                    break
                address += instruction.size

    def _note_jump(self, address: int, instruction: Instruction) -> None:
        """A first answer from the instructions just before, so that one round finds all long branches."""
        if instruction.opcode.meaning == "s_call_b64":
            self.jumps[address] = Jump([branch_target(address, instruction)], certain=True)
        elif instruction.opcode.meaning in ("s_setpc_b64", "s_swappc_b64"):
            facts: jumps.Facts = {}
            before = (at for at in range(address - _LONG_BRANCH_BYTES, address, 4) if at in self.instructions)
            jumps.follow(facts, ((at, self.instructions[at]) for at in before), self._code, self._lanes)
            self.jumps[address] = Jump(jumps.addresses(facts.get(instruction.sources[0])) or [], certain=False)

    def _successors(self, address: int) -> list[int]:
        instruction = self.instructions[address]
        meaning = instruction.opcode.meaning
        following = [] if meaning.startswith(_LEAVES) else [address + instruction.size]
        if meaning == "s_setpc_b64":
            return self.jumps[address].targets
        return [branch_target(address, instruction), *following] if "branch" in meaning else following

    def _block(self, address: int) -> list[tuple[int, Instruction]]:
        block = []
        while instruction := self.instructions.get(address):
            block.append((address, instruction))
            address += instruction.size
            if address in self.leaders or instruction.opcode.meaning.startswith(_TRANSFERS):
                break
        return block

    def _resolve_jumps(self) -> None:
        start, link = self.entry
        known: dict[int, jumps.Facts] = {start: {} if link is None else {link: jumps.RETURN}}
        work = {start}
        while work:
            leader = min(work)  # Compilers mostly lay blocks out after their predecessors.
            work.remove(leader)
            block, facts = self._block(leader), dict(known[leader])
            if not block:
                continue
            last, instruction = block[-1]
            jumps.follow(facts, block[:-1], self._code, self._lanes)
            if last in self.jumps and instruction.sources:
                self.jumps[last] = self._jump(instruction, facts.get(instruction.sources[0]))
            jumps.follow(facts, block[-1:], self._code, self._lanes)
            facts = jumps.lasting(facts, self._code)
            for successor in self.leaders.intersection(self._successors(last)):
                merged = jumps.merge(known.get(successor, facts), facts)
                if merged != known.get(successor):
                    known[successor] = merged
                    work.add(successor)

    def _jump(self, instruction: Instruction, fact: jumps.Fact | None) -> Jump:
        if targets := jumps.addresses(fact):
            return Jump(targets, certain=True)
        may_return = instruction.opcode.meaning == "s_setpc_b64" and self.entry.link is not None
        if may_return and (fact == jumps.RETURN or instruction.sources[0] == self.entry.link):
            return Jump([], certain=True, returns=True)
        return Jump(self._guess(), certain=False, returns=may_return)
