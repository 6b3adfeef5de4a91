"""Carries a call to the control process, and obeys its orders until it answers. See `hsapy.abi.wire`."""

from typing import Annotated, Final

from ..abi import wire
from ..abi.hsa.system import Status
from .c import AF_UNIX, CMSG_LEN, EFAULT, EINTR, MSG_NOSIGNAL, MSG_WAITALL, NULL, SCM_RIGHTS, SOCK_CLOEXEC
from .c import SOCK_SEQPACKET, SOCK_STREAM, SOL_SOCKET, Array, Attachment, Inline, Message, Raw, Span, Struct, address
from .c import at, atomic_add, blank, call, close, dprintf, errno, exported_addresses, exported_count, exported_names
from .c import free, i32, memcpy, memset, raw, recv, send, sendmsg, sizeof, socketpair, strlen, strncmp, strnlen, u8
from .c import u64, word
from .c import pthread_self
from .gate import Gate, enter_gate, leave_gate
from .lists import Link, List, append, take, unlink
from .memory import core_allocate
from .recent import recent
from .spawn import spawn_control_process
from .threads import Lock, acquire, release


IDLE_CHANNEL_LIMIT: Final = 16


class Request(Struct):
    name: Annotated[Array[u8], wire.NAME_BYTES]
    scratch: u64
    arguments: Annotated[Array[u64], wire.REQUEST_WORDS]


class Arguments(Struct):
    words: Annotated[Array[u64], 3]


class Order(Struct):
    kind: u64
    target: u64
    arguments: Annotated[Array[u64], wire.ORDER_WORDS]


class Channel(Struct):
    scratch: Annotated[Array[u8], wire.SCRATCH_BYTES]
    link: Inline[Link]
    caller: u64  # The thread that has it.
    socket: i32
    error: int  # The status of the call that broke it.


class SocketPair(Struct):
    ours: i32
    theirs: i32


class PassedSocket(Struct):
    header: Inline[Attachment]
    socket: i32


class Bridge(Struct):
    lock: Inline[Lock]
    gate: Inline[Gate]
    started: bool
    lost: bool  # The control process has died.
    root: i32
    changes: int  # Counts up around every call that may change what the control process knows of memory.
    idle: Inline[List]
    busy: Inline[List]


bridge = blank(Bridge)


def request(name: bytes, arguments: Array[u64], count: int) -> u64:
    """Any call that may concern memory."""
    acquire(recent.lock)
    hand_over_recent()
    release(recent.lock)
    if strncmp(name, b"hsa_", 4) or is_in_callback():  # Our own requests may last as long as a compilation.
        return send_change(name, arguments, count)
    enter_gate(bridge.gate)
    result = send_change(name, arguments, count)
    leave_gate(bridge.gate)
    return result


def hand_over_recent() -> None:
    arguments = blank(Arguments)
    gather(arguments, word(recent.blocks), recent.count, 0)
    if recent.count and not send_change(b"hsapy_adopt_blocks", arguments.words, 2):
        recent.count = 0


def send_change(name: bytes, arguments: Array[u64], count: int) -> u64:
    atomic_add(address(bridge.changes), 1)
    result = send_request(name, arguments, count)
    atomic_add(address(bridge.changes), 1)
    return result


def is_in_callback() -> bool:
    acquire(bridge.lock)
    link = bridge.busy.first
    while link and at(Channel, link.member).caller != pthread_self():
        link = link.after
    release(bridge.lock)
    return link != NULL


def send_request(name: bytes, arguments: Array[u64], count: int) -> u64:
    message = blank(Request)
    memcpy(message.name, name, strnlen(name, wire.NAME_BYTES))
    memcpy(message.arguments, arguments, 8 * min(count, wire.REQUEST_WORDS))
    channel = take_channel()
    if not channel:
        return Status.ERROR if bridge.lost or not bridge.started else Status.ERROR_OUT_OF_RESOURCES
    message.scratch = word(channel.scratch)
    result = converse(channel, message)
    return_channel(channel)
    return result


def ask(name: bytes, first: u64, second: u64, third: u64) -> u64:
    arguments = blank(Arguments)
    return request(name, gather(arguments, first, second, third), 3)


def ask_aside(name: bytes, first: u64, second: u64, third: u64) -> u64:
    """For a request that neither changes what is allocated nor has to know of recent allocations."""
    arguments = blank(Arguments)
    return send_request(name, gather(arguments, first, second, third), 3)


