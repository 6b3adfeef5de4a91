"""The whole C interface: which declarations each header holds, and every function by name."""

from .amd import agents as amd_agents
from .amd import copies, interception, pools, preview, sharing, svm, virtual
from .amd import images as amd_images
from .amd import queues as amd_queues
from .amd import signals as amd_signals
from .amd import system as amd_system
from .extensions import finalizer, images, loader, sampling
from .hsa import agents, code_objects, executables, isas, memory, packets, queues, signals, system
from .model import Family, Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

MODULES = {
    "hsa.h": (system, agents, signals, memory, queues, packets, isas, executables, code_objects),
    "hsa_ext_finalize.h": (finalizer,),
    "hsa_ext_image.h": (images,),
    "hsa_ven_amd_pc_sampling.h": (sampling,),
    "hsa_ven_amd_loader.h": (loader,),
    "hsa_ext_amd.h": (
        amd_system,
        amd_agents,
        amd_signals,
        amd_queues,
        amd_images,
        pools,
        copies,
        sharing,
        svm,
        virtual,
    ),
}


def functions_of(module: ModuleType) -> list[Function]:
    found = []
    for declaration in vars(module).values():
        if isinstance(declaration, Family):
            found += declaration.functions
        elif isinstance(declaration, Function):
            found.append(declaration)
    return found


_EXPORTING = [*(module for modules in MODULES.values() for module in modules), preview, interception]
FUNCTIONS = {function.name: function for module in _EXPORTING for function in functions_of(module)}
