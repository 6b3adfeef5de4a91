"""Translated Python kernels, in the kernel cache.

A function and its argument types lead to the reads that its last translation made. Replaying those describes
all else that it depends on, and that description leads to the translation.
"""

import marshal
from collections.abc import Sequence
from types import FunctionType

import numpy as np

from hsapy.compiler import cache
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.signature import ArgumentType, Translation


def translation(function: FunctionType, types: Sequence[ArgumentType], checked: bool) -> tuple[Translation, Captures]:
    def key(captures: Captures, part: str) -> bytes:
        return ascii((part, np.__version__, types, checked, list(captures.reads), captures.description())).encode()

    captures = Captures(function)
    reads_key = key(captures, "reads")
    reads = cache.read(reads_key)
    if reads and captures.replay(marshal.loads(reads)) and (stored := cache.read(key(captures, "translation"))):
        return Translation(*marshal.loads(stored)), captures

    from hsapy.compiler.python.translate import translate

    captures = Captures(function)
    result = translate(function, types, captures, checked)
    cache.write(key(captures, "translation"), marshal.dumps(tuple(result)))
    cache.write(reads_key, marshal.dumps(list(captures.reads)))
    return result, captures
