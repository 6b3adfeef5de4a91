"""The client's open files. Their descriptors mean nothing in this process, so every step is the client's."""

import os
import struct

from ..abi import wire
from .client import Client
from .linux import AT_FDCWD, F_DUPFD_CLOEXEC, MAP_PRIVATE, MFD_CLOEXEC, PROT_READ, STAT


def create(client: Client, size: int) -> int:
    """A file in memory, whose pages cost nothing until they are touched."""
    descriptor = client.syscall("memfd_create", client.stage(b"hsapy\0"), MFD_CLOEXEC)
    client.syscall("ftruncate", descriptor, size)
    return descriptor


def open_anothers(client: Client, process: int, descriptor: int) -> int:
    """Open the file that another process of the same user has open."""
    path = client.stage(f"/proc/{process}/fd/{descriptor}\0".encode())
    return client.syscall("openat", AT_FDCWD, path, os.O_RDWR | os.O_CLOEXEC | os.O_NONBLOCK | os.O_NOCTTY)


def duplicate(client: Client, descriptor: int) -> int:
    return client.syscall("fcntl", descriptor, F_DUPFD_CLOEXEC, 0)


def identify(client: Client, descriptor: int) -> tuple[int, int]:
    """The file's inode and size."""
    client.syscall("fstat", descriptor, client.scratch)
    inode, size = struct.unpack(STAT, client.read(client.scratch, struct.calcsize(STAT)))
    return inode, size


def path_of(client: Client, descriptor: int) -> str:
    link_bytes = 32
    link = client.stage(f"/proc/self/fd/{descriptor}\0".encode())
    length = client.syscall("readlinkat", AT_FDCWD, link, link + link_bytes, wire.SCRATCH_BYTES - link_bytes)
    return os.fsdecode(client.read(link + link_bytes, length))


def read(client: Client, descriptor: int, offset: int, size: int) -> bytes:
    """Read without moving the file's position."""
    mapping = client.syscall("mmap", 0, offset + size, PROT_READ, MAP_PRIVATE, descriptor, 0)
    data = client.read(mapping + offset, size)
    client.syscall("munmap", mapping, offset + size)
    return data


def transfer(client: Client, call: str, descriptor: int, address: int, size: int, offset: int = 0) -> int:
    """Repeat `pread` or `pwrite` on the client's memory until all is moved or the file ends. Gives the count."""
    done = 0
    while done < size and (moved := client.syscall(call, descriptor, address + done, size - done, offset + done)):
        done += moved
    return done
