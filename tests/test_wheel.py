"""A wheel, made from the source distribution, runs programs away from this tree, with no compiler on the path.

NEWEST_PYTHON names a second interpreter that has hsapy's dependencies.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from outside_tools import missing, need

ROOT = Path(__file__).parents[1]
PIP = ("-m", "pip", "--quiet")


def run(*command, folder, **settings):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "HSAPY_PYTHON")}
    return subprocess.check_output(command, cwd=folder, env=environment | settings, text=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = folder / "source"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-c", "from setuptools.build_meta import build_sdist; build_sdist('..')", folder=source)
    options = ("--no-deps", "--no-build-isolation", "--no-cache-dir")
    run(sys.executable, *PIP, "wheel", *options, *folder.glob("*.tar.gz"), folder=folder)
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))


def by_pip(python):
    return (*PIP, "--python", python, "install", "--no-compile")


def by_uv(python):
    return ("-m", "uv", "--quiet", "--offline", "--no-cache", "pip", "install", "--python", python)


def install(wheel, python, installer, prefix):
    """Into a new environment, which borrows the dependencies that `python` has."""
    run(python, "-m", "venv", "--without-pip", prefix, folder=wheel.parent)
    run(sys.executable, *installer(prefix / "bin/python"), "--no-deps", wheel, folder=prefix)
    [packages] = prefix.glob("lib/python3.*/site-packages")
    borrowed = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", folder=prefix)
    (packages / "dependencies.pth").write_text(borrowed)
    assert os.access(next((packages / "hsapy/cli/bin").iterdir()), os.X_OK)


def use(prefix, folder):
    hsapy = prefix / "bin/hsapy"
    found_in = run(hsapy, "config", "--prefix", folder=folder).strip()
    run(need("cmake"), ROOT / "examples", f"-DCMAKE_PREFIX_PATH={found_in}", folder=folder)
    run("cmake", "--build", ".", folder=folder)
    assert f"{found_in}/lib/libhsa-runtime64.so.1" in run("ldd", "steal_signal", folder=folder)

    bare = {"folder": folder, "PATH": str(prefix / "bin"), "HSAPY_CACHE_DIR": str(folder / "cache")}
    run(hsapy, "asm", ROOT / "examples/steal_signal.hsail", "-o", "kernel.brig", **bare)
    for launcher in ([], [hsapy, "run", "--"]):
        assert "the kernel has written 3" in run(*launcher, "./steal_signal", "kernel.brig", **bare)
    assert run("python", ROOT / "examples/python/pipeline.py", **bare) == "pi is about 3.14\n"


def test_by_pip_under_this_python_and_by_uv_under_the_newest(wheel, tmp_path):
    """One test, so that two processes of pytest do not each build the wheel."""
    ways = {"this one": (sys.executable, by_pip), "the newest": (os.environ.get("NEWEST_PYTHON"), by_uv)}
    for name, (python, installer) in ways.items():
        install(wheel, python or missing("the newest Python"), installer, tmp_path / name / "an environment")
        use(tmp_path / name / "an environment", tmp_path / name)
