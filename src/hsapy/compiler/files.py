"""Writes files that other processes may be reading. Whatever happens, such a file is either as it was or complete."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def replacing(path: str, mode: int = 0o666) -> Iterator[int]:
    """The descriptor of a draft, which takes the place of `path` unless the block fails. The block closes it."""
    draft = f"{path}.{os.urandom(6).hex()}.draft"
    try:
        yield os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def write_whole(path: str, contents: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft, open(draft, "wb") as file:
        file.write(contents)
