"""What must stay off the way to a first kernel. Each of these modules takes milliseconds to import."""

import subprocess
import sys

import pytest

from hsapy.locations import PACKAGE
from hsapy.tuples import NamedTuple

SLOW = {"click", "ctypes", "dataclasses", "llvmlite", "logging", "numpy", "pathlib", "shutil", "typing", "urllib"}
CONTROL = "control.server control.system control.scheduling control.agents.queries control.extensions control.kernels"


@pytest.mark.parametrize(
    "modules",
    [
        f"{CONTROL} control.memory.pools control.memory.pointers control.code.executables control.code.amdgpu",
        "__main__ cli._running compiler.amdgpu.objects.bundles",
    ],
)
def test_start_up_imports_nothing_slow(modules):
    imports = "".join(f"import hsapy.{name};" for name in modules.split())
    script = f"import sys; sys.path.insert(0, {PACKAGE + '/..'!r}); {imports} print(*sys.modules)"
    assert not SLOW & set(subprocess.check_output([sys.executable, "-I", "-S", "-c", script], text=True).split())


def test_a_named_tuple_has_defaults_and_methods():
    class Span(NamedTuple):
        start: int
        size: int = 2

        @property
        def end(self):
            return self.start + self.size

    assert (Span(3), Span(3).end, Span(3)._replace(size=5).end) == ((3, 2), 5, 8)
    assert repr(Span(1)) == "Span(start=1, size=2)"
