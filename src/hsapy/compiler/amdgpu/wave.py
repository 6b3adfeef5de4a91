"""What an instruction's semantics work with: the builder, the registers, typed operands and the float mode."""

from collections.abc import Sequence
from functools import cached_property

from hsapy.abi.apertures import GROUP_APERTURE, PRIVATE_APERTURE
from hsapy.abi.launch import Trap
from hsapy.compiler.amdgpu.isa import instruction as isa
from hsapy.compiler.amdgpu.isa.instruction import LITERAL, VGPR, ZERO, Instruction, signed
from hsapy.compiler.amdgpu.objects.descriptor import Descriptor
from hsapy.compiler.amdgpu.program import Program
from hsapy.compiler.amdgpu.registers import Registers, Unsupported
from hsapy.compiler.ir import Block, Kernel, Space, Value
from hsapy.compiler.ir.arithmetic import FLUSH
from hsapy.compiler.jobs import Site

# Fields of the MODE register. Rounding and denormals have two bits for f32, then two for f16 and f64.
ROUNDING, DENORMALS, DX10_CLAMP, IEEE, F16_OVERFLOW = 0x0F, 0xF0, 1 << 8, 1 << 9, 1 << 23

# The buffer resource of private memory: swizzled, and with no base that a real buffer can have.
SCRATCH_RESOURCE = (0, 0x8000_FFFF, 0xFFFF_FFFF, 0)

_APERTURES = {
    isa.SHARED_BASE: GROUP_APERTURE << 32,
    isa.SHARED_LIMIT: GROUP_APERTURE << 32 | 0xFFFFFFFF,
    isa.PRIVATE_BASE: PRIVATE_APERTURE << 32,
    isa.PRIVATE_LIMIT: PRIVATE_APERTURE << 32 | 0xFFFFFFFF,
}
_WIDE = frozenset(("b64", "i64", "u64", "f64", "f32x2", "b32x2"))


