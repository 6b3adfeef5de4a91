"""AMD's intercept queues, whose packets pass through tools on the thread that rings the doorbell.

Such a queue has two rings. Clients see the outer one. The packet processor reads the inner one, which grows, so a
tool may add any number of packets and never waits.
"""

from typing import Annotated, Final

from ..abi.amd.interception import MARKER_FORMAT, InterceptMarker
from ..abi.hsa.packets import KernelDispatchPacket, PacketType
from ..abi.hsa.system import Status
from .c import NULL, Array, Struct, address, at, atomic_add, atomic_load, atomic_release, blank, call, field
from .c import free, memcpy, nth, pthread_getspecific, pthread_key_create, pthread_setspecific, raw, sizeof, u32, u64
from .c import word
from .memory import core_allocate
from .packets import refuse
from .queue_state import Queue, check_queue, drop_queue, packet_at, resume_queue, type_of_packet
from .queues import hsa_queue_create, hsa_queue_destroy, new_ring
from .signals import new_signal
from .threads import NEVER
from .watches import lock, unlock
from ..abi.records import Cause


INTERCEPTOR_LIMIT: Final = 16


class Interception(Struct):
    rings: int  # Those not yet answered. Whoever raises it from 0 forwards packets until it is 0 again.
    inner_read_index: u64
    count: int
    handlers: Annotated[Array[u64], INTERCEPTOR_LIMIT]
    data: Annotated[Array[u64], INTERCEPTOR_LIMIT]


class Passage(Struct):
    """How far a packet has come. The writer that tools call has no argument for this, so each thread has its own."""

    queue: Queue
    packet_id: u64
    handlers_left: int


class Passages(Struct):
    key: u32
    has_key: bool


passages = blank(Passages)


def hsa_amd_queue_intercept_create(
    agent: u64, size: u32, kind: u32, callback: u64, data: u64, private: u32, group: u32, result: Array[Queue]
) -> u32:
    status = hsa_queue_create(agent, size, kind, callback, data, private, group, result)
    if status:
        return status
    lock()
    ready = add_outer_ring(result[0])
    unlock()
    if not ready:
        hsa_queue_destroy(result[0])
    return Status.SUCCESS if ready else Status.ERROR_OUT_OF_RESOURCES


def add_outer_ring(queue: Queue) -> bool:
    passages.has_key = passages.has_key or not pthread_key_create(address(passages.key), NULL)
    queue.interception = core_allocate(sizeof(Interception))
    queue.outer_packets = new_ring(queue.size)
    queue.outer_doorbell = new_signal(NEVER)  # No ring is news to it, so each goes to `ring_again`.
    if not (passages.has_key and queue.interception and queue.outer_packets and queue.outer_doorbell):
        return False
    queue.outer_doorbell.public.queue_ptr = word(queue)
    queue.public.hsa_queue.base_address = word(queue.outer_packets)
    queue.public.hsa_queue.doorbell_signal = field(queue.outer_doorbell)
    queue.read_index = address(at(Interception, queue.interception).inner_read_index)
    queue.on_ring = forward_packets
    return True


def hsa_amd_queue_intercept_register(queue: Queue, handler: u64, data: u64) -> u32:
    status = check_queue(queue)
    if status or not handler:
        return status or Status.ERROR_INVALID_ARGUMENT
    interception = at(Interception, queue.interception)
    if not interception:
        return Status.ERROR_INVALID_QUEUE
    lock()
    room = interception.count < INTERCEPTOR_LIMIT
    if room:
        interception.handlers[interception.count] = handler
        interception.data[interception.count] = data
        atomic_add(address(interception.count), 1)
    unlock()
    return Status.SUCCESS if room else Status.ERROR_OUT_OF_RESOURCES


def hsa_amd_runtime_queue_create_register(notifier: u64) -> u32:
    """The runtime makes no queues for itself, so there is never anything to tell."""
    return Status.SUCCESS if notifier else Status.ERROR_INVALID_ARGUMENT


def forward_packets(queue: Queue) -> None:
    """Lets go of the lock meanwhile."""
    interception = at(Interception, queue.interception)
    atomic_release(address(queue.outer_doorbell.public.value), NEVER)  # A kernel that rings overwrites it.
    interception.rings += 1
    if interception.rings > 1:
        return
    queue.references += 1
    while interception.rings:
        answered = interception.rings
        unlock()
        while forward_packet(queue):
            pass
        lock()
        interception.rings -= answered
    drop_queue(queue)


def forward_packet(queue: Queue) -> bool:
    """Gives whether there was one."""
    packet_id: u64 = queue.public.read_dispatch_id
    slot = nth(queue.outer_packets, packet_id & (queue.public.hsa_queue.size - 1))
    if queue.stopped or type_of_packet(slot) == PacketType.INVALID or not (slot.header or slot.setup):
        return False
    packet = blank(KernelDispatchPacket)
    memcpy(packet, slot, sizeof(KernelDispatchPacket))
    atomic_release(address(slot.header), PacketType.INVALID)
    atomic_release(address(queue.public.read_dispatch_id), packet_id + 1)
    passage = blank(Passage)
    passage.queue = queue
    passage.packet_id = packet_id
    passage.handlers_left = atomic_load(address(at(Interception, queue.interception).count))
    enclosing = pthread_getspecific(passages.key)  # A handler may ring another queue.
    pthread_setspecific(passages.key, passage)
    pass_on(word(packet), 1)
    pthread_setspecific(passages.key, enclosing)
    return True


def pass_on(packets: u64, count: u64) -> None:
    """The writer. The handler that was registered last is the first to see a packet."""
    passage = at(Passage, pthread_getspecific(passages.key))
    if not passage:
        return
    if not passage.handlers_left:
        for index in range(count):
            deliver(passage.queue, at(KernelDispatchPacket, packets + index * sizeof(KernelDispatchPacket)))
        return
    interception = at(Interception, passage.queue.interception)
    passage.handlers_left -= 1
    data = interception.data[passage.handlers_left]
    call(interception.handlers[passage.handlers_left], packets, count, passage.packet_id, data, word(raw(pass_on)))
    passage.handlers_left += 1


def deliver(queue: Queue, packet: KernelDispatchPacket) -> None:
    marker = at(InterceptMarker, packet)
    if type_of_packet(packet) == PacketType.VENDOR_SPECIFIC and marker.format == MARKER_FORMAT:
        if marker.callback:
            call(marker.callback, word(marker), word(queue), queue.rung)
        return
    lock()
    if queue.rung - queue.next_packet < queue.size or grow_inner_ring(queue):
        memcpy(packet_at(queue, queue.rung), packet, sizeof(KernelDispatchPacket))
        queue.rung += 1
        resume_queue(queue)
    else:
        refuse(queue, Status.ERROR_OUT_OF_RESOURCES, Cause.OUT_OF_MEMORY)
    unlock()


def grow_inner_ring(queue: Queue) -> bool:
    size: u64 = 2 * queue.size
    packets = new_ring(size)
    if not packets:
        return False
    for packet_id in range(queue.next_packet, queue.rung):
        memcpy(nth(packets, packet_id & (size - 1)), packet_at(queue, packet_id), sizeof(KernelDispatchPacket))
    free(queue.packets)
    queue.packets = packets
    queue.size = size
    return True
