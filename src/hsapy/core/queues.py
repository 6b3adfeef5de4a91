"""The C interface to queues."""

from ..abi import apertures
from ..abi.amd.queue_layout import QueueProperties
from ..abi.amd.queues import QueueInfoAttribute, QueuePriority
from ..abi.hsa.packets import KernelDispatchPacket, PacketType
from ..abi.hsa.queues import QueueFeature, QueueType
from ..abi.hsa.system import Status
from .agents import Agent, find_agent
from .bridge import ask
from .c import NULL, Array, Inline, address, aligned_alloc, array_at, at, atomic_add, atomic_cas, atomic_load
from .c import atomic_release, count_ones, field, free, memset, nth, prefetch, pthread_self, raw, sched_yield, sizeof
from .c import u32, u64, word
from .memory import PAGE, round_up, slab_slot, take_zeroed_slot
from .packets import process_packets
from .queue_state import UNIT_MASK_WORDS, Queue, check_agent_queue, check_queue, drop_queue, outwait_jobs, queues
from .queue_state import resume_queue, stop_queue
from .signals import Signal, hold_signal, is_signal, new_signal
from .watches import lock, pause_unlocked, unlock
from .workers import has_worker, workers


def hsa_queue_create(
    handle: u64, size: u32, kind: u32, callback: u64, data: u64, _private: u32, _group: u32, result: Array[Queue]
) -> u32:
    if not result or count_ones(size) != 1 or kind > QueueType.COOPERATIVE:
        return Status.ERROR_INVALID_ARGUMENT
    agent = find_agent(handle)
    if not agent:
        return Status.ERROR_INVALID_AGENT
    if not agent.compute_units:
        return Status.ERROR_INVALID_QUEUE_CREATION
    if size > agent.queue_max_size:
        return Status.ERROR_OUT_OF_RESOURCES
    queue = new_queue(max(size, agent.queue_min_size), kind, QueueFeature.KERNEL_DISPATCH, NULL)
    if not queue:
        return Status.ERROR_OUT_OF_RESOURCES
    queue.callback = callback
    queue.callback_data = data
    lock()
    attach_to_agent(queue, agent)
    unlock()
    result[0] = queue
    return Status.SUCCESS


def hsa_soft_queue_create(
    region: u64, size: u32, kind: u32, features: u32, doorbell: Signal, result: Array[Queue]
) -> u32:
    if not result or not region or not doorbell or count_ones(size) != 1 or kind > QueueType.SINGLE or not features:
        return Status.ERROR_INVALID_ARGUMENT
    status: u32 = ask(b"hsapy_check_region", region, 0, 0)
    if status:
        return status
    if not is_signal(doorbell):
        return Status.ERROR_INVALID_SIGNAL
    result[0] = new_queue(size, kind, features, doorbell)
    return Status.SUCCESS if result[0] else Status.ERROR_OUT_OF_RESOURCES


def new_queue(size: u64, kind: u32, features: u32, doorbell: Signal) -> Queue:
    """Takes the lock. With no doorbell, it makes one."""
    packets = new_ring(size)
    lock()
    queue: Queue = at(Queue, take_zeroed_slot(queues.slab, sizeof(Queue)))
    if not queue:
        free(packets)
    else:
        queue.references = 1
        queue.packets = packets
        queue.size = size
        queue.read_index = address(queue.public.read_dispatch_id)
        queue.doorbell = hold_signal(doorbell) if doorbell else new_signal(-1)
        queue.error = new_signal(0)
        describe_queue(queue, kind, features)
        if not packets or not queue.doorbell or not queue.error or not (doorbell or has_worker()):
            drop_queue(queue)
            queue = NULL
    unlock()
    return queue


def new_ring(size: u64) -> Array[Inline[KernelDispatchPacket]]:
    size_in_bytes = round_up(size * sizeof(KernelDispatchPacket), PAGE)
    packets = array_at(Inline[KernelDispatchPacket], aligned_alloc(PAGE, size_in_bytes))
    for index in range(size if packets else 0):
        memset(nth(packets, index), 0, sizeof(KernelDispatchPacket))
        nth(packets, index).header = PacketType.INVALID
    return packets


def describe_queue(queue: Queue, kind: u32, features: u32) -> None:
    public = queue.public
    public.hsa_queue.type = field(kind)
    public.hsa_queue.features = features
    public.hsa_queue.base_address = word(queue.packets)
    public.hsa_queue.doorbell_signal = field(queue.doorbell)
    public.hsa_queue.size = queue.size
    public.hsa_queue.id = queues.created
    queues.created += 1
    public.read_dispatch_id_field_base_byte_offset = word(address(public.read_dispatch_id)) - word(public)
    public.queue_properties = field(QueueProperties.IS_PTR64)
    public.queue_inactive_signal = field(queue.error)


