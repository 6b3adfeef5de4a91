"""GPU core files: ELF files of type CORE, with a loadable segment for each allocation and these notes.

Users keep them, so a change of format takes a new VERSION, and every earlier one must still open.
"""

from .model import Enum

VERSION = 2
OWNER = b"HSAPY"  # Of the notes.


class CoreNote(Enum):
    VERSION = 0x48500001  # 32 bits.
    REPORT = 0x48500002  # JSON: the fault's report, with "target" and "kernarg_bytes".
    PACKET = 0x48500003  # The AQL packet.
    CODE = 0x48500004  # What the kernel was compiled from: an AMD code object, finalized BRIG, or IR.
    # Since version 2:
    GROUP_MEMORY = 0x48500005  # Of the work-group that failed.
    # JSON: that wave's "number" in its group, the "lane" that failed, and "registers". Each is a list of its name,
    # its width in bits, and its values: one for each lane, or just one if it is scalar.
    WAVE = 0x48500006
