"""Products of integer matrices, which WMMA and MFMA take in f32: it is exact there, and far quicker."""

from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.matrices import Product

_BIAS = 1.5 * 2**23  # Within 2**22 of it, adding 1 to an f32 adds 1 to its bits. No sum goes beyond 2**20.


def small_integers(w: Wave, word: Value, width: int, signed: bool) -> list[Value]:
    return [w.to_float(w.field(word, offset, width, signed=signed), 32, signed=True) for offset in range(0, 32, width)]


def integer_products(w: Wave, product: Product, a: list[Value], b: list[Value]) -> list[Value]:
    """A B as i32."""
    bias = w.constant(32, _BIAS)
    return [w.sub(total, bias) for total in w.product(product, a, b, [bias] * product.totals)]
