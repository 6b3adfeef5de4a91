"""The passes of `--check`. They work on the wave form, and so serve every language and both tiers.

To add one, write a `Check` and list it here. `hsapy.abi.checks` describes the shadow memory.
"""

from hsapy.compiler.checks.accesses import Accesses
from hsapy.compiler.checks.barriers import Barriers
from hsapy.compiler.checks.private import PrivateBounds
from hsapy.compiler.checks.probes import Probes, mark_barriers
from hsapy.compiler.checks.unwritten import UnwrittenUses
from hsapy.compiler.ir import Kernel
from hsapy.compiler.passes.linearise import linearise


def instrument(kernel: Kernel, *, from_machine_code: bool) -> Kernel:
    """The argument is used up. Machine code reads more than its source did, and is judged more leniently."""
    if not from_machine_code:
        mark_barriers(kernel)
    probes = Probes(linearise(kernel) if kernel.form == "lane" else kernel, from_machine_code)
    accesses = Accesses(probes)
    uses = [UnwrittenUses(probes, accesses.unwritten)] if from_machine_code else []
    return probes.run([PrivateBounds(probes), accesses, *uses, Barriers(probes)])
