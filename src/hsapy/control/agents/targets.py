"""What each kind of agent reports. To add a kind, add a class and name it in `TARGETS`.

A kernel agent's figures are the same on every host, so that libraries choose the same kernels everywhere.
"""

import os

from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...abi.hsa.system import Extension, Profile

KIB = 2**10
MIB = 2**20
GIB = 2**30


class Target:
    name: str  # As HSAPY_AGENTS spells it.
    isa = ""  # The compiler's name for the instruction set.
    isa_name = ""  # The name that clients see.
    isa_aliases: tuple[str, ...] = ()
    product = ""
    vendor = "hsapy"
    profile = Profile.FULL
    accepted_profiles: tuple[int, ...] = ()
    rounding_modes: tuple[int, ...] = (DefaultFloatRoundingMode.NEAR,)
    extensions: tuple[int, ...] = ()
    exception_policies = 0  # A mask of `ExceptionPolicy`.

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
    isa_name = "hsapy:hsail"
    product = "hsapy HSAIL agent"
    extensions = (*KernelTarget.extensions, Extension.IMAGES)
    memory = 16 * GIB
    caches = (32 * KIB, 1 * MIB)
    compute_units = 16
    simds_per_unit = 4
    waves_per_unit = 40
    clock_mhz = 1000
    wavefront_size = 64


class Gfx1100(KernelTarget):
    name = isa = "gfx1100"
    isa_name = "amdgcn-amd-amdhsa--gfx1100"
    isa_aliases = ("amdgcn-amd-amdhsa--gfx11-generic",)
    product = "hsapy gfx1100"
    vendor = "AMD"
    profile = Profile.BASE
    memory = 24 * GIB
    caches = (32 * KIB, 6 * MIB, 96 * MIB)
    cache_line = 128
    memory_bus_bits = 384
    memory_mhz = 1249
    compute_units = 96
    simds_per_unit = 2
    waves_per_unit = 32
    shader_engines = 6
    arrays_per_engine = 2
    clock_mhz = 2300
    chip_id = 0x744C
    family_id = 145
    wavefront_size = 32


TARGETS: dict[str, Target] = {target.name: target for target in (Gfx1100(), Hsail())}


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
