"""One thread's loads, stores and atomics."""

from collections.abc import Callable, Container

from hsapy.abi.cuda_launch import COMPARE_SWAP_32, COMPARE_SWAP_64
from hsapy.compiler.cpu.lanewise import NATIVE_ATOMICS, combine
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.nvidia.mailbox import request
from hsapy.compiler.nvidia.parameters import PLACES, parameter
from hsapy.compiler.passes.rewriter import is_argument_load
from hsapy.compiler.passes.rules.sums import split_constant
from hsapy.compiler.section import Section

GROUP_MEMORY = "@group_memory = external addrspace(3) global [0 x i8], align 16"
_SPACES = {"global": "ptr addrspace(1)", "constant": "ptr addrspace(1)", "group": "ptr addrspace(3)", "private": "ptr"}
_ATOMICS = NATIVE_ATOMICS | {"inc": "uinc_wrap", "dec": "udec_wrap"}


def argument_offset(load: Value) -> int | None:
    """Where in the launch's parameter a load reads, if that is known."""
    if not is_argument_load(load):
        return None
    root, offset = split_constant(load.args[0])
    return PLACES[root.attribute[0]] + offset if root.attribute[0] in PLACES else None


class Memory:
    """The accesses in `generic` may be to the launch's parameter, which is not in global memory."""

    def __init__(self, code: Section, generic: Container[Value]) -> None:
        self.code = code
        self.generic = generic
        self.aligned: Container[Value] = ()

    def access(self, value: Value, operands: list[str]) -> list[str]:
        """The result, if there is one. The address is within its space."""
        address, *data = operands
        bits, space = value.data_bits, value.attribute.space
        if value.operation in (op.ATOMIC, op.COMPARE_SWAP):
            return [self._atomic(value, address, data)]
        code, kind, pointer = self.code, f"i{bits}", self._pointer(value, address)

        if data and data[0].startswith("%"):
            data = [_as_bits(code, bits, data[0])]

        def move(alignment: int) -> list[str]:
            # LLVM would merge an ordinary unaligned access with the aligned one, and keep the worse.
            volatile = "volatile" if alignment < bits // 8 or (value.attribute.coherent and space != "private") else ""
            if data:
                code.do(f"store {volatile} {kind} {data[0]}, {pointer}, align {alignment}")
                return []
            return [code.let(f"load {volatile} {kind}, {pointer}, align {alignment}")]

        if bits == 8 or value.attribute.coherent or value in self.aligned:
            return move(bits // 8)
        address_type = f"i{value.args[0].bits}"
        skew = code.let(f"and {address_type} {address}, {bits // 8 - 1}")
        return code.either(
            code.let(f"icmp eq {address_type} {skew}, 0"), kind, lambda: move(bits // 8), lambda: move(1)
        )

    def _pointer(self, value: Value, address: str) -> str:
        """With its type."""
        space = value.attribute.space
        kind = "ptr" if value in self.generic else _SPACES[space]
        if space in ("global", "constant"):
            return f"{kind} {self.code.let(f'inttoptr i64 {address} to {kind}')}"
        start = "@group_memory" if space == "group" else "%private_memory"
        return f"{kind} {self.code.let(f'getelementptr i8, {kind} {start}, i32 {address}')}"

    def _atomic(self, value: Value, address: str, data: list[str]) -> str:
        code, kind = self.code, f"i{value.bits}"
        if value.attribute.space == "group" or not value.attribute.system:
            return self._own_atomic(value, address, data)
        outside = []
        for window in (0, 2):
            offset = code.let(f"sub i64 {address}, {parameter(code, 'remote', window)}")
            outside.append(code.let(f"icmp uge i64 {offset}, {parameter(code, 'remote', window + 1)}"))
        return code.either(
            code.both(*outside),
            kind,
            lambda: [self._own_atomic(value, address, data)],
            lambda: [
                self._by_swapping(value, address, data, lambda old, new: self._host_swap(value.bits, address, old, new))
            ],
        )[0]

    def _own_atomic(self, value: Value, address: str, data: list[str]) -> str:
        code, kind, pointer = self.code, f"i{value.bits}", self._pointer(value, address)
        scope = f'syncscope("{"block" if value.attribute.space == "group" else "device"}") monotonic'
        atomic = value.attribute.atomic
        if atomic in _ATOMICS:
            return code.let(f"atomicrmw {_ATOMICS[atomic]} {pointer}, {kind} {data[0]} {scope}")
        if atomic == "fadd" and (value.bits == 64 or value.attribute.space == "group"):  # Others flush denormals.
            real = "double" if value.bits == 64 else "float"
            operand = code.let(f"bitcast {kind} {data[0]} to {real}")
            return code.let(
                f"bitcast {real} {code.let(f'atomicrmw fadd {pointer}, {real} {operand} {scope}')} to {kind}"
            )

        def swap(old: str, new: str) -> str:
            pair = code.let(f"cmpxchg {pointer}, {kind} {old}, {kind} {new} {scope} monotonic")
            return code.let(f"extractvalue {{{kind}, i1}} {pair}, 0")

        return self._by_swapping(value, address, data, swap)

    def _by_swapping(self, value: Value, address: str, data: list[str], swap: Callable[[str, str], str]) -> str:
        if value.operation is op.COMPARE_SWAP:
            return swap(*data)
        code, kind, again, done, new = self.code, f"i{value.bits}", self.code.name(), self.code.name(), self.code.name()
        pointer = self._pointer(value, address)
        code.do(f"br label {again}")
        code.label(again)
        old = code.let(f"load volatile {kind}, {pointer}")
        code.do(combine(value.attribute.atomic, value.bits, old, data[0], new))
        code.branch(code.let(f"icmp eq {kind} {swap(old, new)}, {old}"), done, again)
        code.label(done)
        return old

    def _host_swap(self, bits: int, address: str, old: str, new: str) -> str:
        code = self.code
        if bits == 64:
            return request(code, COMPARE_SWAP_64, address, old, new)
        wide = [code.let(f"zext i32 {word} to i64") for word in (old, new)]
        return code.let(f"trunc i64 {request(code, COMPARE_SWAP_32, address, *wide)} to i32")


def _as_bits(code: Section, bits: int, value: str) -> str:
    """ptxas converts a float, and does not cut it, when a store takes part of its register. A move hides the type."""
    if bits == 8:
        return code.let(f"trunc i16 {_as_bits(code, 16, code.let(f'zext i8 {value} to i16'))} to i8")
    register = {16: "h", 32: "r", 64: "l"}[bits]
    move = f'asm "mov.b{bits} $0, $1;", "={register},{register}"'
    return code.let(f"call i{bits} {move}(i{bits} {value}) nounwind willreturn memory(none)")
