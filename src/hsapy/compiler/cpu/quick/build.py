"""Compiles the quick tier's routines. The package's build calls it."""

import contextlib
import hashlib
import marshal
import os

from hsapy.compiler.cpu.host import baseline_cpu
from hsapy.compiler.cpu.quick.library import INDEX_FILE, ROUTINES_FILE, read_index
from hsapy.compiler.cpu.quick.routines import routines_text
from hsapy.compiler.files import write_whole

PASSES = ("sroa",)


def build_routines(folder: str | os.PathLike[str]) -> None:
    """Does nothing if the folder has them already."""
    folder, cpu = os.fspath(folder), baseline_cpu()
    text = routines_text(cpu)
    digest = hashlib.sha256(text.encode()).digest()
    with contextlib.suppress(OSError):
        if read_index(folder)[0] == digest and os.path.exists(os.path.join(folder, ROUTINES_FILE)):
            return
    from hsapy.compiler.llvm import compile_image  # Slow to import.

    image = compile_image(text, cpu, PASSES)
    os.makedirs(folder, exist_ok=True)
    write_whole(os.path.join(folder, ROUTINES_FILE), image.code)
    write_whole(os.path.join(folder, INDEX_FILE), marshal.dumps((digest, image.symbols)))
