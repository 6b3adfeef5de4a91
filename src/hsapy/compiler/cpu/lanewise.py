"""The general way to do a masked operation: one lane after another, in a routine of its own.

    i1 routine(ptr launch, ptr slice, ptr memory, i64 mask, ptr a, ptr b, ptr c, ptr results)

`a`, `b` and `c` are arrays with an element for each lane, for the operands before the mask; `results` may be one
of them. `memory` is the group's memory, or the wave's private memory. The mask is not empty. The caller sets
`Slice.site`, and `Slice.item` to the wave's first work-item. The routine returns whether it trapped.

Private memory is interleaved: word n of each lane of the wave, then word n + 1.
"""

from typing import Any, NamedTuple

from hsapy.abi.launch import GROUP_LIMIT, Launch, Slice, Trap
from hsapy.compiler.cpu.fields import read, write
from hsapy.compiler.ir import Atomic, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.instantiate import instantiate
from hsapy.compiler.ir.operation import Operation, Types

# Global atomics that LLVM has for every CPU. The others loop on a compare-and-swap.
NATIVE_ATOMICS = {"swap": "xchg", "smin": "min", "smax": "max"} | {
    kind: kind for kind in ("add", "sub", "and", "or", "xor", "umin", "umax")
}
# These mostly leave memory as it is, and then need no lock. Fences are operations of their own.
_EXTREMES = ("smin", "smax", "umin", "umax", "fmin", "fmax")


