"""The attributes of a symbol. Code objects and executables number the shared ones alike."""

from ...abi.hsa.code_objects import CodeSymbolInfo as Info
from ...abi.hsa.executables import SymbolKind, SymbolLinkage, VariableAllocation, VariableSegment
from ..answers import Answers, characters, flags, u32
from .model import IndirectFunction, Kernel, Symbol, Variable

KERNARG_ALIGNMENT = 16  # The least that the specification allows.


def symbol_attributes(symbol: Symbol, defined: bool) -> Answers:
    name, module = characters(symbol.name), characters(symbol.module)
    return _of_its_kind(symbol) | {
        Info.NAME_LENGTH: u32(len(name)),
        Info.NAME: name,
        Info.MODULE_NAME_LENGTH: u32(len(module)),
        Info.MODULE_NAME: module,
        Info.LINKAGE: u32(SymbolLinkage.MODULE if module else SymbolLinkage.PROGRAM),
        Info.IS_DEFINITION: flags(defined),
    }


def is_definition(symbol: Symbol) -> bool:
    return isinstance(symbol, Kernel) or symbol.place is not None


def _of_its_kind(symbol: Symbol) -> Answers:
    match symbol:
        case Variable():
            allocation = VariableAllocation.PROGRAM if symbol.program_allocation else VariableAllocation.AGENT
            segment = VariableSegment.READONLY if symbol.readonly_segment else VariableSegment.GLOBAL
            return {
                Info.TYPE: u32(SymbolKind.VARIABLE),
                Info.VARIABLE_ALLOCATION: u32(allocation),
                Info.VARIABLE_SEGMENT: u32(segment),
                Info.VARIABLE_ALIGNMENT: u32(symbol.alignment),
                Info.VARIABLE_SIZE: u32(symbol.size % 2**32),
                Info.VARIABLE_IS_CONST: flags(symbol.constant),
            }
        case Kernel():
            return {
                Info.TYPE: u32(SymbolKind.KERNEL),
                Info.KERNEL_KERNARG_SEGMENT_SIZE: u32(symbol.kernarg_bytes),
                Info.KERNEL_KERNARG_SEGMENT_ALIGNMENT: u32(max(symbol.kernarg_alignment, KERNARG_ALIGNMENT)),
                Info.KERNEL_GROUP_SEGMENT_SIZE: u32(symbol.group_bytes),
                Info.KERNEL_PRIVATE_SEGMENT_SIZE: u32(symbol.private_bytes),
                Info.KERNEL_DYNAMIC_CALLSTACK: flags(symbol.dynamic_stack),
                Info.KERNEL_CALL_CONVENTION: u32(0),
                Info.KERNEL_WAVEFRONT_SIZE: u32(symbol.wavefront_size),
            }
        case IndirectFunction():
            return {Info.TYPE: u32(SymbolKind.INDIRECT_FUNCTION), Info.INDIRECT_FUNCTION_CALL_CONVENTION: u32(0)}
