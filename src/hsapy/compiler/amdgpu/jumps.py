"""Where s_setpc and s_swappc can go, found by following code addresses through the scalar registers.

Only the low word of an address is followed, through the few instructions that compilers build addresses with.
A callee is taken to keep whatever its caller still uses.
"""

from collections.abc import Iterable
from itertools import product

from hsapy.compiler.amdgpu.isa.instruction import INLINE_INTEGERS, LITERAL, NULL, VGPR, ZERO, Instruction
from hsapy.compiler.amdgpu.isa.signatures import registers
from hsapy.compiler.amdgpu.objects.code_object import CodeObject

# A fact is all that a register may hold: plain 32-bit numbers, addresses (marked), or the function's return address.
Fact = frozenset[int]
Facts = dict[int | tuple[int, int], Fact]  # By scalar register, or by the vector register and lane it is spilled to.
ADDRESS = 1 << 40
RETURN = frozenset((1 << 50,))

_WORD = 0xFFFFFFFF
_MOST_VALUES = 256


def addresses(fact: Fact | None) -> list[int] | None:
    """Those that a fact allows, if it allows nothing else."""
    if fact and all(value & ~_WORD == ADDRESS for value in fact):
        return sorted(value & _WORD for value in fact)
    return None


def merge(a: Facts, b: Facts) -> Facts:
    return {key: union for key in a.keys() & b.keys() if len(union := a[key] | b[key]) <= _MOST_VALUES}


def lasting(facts: Facts, code: CodeObject) -> Facts:
    """The facts worth carrying to the next block: counters and data pointers would never stop changing."""
    return {
        key: fact
        for key, fact in facts.items()
        if fact == RETURN or all(code.is_code(address) for address in addresses(fact) or (-1,))
    }


def follow(facts: Facts, run: Iterable[tuple[int, Instruction]], code: CodeObject, lanes: int) -> None:
    """Update `facts` over straight-line instructions, each with its address."""
    for address, instruction in run:
        opcode, destination = instruction.opcode, instruction.destination
        if instruction.carry != NULL:
            _forget(facts, instruction.carry, lanes // 32)
        if opcode.meaning == "v_writelane_b32":
            slot = destination, instruction.sources[1]
            facts.pop(slot, None)
            if slot[1] in INLINE_INTEGERS and instruction.sources[0] in facts:
                facts[slot] = facts[instruction.sources[0]]
        elif destination >= VGPR and "load" in opcode.meaning:  # At -O0, other spilled lanes come back this way.
            for key in [key for key in facts if isinstance(key, tuple) and key[0] == destination]:
                del facts[key]
        elif destination < ZERO and destination != NULL:
            fact = _result(facts, address, instruction, code)
            _forget(facts, destination, registers(opcode.result, lanes))
            if fact:
                facts[destination] = fact


def _forget(facts: Facts, first: int, count: int) -> None:
    for register in range(first, first + count):
        facts.pop(register, None)


def _result(facts: Facts, address: int, instruction: Instruction, code: CodeObject) -> Fact | None:
    def source(index: int) -> Fact:
        operand = instruction.sources[index]
        if operand == LITERAL or operand in INLINE_INTEGERS:
            return frozenset((INLINE_INTEGERS.get(operand, instruction.literal) & _WORD,))
        return facts.get(operand, frozenset()) if operand < VGPR else frozenset()

    match instruction.opcode.meaning:
        case "s_getpc_b64":
            return frozenset((ADDRESS | address + 4,))
        case "s_mov_b32" | "s_mov_b64":
            return source(0)
        case "s_cselect_b32" | "s_cselect_b64":
            return source(0) and source(1) and source(0) | source(1)
        case "s_add_u32" | "s_add_i32":
            return frozenset((a + b) & ~(_WORD + 1) for a, b in product(source(0), source(1)))
        case "s_sub_u32" | "s_sub_i32":
            return frozenset((a + (-b & _WORD)) & ~(_WORD + 1) for a, b in product(source(0), source(1)))
        case "s_abs_i32":
            return frozenset(min(a, -a & _WORD) for a in source(0) if a <= _WORD)
        case "v_readlane_b32":
            return facts.get((instruction.sources[0], instruction.sources[1]))
        case "s_load_b64" if instruction.sources[1] == NULL:
            slots = [slot + instruction.offset for slot in addresses(source(0)) or ()]
            if all(slot in code.fixed_pointers for slot in slots):
                return frozenset(ADDRESS | code.fixed_pointers[slot] for slot in slots)
    return None
