"""The compile service, its workers and the cache."""

import ctypes
import hashlib
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from engines import ENGINES, Dispatch, run_binary

import hsapy
from hsapy.compiler import cache, service
from hsapy.compiler.jobs import CompileError, Job, Shape, Source

SHAPE = Shape((1, 1, 1), False)
IMPORTS = "import sys; from hsapy.compiler import service; from hsapy.compiler.jobs import *"
SOURCE_ROOT = Path(hsapy.__file__).parents[1]


def job(number, tier="quick"):
    """A kernel that stores the number."""
    text = f"""kernel "store" lane 32
        entry:
            %kernarg = launch.64[kernarg]
            %out = load.64[constant] %kernarg
            store[global] %out, {number}
            end""".encode()
    return Job(Source("ir", text, hashlib.sha256(text).digest(), "store", "hsail"), tier, SHAPE)


def stored_by(binary):
    out = np.zeros(1, "u4")
    routines = ENGINES["quick"].routines.address if binary.tier == "quick" else None
    run_binary(binary, routines, Dispatch((out,), grid=1).launch())
    return out[0]


def files_in(folder):
    return sorted(folder.glob("*/*"))


def end_workers():
    for pool in service._POOLS.values():
        while pool.idle:
            pool.idle.pop().close()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HSAPY_CACHE_DIR", str(tmp_path / "a cache"))
    assert ENGINES["quick"].routines
    yield Path(cache.folder())
    end_workers()


def client(number, tier, script, root=SOURCE_ROOT):
    """Another process, in which `job` is that job."""
    start = f"{IMPORTS}\njob = {job(number, tier)}\n"
    environment = os.environ | {"PYTHONPATH": str(root)}
    return subprocess.Popen([sys.executable, "-c", start + script], stdout=subprocess.PIPE, text=True, env=environment)


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_job_is_compiled_once_and_then_found_without_the_compiler(tier, folder):
    assert service.cached(job(7, tier)) is None
    binary = service.compile(job(7, tier))
    assert (binary.tier, stored_by(binary)) == (tier, 7)
    assert service.cached(job(7, tier)) == binary
    script = """service.compile(job)
print([m for m in sys.modules if 'llvm' in m or '.ir' in m], service._POOLS[job.tier].idle)"""
    assert client(7, tier, script).communicate()[0] == "[] []\n"
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.rglob("*"))] == [0o700, 0o700, 0o600]


def test_the_key_covers_the_job_and_the_cpu(monkeypatch):
    first = job(1, "optimised")
    cache.store(first, cache.pack(service.compile(job(1))))
    assert cache.load(first)
    assert not cache.load(first._replace(tier="nvidia"))
    for option in ("checked", "counted", "described"):
        assert not cache.load(first._replace(source=first.source._replace(**{option: True})))
    assert not cache.load(first._replace(shape=Shape((2, 1, 1), False)))
    assert not cache.load(first._replace(shape=Shape((1, 1, 1), True)))
    for change in ({"kernel": "other"}, {"target": "gfx942"}, {"digest": b"other"}, {"language": "hsail"}):
        assert not cache.load(first._replace(source=first.source._replace(**change)))
    monkeypatch.setattr(cache, "host_cpu", lambda: "another")
    assert not cache.load(first)


def test_a_copy_of_the_compiler_shares_entries_until_it_is_edited(tmp_path):
    service.compile(job(1))
    copy = shutil.copytree(
        SOURCE_ROOT / "hsapy", tmp_path / "hsapy", ignore=shutil.ignore_patterns("__pycache__", "lib")
    )
    script = "print(bool(service.cached(job)))"
    assert client(1, "quick", script, tmp_path).communicate()[0] == "True\n"
    with open(copy / "compiler" / "ir" / "arithmetic.py", "a") as file:
        file.write("\n")
    assert client(1, "quick", script, tmp_path).communicate()[0] == "False\n"


def test_a_damaged_or_exposed_entry_is_replaced(folder):
    service.compile(job(2))
    (other,) = files_in(folder)
    service.compile(job(3))
    (entry,) = set(files_in(folder)) - {other}
    whole = entry.read_bytes()
    for contents in (b"", whole[:-1], whole[:40] + b"x" + whole[41:], other.read_bytes(), None):
        entry.chmod(0o622) if contents is None else entry.write_bytes(contents)
        assert service.cached(job(3)) is None
        assert stored_by(service.compile(job(3))) == 3
        assert service.cached(job(3))


def test_a_cache_that_cannot_be_made_or_written_is_done_without(folder):
    folder.parent.write_text("a file in the way")
    assert stored_by(service.compile(job(4))) == 4
    folder.parent.unlink()
    resource.prlimit(service._POOLS["quick"].idle[0].pid, resource.RLIMIT_FSIZE, (10, 10))  # As on a full disk.
    assert stored_by(service.compile(job(5))) == 5
    assert files_in(folder) == []


