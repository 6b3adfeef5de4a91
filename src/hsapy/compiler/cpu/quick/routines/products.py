"""Routines for the matrix products. The result's slot is the tile of C, and becomes that of D."""

from collections.abc import Iterator

from hsapy.compiler.cpu import products
from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.quick.routines.parts import routine
from hsapy.compiler.ir.matrices import PRODUCTS


def routines(cpu: Cpu) -> Iterator[str]:
    for name, product in PRODUCTS.items():
        yield products.define(product, cpu, "#0")
        call = f"call void {products.routine_name(product)}(ptr %a.at, ptr %b.at, ptr %result.at, ptr %result.at)"
        yield routine(f"product.{name}", ("result", "a", "b"), call)
