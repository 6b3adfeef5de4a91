"""The IR as text. Printing and parsing lose nothing but the blocks that cannot be reached.

    kernel "count" lane 32                  # The name, the form and the wave size.
    site 1 "add_u32 $s0, $s0, 1;" 0x40 "count.hsail" 7 5
    variable $n 32 uniform                  # A quoted name may follow, if it differs from the one after $.
    entry:
        %kernarg = launch.64[kernarg 0]     # operation.result width[attribute] operands
        %out = load.64[constant] %kernarg   # A mask that is left out is `true`.
        set[$n] 0
        jump loop
    loop:
        %n = get.32[$n]
        %next = add.32 %n, 1 @1             # From site 1.
        set[$n] %next
        %more = ult.1 %next, 10
        branch %more, loop, done
    done:
        store[global] %out, %next
        end

A constant has 32 bits unless a suffix says otherwise: `-1`, `0xff:8`, `1.5`, `0.1:64`, `undefined:16`, `true`.
A line may say `uniform` or `varying` after its operands. If it does not, a phi varies, and any other value is
uniform when its operands make it so. Strings are quoted as in JSON.
"""

from hsapy.compiler.ir.text.parser import parse
from hsapy.compiler.ir.text.printer import to_text

__all__ = ["parse", "to_text"]
