"""Images as chapter 7 of the PRM words them, one element at a time, sharing nothing with hsapy."""

import itertools
import math

import numpy as np

AXES = {"1d": 1, "1db": 1, "2d": 2, "1da": 2, "2ddepth": 2, "3d": 3, "2da": 3, "2dadepth": 3}
ARRAYS = ("1da", "2da", "2dadepth")

_DTYPES = {
    **{"snorm_int8": "i1", "snorm_int16": "i2", "unorm_int8": "u1", "unorm_int16": "u2"},
    **{"signed_int8": "i1", "signed_int16": "i2", "signed_int32": "i4", "half_float": "f2", "float": "f4"},
    **{"unsigned_int8": "u1", "unsigned_int16": "u2", "unsigned_int32": "u4"},
}
# Bytes, and each component's highest and lowest bit.
_BIT_FIELDS = {
    "unorm_short_565": (2, [(15, 11), (10, 5), (4, 0)]),
    "unorm_short_555": (2, [(14, 10), (9, 5), (4, 0)]),
    "unorm_int_101010": (4, [(29, 20), (19, 10), (9, 0)]),
    "unorm_int24": (3, [(23, 0)]),
}
_EIGHT_BITS = [name for name in _DTYPES if name.endswith("8")]
_PACKED = ["unorm_short_565", "unorm_short_555", "unorm_int_101010"]
_REAL = ["unorm_int8", "unorm_int16", "snorm_int8", "snorm_int16", "half_float", "float"]
# Table 7-2: memory components, access components, border colour and channel types.
ORDERS = {
    "a": ("a", "000a", "0000", _DTYPES),
    "r": ("r", "r001", "0001", _DTYPES),
    "rx": ("r", "r001", "0000", _DTYPES),
    "rg": ("rg", "rg01", "0001", _DTYPES),
    "rgx": ("rg", "rg01", "0000", _DTYPES),
    "ra": ("ra", "r00a", "0000", _DTYPES),
    "rgb": ("rgb", "rgb1", "0001", _PACKED),
    "rgbx": ("rgb", "rgb1", "0000", _PACKED),
    "rgba": ("rgba", "rgba", "0000", _DTYPES),
    "bgra": ("bgra", "rgba", "0000", _EIGHT_BITS),
    "argb": ("argb", "rgba", "0000", _EIGHT_BITS),
    "abgr": ("abgr", "rgba", "0000", _EIGHT_BITS),
    "srgb": ("rgb", "rgb1", "0001", ["unorm_int8"]),
    "srgbx": ("rgb", "rgb1", "0000", ["unorm_int8"]),
    "srgba": ("rgba", "rgba", "0000", ["unorm_int8"]),
    "sbgra": ("bgra", "rgba", "0000", ["unorm_int8"]),
    "intensity": ("i", "iiii", "0000", _REAL),
    "luminance": ("L", "LLL1", "0001", _REAL),
    "depth": ("d", "d", "0", ["unorm_int16", "unorm_int24", "float"]),
    "depth_stencil": ("d", "d", "0", ["unorm_int24", "float"]),
}


