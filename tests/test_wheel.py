"""A wheel, made from the source distribution, runs a program away from this tree, with no compiler on the path."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from outside_tools import need

ROOT = Path(__file__).parents[1]


def test_a_wheel_runs_a_program_with_and_without_the_command(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "HSAPY_PYTHON")}

    def run(*command, folder=tmp_path, **settings):
        return subprocess.check_output(command, cwd=folder, env=environment | settings, text=True)

    source, prefix = tmp_path / "source", tmp_path / "an environment"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-c", "from setuptools.build_meta import build_sdist; build_sdist('..')", folder=source)
    pip = (sys.executable, "-m", "pip", "--quiet")
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-cache-dir", *tmp_path.glob("*.tar.gz"))
    shutil.rmtree(source)

    venv.create(prefix, symlinks=True)
    run(*pip, "--python", prefix / "bin/python", "install", "--no-deps", *tmp_path.glob("*.whl"))
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    hsapy = prefix / "bin/hsapy"
    found_in = run(hsapy, "config", "--prefix").strip()
    run(need("cmake"), ROOT / "examples", f"-DCMAKE_PREFIX_PATH={found_in}")
    run("cmake", "--build", ".")
    assert f"{found_in}/lib/libhsa-runtime64.so.1" in run("ldd", "steal_signal")

    bare = {"PATH": str(prefix / "bin"), "HSAPY_CACHE_DIR": str(tmp_path / "cache")}
    run(hsapy, "asm", ROOT / "examples/steal_signal.hsail", "-o", "kernel.brig", **bare)
    for launcher in ([], [hsapy, "run", "--"]):
        assert "the kernel has written 3" in run(*launcher, "./steal_signal", "kernel.brig", **bare)
    assert run("python", ROOT / "examples/python/pipeline.py", HSAPY_TIER="optimised", **bare) == "pi is about 3.14\n"
    assert os.access(next((packages / "hsapy/cli/bin").iterdir()), os.X_OK)
