"""The steps of the build. Each is skipped while the content that it is made from stays the same."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from ..paths import BUILT, INCLUDE, LIBRARY

PACKAGE = BUILT.parent
CORE = PACKAGE / "core"
LAUNCHER = [PACKAGE / "api" / name for name in ("native.py", "native.pxd", "native_types.pxd")]


def build_in_place() -> None:
    """Build for a source tree, whose library must be told which interpreter has the package's dependencies."""
    build(BUILT)
    (BUILT / "interpreter").write_text(sys.executable)


def build(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        interface = _sources("abi")
        _when_changed(folder / ".headers", interface, lambda: _build_headers(folder / INCLUDE.name))
        _when_changed(
            folder / ".library",
            [*interface, *_sources("core"), *_sources("build")],
            lambda: _build_library(folder / LIBRARY.relative_to(BUILT)),
        )
        shutil.copytree(PACKAGE / "build" / "cmake", folder / "lib" / "cmake" / "hsa-runtime64", dirs_exist_ok=True)
        _when_changed(folder / ".launcher", LAUNCHER, lambda: _build_launcher(folder))
        _when_changed(folder / ".routines", [*interface, *_sources("compiler")], lambda: _build_routines(folder))


def _sources(subpackage: str) -> list[Path]:
    return sorted(path for path in (PACKAGE / subpackage).rglob("*") if path.suffix in (".py", ".pyi", ".h"))


def _when_changed(stamp: Path, sources: Iterable[Path], step: Callable[[], None]) -> None:
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        step()
        stamp.write_text(digest)


def _build_headers(include: Path) -> None:
    from ..abi.headers import write_headers
    from ..abi.tool_headers import write_tool_headers

    write_headers(include)
    write_tool_headers(include)


def _build_routines(folder: Path) -> None:
    from ..compiler.cpu.quick.build import build_routines

    build_routines(folder)


def _build_launcher(folder: Path) -> None:
    """The Python API's launch path, as `hsapy.built.native`, for every Python from 3.14 on."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        work = Path(name)
        for source in LAUNCHER:
            shutil.copy(source, work)
        _run(work, sys.executable, "-m", "cython", "-3", "-X", "annotation_typing=False", "native.py")
        flags = ["-shared", "-fno-plt", "-DPy_LIMITED_API=0x030E0000"]
        _compile(work, *flags, "native.c", "-o", "native.abi3.so")
        (work / "native.abi3.so").replace(folder / "native.abi3.so")


def _build_library(library: Path) -> None:
    from . import exports
    from .translate import Translation

    translation = Translation(CORE)
    library.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as name:
        work = Path(name)
        shutil.copy(CORE / "glue.h", work)
        (work / "core.pyx").write_text(translation.text())
        (work / "library.c").write_text(exports.library_source(translation.natives))
        (work / "alias.c").write_text(exports.alias_source(translation.natives))
        (work / "versions.map").write_text(exports.VERSION_SCRIPT)
        _run(work, sys.executable, "-m", "cython", "core.pyx")
        flags = [
            "-g1",
            "-ftree-vectorize",
            "-fwrapv",
            "-fno-semantic-interposition",
            "-ffunction-sections",
            "-fdata-sections",
        ]
        flags += ["-fno-builtin-memset", "-fno-plt"]  # GCC would zero a small struct by a slow string instruction.
        _compile(work, *flags, "-c", "library.c")
        # `-z defs` is what proves that no Python symbol is left.
        link = ["-shared", f"-Wl,--gc-sections,-z,defs,-z,nodelete,-soname,{library.name}"]
        link.append("-Wl,--version-script=versions.map")
        _compile(work, *link, "library.o", "-pthread", "-ldl", "-lm", "-o", library.name)
        # A wheel holds no symbolic links, and a copy would be a second runtime. So the unversioned name is an ELF
        # filter: linkers see its symbols, and the loader takes each one from the real library.
        _compile(work, *link, "alias.c", f"-Wl,--filter=$ORIGIN/{library.name}", "-o", library.stem)
        for built in (library.name, library.stem):
            (work / built).replace(library.parent / built)


def _compile(folder: Path, *arguments: str) -> None:
    usual = ["-O2", "-fPIC", "-fno-strict-aliasing", f"-I{sysconfig.get_path('include')}"]
    _run(
        folder, *shlex.split(os.environ.get("CC", "cc")), *usual, *arguments, *shlex.split(os.environ.get("CFLAGS", ""))
    )


def _run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True)
