"""A kernel that fills a buffer with 7s, and then stores to address 16."""

import os
import sys
from pathlib import Path

import hsapy

os.chdir(sys.argv[1])
Path("stray.hsail").write_text("""module &m:1:0:$full:$large:$default;
kernel &stray(kernarg_u64 %x) {
    workitemabsid_u64 $d0, 0;
    ld_kernarg_u64 $d1, [%x];
    mad_u64 $d0, $d0, 4, $d1;
    st_global_u32 7, [$d0];
    st_global_u32 7, [16];
    ret;
};
""")
hsapy.load("stray.hsail")["stray"](hsapy.Buffer(hsapy.agent(), 25, "i4"), grid=4, group=4)