class Lanewise(NamedTuple):
    """The routine for a load, store, atomic, compare_swap, trap or service."""

    operation: Operation
    attribute: Any
    bits: int  # Of the data.
    lanes: int

    @classmethod
    def of(cls, value: Value, lanes: int) -> Lanewise:
        return cls(value.operation, value.attribute, value.data_bits, lanes)

    def define(self, name: str, convention: str = "", attributes: str = "nounwind noinline") -> str:
        """Each lane's code has `%lane` and its operands `%x`, `%y` and `%z`, and makes `%result`."""
        kind, count = f"i{self.bits}", self.operation.arity - 1
        space = getattr(self.attribute, "space", "global")
        local = space in ("group", "private")
        operands = zip("abc", "xyz", ("i32" if local else "i64", kind, kind)[:count], strict=False)
        fetch = "\n".join(
            f"%{element}.at = getelementptr {of}, ptr %{array}, i64 %lane\n%{element} = load {of}, ptr %{element}.at"
            for array, element, of in operands
        )
        keep = f"%result.at = getelementptr {kind}, ptr %results, i64 %lane\nstore {kind} %result, ptr %result.at"
        return f"""
            define internal {convention} i1 {name}(ptr %launch, ptr %slice, ptr %memory, i64 %mask,
                    ptr %a, ptr %b, ptr %c, ptr %results) {attributes} {{
            start:
                {read("%first_item", Slice, "item")}
                {read("%private_bytes", Launch, "private_bytes")}
                {write(Slice, "base", 0)}
                br label %each
            each:
                %left = phi i64 [%mask, %start], [%rest, %onward]
                %lane = call i64 @llvm.cttz(i64 %left, i1 true)
                %lane32 = trunc i64 %lane to i32
                %item = add i32 %first_item, %lane32
                {"" if local else write(Slice, "item", "%item")}
                {fetch}
                {self._one_lane(space)}
                {"" if self.operation in (op.STORE, op.TRAP) else keep}
                br label %onward
            onward:
                %below = sub i64 %left, 1
                %rest = and i64 %left, %below
                %more = icmp ne i64 %rest, 0
                br i1 %more, label %each, label %done
            done:
                {write(Slice, "item", "%first_item", tag="again")}
                ret i1 false
            }}"""

    def _one_lane(self, space: str) -> str:
        if self.operation is op.TRAP:
            return f"{_trap(self.attribute, '%x', '%y')}\nunreached:"
        if self.operation is op.SERVICE:
            return f"""{read("%service", Launch, "service", pointer=True)}
                %result = call i64 %service(ptr %slice, i32 {int(self.attribute)}, i64 %x, i64 %y)"""
        return {"group": self._group, "private": self._private}.get(space, self._global)()

    def _global(self) -> str:
        kind, atomic = f"i{self.bits}", self.attribute.atomic
        start, indivisibly = "%at = inttoptr i64 %x to ptr", f"monotonic, align {self.bits // 8}"
        how, ordering = ("atomic volatile", f" {indivisibly}") if self.attribute.coherent else ("volatile", ", align 1")
        if self.operation is op.LOAD:
            return f"{start}\n%result = load {how} {kind}, ptr %at{ordering}"
        if self.operation is op.STORE:
            return f"{start}\nstore {how} {kind} %y, ptr %at{ordering}"
        if self.operation is op.COMPARE_SWAP:
            return f"""{start}
                %pair = cmpxchg volatile ptr %at, {kind} %y, {kind} %z monotonic {indivisibly}
                %result = extractvalue {{{kind}, i1}} %pair, 0"""
        if atomic in NATIVE_ATOMICS and atomic not in _EXTREMES:
            return f"{start}\n%result = atomicrmw volatile {NATIVE_ATOMICS[atomic]} ptr %at, {kind} %y {indivisibly}"
        return f"""{start}
            br label %attempt
        attempt:
            %result = load atomic volatile {kind}, ptr %at {indivisibly}
            {combine(atomic, self.bits, "%result", "%y", "%new")}
            %unchanged = icmp eq {kind} %new, %result
            br i1 {"%unchanged" if atomic in _EXTREMES else "false"}, label %stored, label %exchange
        exchange:
            %pair = cmpxchg weak volatile ptr %at, {kind} %result, {kind} %new monotonic {indivisibly}
            %swapped = extractvalue {{{kind}, i1}} %pair, 1
            br i1 %swapped, label %stored, label %attempt
        stored:"""

    def _group(self) -> str:
        """A group stays on one thread, so nothing here needs a lock."""
        kind = f"i{self.bits}"
        change = ""
        if self.operation is op.COMPARE_SWAP:
            change = f"%same = icmp eq {kind} %old, %y\n%new = select i1 %same, {kind} %z, {kind} %old"
        elif self.operation is not op.LOAD:
            change = combine(self.attribute.atomic or "swap", self.bits, "%old", "%y", "%new")
        return f"""%offset = zext i32 %x to i64
            %inside = icmp ule i64 %offset, {GROUP_LIMIT - self.bits // 8}
            br i1 %inside, label %access, label %accessed
        access:
            %at = getelementptr i8, ptr %memory, i64 %offset
            %old = load {kind}, ptr %at, align 1
            {change}
            {change and f"store {kind} %new, ptr %at, align 1"}
            br label %accessed
        accessed:
            %result = phi {kind} [%old, %access], [0, %each]"""

    def _private(self) -> str:
        size, loads = self.bits // 8, self.operation is op.LOAD
        unit = min(size, 4)
        return f"""%offset = zext i32 %x to i64
            %end = add i64 %offset, {size}
            %limit = zext i32 %private_bytes to i64
            %overflows = icmp ugt i64 %end, %limit
            br i1 %overflows, label %overflow, label %inside
        overflow:
            {write(Slice, "item", "%item")}
            {_trap(Trap.PRIVATE_OVERFLOW, "%offset", "0")}
        inside:
            %own = getelementptr i32, ptr %memory, i64 %lane
            %skew = and i64 %offset, {unit - 1}
            %aligned = icmp eq i64 %skew, 0
            br i1 %aligned, label %whole, label %bytes
        whole:
            {self._private_pieces("%whole", unit)}
            br label %accessed
        bytes:
            {self._private_pieces("%bytes", 1)}
            br label %accessed
        accessed:
            {f"%result = phi i{self.bits} [%whole.all, %whole], [%bytes.all, %bytes]" if loads else ""}"""

    def _private_pieces(self, name: str, unit: int) -> str:
        """Moves `unit` bytes at a time. A load makes `name.all`."""
        count, piece_kind = self.bits // 8 // unit, f"i{8 * unit}"
        pieces = f"<{count} x {piece_kind}>"
        loads, gathered = self.operation is op.LOAD, "poison"
        lines = [] if loads else [f"{name}.all = bitcast i{self.bits} %y to {pieces}"]
        for index in range(count):
            piece = f"{name}.{index}"
            lines.append(f"""{piece}.offset = add i64 %offset, {index * unit}
                {piece}.word = lshr i64 {piece}.offset, 2
                {piece}.byte = and i64 {piece}.offset, 3
                {piece}.at = getelementptr [{4 * self.lanes} x i8], ptr %own, i64 {piece}.word, i64 {piece}.byte""")
            if loads:
                lines.append(f"{piece} = load {piece_kind}, ptr {piece}.at")
                lines.append(f"{piece}.in = insertelement {pieces} {gathered}, {piece_kind} {piece}, i32 {index}")
                gathered = f"{piece}.in"
            else:
                lines.append(f"{piece} = extractelement {pieces} {name}.all, i32 {index}")
                lines.append(f"store {piece_kind} {piece}, ptr {piece}.at")
        return "\n".join(lines + [f"{name}.all = bitcast {pieces} {gathered} to i{self.bits}"] * loads)