def test_the_cache_is_bounded_and_keeps_what_is_used(monkeypatch, folder):
    packed = cache.pack(service.compile(job(0)))
    notes = files_in(folder)[0].with_name("notes.txt")
    notes.write_text("not ours")
    monkeypatch.setattr(cache, "LIMIT_BYTES", 512 * 4096)
    for number in range(1, 1500):
        cache.store(job(number), packed)
        assert cache.load(job(0))
    assert cache.LIMIT_BYTES / 2 < sum(cache.sizes()) <= cache.LIMIT_BYTES
    assert notes.exists()


def test_a_write_looks_at_a_small_part_of_the_cache(monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 1024 * 4096)
    for number in range(1000):
        cache.write(b"%d" % number, b"")
    looked_at, lstat = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda path: looked_at.append(path) or lstat(path))
    cache.write(b"one more", b"")
    assert 0 < len(looked_at) < 30


def test_a_kill_during_a_write_leaves_only_a_draft_that_is_cleared_like_an_entry(folder):
    script = """from hsapy.compiler import cache; import os
os.replace = lambda *_: os.kill(os.getpid(), 9)
cache.store(job, b'half')"""
    with client(6, "quick", script) as writer:
        assert writer.wait() == -signal.SIGKILL
    assert [path.suffix for path in files_in(folder)] == [".draft"]
    assert stored_by(service.compile(job(6))) == 6
    cache.clear()
    assert files_in(folder) == []


def test_the_compilers_digest_follows_its_files(folder, tmp_path, monkeypatch):
    def digest():
        return cache.compiler_digest.__wrapped__()

    source = tmp_path / "module.py"
    monkeypatch.setattr(cache, "_compiler_files", lambda: [str(source)])
    folder.mkdir(0o700, parents=True)
    for text in (b"one", b"other", b"one"):
        source.write_bytes(text)
        assert digest() == digest() == hashlib.sha256(text).digest()


def test_many_threads_and_processes_at_once(folder):
    script = "print(service.compile(job).image.hex())"
    others = [client(0, "quick", script) for _ in range(16)]
    with ThreadPoolExecutor(16) as threads:
        binaries = list(threads.map(service.compile, [job(n % 24) for n in range(48)]))
    assert [stored_by(binary) for binary in binaries] == [n % 24 for n in range(48)]
    assert {other.communicate()[0].strip() for other in others} == {binaries[0].image.hex()}
    assert len(files_in(folder)) == 24


def test_a_bad_kernel_is_an_error_that_costs_no_worker():
    with pytest.raises(CompileError, match="line 5: unknown value '%nothing'"):
        service.compile(job("%nothing"))
    (worker,) = service._POOLS["quick"].idle
    service.compile(job(1))
    assert service._POOLS["quick"].idle == [worker]


def test_a_worker_that_is_killed_in_a_job_is_replaced(monkeypatch):
    service.compile(job(1))
    (worker,) = service._POOLS["quick"].idle
    monkeypatch.setattr(worker, "has_ended", lambda: os.kill(worker.pid, signal.SIGKILL))
    assert stored_by(service.compile(job(2))) == 2


def test_a_worker_that_aborts_is_quoted(monkeypatch):
    abort = "import os, resource; resource.setrlimit(4, (0, 0)); os.write(2, b'LLVM ERROR: no'); os.abort()"
    monkeypatch.setattr(service, "_START", abort)
    with pytest.raises(
        CompileError, match=f"'store': the compiler was killed by signal {signal.SIGABRT}: LLVM ERROR: no"
    ):
        service.compile(job(1))


def test_a_worker_that_has_grown_is_recycled(monkeypatch):
    monkeypatch.setattr(
        service, "_START", service._START.replace("; main()", "; main.__globals__['MOST_BYTES'] = 1; main()")
    )
    assert stored_by(service.compile(job(1))) == 1
    assert service._POOLS["quick"].idle == []


def test_a_quick_job_does_not_wait_for_an_optimising_one(monkeypatch):
    monkeypatch.setenv("HSAPY_THREADS", "1")
    with service._POOLS["optimised"].lend(b""):
        assert stored_by(service.compile(job(1))) == 1


def test_a_busy_worker_ends_with_its_killed_client():
    script = """
stall = "import time; main.__globals__['_compile'] = lambda _: time.sleep(999)"
service._START = service._START.replace("; main()", f"; {stall}; main()")
with service._POOLS["quick"].lend(b"") as worker:
    print(worker.pid, flush=True)
    worker.run(job)"""
    with client(1, "quick", script) as process:
        worker = ctypes.CDLL(None).pidfd_open(int(process.stdout.readline()), 0)  # Some builds of `os` lack it.
        assert not select.select([worker], [], [], 0.5)[0]
        process.kill()
    assert select.select([worker], [], [], 60)[0]
    os.close(worker)
