"""A decoded instruction, in one shape for all encodings and generations."""

from typing import NamedTuple

# Operands are numbered as RDNA3 numbers its sources. The scalar registers come first.
VCC = 106
TRAP_TEMPORARIES = 108
NULL = 124
M0 = 125
EXEC = 126
ZERO = 128  # The constants 0 to 64 follow, and then -1 to -16.
SHARED_BASE, SHARED_LIMIT, PRIVATE_BASE, PRIVATE_LIMIT = range(235, 239)
VCCZ, EXECZ, SCC = range(251, 254)
LITERAL = 255
VGPR = 256
AGPR = 512

INLINE_INTEGERS = {ZERO + value: value for value in range(65)} | {192 - value: value for value in range(-16, 0)}
INLINE_FLOATS = dict(enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532), 240))


class Opcode(NamedTuple):
    name: str  # As the generation's assembler spells it.
    meaning: str  # The name that its semantics go by, which is RDNA3's where RDNA3 has the instruction.
    format: str  # The shortest encoding that has it.
    result: str  # The type of the destination, or "".
    carries: bool  # Whether it also writes a lane mask.
    types: tuple[str, ...]  # Of the sources.
    implied: tuple[tuple[int, str], ...]  # Sources that have no field: "@" is the destination, "#" the literal.


class Dpp(NamedTuple):
    """How the first source is taken from other lanes."""

    control: int
    eight: bool  # DPP8: `control` names a lane for each of eight.
    fetch_inactive: bool
    zero_missing: bool = True  # Otherwise a lane without a source is not written.
    row_mask: int = 15
    bank_mask: int = 15


class Sdwa(NamedTuple):
    """Which part of each operand is used: bytes 0 to 3, then halves 0 and 1, then the whole."""

    sources: tuple[int, int]
    signed: int  # A bit for each source.
    destination: int = 6
    rest: int = 0  # What the rest of the destination gets: zeros, the sign, or what it had.


class Instruction:
    """It holds no address, so equal bytes share one object. Modifiers are 0 unless the encoding sets them.

    The sources of memory instructions are, with NULL for any that is absent:

        SMEM          base, data, offset
        DS            address, data, second data
        FLAT          address, data, scalar base
        MUBUF, MTBUF  index and offset, data, resource, scalar offset
    """

    size = 4
    encoding = ""
    literal = 0
    carry = NULL  # Where the second result goes.
    immediate = 0  # Of SOPP and SOPK, unsigned.
    partner: Instruction | None = None  # The second half of a dual-issue pair.

    modified = False  # Whether any of the vector modifiers below is set.
    neg = abs = op_sel = 0  # A bit for each source. Bit 3 of `op_sel` is for the destination.
    neg_hi = op_sel_hi = 0
    clamp = omod = 0
    dpp: Dpp | None = None
    sdwa: Sdwa | None = None
    broadcast = (0, 0, 0)  # MFMA's cbsz, abid and blgp.
    clears_rest = False  # Whether a result of 16 bits clears the other half of its register.
    writes_exec = False  # As well as the destination.

    offset = 0
    flags: tuple[str, ...] = ()  # Such as "glc" and "offen", as the assembler spells them.
    returns = False  # Whether an atomic gives back the old value.
    coherent = False  # Whether the access bypasses the nearest cache.
    buffer_format = 0

    def __init__(self, opcode: Opcode, destination: int, sources: tuple[int, ...]) -> None:
        self.opcode = opcode
        self.destination = destination
        self.sources = sources

    @property
    def to_group(self) -> bool:
        """Whether a load goes straight to group memory."""
        return "lds" in self.flags or "_lds_" in self.opcode.meaning


def signed(value: int, bits: int) -> int:
    """The low `bits` of `value`, as two's complement."""
    half = 1 << bits - 1
    return (value + half & 2 * half - 1) - half


def branch_target(address: int, instruction: Instruction) -> int:
    return address + 4 + 4 * signed(instruction.immediate, 16)
