"""What each kind of agent reports. To add a kind, add a class and name it in `TARGETS`.

A kernel agent's figures are the same on every host, so that libraries choose the same kernels everywhere.
"""

import os

from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...abi.hsa.system import Extension, Profile, Status

KIB = 2**10
MIB = 2**20
GIB = 2**30


class Target:
    name: str  # As HSAPY_AGENTS spells it.
    isa = ""  # The compiler's name for the instruction set.
    isa_prefix = ""  # What comes before that in the name that clients see.
    generic_isa = ""  # A family's common instruction set, which this target also runs.
    features: tuple[str, ...] = ()  # Those that it has, each with its default setting.
    is_apu = False
    is_real = False  # A GPU with memory of its own, which the host cannot reach.
    product = ""
    vendor = "hsapy"
    profile = Profile.FULL
    accepted_profiles: tuple[int, ...] = ()
    rounding_modes: tuple[int, ...] = (DefaultFloatRoundingMode.NEAR,)
    extensions: tuple[int, ...] = ()
    listed_extensions: tuple[int, ...] = ()  # Also in the agent's mask, though it does not support them.

    memory = 0
    group_memory = 0
    caches: tuple[int, ...] = ()  # Sizes, from level 1 up.
    cache_line = 64
    memory_bus_bits = 0
    memory_mhz = 0
    copy_engines = 0

    compute_units = 0
    simds_per_unit = 0
    waves_per_unit = 0
    shader_engines = 0
    arrays_per_engine = 0
    dies = 0
    clock_mhz = 0
    chip_id = 0
    family_id = 0

    wavefront_size = 0
    group_limit = 0  # Work-items, in all and in each dimension.
    oversize_status = Status.ERROR_INVALID_ARGUMENT  # What a larger work-group gives on AMD's runtime.
    grid_limit = 0
    fbarrier_limit = 0
    queue_limit = 0
    queue_min_size = 0
    queue_max_size = 0


class Host(Target):
    name = "host"
    product = "Host CPU"
    vendor = "CPU"

    def __init__(self) -> None:
        self.memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self.compute_units = len(os.sched_getaffinity(0))
        self.caches = _host_caches()


class KernelTarget(Target):
    accepted_profiles = (Profile.BASE, Profile.FULL)
    rounding_modes = (DefaultFloatRoundingMode.ZERO, DefaultFloatRoundingMode.NEAR)
    extensions: tuple[int, ...] = (Extension.FINALIZER, Extension.AMD_PROFILER)
    group_memory = 64 * KIB
    copy_engines = 2
    shader_engines = 1
    arrays_per_engine = 1
    dies = 1
    group_limit = 1024
    grid_limit = 2**32 - 1
    fbarrier_limit = 32
    queue_limit = 128
    queue_min_size = 64
    queue_max_size = 2**17


class Hsail(KernelTarget):
    name = isa = "hsail"
    isa_prefix = "hsapy:"
    product = "hsapy HSAIL agent"
    oversize_status = Status.ERROR_INCOMPATIBLE_ARGUMENTS  # As the HSA Foundation has it.
    extensions = (*KernelTarget.extensions, Extension.IMAGES)
    memory = 16 * GIB
    caches = (32 * KIB, 1 * MIB)
    compute_units = 16
    simds_per_unit = 4
    waves_per_unit = 40
    clock_mhz = 1000
    wavefront_size = 64


class AmdTarget(KernelTarget):
    """The figures are those of a product that has the processor."""

    isa_prefix = "amdgcn-amd-amdhsa--"
    # Without this bit hipMallocPitch rounds to a multiple of 0. HIP still sees no images, since every limit is 0.
    listed_extensions = (Extension.IMAGES,)
    vendor = "AMD"
    profile = Profile.BASE
    cache_line = 128
    waves_per_unit = 32

    def __init__(self) -> None:
        self.name = self.isa = type(self).__name__.lower()
        self.product = f"hsapy {self.name}"


