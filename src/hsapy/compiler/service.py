"""Gives any thread a job's binary, from the cache or from a worker process.

Workers start when there is work for them. Each tier has its own, so a long optimising job never holds up a quick
one. A worker ends when its socket closes, so none outlives this process.
"""

import _socket
import _thread
import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator

from hsapy import settings
from hsapy.compiler import cache
from hsapy.compiler.jobs import Binary, CompileError, Job
from hsapy.compiler.messages import CHANNEL, framed, receive

_MOST_WORKERS = 8  # For each tier.
_START = "import sys; sys.path[:] = sys.argv[1:]; from hsapy.compiler.worker import main; main()"
_LAST_WORDS_BYTES = 2000
_SIGKILL = 9


def cached(job: Job) -> Binary | None:
    return cache.load(job)


def compile(job: Job) -> Binary:
    """Blocks. Raises `CompileError`, whatever goes wrong."""
    if binary := cached(job):
        return binary
    try:
        try:
            return _compile_in_worker(job)
        except _WorkerLost:  # It may have been killed for no fault of this job.
            return _compile_in_worker(job)
    except _WorkerLost as lost:
        raise CompileError(f"kernel {job.source.kernel!r}: the compiler {lost}") from None
    except OSError as error:
        raise CompileError(f"kernel {job.source.kernel!r}: the compiler cannot start: {error}") from None


def _compile_in_worker(job: Job) -> Binary:
    with _POOLS[job.tier].lend(job.source.digest) as worker:
        packed, error = worker.run(job)
    if packed is None:
        raise CompileError(error)
    return cache.unpack(packed)


class _WorkerLost(Exception):
    """Says how it ended."""


class _Worker:
    def __init__(self) -> None:
        self.digest: bytes | None = None  # Of the code that it holds.
        self.reusable = True
        with contextlib.ExitStack() as undo, contextlib.ExitStack() as finish:
            self.socket, far = _socket.socketpair()
            undo.callback(self.socket.close)
            finish.callback(far.close)
            self.output, printed = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)  # It is read only if the worker dies.
            undo.callback(os.close, self.output)
            finish.callback(os.close, printed)
            # A copy above CHANNEL, so that putting one descriptor in its place cannot close the other.
            channel = fcntl.fcntl(far.fileno(), fcntl.F_DUPFD_CLOEXEC, CHANNEL + 1)
            finish.callback(os.close, channel)
            moves = ((printed, 1), (printed, 2), (channel, CHANNEL))
            self.pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-I", "-S", "-c", _START, *sys.path],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, *move) for move in moves],
                setpgroup=0,  # Ctrl-C is the client's to handle.
            )
            undo.pop_all()
        self.replies = open(self.socket.fileno(), "rb", closefd=False)  # noqa: SIM115

    def run(self, job: Job) -> tuple[bytes | None, str]:
        language, code, digest, *rest = job.source
        source = (language, None if digest == self.digest else code, digest, *rest)
        self.digest, self.reusable = digest, False
        try:
            self.socket.sendall(framed((source, job.tier, job.shape and tuple(job.shape))), _socket.MSG_NOSIGNAL)
            packed, error, worn_out = receive(self.replies)
        except EOFError, OSError:
            raise _WorkerLost(self._ending()) from None
        self.reusable = not worn_out
        return packed, error

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _ending(self) -> str:
        end = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        assert end is not None
        how = "ended with status" if end.si_code == os.CLD_EXITED else "was killed by signal"
        with open(self.output, "rb", buffering=0, closefd=False) as output:
            words = (output.read() or b"")[-_LAST_WORDS_BYTES:].decode(errors="replace").strip()
        return f"{how} {end.si_status}" + (f": {words}" if words else "")

    def close(self) -> None:
        os.kill(self.pid, _SIGKILL)
        os.waitpid(self.pid, 0)
        self.replies.close()
        self.socket.close()
        os.close(self.output)


class _Pool:
    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.idle: list[_Worker] = []
        self.lent = 0
        self.waiters: list[_thread.LockType] = []  # Importing `threading` for its semaphore takes milliseconds.

    @contextlib.contextmanager
    def lend(self, digest: bytes) -> Iterator[_Worker]:
        """By choice one that holds this code already."""
        worker = None
        self._wait_for_turn()
        try:
            worker = self._take_idle(digest) or _Worker()
            yield worker
        finally:
            if worker and not worker.reusable:
                worker.close()
            with self.lock:
                if worker and worker.reusable:
                    self.idle.append(worker)
                if self.waiters:
                    self.waiters.pop(0).release()
                else:
                    self.lent -= 1

    def _wait_for_turn(self) -> None:
        with self.lock:
            if self.lent < min(settings.threads(), _MOST_WORKERS):
                self.lent += 1
                return
            turn = _thread.allocate_lock()
            turn.acquire()
            self.waiters.append(turn)
        turn.acquire()

    def _take_idle(self, digest: bytes) -> _Worker | None:
        with self.lock:
            self.idle.sort(key=lambda worker: worker.digest == digest)
            while self.idle:
                worker = self.idle.pop()
                if not worker.has_ended():
                    return worker
                worker.close()
        return None


_POOLS = {"quick": _Pool(), "optimised": _Pool(), "nvidia": _Pool()}
