"""Draws the Mandelbrot set: python mandelbrot.py [PICTURE.png]"""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np

import hsapy

WIDTH, HEIGHT, LIMIT = 900, 600, 200


def escape_time(c):
    z = np.complex64(0)
    for step in range(LIMIT):
        z = z * z + c
        if z.real**2 + z.imag**2 > 256:
            return step + 2 - np.log2(np.log2(abs(z)))  # Smoothed.
    return -1


@hsapy.kernel
def draw(picture, corner, pitch):
    x, y = hsapy.global_id(0), hsapy.global_id(1)
    time = escape_time(corner + complex(x, y) * pitch)
    for channel, phase in enumerate((3.0, 3.6, 4.2)):
        picture[y, x, channel] = 0 if time < 0 else 127.5 + 127 * np.cos(phase + 0.15 * time)


def png(picture):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    height, width, _ = picture.shape
    header = b"IHDR" + struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in picture))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


if __name__ == "__main__":
    picture = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    draw(picture, np.complex64(-2.3 - 1.1j), 2.2 / HEIGHT, grid=(WIDTH, HEIGHT))
    path = Path(sys.argv[1] if sys.argv[1:] else "mandelbrot.png")
    path.write_bytes(png(picture))
    print(f"Wrote {path}; {np.mean(~picture.any(axis=2)) * 3.3 * 2.2:.1f} is the set's area")