def attach_to_agent(queue: Queue, agent: Agent) -> None:
    queue.agent = agent
    queue.priority = QueuePriority.NORMAL
    queue.public.group_segment_aperture_base_hi = apertures.GROUP_APERTURE
    queue.public.private_segment_aperture_base_hi = apertures.PRIVATE_APERTURE
    queue.public.max_cu_id = agent.compute_units - 1
    queue.public.max_wave_id = agent.group_limit // agent.wavefront_size - 1
    queue.doorbell.public.queue_ptr = word(queue)
    queue.resumption.action = process_packets
    queue.resumption.owner = queue
    set_unit_mask(queue, 0, NULL)


def hsa_queue_inactivate(queue: Queue) -> u32:
    lock()
    status = check_queue(queue)
    if not status:
        queue.references += 1
        stop_queue(queue)
        outwait_jobs(queue.dispatches)
        drop_queue(queue)
    unlock()
    return status


def hsa_queue_destroy(queue: Queue) -> u32:
    lock()
    status = check_queue(queue)
    if not status:
        queue.destroyed = True
        stop_queue(queue)
        outwait_jobs(queue.dispatches)
        while queue.reporter and queue.reporter != pthread_self():
            pause_unlocked()
        drop_queue(queue)
    unlock()
    return status


def destroy_all_queues() -> None:
    for index in range(queues.slab.used):
        hsa_queue_destroy(at(Queue, slab_slot(queues.slab, index)))


def hsa_queue_load_read_index(queue: Queue) -> u64:
    return atomic_load(address(queue.public.read_dispatch_id))


def hsa_queue_load_write_index(queue: Queue) -> u64:
    return atomic_load(address(queue.public.write_dispatch_id))


def hsa_queue_store_read_index(queue: Queue, value: u64) -> None:
    atomic_release(address(queue.public.read_dispatch_id), value)


def hsa_queue_store_write_index(queue: Queue, value: u64) -> None:
    atomic_release(address(queue.public.write_dispatch_id), value)


def hsa_queue_add_write_index(queue: Queue, count: u64) -> u64:
    index: u64 = atomic_add(address(queue.public.write_dispatch_id), count)
    public = queue.public.hsa_queue
    # The caller is about to write to both, and another core is likely to have them.
    prefetch(nth(array_at(Inline[KernelDispatchPacket], public.base_address), index & (public.size - 1)))
    prefetch(raw(public.doorbell_signal))
    return index


def hsa_queue_cas_write_index(queue: Queue, expected: u64, value: u64) -> u64:
    found: u64 = atomic_cas(address(queue.public.write_dispatch_id), expected, value)
    if found != expected:
        sched_yield()  # The caller is likely to spin for a thread that needs this core.
    return found


def hsa_amd_queue_set_priority(queue: Queue, priority: u32) -> u32:
    status: u32 = check_queue(queue) or check_agent_queue(queue)
    if status or priority > QueuePriority.HIGH:
        return status or Status.ERROR_INVALID_ARGUMENT
    queue.priority = priority
    return Status.SUCCESS


def set_unit_mask(queue: Queue, bits: u32, mask: Array[u32]) -> None:
    """No bits enable every unit. A queue gets the share of the workers that it has of the units."""
    units = queue.agent.compute_units
    enabled = 0
    for index in range(UNIT_MASK_WORDS):
        wanted: u32 = mask[index] if 32 * index < bits else 0
        present: u32 = (word(1) << min(max(units - 32 * index, 0), 32)) - 1
        queue.unit_mask[index] = wanted & present if bits else present
        enabled += count_ones(queue.unit_mask[index])
    queue.width = (workers.limit * enabled + units - 1) // units
    resume_queue(queue)


def hsa_amd_queue_cu_set_mask(queue: Queue, bits: u32, mask: Array[u32]) -> u32:
    lock()
    status = check_agent_queue(queue)
    if not status and (bits % 32 or (bits and not mask)):
        status = Status.ERROR_INVALID_ARGUMENT
    if not status:
        set_unit_mask(queue, bits, mask)
    unlock()
    return status


def hsa_amd_queue_cu_get_mask(queue: Queue, bits: u32, mask: Array[u32]) -> u32:
    status = check_agent_queue(queue)
    if status or not bits or bits % 32 or not mask:
        return status or Status.ERROR_INVALID_ARGUMENT
    for index in range(bits // 32):
        mask[index] = queue.unit_mask[index] if index < UNIT_MASK_WORDS else 0
    return Status.SUCCESS


def hsa_amd_queue_get_info(queue: Queue, attribute: u32, value: Array[u64]) -> u32:
    status = check_agent_queue(queue)
    if status or not value or attribute > QueueInfoAttribute.DOORBELL_ID:
        return status or Status.ERROR_INVALID_ARGUMENT
    value[0] = queue.agent.handle if attribute == QueueInfoAttribute.AGENT else word(queue.doorbell)
    return Status.SUCCESS