class Gfx1100(AmdTarget):  # Radeon RX 7900 XTX
    generic_isa = "gfx11-generic"
    memory, memory_bus_bits, memory_mhz = 24 * GIB, 384, 1249
    caches: tuple[int, ...] = (32 * KIB, 6 * MIB, 96 * MIB)
    compute_units, shader_engines, arrays_per_engine, simds_per_unit = 96, 6, 2, 2
    chip_id, family_id, clock_mhz = 0x744C, 145, 2300
    wavefront_size = 32


class Gfx1101(Gfx1100):  # Radeon RX 7800 XT
    memory, memory_bus_bits = 16 * GIB, 256
    caches = (32 * KIB, 4 * MIB, 64 * MIB)
    compute_units, shader_engines, chip_id = 60, 3, 0x747E


class Gfx1102(Gfx1100):  # Radeon RX 7600
    memory, memory_bus_bits = 8 * GIB, 128
    caches = (32 * KIB, 2 * MIB, 32 * MIB)
    compute_units, shader_engines, chip_id = 32, 2, 0x7480


class Gfx1103(Gfx1100):  # Radeon 780M
    is_apu = True
    memory, memory_bus_bits = 16 * GIB, 128
    caches: tuple[int, ...] = (32 * KIB, 2 * MIB)
    compute_units, shader_engines, chip_id, family_id = 12, 1, 0x15BF, 148


class Gfx1150(Gfx1103):  # Radeon 890M
    compute_units, chip_id, family_id = 16, 0x150E, 150


class Gfx1151(Gfx1150):  # Radeon 8060S
    memory, memory_bus_bits = 96 * GIB, 256
    caches = (32 * KIB, 2 * MIB, 32 * MIB)
    compute_units, shader_engines, chip_id = 40, 2, 0x1586


class Gfx1152(Gfx1150):  # Radeon 860M
    compute_units, arrays_per_engine, chip_id = 8, 1, 0x1114


class Gfx1153(Gfx1152):  # Radeon 820M
    compute_units, chip_id = 2, 0x1902


class Gfx90a(AmdTarget):  # Instinct MI210
    features = ("sramecc+", "xnack-")
    memory, memory_bus_bits, memory_mhz = 64 * GIB, 4096, 1600
    caches: tuple[int, ...] = (16 * KIB, 8 * MIB)
    compute_units, shader_engines, simds_per_unit = 104, 8, 4
    chip_id, family_id, clock_mhz = 0x740F, 141, 1700
    wavefront_size = 64


class Gfx942(Gfx90a):  # Instinct MI300X
    generic_isa = "gfx9-4-generic"
    memory, memory_bus_bits, memory_mhz = 192 * GIB, 8192, 1300
    caches = (32 * KIB, 4 * MIB, 256 * MIB)
    compute_units, shader_engines, dies = 304, 32, 8
    chip_id, clock_mhz = 0x74A1, 2100


class Gfx941(Gfx942):  # An early MI300X
    pass


class Gfx940(Gfx942):  # An early MI300A
    is_apu = True
    memory = 128 * GIB
    compute_units, shader_engines, dies, chip_id = 228, 24, 6, 0x74A0


class Nvidia(Gfx1100):
    """It runs the code of a gfx1100. Its other figures are the driver's, once that has been opened."""

    is_real = True
    architecture = "sm_90"
    caches = ()

    def __init__(self) -> None:
        self.name, self.isa, self.product = "nvidia", "gfx1100", "NVIDIA GPU"


_RDNA = (Gfx1100, Gfx1101, Gfx1102, Gfx1103, Gfx1150, Gfx1151, Gfx1152, Gfx1153)
# For a program that carries code for several, `hsapy run` takes the first.
TARGETS: dict[str, Target] = {
    each.name: each for each in (kind() for kind in (*_RDNA, Gfx942, Gfx90a, Gfx941, Gfx940, Hsail, Nvidia))
}


def _host_caches() -> tuple[int, ...]:
    """The sizes of the first core's data caches, as far as Linux shows them."""
    sizes = []
    for index in (0, 2, 3):  # Index 1 is the instruction cache.
        try:
            with open(f"/sys/devices/system/cpu/cpu0/cache/index{index}/size", "rb") as file:
                sizes.append(int(file.read().rstrip(b"K\n")) * KIB)
        except OSError:
            break
    return tuple(sizes)