def gather(arguments: Arguments, first: u64, second: u64, third: u64) -> Array[u64]:
    arguments.words[0] = first
    arguments.words[1] = second
    arguments.words[2] = third
    return arguments.words


def converse(channel: Channel, message: Request) -> u64:
    order = blank(Order)
    carry(channel, message, sizeof(Request), True)
    while carry(channel, order, sizeof(Order), False):
        given = order.arguments
        if order.kind == wire.DONE:
            return order.target
        if order.kind == wire.CALL or order.kind == wire.CALL_QUIETLY:
            result = call(order.target, given[0], given[1], given[2], given[3], given[4], given[5], given[6], given[7])
            carry(channel, address(result), 8 if order.kind == wire.CALL else 0, True)
        else:
            carry(channel, raw(order.target), given[0], order.kind == wire.READ)
    return channel.error


def carry(channel: Channel, data: Raw, size: u64, outward: bool) -> bool:
    done: u64 = 0
    while done < size and not channel.error:
        rest = raw(word(data) + done)
        if outward:
            moved = send(channel.socket, rest, size - done, MSG_NOSIGNAL)
        else:
            moved = recv(channel.socket, rest, size - done, MSG_WAITALL)
        if moved > 0:
            done += moved
        elif moved == 0 or errno != EINTR:
            channel.error = Status.ERROR_INVALID_ARGUMENT if moved < 0 and errno == EFAULT else Status.ERROR
    return not channel.error


def take_channel() -> Channel:
    acquire(bridge.lock)
    channel = at(Channel, take(bridge.idle.last))
    if not channel and (bridge.started or start_bridge()):
        channel = open_channel()
    if channel:
        channel.caller = pthread_self()
        append(bridge.busy, channel.link, channel)
    release(bridge.lock)
    return channel


def return_channel(channel: Channel) -> None:
    acquire(bridge.lock)
    if channel.error == Status.ERROR:
        note_loss()
    if channel.error or bridge.idle.length == IDLE_CHANNEL_LIMIT:
        close_channel(channel)
    else:
        append(bridge.idle, channel.link, channel)
    release(bridge.lock)


def note_loss() -> None:
    if not bridge.lost:
        dprintf(2, b"hsapy: the control process has ended, so calls that need it fail\n")
    bridge.lost = True


def start_bridge() -> bool:
    pair = blank(SocketPair)
    if socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, raw(pair)):
        return False
    bridge.root = pair.ours
    send(pair.ours, exported_names, strlen(exported_names), MSG_NOSIGNAL)
    send(pair.ours, exported_addresses, 8 * exported_count, MSG_NOSIGNAL)
    bridge.started = spawn_control_process(pair.theirs)
    close(pair.theirs)
    if not bridge.started:
        close(pair.ours)
    return bridge.started


def open_channel() -> Channel:
    pair = blank(SocketPair)
    channel = at(Channel, core_allocate(sizeof(Channel)))
    if not channel or socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, raw(pair)):
        free(channel)
        return NULL
    channel.socket = pair.ours
    passed = pass_socket(pair.theirs)
    close(pair.theirs)
    if not passed:
        note_loss()
        close_channel(channel)
        return NULL
    return channel


def pass_socket(socket: i32) -> bool:
    attached = blank(PassedSocket)
    attached.header.cmsg_len = CMSG_LEN(4)
    attached.header.cmsg_level = SOL_SOCKET
    attached.header.cmsg_type = SCM_RIGHTS
    attached.socket = socket
    any_byte = blank(Span)
    any_byte.iov_base = attached
    any_byte.iov_len = 1
    message = blank(Message)
    message.msg_iov = any_byte
    message.msg_iovlen = 1
    message.msg_control = attached
    message.msg_controllen = sizeof(PassedSocket)
    while sendmsg(bridge.root, message, MSG_NOSIGNAL) < 0:
        if errno != EINTR:
            return False
    return True


def close_channel(channel: Channel) -> None:
    unlink(channel.link)
    close(channel.socket)
    free(channel)


def drop_bridge() -> None:
    """In a forked child: the control process is the parent's."""
    while bridge.idle.first:
        close_channel(at(Channel, bridge.idle.first.member))
    while bridge.busy.first:
        channel = at(Channel, take(bridge.busy.first))  # It is kept, since a callback on it may be what forked.
        channel.error = Status.ERROR_NOT_INITIALIZED
        close(channel.socket)
        channel.socket = -1
    if bridge.started:
        close(bridge.root)
    memset(bridge, 0, sizeof(Bridge))
