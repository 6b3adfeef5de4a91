"""The optimising tier: vector code for one kernel and one shape of work-group."""

from hsapy.compiler import llvm
from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.optimised.accesses.memory import ZEROS
from hsapy.compiler.cpu.optimised.accesses.splitting import split_accesses
from hsapy.compiler.cpu.optimised.debug_info import SUBPROGRAM, with_locations
from hsapy.compiler.cpu.optimised.entry import Entry
from hsapy.compiler.cpu.optimised.hoping import may_hope
from hsapy.compiler.cpu.optimised.machines import MACHINES
from hsapy.compiler.cpu.optimised.origins import written_arguments
from hsapy.compiler.cpu.optimised.versions import fit, hopeful_entry
from hsapy.compiler.cpu.optimised.width import choose_lanes, provisional_strides, widest
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import Binary, Shape
from hsapy.compiler.passes.layout import lanes_communicate
from hsapy.compiler.passes.optimise import Observer, ignore, optimise, simplify

_PASSES = ("sroa", "simplify_cfg")  # Our own passes have done the rest.

Spreads = tuple[tuple[int, int, tuple[int, ...]], ...]


def compile_kernel(
    kernel: Kernel,
    shape: Shape,
    cpu: Cpu,
    lanes: int | None = None,
    observe: Observer = ignore,
    *,
    described: bool = False,
) -> Binary:
    """`lanes` overrides the width of a kernel whose lanes do not communicate. The kernel is used up."""
    sites, size = tuple(kernel.sites), kernel.size()
    text, entry, packs, spreads = _emit(kernel, shape, cpu, lanes, observe, described)
    image = llvm.compile_image(text, cpu, _PASSES)
    start = image.symbols["entry"]
    sizes = (entry.layout.lanes, entry.wave_bytes, 0, size)
    return Binary(
        "optimised",
        image.code,
        start,
        *sizes,
        sites,
        spreads,
        packs,
        image.elf if described else b"",
        written_arguments=written_arguments(entry.body.blocks),
        fused=entry.fused,
        names_parties=entry.names_parties,
    )


def llvm_text(kernel: Kernel, shape: Shape, cpu: Cpu, lanes: int | None = None) -> str:
    return llvm.optimised_text(_emit(kernel, shape, cpu, lanes, ignore)[0], cpu, _PASSES)


def _emit(
    kernel: Kernel, shape: Shape, cpu: Cpu, lanes: int | None, observe: Observer, described: bool = False
) -> tuple[str, Entry, bool, Spreads]:
    """Also gives whether lanes communicate."""
    machine, kernel = MACHINES[cpu], optimise(kernel, shape, observe)
    strides = provisional_strides(kernel, shape, machine)
    if split_accesses(kernel, strides):
        simplify(kernel, shape.group_size)
        strides = provisional_strides(kernel, shape, machine)
    if communicate := lanes_communicate(kernel):
        lanes = kernel.wave_size
    else:
        lanes = min(lanes, widest(kernel, shape)) if lanes else choose_lanes(kernel, strides, machine)
    hopes = lanes > 1 and not communicate and not described and may_hope(kernel)
    hopeful = hopeful_entry(kernel, shape, lanes, machine) if hopes else None
    if hopeful:
        careful = fit(kernel, shape, lanes // hopeful.fused).entry(machine, "careful")
    else:
        careful = fit(kernel, shape, lanes).entry(machine, "only", described=described)
    entry, bodies = hopeful or careful, [each.body for each in (hopeful, careful) if each]
    code, metadata = entry.lines(machine.before_return), list[str]()
    if described:
        code, metadata = with_locations(code, kernel.name, kernel.sites)
    lines = [
        ZEROS,
        f"define i32 @entry(ptr %launch, ptr %slice) #0 {SUBPROGRAM * described} {{",
        *code,
        "}",
        careful.one_wave() if hopeful else "",
        *(line for body in bodies for line in body.routines(cpu)),
        f'attributes #0 = {{ nounwind noinline "target-features"="{machine.features}" }}',
        *metadata,
    ]
    return "\n".join(lines), entry, communicate, tuple(spread for body in bodies for spread in body.memory.spreads)
