"""Tells of a bad packet or a fault: first the report, then the system event handlers, then the queue's callback.

If nobody is listening the process aborts, since it would otherwise wait for ever.
"""

from typing import Annotated, Final

from ..abi.amd.system import AmdStatus, Event, EventType, GpuHwExceptionInfo, GpuMemoryErrorInfo, HwExceptionResetCause
from ..abi.amd.system import HwExceptionResetType, MemoryErrorReason, MemoryFaultReason
from ..abi.cuda_driver import CudaResult
from ..abi.hsa.system import Status
from ..abi.records import Cause, Failure
from .bridge import ask
from .c import NULL, Array, Inline, Raw, Struct, abort, address, at, atomic_swap, blank, call, dprintf, field, free
from .c import memcpy, pthread_self, raw, sizeof, u32, u64, word
from .guards import Guard
from .memory import core_allocate, slab_slot
from .queue_state import Queue, check_agent_queue, drop_queue, outwait_jobs, queues, stop_queue
from .threads import start_thread
from .watches import check_signal, lock, unlock


EVENT_HANDLER_LIMIT: Final = 16


class Incident(Struct):
    failure: Inline[Failure]
    queue: Queue  # NULL for a copy.


class EventHandlers(Struct):
    count: int
    functions: Annotated[Array[u64], EVENT_HANDLER_LIMIT]
    data: Annotated[Array[u64], EVENT_HANDLER_LIMIT]


event_handlers = blank(EventHandlers)


def hsa_amd_register_system_event_handler(function: u64, data: u64) -> u32:
    if not function:
        return Status.ERROR_INVALID_ARGUMENT
    lock()
    room = event_handlers.count < EVENT_HANDLER_LIMIT
    if room:
        event_handlers.functions[event_handlers.count] = function
        event_handlers.data[event_handlers.count] = data
        event_handlers.count += 1
    unlock()
    return Status.SUCCESS if room else Status.ERROR_OUT_OF_RESOURCES


def note_fault(failure: Failure, guard: Guard) -> None:
    failure.status = AmdStatus.ERROR_MEMORY_FAULT
    failure.address = guard.address
    failure.protected = guard.protected


def fail(queue: Queue, failure: Failure) -> None:
    """Only a queue's first failure counts."""
    if queue and queue.stopped:
        return
    if queue:
        failure.agent = queue.agent.handle
        failure.queue_id = queue.public.hsa_queue.id
        queue.references += 1
        stop_queue(queue)
    incident = at(Incident, core_allocate(sizeof(Incident)))
    if incident:
        memcpy(incident.failure, failure, sizeof(Failure))
        incident.queue = queue
    if not incident or not start_thread(deal_with_incident, incident):
        report_briefly(failure)
        abort()


def report_briefly(failure: Failure) -> None:
    dprintf(2, b"hsapy: a queue or a copy failed with status %#x, and no more can be said\n", failure.status)


def deal_with_incident(argument: Raw) -> Raw:
    incident = at(Incident, argument)
    queue = incident.queue
    if queue:
        deal_with_queue(queue, incident.failure)
    elif not announce(incident.failure):
        abort()
    free(raw(incident.failure.remains))
    free(incident)
    return NULL


def deal_with_queue(queue: Queue, failure: Failure) -> None:
    lock()
    outwait_jobs(queue.dispatches)  # The client may free their memory as soon as it hears.
    heard: bool = queue.destroyed
    if not queue.destroyed:
        queue.reporter = pthread_self()
    unlock()
    if queue.keeps_report:
        ask(b"hsapy_report_failure", word(failure), word(address(queue.report)), 0)
    elif not heard:
        heard = announce(failure)
        if queue.callback and not queue.destroyed:
            call(queue.callback, failure.status, word(queue), queue.callback_data)
        elif not heard and not queue.destroyed:
            abort()
    lock()
    queue.reporter = 0
    atomic_swap(address(queue.error.public.value), failure.status)
    check_signal(queue.error)
    drop_queue(queue)
    unlock()


def describe_hardware_exception(event: Event, failure: Failure) -> None:
    details = at(GpuHwExceptionInfo, event.memory_fault)
    is_ecc = failure.details[0] == CudaResult.ECC_UNCORRECTABLE
    event.event_type = field(EventType.HW_EXCEPTION_EVENT)
    details.reset_type = field(HwExceptionResetType.OTHER)
    details.reset_cause = field(HwExceptionResetCause.ECC if is_ecc else HwExceptionResetCause.GPU_HANG)


def announce(failure: Failure) -> bool:
    """Gives whether a system event handler has dealt with it."""
    if ask(b"hsapy_report_failure", word(failure), 0, 0):
        report_briefly(failure)
    if failure.status != AmdStatus.ERROR_MEMORY_FAULT and failure.cause != Cause.GPU_LOST:
        return False
    event = blank(Event)
    event.event_type = field(EventType.MEMORY_FAULT_EVENT)
    event.memory_fault.agent = field(failure.agent)
    event.memory_fault.virtual_address = failure.address
    reason = MemoryFaultReason.READ_ONLY if failure.protected else MemoryFaultReason.PAGE_NOT_PRESENT
    event.memory_fault.fault_reason_mask = reason
    if failure.cause == Cause.GPU_LOST:
        describe_hardware_exception(event, failure)
    return raise_event(event)


def core_report_free_in_use(pointer: u64) -> None:
    """The client has tried to free `pointer`, which is no allocation. If it is a queue's ring, that is an event."""
    event = blank(Event)
    error = at(GpuMemoryErrorInfo, event.memory_fault)  # They are members of one union.
    lock()
    for index in range(queues.slab.used):
        queue = at(Queue, slab_slot(queues.slab, index))
        if not check_agent_queue(queue) and word(queue.packets) == pointer:
            error.agent = field(queue.agent.handle)
            error.virtual_address = pointer
    unlock()
    if error.virtual_address:
        event.event_type = field(EventType.MEMORY_ERROR_EVENT)
        error.error_reason_mask = MemoryErrorReason.MEMORY_IN_USE
        raise_event(event)


def raise_event(event: Event) -> bool:
    handled = False
    for index in range(event_handlers.count):
        status: u32 = call(event_handlers.functions[index], word(event), event_handlers.data[index])
        handled = handled or status == Status.SUCCESS
    return handled