class Wave(Registers):
    instruction: Instruction  # The one being translated,
    address: int  # and where it is.

    def __init__(self, kernel: Kernel, program: Program, descriptor: Descriptor) -> None:
        super().__init__(kernel)
        self.program = program
        self.descriptor = descriptor
        self.generation = program.generation
        self.mode = descriptor.mode  # Known while translating: a block is built anew for each mode that reaches it.
        self.origins: dict[tuple[str, Value], tuple[Value, ...]] = {}  # For `idioms`.
        self._checked: set[Value] = set()

    def code_address(self, address: int) -> Value:
        return self.add(self.symbol(0), address)

    def refuse_if(self, lanes: Value, reason: str) -> None:
        """Trap at run time, unless an earlier instruction has made the same check."""
        if lanes not in self._checked:
            self._checked.add(lanes)
            site = self.site
            self.locate(Site(f"{self.instruction.opcode.name}: {reason}", self.address))
            self.trap(Trap.ILLEGAL_INSTRUCTION, lanes)
            self.site = site

    def enter(self, block: Block) -> None:
        super().enter(block)
        self._checked = {self.false}

    @cached_property
    def flat_spaces(self) -> list[Space]:
        """Those besides global memory that a flat address can be in: only an aperture's base leads to them."""
        bases: dict[Space, int] = {"group": isa.SHARED_BASE, "private": isa.PRIVATE_BASE}
        everything = "s_getreg_b32" in self.program.meanings
        return [space for space, base in bases.items() if everything or base in self.program.operands]

    @cached_property
    def empties_scalar_cache(self) -> bool:
        return not self.program.meanings.isdisjoint(("s_dcache_inv", "s_dcache_wb", "s_gl1_inv"))

    @cached_property
    def has_stack(self) -> bool:
        return "private_offset" in self.descriptor.scalar_inputs()

    # Operands

    def read(self, code: int, type_name: str = "b32") -> Value:
        """An operand of 64 bits, a lane mask, or else the 32 bits that hold the operand."""
        if type_name in _WIDE:
            if code >= VGPR:
                return self.pack(self.vector(code), self.vector(code + 1))
            return self.scalar_pair(code) if code < ZERO else self._constant_operand(code, type_name, 64)
        if type_name == "mask":
            return self.mask(code) if code < ZERO else self.lane_bit(self._constant_operand(code, "b", self.lane_count))
        if code >= VGPR:
            return self.vector(code)
        return self.scalar(code) if code < ZERO else self._constant_operand(code, type_name, 32)

    def read_uniform(self, code: int) -> Value:
        if code >= VGPR:
            raise Unsupported("a scalar operand is a vector register")
        return self.read(code)

    def read_whole(self, code: int) -> Value:
        return self.whole_vector(code) if code >= VGPR else self.read(code)

    def read_words(self, code: int, count: int, type_name: str = "b32") -> list[Value]:
        """Consecutive registers, or a constant for each."""
        return [self.read(code + index * (code < ZERO or code >= VGPR), type_name) for index in range(count)]

    def _constant_operand(self, code: int, type_name: str, bits: int) -> Value:
        if code in isa.INLINE_INTEGERS:
            return self.constant(bits, isa.INLINE_INTEGERS[code])
        if code == LITERAL:
            literal = self.instruction.literal
            return self.constant(bits, {"f64": literal << 32, "i64": signed(literal, 32)}.get(type_name, literal))
        if code in isa.INLINE_FLOATS:
            if type_name.endswith("32x2"):
                return self.resize(self.constant(32, isa.INLINE_FLOATS[code]), bits)
            if type_name.startswith("bf16"):
                return self.lshr(self.constant(32, isa.INLINE_FLOATS[code]), 16)
            half = type_name.startswith("f16") or type_name == "b16"
            return self.resize(self.constant(16 if half else bits, isa.INLINE_FLOATS[code]), bits)
        if code in _APERTURES:
            return self.constant(bits, _APERTURES[code])
        if code == isa.SCC:
            return self.resize(self.scc(), bits)
        if code in (isa.VCCZ, isa.EXECZ):
            return self.resize(self.eq(self.mask_bits(isa.VCC if code == isa.VCCZ else isa.EXEC), 0), bits)
        raise Unsupported(f"operand {code} is reserved")

    def half(self, word: Value, high: int) -> Value:
        return self.high(word) if high else self.low(word)

    def words_of(self, value: Value) -> list[Value]:
        return [self.low(value), self.high(value)] if value.bits == 64 else [value]

    def with_half(self, register: int, high: int, value: Value) -> Value:
        """What a vector register holds once 16 bits of it are written."""
        clears = self.instruction.clears_rest
        other = self.constant(16, 0) if clears else self.half(self.vector(register), not high)
        return self.pack(other, value) if high else self.pack(value, other)

    def set_half(self, register: int, high: int, value: Value) -> None:
        self.set_vector(register, self.with_half(register, high, value))

    def set_vectors(self, register: int, values: Sequence[Value]) -> None:
        for value in values:
            self.set_vector(register, value)
            register += value.bits // 32

    def field(self, value: Value, offset: int, width: int, *, signed: bool = False) -> Value:
        """Bits of a value at a fixed place, extended to its width."""
        above = value.bits - offset - width
        if signed:
            return self.ashr(self.shl(value, above) if above else value, value.bits - width)
        shifted = self.lshr(value, offset) if offset else value
        return self.and_(shifted, (1 << width) - 1) if above else shifted

    def plus(self, value: Value, offset: int) -> Value:
        return self.add(value, offset) if offset else value

    # The float mode

    def rounding(self, bits: int) -> int:
        """0 to nearest, 1 up, 2 down, 3 toward zero."""
        return self.mode >> (0 if bits == 32 else 2) & 3

    def keeps_denormals(self, bits: int, *, output: bool) -> bool:
        return bool(self.mode >> (4 if bits == 32 else 6) + output & 1)

    def flushed(self, value: Value, *, output: bool = False) -> Value:
        """A float source or result, as the denormal mode leaves it."""
        return (
            value if self.keeps_denormals(value.bits, output=output) or value.operation is FLUSH else self.flush(value)
        )
