"""The files that commands write. One that cannot be written whole is left as it was."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import click

from ..compiler.files import replacing


def output_path(text: str) -> Path:
    """An option's type. It refuses at once what would fail only after a long run."""
    path = Path(text)
    if text != "-" and not _is_stream(path):
        folder = os.path.dirname(os.path.realpath(path))
        if os.path.isdir(path) or not os.access(folder, os.W_OK) or not os.path.isdir(folder):
            raise ValueError(f"{text!r} is not a file in a folder that can be written.")
    return path


@contextlib.contextmanager
def writing(path: Path, mode: str) -> Iterator[IO[Any]]:
    """`-` is standard output."""
    try:
        with _target(path) as target, open(target, mode) as file:
            yield file
    except OSError as error:
        raise click.ClickException(f"cannot write {str(path)!r}: {error.strerror}") from error


def _target(path: Path) -> contextlib.AbstractContextManager[Path | int]:
    if str(path) == "-":
        return contextlib.nullcontext(os.dup(sys.stdout.fileno()))
    if _is_stream(path):
        return contextlib.nullcontext(path)
    return replacing(os.path.realpath(path), stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666)


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which must not be replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
