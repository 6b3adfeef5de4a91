"""AMD's signal attributes, handlers and waits."""

from ..c_types import Callback, Const, Ptr, Volatile, boolean, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.signals import Signal, SignalCondition, SignalValue, WaitState
from ..hsa.system import Status
from ..model import Alias, Enum, function


class SignalAttribute(Enum, c="hsa_amd_signal_attribute_t", prefix="HSA_AMD_SIGNAL_"):
    AMD_GPU_ONLY = 1
    IPC = 2


@function
def hsa_amd_signal_create(
    initial_value: SignalValue, num_consumers: u32, consumers: Ptr[Const[Agent]], attributes: u64, signal: Ptr[Signal]
) -> Status: ...


@function
def hsa_amd_signal_value_pointer(signal: Signal, value_ptr: Ptr[Ptr[Volatile[SignalValue]]]) -> Status: ...


class SignalHandler(Alias, c="hsa_amd_signal_handler", of=Callback[boolean, SignalValue, Ptr[void]]): ...


@function
def hsa_amd_signal_async_handler(
    signal: Signal, cond: SignalCondition, value: SignalValue, handler: SignalHandler, arg: Ptr[void]
) -> Status: ...


@function
def hsa_amd_signal_wait_any(
    signal_count: u32,
    signals: Ptr[Signal],
    conds: Ptr[SignalCondition],
    values: Ptr[SignalValue],
    timeout_hint: u64,
    wait_hint: WaitState,
    satisfying_value: Ptr[SignalValue],
) -> u32: ...


@function
def hsa_amd_async_function(callback: Callback[void, Ptr[void]], arg: Ptr[void]) -> Status: ...


@function
def hsa_amd_signal_wait_all(
    signal_count: u32,
    signals: Ptr[Signal],
    conds: Ptr[SignalCondition],
    values: Ptr[SignalValue],
    timeout_hint: u64,
    wait_hint: WaitState,
    satisfying_values: Ptr[SignalValue],
) -> u32: ...
