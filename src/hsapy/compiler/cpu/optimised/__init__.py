"""The optimising tier: vector code for one kernel and one shape of work-group."""

from hsapy.compiler import llvm
from hsapy.compiler.cpu.host import Cpu
from hsapy.compiler.cpu.optimised.body import Body
from hsapy.compiler.cpu.optimised.debug_info import SUBPROGRAM, with_locations
from hsapy.compiler.cpu.optimised.entry import STATE_BYTES, Entry
from hsapy.compiler.cpu.optimised.frames import split_at_suspensions
from hsapy.compiler.cpu.optimised.machines import MACHINES
from hsapy.compiler.cpu.optimised.memory import ZEROS
from hsapy.compiler.cpu.optimised.splitting import split_accesses
from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.cpu.optimised.sweeps import count_sweeps
from hsapy.compiler.cpu.optimised.tiles import Tiles
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.cpu.optimised.width import choose_lanes, provisional_strides, widest
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import Binary, Shape
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.layout import lanes_communicate, lay_out, place_work_items
from hsapy.compiler.passes.optimise import Observer, ignore, optimise, simplify
from hsapy.compiler.passes.uniformity import mark_uniform

_PASSES = ("sroa", "simplify_cfg")  # Our own passes have done the rest.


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
    text, entry, packs = _emit(kernel, shape, cpu, lanes, observe, described)
    image = llvm.compile_image(text, cpu, _PASSES)
    start, spreads = image.symbols["entry"], tuple(entry.body.memory.spreads)
    sizes = (entry.layout.lanes, entry.wave_bytes, 0, size)
    return Binary("optimised", image.code, start, *sizes, sites, spreads, packs, image.elf if described else b"")


def llvm_text(kernel: Kernel, shape: Shape, cpu: Cpu, lanes: int | None = None) -> str:
    return llvm.optimised_text(_emit(kernel, shape, cpu, lanes, ignore)[0], cpu, _PASSES)


def _emit(
    kernel: Kernel, shape: Shape, cpu: Cpu, lanes: int | None, observe: Observer, described: bool = False
) -> tuple[str, Entry, bool]:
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
    layout = lay_out(shape, lanes)
    place_work_items(kernel, shape, layout)
    mark_uniform(kernel)
    for _ in range(3 if lanes == 1 else 1):  # Masks that have become flags take some rounds to go.
        simplify(kernel, shape.group_size)
    suspending = split_at_suspensions(kernel, layout.waves)
    Flow(kernel)
    tiles = Tiles(kernel, suspending, STATE_BYTES)
    strides = Strides(kernel, layout, Facts(lanes, shape.group_size))
    body = Body(kernel, Values(kernel, strides, machine, bool(suspending)), suspending, tiles)
    body.names_sites = described
    entry = Entry(body, count_sweeps(kernel, shape, layout, strides))
    code, metadata = entry.lines(machine.before_return), list[str]()
    if described:
        code, metadata = with_locations(code, kernel.name, kernel.sites)
    lines = [
        ZEROS,
        f"define i32 @entry(ptr %launch, ptr %slice) #0 {SUBPROGRAM * described} {{",
        *code,
        "}",
        *(routine.define(name, machine.convention, "#0") for routine, name in body.fallback.routines.items()),
        *tiles.routines(cpu, "#0"),
        f'attributes #0 = {{ nounwind noinline "target-features"="{machine.features}" }}',
        *metadata,
    ]
    return "\n".join(lines), entry, communicate