def _trap(trap: Trap, first: str, second: str) -> str:
    details = write(Slice, "details", first, 0), write(Slice, "details", second, 1)
    return "\n".join([write(Slice, "trap", int(trap)), *details, "ret i1 true"])


def combine(atomic: Atomic, bits: int, old: str, operand: str, new: str) -> str:
    """Instructions that make `new`, which an atomic stores, from two integers. Temporaries are named `new.*`."""
    kind = f"i{bits}"
    if atomic == "swap":
        return f"{new} = bitcast {kind} {operand} to {kind}"
    if atomic == "inc":
        return f"""{new}.wraps = icmp uge {kind} {old}, {operand}
            {new}.step = add {kind} {old}, 1
            {new} = select i1 {new}.wraps, {kind} 0, {kind} {new}.step"""
    if atomic == "dec":
        return f"{new}.step = sub {kind} {old}, 1\n{new} = call {kind} @llvm.umin({kind} {new}.step, {kind} {operand})"
    if atomic == "fadd2":
        return f"""{new}.a = bitcast i32 {old} to <2 x half>
            {new}.b = bitcast i32 {operand} to <2 x half>
            {new}.sum = fadd <2 x half> {new}.a, {new}.b
            {new} = bitcast <2 x half> {new}.sum to i32"""
    if atomic == "bfadd2":
        return _add_bfloats(old, operand, new)
    operation = ar.USUB_SAT if atomic == "sub_sat" else getattr(ar, atomic.upper())
    return instantiate(operation, Types(bits, bits, 0), (old, operand), new)


def _add_bfloats(old: str, operand: str, new: str) -> str:
    """By hand, since LLVM would call a library to round. The sum of two bfloats has no NaN that rounding spoils."""
    widen = "\n".join(
        f"""{new}.{name}16 = bitcast i32 {source} to <2 x i16>
            {new}.{name}32 = zext <2 x i16> {new}.{name}16 to <2 x i32>
            {new}.{name} = shl <2 x i32> {new}.{name}32, splat (i32 16)"""
        for name, source in (("a", old), ("b", operand))
    )
    return f"""{widen}
        {instantiate(ar.FADD, Types(32, 32, 2), (f"{new}.a", f"{new}.b"), f"{new}.sum")}
        {new}.kept = lshr <2 x i32> {new}.sum, splat (i32 16)
        {new}.odd = and <2 x i32> {new}.kept, splat (i32 1)
        {new}.bias = add <2 x i32> {new}.odd, splat (i32 32767)
        {new}.rounded = add <2 x i32> {new}.sum, {new}.bias
        {new}.down = lshr <2 x i32> {new}.rounded, splat (i32 16)
        {new}.pair = trunc <2 x i32> {new}.down to <2 x i16>
        {new} = bitcast <2 x i16> {new}.pair to i32"""
