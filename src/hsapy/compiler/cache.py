"""Compiled kernels on disk, shared by all of one user's processes.

An entry is one file, named by a digest of all that shapes its code, and written whole or not at all. It is used
only if it belongs to this user, nobody else can write it, and its checksum holds. The cache is only ever a
shortcut: when it cannot be read or written, kernels are compiled.

Entries are spread evenly over shelves, each a folder with its share of the room, so no write lists the whole cache.
"""

import contextlib
import functools
import hashlib
import marshal
import os
import sys
from collections.abc import Iterator

from hsapy import locations, settings
from hsapy.compiler.cpu.host import host_cpu
from hsapy.compiler.cpu.quick import library
from hsapy.compiler.files import write_whole
from hsapy.compiler.jobs import Binary, Job, Register, Site

LIMIT_BYTES = 512 << 20
_SHELVES = 64
_TRIMS_IN_A_FILL = 16  # How often a shelf is measured while its share is written.
_BLOCK_BYTES = 4096
_CHECKSUM_BYTES = 32


def folder() -> str:
    return os.path.join(settings.cache_dir(), "kernels")


def pack(binary: Binary) -> bytes:
    sites, registers = tuple(map(tuple, binary.sites)), tuple(map(tuple, binary.registers))
    return marshal.dumps(tuple(binary._replace(sites=sites, registers=registers)))  # type: ignore[arg-type]


def unpack(packed: bytes) -> Binary:
    binary = Binary._make(marshal.loads(packed))
    sites, registers = tuple(map(Site._make, binary.sites)), tuple(map(Register._make, binary.registers))
    return binary._replace(sites=sites, registers=registers)


def load(job: Job) -> Binary | None:
    packed = read(_describe(job))
    return None if packed is None else unpack(packed)


def store(job: Job, packed: bytes) -> None:
    write(_describe(job), packed)


def read(description: bytes) -> bytes | None:
    """What this compiler stored under the description."""
    key = _key(description)
    return _read_file(os.path.join(_shelf(key), key.hex()), key)


def _read_file(path: str, key: bytes) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            checksum, packed = file.read(_CHECKSUM_BYTES), file.read()
            with contextlib.suppress(OSError):
                os.utime(file.fileno())  # The entries that were used last are kept longest.
    except OSError:
        return None
    return packed if checksum == _checksum(key, packed) else None


def write(description: bytes, packed: bytes) -> None:
    key = _key(description)
    shelf, share = _shelf(key), LIMIT_BYTES // _SHELVES
    if not os.path.isabs(shelf):  # There is no home.
        return
    with contextlib.suppress(OSError):
        for place in (folder(), shelf):
            os.makedirs(place, 0o700, exist_ok=True)
            if os.stat(place).st_uid != os.geteuid():
                return
        # Keys are as good as random, so processes take turns at trimming without a count to share.
        if int.from_bytes(key) % (share // _TRIMS_IN_A_FILL) < _on_disk(len(packed)):
            _trim(shelf, share * 3 // 4)
        write_whole(os.path.join(shelf, key.hex()), _checksum(key, packed) + packed, 0o600)


def sizes() -> Iterator[int]:
    """The room that each entry takes."""
    return (size for place, _, _ in os.walk(folder()) for _, size, _ in _entries(place))


def clear() -> None:
    for place, _, _ in os.walk(folder()):
        _trim(place, 0)


def _shelf(key: bytes) -> str:
    return os.path.join(folder(), f"{key[0] % _SHELVES:02}")


def _entries(shelf: str) -> Iterator[tuple[float, int, str]]:
    """When each file was last used, the room it takes, and its name. The drafts of killed writers count too."""
    for name in filter(_is_entry_name, os.listdir(shelf)):
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(os.path.join(shelf, name))
            yield status.st_mtime, _on_disk(status.st_size), name


def _trim(shelf: str, most_bytes: int) -> None:
    """An entry goes once those used after it fill the room, so even one that is larger than the room is of use."""
    newer_bytes = 0
    for _, size, name in sorted(_entries(shelf), reverse=True):
        if newer_bytes >= most_bytes:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(shelf, name))
        newer_bytes += size


def _is_entry_name(name: str) -> bool:
    stem = name.partition(".")[0]
    return len(stem) == 64 and not stem.strip("0123456789abcdef")


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _on_disk(size: int) -> int:
    return (size // _BLOCK_BYTES + 1) * _BLOCK_BYTES


def _checksum(key: bytes, packed: bytes) -> bytes:
    return hashlib.sha256(key + packed).digest()


def _key(description: bytes) -> bytes:
    return hashlib.sha256(compiler_digest() + description).digest()


def _describe(job: Job) -> bytes:
    source = job.source
    # The quick tier's code is the same on every CPU that its routines run on.
    variant = None if job.tier == "quick" else (job.shape, host_cpu())
    described = ascii((*source._replace(code=b""), job.tier, variant))
    return described.encode()


@functools.cache
def compiler_digest() -> bytes:
    """By contents and not by dates, so that separate installations of one release share entries.

    Reading the files takes milliseconds, so the digest is kept for as long as none of them is touched.
    """
    paths = list(_compiler_files())
    key = hashlib.sha256(ascii(list(map(_state_of, paths))).encode()).digest()
    note = os.path.join(settings.cache_dir(), "compiler")
    if known := _read_file(note, key):
        return known
    digest = hashlib.sha256()
    for path in paths:
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
            digest.update(file.readall())
    with contextlib.suppress(OSError):
        if os.path.isabs(note) and _is_private(os.stat(folder())):
            write_whole(note, _checksum(key, digest.digest()) + digest.digest(), 0o600)
    return digest.digest()


def _state_of(path: str) -> tuple[object, ...]:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        return path, status.st_ino, status.st_size, status.st_ctime_ns
    return ()


def _compiler_files() -> Iterator[str]:
    yield os.path.join(locations.BUILT, library.INDEX_FILE)
    versions = (os.path.join(place, "llvmlite", "_version.py") for place in sys.path)
    yield next(filter(os.path.exists, versions), "")
    for package in ("abi", "compiler"):
        for place, folders, names in os.walk(os.path.join(locations.PACKAGE, package)):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield from (f"{place}/{name}" for name in sorted(names))
