"""The LLVM text of the routines. Each does one instruction and jumps to the routine of the next."""

from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.quick.routines import control, lanes, memory, observations, products, pure, schedule


def routines_text(cpu: Cpu) -> str:
    x86 = cpu != "aarch64"
    # Upper register halves are cleared when a wave stops, not between instructions.
    features = '"target-features"="+64bit,-vzeroupper"' if x86 else ""
    return "\n".join(
        [
            schedule.entry("call void @llvm.x86.avx.vzeroupper()" if x86 else ""),
            *control.routines(),
            *pure.routines(),
            *lanes.routines(),
            *memory.routines(),
            *observations.routines(),
            *products.routines(cpu),
            f"attributes #0 = {{ nounwind {features} }}",
        ]
    )
