"""Small changes to a file that leave most of it readable, so that they reach past a reader's first checks."""

import re

TOKEN = re.compile(rb"[A-Za-z]+\d*(?:x\d+)?|\d\w*|\S")
STATEMENT = re.compile(rb"[^;{}]*[;{}]")
EDGES = [0, 1, 2, 3, 4, 8, 64, 255, *(2**bits + step for bits in (7, 15, 16, 31, 32, 63, 64) for step in (-1, 0))]


def change_text(text, other, random):
    """Puts a number, or a token or statement of `other`, in the place of one of its own or beside it."""
    pattern = random.choice([TOKEN, TOKEN, STATEMENT])
    places, pieces = list(pattern.finditer(text)), pattern.findall(other)
    if not places or not pieces:
        return other
    place = random.choice(places)
    alike = [piece for piece in pieces if piece[:1].isalpha() == place[0][:1].isalpha()] or pieces
    piece = str(random.choice(EDGES)).encode() if place[0].isdigit() else random.choice(alike)
    replacement = random.choice([piece, piece, piece, place[0] + piece, place[0] + b"_" + piece, b""])
    return text[: place.start()] + replacement + text[place.end() :]


def change_field(data, other, random):
    """Overwrites an aligned field, so that every offset in the file still holds."""
    size = random.choice([1, 1, 2, 4, 4, 8])
    if min(len(data), len(other)) < size:
        return other
    start, source = (random.randrange(len(each) // size) * size for each in (data, other))
    old, borrowed = (int.from_bytes(each[at : at + size], "little") for each, at in ((data, start), (other, source)))
    near = old + random.randint(-4, 4) * random.choice([1, 4])
    new = random.choice([near, old ^ 1 << random.randrange(8 * size), borrowed, random.choice(EDGES)])
    return data[:start] + (new % 256**size).to_bytes(size, "little") + data[start + size :]
