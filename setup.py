"""Adds hsapy's own build to setuptools'. Everything else is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent / "src"))


class BuildWithLibrary(build_py):
    def run(self):
        from hsapy.build import steps

        super().run()
        if self.editable_mode:
            steps.build_in_place()
        else:
            steps.build(Path(self.build_lib, "hsapy", "built").resolve())


class PlatformDistribution(Distribution):
    def has_ext_modules(self):
        return True


class AnyPythonWheel(bdist_wheel):
    def get_tag(self):
        """The library has no Python symbol, and the launch path keeps to the stable ABI."""
        return "cp314", "abi3", super().get_tag()[2]


setup(distclass=PlatformDistribution, cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": AnyPythonWheel})
