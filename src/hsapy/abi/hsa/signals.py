"""Signals and signal groups."""

from ..c_types import Const, Ptr, i64, u32, u64
from ..model import LOAD, STORE, UPDATE, Alias, Enum, Handle, function, ordered
from .agents import Agent
from .system import Status


class Signal(Handle, c="hsa_signal_t"): ...


class SignalValue(Alias, c="hsa_signal_value_t", of=i64): ...


@function
def hsa_signal_create(
    initial_value: SignalValue, num_consumers: u32, consumers: Ptr[Const[Agent]], signal: Ptr[Signal]
) -> Status: ...


@function
def hsa_signal_destroy(signal: Signal) -> Status: ...


@ordered(*LOAD)
def hsa_signal_load(signal: Signal) -> SignalValue: ...


@ordered(*STORE)
def hsa_signal_store(signal: Signal, value: SignalValue) -> None: ...


@ordered("relaxed", "screlease")
def hsa_signal_silent_store(signal: Signal, value: SignalValue) -> None: ...


@ordered(*UPDATE)
def hsa_signal_exchange(signal: Signal, value: SignalValue) -> SignalValue: ...


@ordered(*UPDATE)
def hsa_signal_cas(signal: Signal, expected: SignalValue, value: SignalValue) -> SignalValue: ...


@ordered(*UPDATE)
def hsa_signal_add(signal: Signal, value: SignalValue) -> None: ...


@ordered(*UPDATE)
def hsa_signal_subtract(signal: Signal, value: SignalValue) -> None: ...


@ordered(*UPDATE)
def hsa_signal_and(signal: Signal, value: SignalValue) -> None: ...


@ordered(*UPDATE)
def hsa_signal_or(signal: Signal, value: SignalValue) -> None: ...


@ordered(*UPDATE)
def hsa_signal_xor(signal: Signal, value: SignalValue) -> None: ...


class SignalCondition(Enum, c="hsa_signal_condition_t", prefix="HSA_SIGNAL_CONDITION_"):
    EQ = 0
    NE = 1
    LT = 2
    GTE = 3


class WaitState(Enum, c="hsa_wait_state_t", prefix="HSA_WAIT_STATE_"):
    BLOCKED = 0
    ACTIVE = 1


@ordered(*LOAD)
def hsa_signal_wait(
    signal: Signal,
    condition: SignalCondition,
    compare_value: SignalValue,
    timeout_hint: u64,
    wait_state_hint: WaitState,
) -> SignalValue: ...


class SignalGroup(Handle, c="hsa_signal_group_t"): ...


@function
def hsa_signal_group_create(
    num_signals: u32,
    signals: Ptr[Const[Signal]],
    num_consumers: u32,
    consumers: Ptr[Const[Agent]],
    signal_group: Ptr[SignalGroup],
) -> Status: ...


@function
def hsa_signal_group_destroy(signal_group: SignalGroup) -> Status: ...


@ordered("relaxed", "scacquire")
def hsa_signal_group_wait_any(
    signal_group: SignalGroup,
    conditions: Ptr[Const[SignalCondition]],
    compare_values: Ptr[Const[SignalValue]],
    wait_state_hint: WaitState,
    signal: Ptr[Signal],
    value: Ptr[SignalValue],
) -> Status: ...
