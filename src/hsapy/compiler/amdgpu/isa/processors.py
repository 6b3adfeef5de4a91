"""Which generation each processor belongs to."""

import importlib

from hsapy.compiler.amdgpu.isa.generation import Generation
from hsapy.compiler.amdgpu.objects.code_object import CodeObjectError

# The module and the name of each one's `Generation`, which is imported only when needed.
GENERATIONS = {
    **dict.fromkeys(("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"), ("rdna3", "RDNA3")),
    **dict.fromkeys(("gfx1150", "gfx1151", "gfx1152", "gfx1153"), ("rdna3", "RDNA3_5")),
    "gfx90a": ("cdna", "CDNA2"),
    **dict.fromkeys(("gfx940", "gfx941", "gfx942", "gfx9-4-generic"), ("cdna", "CDNA3")),
}


def generation_of(processor: str) -> Generation:
    if processor not in GENERATIONS:
        raise CodeObjectError(f"the code was built for {processor}; hsapy reads {', '.join(GENERATIONS)}")
    module, name = GENERATIONS[processor]
    generation: Generation = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return generation
