"""Finds the kernels in a file, as the compiler takes them."""

import hashlib
from pathlib import Path

import click

from .. import settings
from ..compiler.jobs import CompileError, Source
from ..control.agents.targets import TARGETS
from ..control.code.formats import is_machine_code


def read_sources(file: Path, agent: str | None) -> list[Source]:
    data, name = file.read_bytes(), click.format_filename(file)
    if is_machine_code(data):
        return _machine_code(data, name, agent)
    agent = agent or settings.agents()[0].partition(":")[0]
    if agent not in TARGETS:
        raise settings.SettingError("HSAPY_AGENTS", "among " + ", ".join(TARGETS))
    if file.suffix.lower() == ".ir":
        from ..compiler.ir.text import parse

        kernel = parse(data.decode(errors="replace"))
        return [Source("ir", data, hashlib.sha256(data).digest(), kernel.name, TARGETS[agent].isa)]
    return _hsail(data, name, agent)


def _machine_code(data: bytes, name: str, agent: str | None) -> list[Source]:
    from ..control.code import amdgpu
    from ..control.code.model import Kernel
    from ..control.errors import HsaError

    try:
        code = amdgpu.read(data, TARGETS[agent].isa if agent else "")
    except HsaError as error:
        raise CompileError(f"{name}: {error}") from None
    return [symbol.source for symbol in code.symbols if isinstance(symbol, Kernel)]


def _hsail(data: bytes, name: str, agent: str) -> list[Source]:
    from ..compiler.hsail.link.serialized import kernel_sources
    from ..compiler.hsail.link.single import finalize_file

    return list(kernel_sources(*finalize_file(data, name, TARGETS[agent].isa, TARGETS[agent].wavefront_size)).values())
