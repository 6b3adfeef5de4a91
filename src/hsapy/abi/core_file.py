"""GPU core files: ELF files of type CORE, with a loadable segment for each allocation and these notes.

Users keep them, so a change of format takes a new VERSION, and every earlier one must still open.
"""

import struct

from .model import Enum

VERSION = 1
OWNER = "HSAPY"  # Of the notes.

ELF_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SEGMENT_HEADER = struct.Struct("<IIQQQQQQ")


class CoreNote(Enum):
    VERSION = 0x48500001  # 32 bits.
    REPORT = 0x48500002  # JSON: the fault's report, with "target" and "kernarg_bytes".
    PACKET = 0x48500003  # The AQL packet.
    CODE = 0x48500004  # What the kernel was compiled from: an AMD code object, finalized BRIG, or IR.
