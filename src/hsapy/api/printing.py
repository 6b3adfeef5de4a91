"""The host's side of `print` in a kernel."""

import mmap
import sys
from collections.abc import Sequence

import numpy as np

from hsapy.compiler.python.signature import PRINT_BYTES, Piece, show


class Printer:
    def __init__(self, formats: Sequence[Sequence[Piece]]) -> None:
        self.formats = formats
        self.array = np.frombuffer(mmap.mmap(-1, PRINT_BYTES, mmap.MAP_PRIVATE), "u8")  # Only what is used is paid for.

    def finish(self) -> None:
        data, position = self.array[1 : 1 + int(self.array[0]) // 8].tobytes(), 0
        texts = []
        while position < len(data):
            number = int.from_bytes(data[position : position + 8], "little")
            position += 8
            # A launch that failed may have left room that it never wrote.
            for piece in self.formats[number - 1] if 0 < number <= len(self.formats) else ():
                if isinstance(piece, str):
                    texts.append(piece)
                    continue
                dtype = np.dtype(piece[0])
                count = 2 if dtype.kind == "c" else 1
                starts = range(position, position + 8 * count, 8)
                texts.append(show(b"".join(data[start : start + dtype.itemsize // count] for start in starts), *piece))
                position += 8 * count
        sys.stdout.write("".join(texts))
