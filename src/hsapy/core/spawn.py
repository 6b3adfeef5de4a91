"""Finds the package and its interpreter, and starts the control process."""

from typing import Annotated, Final

from ..abi import wire
from .c import __WCLONE, CLONE_VFORK, CLONE_VM, EINTR, NULL, O_CLOEXEC, O_RDONLY, O_RDWR, POSIX_SPAWN_SETSID
from .c import POSIX_SPAWN_SETSIGDEF, POSIX_SPAWN_SETSIGMASK, SIG_SETMASK, X_OK, Array, Inline, Raw, SignalSet
from .c import SpawnActions, SpawnAttributes, Struct, SymbolOrigin, access, array_at, at, basename, blank, clone, close
from .c import dirname, dladdr, dprintf, environ, errno, free, getenv, i32, open, posix_spawn_file_actions_adddup2
from .c import posix_spawn_file_actions_addopen, posix_spawn_file_actions_destroy, posix_spawn_file_actions_init
from .c import posix_spawnattr_init, posix_spawnattr_setflags, posix_spawnattr_setsigdefault, posix_spawnp
from .c import pthread_sigmask, raw, read, realpath, sigfillset, sizeof, snprintf, strerror, strlen, strncmp, u8
from .c import waitpid, word
from .memory import core_allocate


PATH_BYTES: Final = 4096
SPAWN_STACK_BYTES: Final = 65536


class Path(Struct):
    text: Annotated[Array[u8], PATH_BYTES]


class Spawn(Struct):
    stack: Annotated[Array[u8], SPAWN_STACK_BYTES]
    library: Inline[Path]
    script: Inline[Path]
    interpreter: Inline[Path]
    arguments: Annotated[Array[bytes], 4]
    environment: Array[bytes]
    actions: Inline[SpawnActions]
    attributes: Inline[SpawnAttributes]
    error: i32


def spawn_control_process(root: i32) -> bool:
    """`root` is its end of the root socket."""
    spawn = at(Spawn, core_allocate(sizeof(Spawn)))
    if not spawn:
        return False
    spawn.environment = isolated_environment()
    started: bool = spawn.environment != NULL and find_command(spawn) and run_as_grandchild(spawn, root)
    free(spawn.environment)
    free(spawn)
    return started


def find_command(spawn: Spawn) -> bool:
    origin = blank(SymbolOrigin)
    dladdr(raw(spawn_control_process), origin)
    library = realpath(at(bytes, origin.dli_fname), spawn.library.text)
    if not library:
        dprintf(2, b"hsapy: cannot find %s: %s\n", origin.dli_fname, strerror(errno))
        return False
    package = dirname(dirname(dirname(library)))
    snprintf(spawn.script.text, PATH_BYTES, b"%s/control/start.py", package)
    spawn.arguments[0] = find_interpreter(package, at(bytes, spawn.interpreter.text))
    spawn.arguments[1] = b"-I"
    spawn.arguments[2] = at(bytes, spawn.script.text)
    return True


def find_interpreter(package: bytes, found: bytes) -> bytes:
    """The user's choice; or the one that built this source tree; or the one that the package is installed for."""
    chosen = getenv(b"HSAPY_PYTHON")
    if chosen and strlen(chosen):
        return chosen
    snprintf(found, PATH_BYTES, b"%s/built/interpreter", package)
    record = open(found, O_RDONLY | O_CLOEXEC)
    if record >= 0:
        array_at(u8, found)[max(0, read(record, found, PATH_BYTES - 1))] = 0
        close(record)
        if not access(found, X_OK):
            return found
    versioned = dirname(dirname(package))  # PREFIX/lib/python3.N
    name = basename(versioned)
    if not has_prefix(name, b"python3"):
        return b"python3"
    snprintf(found, PATH_BYTES, b"%s/../../bin/%s", versioned, name)
    return name if access(found, X_OK) else found


def has_prefix(text: bytes, prefix: bytes) -> bool:
    return not strncmp(text, prefix, strlen(prefix))


def isolated_environment() -> Array[bytes]:
    """The client's variables, less those that steer the loader. Python is told to ignore its own."""
    count = 0
    while environ and environ[count]:
        count += 1
    kept = array_at(bytes, core_allocate(8 * (count + 1)))
    kept_count = 0
    for index in range(count if kept else 0):
        if not has_prefix(environ[index], b"LD_") and not has_prefix(environ[index], b"PYTHON"):
            kept[kept_count] = environ[index]
            kept_count += 1
    return kept


def run_as_grandchild(spawn: Spawn, root: i32) -> bool:
    """The go-between ends at once and sends no SIGCHLD, so the host's `wait` never sees either process."""
    everything = blank(SignalSet)
    before = blank(SignalSet)
    sigfillset(everything)
    posix_spawn_file_actions_init(spawn.actions)
    posix_spawn_file_actions_adddup2(spawn.actions, root, wire.ROOT)
    posix_spawn_file_actions_addopen(spawn.actions, 0, b"/dev/null", O_RDWR, 0)
    posix_spawn_file_actions_adddup2(spawn.actions, 0, 1)
    posix_spawnattr_init(spawn.attributes)
    posix_spawnattr_setsigdefault(spawn.attributes, everything)
    posix_spawnattr_setflags(spawn.attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF)
    pthread_sigmask(SIG_SETMASK, everything, before)
    child = clone(raw(go_between), raw(word(spawn.stack) + SPAWN_STACK_BYTES), CLONE_VM | CLONE_VFORK, spawn)
    if child < 0:
        spawn.error = errno
    while child > 0 and waitpid(child, NULL, __WCLONE) < 0 and errno == EINTR:
        pass
    pthread_sigmask(SIG_SETMASK, before, NULL)
    posix_spawn_file_actions_destroy(spawn.actions)
    if spawn.error:
        advice: bytes = b"hsapy: cannot start %s: %s. Set HSAPY_PYTHON to the Python that hsapy is installed for.\n"
        dprintf(2, advice, spawn.arguments[0], strerror(spawn.error))
    return not spawn.error


def go_between(argument: Raw) -> i32:
    spawn = at(Spawn, argument)
    spawn.error = posix_spawnp(
        NULL, spawn.arguments[0], spawn.actions, spawn.attributes, spawn.arguments, spawn.environment
    )
    return 0
