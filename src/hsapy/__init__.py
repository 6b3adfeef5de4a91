"""An HSA platform that needs no AMD GPU.

Each name is imported on first use, since the control process and the compile workers import this package too.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULES = {
    "api.agents": "Agent agent agents",
    "api.checks": "enable_checks",
    "api.device_arrays": "DeviceArray from_dlpack",
    "api.errors": "CheckError HsaError KernelError MemoryFault",
    "api.images": "Image Sampler",
    "api.kernels": "Kernel kernel",
    "api.memory": "AddressRange Buffer PhysicalMemory",
    "api.parameters": "GroupMemory",
    "api.programs": "Program load",
    "api.queues": "Event Queue",
    "api.services": "Service service",
    "api.signals": "Signal",
    "abi.hsa.packets": "AgentDispatchPacket BarrierAndPacket BarrierOrPacket KernelDispatchPacket",
    "compiler.jobs": "CompileError",
    "compiler.python.language": """
        WAVE_SIZE atomic_add atomic_and atomic_cas atomic_exchange atomic_load atomic_max atomic_min atomic_or
        atomic_store atomic_sub atomic_xor barrier fence fma global_id grid_size group_array group_count group_id
        group_size lane_id local_id private_array wave_all wave_any wave_ballot wave_first wave_max wave_min
        wave_prefix_sum wave_shuffle wave_sum
    """,
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hsapy' has no attribute {name!r}")
    found = globals()[name] = getattr(__import__(f"hsapy.{_HOMES[name]}", fromlist=[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__