class Format:
    def __init__(self, order, type_):
        self.order, self.type = order, type_
        self.memory, self.access, border, _ = ORDERS[order]
        self.border = [int(digit) for digit in border]
        self.access_type = "s32" if type_.startswith("signed") else "u32" if type_.startswith("unsigned") else "f32"
        self.dtype = f"{self.access_type[0].replace('s', 'i')}4"
        self.is_depth = order.startswith("depth")
        packed = _BIT_FIELDS.get(type_)
        self.used_bytes = packed[0] if packed else len(self.memory) * np.dtype(_DTYPES[type_]).itemsize
        self.size = {3: 4, 4: 8}[self.used_bytes] if order == "depth_stencil" else self.used_bytes

    def __repr__(self):
        return f"{self.order}-{self.type}"

    def _ranges(self):
        if self.type in _BIT_FIELDS:
            return [(0, 2 ** (high - low + 1) - 1) for high, low in _BIT_FIELDS[self.type][1]]
        limits = np.iinfo(_DTYPES[self.type])
        return [(limits.min, limits.max)] * len(self.memory)

    def _is_curved(self, component):
        return self.order.startswith("s") and component != "a"

    def decode(self, element):
        element = bytes(element)[: self.used_bytes]
        if self.type in _BIT_FIELDS:
            number = int.from_bytes(element, "little")
            stored = [number % 2 ** (high + 1) >> low for high, low in _BIT_FIELDS[self.type][1]]
        else:
            stored = np.frombuffer(element, _DTYPES[self.type]).tolist()
        if "norm" in self.type:
            stored = [max(value / scale, -1) for value, (_, scale) in zip(stored, self._ranges(), strict=True)]
        values = {"0": 0, "1": 1}
        for name, value in zip(self.memory, stored, strict=True):
            if self._is_curved(name):
                value = value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
            values[name] = value
        return [values[name] for name in self.access]

    def encode(self, components):
        """The used bytes."""
        values = [np.array(components, self.dtype)[self.access.index(name)].item() for name in self.memory]
        if "float" in self.type:
            with np.errstate(over="ignore"):
                return np.array(values, "f4").astype(_DTYPES[self.type]).tobytes()
        stored = []
        for name, value, (least, most) in zip(self.memory, values, self._ranges(), strict=True):
            if "norm" in self.type:
                value = 0 if math.isnan(value) else min(max(value, -2), 2)
                if self._is_curved(name):
                    value = value * 12.92 if value < 0.0031308 else 1.055 * value ** (1 / 2.4) - 0.055
                value = round(value * most)
            stored.append(min(max(value, least), most))
        if self.type not in _BIT_FIELDS:
            return np.array(stored, _DTYPES[self.type]).tobytes()
        number = sum(value << low for value, (_, low) in zip(stored, _BIT_FIELDS[self.type][1], strict=True))
        return number.to_bytes(self.used_bytes, "little")

    def examples(self, random, count):
        """Rows of access components, in and out of the channels' range."""
        shape = (count, len(self.access))
        if self.access_type != "f32":
            return (random.integers(-(2**31), 2**31, shape) >> random.integers(0, 32, shape)).astype(self.dtype)
        special = random.choice([0, 1, -1, 0.002, 1e6, np.inf, -np.inf, 0 if "float" in self.type else np.nan], shape)
        return np.where(random.random(shape) < 0.3, special, random.uniform(-1.2, 1.2, shape)).astype("f4")


FORMATS = [Format(order, type_) for order, (*_, types) in ORDERS.items() for type_ in types]


def _address(index, size, mode):
    if mode == "repeat":
        return index % size
    if mode == "mirrored_repeat":
        tile, place = divmod(index, size)
        return size - 1 - place if tile % 2 else place
    if mode == "clamp_to_border" and not 0 <= index < size:
        return None
    return min(max(index, 0), size - 1)


def sample(format_, elements, geometry, coordinates, coord, filter_, addressing):
    """`elements` is indexed by x, y and z, as far as the geometry has them, and then by byte."""
    choices = []
    for axis, (position, size) in enumerate(zip(coordinates, elements.shape, strict=False)):
        if geometry in ARRAYS and axis == AXES[geometry] - 1:
            choices.append([(min(max(round(position), 0), size - 1), 1)])
            continue
        position = position * (size if coord == "normalized" else 1) - (0.5 if filter_ == "linear" else 0)
        first = math.floor(position)
        weights = [1 - (position - first), position - first] if filter_ == "linear" else [1]
        choices.append([(_address(first + step, size, addressing), weight) for step, weight in enumerate(weights)])
    total = 0
    for corner in itertools.product(*choices):
        indices, weights = zip(*corner, strict=True)
        texel = format_.border if None in indices else format_.decode(elements[indices])
        total = total + math.prod(weights) * np.array(texel, "f8")
    return total
