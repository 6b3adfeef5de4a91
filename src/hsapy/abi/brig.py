"""As much of the BRIG format as the finalizer's interface names."""

from .c_types import char, u8, u32, u64
from .model import Struct, array


class BrigModuleHeader(Struct, c="BrigModuleHeader"):
    identification: list[char] = array(8)
    brigMajor: u32
    brigMinor: u32
    byteCount: u64
    hash: list[u8] = array(64)
    reserved: u32
    sectionCount: u32
    sectionIndex: u64
