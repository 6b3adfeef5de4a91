"""Queues and their indices."""

from ..c_types import Callback, Const, Ptr, u32, u64, void
from ..model import LOAD, STORE, UPDATE, Alias, Enum, Struct, function, ordered
from .agents import Agent
from .memory import Region
from .signals import Signal
from .system import Status


class QueueType(Enum, c="hsa_queue_type_t", prefix="HSA_QUEUE_TYPE_"):
    MULTI = 0
    SINGLE = 1
    COOPERATIVE = 2


class QueueType32(Alias, c="hsa_queue_type32_t", of=u32): ...


class QueueFeature(Enum, c="hsa_queue_feature_t", prefix="HSA_QUEUE_FEATURE_"):
    KERNEL_DISPATCH = 1
    AGENT_DISPATCH = 2


class Queue(Struct, c="hsa_queue_t"):
    type: QueueType32
    features: u32
    base_address: Ptr[void]
    doorbell_signal: Signal
    size: u32
    reserved1: u32
    id: u64


@function
def hsa_queue_create(
    agent: Agent,
    size: u32,
    type: QueueType32,
    callback: Callback[void, Status, Ptr[Queue], Ptr[void]],
    data: Ptr[void],
    private_segment_size: u32,
    group_segment_size: u32,
    queue: Ptr[Ptr[Queue]],
) -> Status: ...


@function
def hsa_soft_queue_create(
    region: Region, size: u32, type: QueueType32, features: u32, doorbell_signal: Signal, queue: Ptr[Ptr[Queue]]
) -> Status: ...


@function
def hsa_queue_destroy(queue: Ptr[Queue]) -> Status: ...


@function
def hsa_queue_inactivate(queue: Ptr[Queue]) -> Status: ...


@ordered(*LOAD)
def hsa_queue_load_read_index(queue: Ptr[Const[Queue]]) -> u64: ...


@ordered(*LOAD)
def hsa_queue_load_write_index(queue: Ptr[Const[Queue]]) -> u64: ...


@ordered(*STORE)
def hsa_queue_store_write_index(queue: Ptr[Const[Queue]], value: u64) -> None: ...


@ordered(*UPDATE)
def hsa_queue_cas_write_index(queue: Ptr[Const[Queue]], expected: u64, value: u64) -> u64: ...


@ordered(*UPDATE)
def hsa_queue_add_write_index(queue: Ptr[Const[Queue]], value: u64) -> u64: ...


@ordered(*STORE)
def hsa_queue_store_read_index(queue: Ptr[Const[Queue]], value: u64) -> None: ...
