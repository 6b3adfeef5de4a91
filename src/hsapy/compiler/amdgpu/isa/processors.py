"""Which generation each processor belongs to."""

import importlib

from hsapy.compiler.amdgpu.isa.generation import Generation
from hsapy.compiler.amdgpu.objects.code_object import CodeObjectError

# The module that has each one's GENERATION, imported only when needed.
GENERATIONS = dict.fromkeys(("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"), "rdna3")


def generation_of(processor: str) -> Generation:
    if processor not in GENERATIONS:
        raise CodeObjectError(f"the code was built for {processor}; hsapy reads {', '.join(GENERATIONS)}")
    generation: Generation = importlib.import_module(f"{__package__}.{GENERATIONS[processor]}").GENERATION
    return generation
