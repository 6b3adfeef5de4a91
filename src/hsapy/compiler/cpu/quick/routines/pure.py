"""Routines for the pure operations, made from their records, and for copying.

One is named `operation.operand width.result width.shape`. The shape has a letter for each operand, "s" for a
scalar and "v" for a vector or mask; that of a uniform result is "uniform".
"""

import itertools
from collections.abc import Iterator

from hsapy.compiler.cpu.quick.routines.parts import from_bits, kind, load, routine, splat, store, to_bits
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.instantiate import instantiate
from hsapy.compiler.ir.operation import OPERATIONS, Operation, Types

# These take many instructions, so their routines loop over few lanes, and have only one shape.
_LONG = (ar.UDIV, ar.SDIV, ar.UREM, ar.SREM, ar.UMULH, ar.SMULH, ar.CLZ, ar.CTZ, ar.POPCOUNT, ar.REVERSE)
_LONG_CONVERSIONS = (ar.FTOS, ar.FTOU, ar.STOF, ar.UTOF)
_COMMON_IN_64_BITS = (ar.ADD, ar.SUB, ar.AND, ar.SHL, ar.LSHR, ar.ASHR, ar.SELECT, ar.FADD, ar.FMUL, ar.FMA)
_OPERANDS = ("x", "y", "z")


def routines() -> Iterator[str]:
    yield routine("copy.uniform", ("result", "x"), f"{load('%x', 64)}\n{store('%x', 64)}")
    for bits, shape in itertools.product(ar.INTEGERS, "sv"):
        yield _vector(f"copy.{bits}.{shape}", [bits], shape, bits, 32, "", "%x")
    for operation in OPERATIONS.values():
        for bits, result_bits in operation.widths:
            yield from _variants(operation, bits, result_bits)


def _variants(operation: Operation, bits: int, result_bits: int) -> Iterator[str]:
    name, words = f"{operation.name}.{bits}.{result_bits}", _OPERANDS[: operation.arity]
    operands = [f"%{word}" for word in words]
    if bits == result_bits == 1:
        yield _on_masks(name, operation)
        return
    widths = [1, bits, bits] if operation is ar.SELECT else [bits] * operation.arity
    lines = [
        *map(load, operands, widths, strict=False),
        instantiate(operation, Types(bits, result_bits, 0), operands, "%result"),
    ]
    yield routine(f"{name}.uniform", ("result", *words), "\n".join([*lines, store("%result", result_bits)]))

    long = operation in _LONG or (operation in _LONG_CONVERSIONS and 64 in (bits, result_bits))
    common = not long and (bits == 32 or (bits == 64 and operation in _COMMON_IN_64_BITS))
    step = 8 if long or (bits == 64 and operation.arity > 1 and not common) else 32
    compute = instantiate(operation, Types(bits, result_bits, step), operands, "%result")
    for letters in itertools.product(*("vs" if common and width > 1 else "v" for width in widths)):
        if "v" in letters:
            yield _vector(f"{name}.{''.join(letters)}", widths, "".join(letters), result_bits, step, compute, "%result")


def _on_masks(name: str, operation: Operation) -> str:
    """One routine does all lanes at once, and so serves uniform values too."""
    words = _OPERANDS[: operation.arity]
    if operation is ar.SELECT:
        compute = "%differ = xor i64 %y, %z\n%flip = and i64 %differ, %x\n%result = xor i64 %flip, %z"
    else:
        compute = instantiate(operation, Types(64, 64, 0), ("%x", "%y"), "%result")
    lines = [*(load(f"%{word}", 64) for word in words), compute, store("%result", 64)]
    return routine(f"{name}.uniform", ("result", *words), "\n".join(lines))


def _vector(name: str, widths: list[int], shape: str, result_bits: int, step: int, compute: str, result: str) -> str:
    """A loop over the wave, `step` lanes at a time. Scalars and masks are read first: the result may replace them."""
    before, fetch = [], []
    for word, bits, letter in zip(_OPERANDS, widths, shape, strict=False):
        operand = f"%{word}"
        if bits == 1:
            before.append(load(f"{operand}.mask", 64, place=f"{operand}.at"))
            fetch += [f"{operand}.rest = lshr i64 {operand}.mask, %lane", from_bits(operand, step, f"{operand}.rest")]
        elif letter == "s":
            before += [load(f"{operand}.s", bits, place=f"{operand}.at"), splat(operand, bits, step, f"{operand}.s")]
        else:
            fetch.append(f"{operand}.part = getelementptr i{bits}, ptr {operand}.at, i64 %lane")
            fetch.append(load(operand, bits, step, f"{operand}.part"))
    gather = finish = ""
    if result_bits == 1:
        gather = "%earlier = phi i64 [0, %start], [%flags, %loop]"
        keep = f"{to_bits('%new', step, result)}\n%moved = shl i64 %new, %lane\n%flags = or i64 %earlier, %moved"
        finish = store("%flags", 64)
    else:
        keep = f"""%result.part = getelementptr i{result_bits}, ptr %result.at, i64 %lane
            store {kind(result_bits, step)} {result}, ptr %result.part, align 1"""
    before_text, fetch_text = "\n".join(before), "\n".join(fetch)
    body = f"""{before_text}
        br label %loop
    loop:
        %lane = phi i64 [0, %start], [%next_lane, %loop]
        {gather}
        {fetch_text}
        {compute}
        {keep}
        %next_lane = add i64 %lane, {step}
        %more = icmp ult i64 %next_lane, %lanes
        br i1 %more, label %loop, label %done, !prof !{{!"branch_weights", i32 1, i32 {1 if step < 32 else 9}}}
    done:
        {finish}"""
    return routine(name, ("result", *_OPERANDS[: len(widths)]), body)
