"""Finds the loads with which a wave waits for another of its group.

A volatile or atomic load of group memory looks like any other. But a compiler would have moved any other out of a
loop that stores nothing and never changes the load's address.
"""

from hsapy.compiler.amdgpu.isa.instruction import Instruction, branch_target
from hsapy.compiler.amdgpu.isa.signatures import registers

_LONGEST_LOOP = 256  # In bytes.


def waiting_loads(instructions: dict[int, Instruction], branches: list[int], lanes: int) -> set[int]:
    """The addresses of such loads, in the loops that `branches` close."""
    found = set()
    for end in branches:
        start = branch_target(end, instructions[end])
        if not 0 < end - start <= _LONGEST_LOOP:
            continue
        loop = {address: instructions[address] for address in range(start, end, 4) if address in instructions}
        if any("store" in each.opcode.meaning or "barrier" in each.opcode.meaning for each in loop.values()):
            continue
        changed = {register for each in loop.values() for register in _changed(each, lanes)}
        for address, each in loop.items():
            if each.opcode.meaning.startswith(("ds_load", "flat_load")) and each.sources[0] not in changed:
                found.add(address)
    return found


def _changed(instruction: Instruction | None, lanes: int) -> list[int]:
    if instruction is None or not instruction.opcode.result:
        return []
    count = registers(instruction.opcode.result, lanes)
    return [*range(instruction.destination, instruction.destination + count), *_changed(instruction.partner, lanes)]
