"""The registers that a wave starts with."""

from hsapy.compiler.amdgpu.isa.instruction import EXEC, VGPR
from hsapy.compiler.amdgpu.wave import SCRATCH_RESOURCE, Wave
from hsapy.compiler.ir import Value


def start_wave(w: Wave) -> None:
    w.set_scalar(EXEC, w.ballot(w.active()))
    for name, register in w.descriptor.scalar_inputs().items():
        for value in _scalar_input(w, name):
            w.set_scalar(register, value)
            register += value.bits // 32
    item = w.local_id(0)
    for dimension in range(1, w.descriptor.item_dimensions):
        item = w.or_(item, w.shl(w.local_id(dimension), 10 * dimension))
    w.set_whole_vector(VGPR, item)


def _scalar_input(w: Wave, name: str) -> list[Value]:
    match name:
        case "packet" | "queue" | "kernarg" | "dispatch_id" | "private_bytes":
            return [w.launch(name)]
        case "group_x" | "group_y" | "group_z":
            return [w.group_id("xyz".index(name[-1]))]
        case "group_info":
            return [_group_info(w)]
        case "preloaded":
            addresses = (w.plus(w.launch("kernarg"), 4 * word) for word in w.descriptor.preloaded_arguments)
            return [w.load("constant", 32, address) for address in addresses]
        case "private_buffer":
            return [w.constant(32, word) for word in SCRATCH_RESOURCE]
        case "flat_scratch":
            return [w.constant(64, 0)]
    return [w.constant(32, 0)]  # The wave's offset in scratch: each wave has its own here.


def _group_info(w: Wave) -> Value:
    """The count of waves in the group, this wave's number, and a flag in the first wave."""
    items = w.mul(w.mul(w.current_group_size(0), w.current_group_size(1)), w.current_group_size(2))
    waves = w.udiv(w.add(items, w.lane_count - 1), w.lane_count)
    first = w.shl(w.resize(w.eq(w.wave_id(), 0), 32), 31)
    return w.or_(w.or_(waves, w.shl(w.wave_id(), 20)), first)
