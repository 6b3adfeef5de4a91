"""A process that compiles jobs for `service`, one at a time, and stores the results in the cache.

A request is (source, tier, shape), with no code in the source if it is the same as in the request before. The reply
is (packed binary or None, error message, whether the worker has grown so large that it should be replaced).
"""

import _thread
import gc
import os
import select

from hsapy.compiler import cache, pipeline
from hsapy.compiler.jobs import CompileError, Job, Shape, Source
from hsapy.compiler.messages import CHANNEL, framed, receive

MOST_BYTES = 384 << 20


def main() -> None:
    _thread.start_new_thread(_end_with_service, ())
    gc.disable()  # A job makes many objects and little garbage, so it is collected between jobs.
    code = b""
    with open(CHANNEL, "rb") as requests, open(CHANNEL, "wb", closefd=False) as replies:
        while requests.peek(1):
            (language, new_code, *rest), tier, shape = receive(requests)
            code = code if new_code is None else new_code
            packed, error = _compile(Job(Source(language, code, *rest), tier, shape and Shape(*shape)))
            replies.write(framed((packed, error, _resident_bytes() > MOST_BYTES)))
            replies.flush()
            gc.collect(0)


def _compile(job: Job) -> tuple[bytes | None, str]:
    try:
        packed = cache.pack(pipeline.run(job))
    except CompileError as error:
        return None, str(error)
    except MemoryError:
        return None, f"kernel {job.source.kernel!r}: the compiler ran out of memory"
    except Exception:
        import traceback

        return None, f"kernel {job.source.kernel!r} met a fault in hsapy; please report it\n{traceback.format_exc()}"
    cache.store(job, packed)
    return packed, ""


def _end_with_service() -> None:
    """Even in the middle of a job."""
    watch = select.poll()
    watch.register(CHANNEL, select.POLLHUP)
    watch.poll()
    os._exit(0)


def _resident_bytes() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
