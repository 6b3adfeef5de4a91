"""Writes files that other processes may be reading."""

import contextlib
import os


def write_whole(path: str, contents: bytes, mode: int = 0o666) -> None:
    """Whatever happens, the file is either as it was or complete."""
    draft = f"{path}.{os.urandom(6).hex()}.draft"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(contents)
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
