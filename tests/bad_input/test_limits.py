"""A file past a limit that the manual states is refused by that limit, and no depth of nesting reaches Python's."""

import struct

import pytest
from hsail_kernels import kernel
from readers import HEADER, REFUSALS, bundle_samples, code_object_samples, read_bundle, read_hsail

from hsapy.compiler import elf
from hsapy.compiler.amdgpu.objects.code_object import CodeObject
from hsapy.compiler.passes import flow

DEEP = 10_000
HSAIL = {
    "more than 65535 arguments": f"signature &f()({', '.join(['arg_u32'] * 65536)});",
    "more than 1200 characters": kernel(f"mov_f32 $s1, 1.{'0' * 1200}f;"),
    "more than 2 GiB": kernel("", head="group_u32 %a[0x20000001];"),
    "argument blocks do not nest": kernel("{" * DEEP + "}" * DEEP),
    "expected a constant": f"global_b8 &a[] = {'{' * DEEP}u8(1){'}' * DEEP};",
    "expected a number": kernel(f"mov_b32 $s1, {'u8x4(' * DEEP}1{')' * DEEP};"),
}


@pytest.mark.parametrize("cause", HSAIL)
def test_hsail(cause):
    with pytest.raises(REFUSALS, match=cause):
        read_hsail((HEADER + HSAIL[cause]).encode())


def test_nested_loops(monkeypatch):
    def nest(depth):
        heads = "".join(f"@l{level}: ld_global_u32 $s1, [$d0]; cmp_lt_b1_u32 $c0, $s0, $s1;" for level in range(depth))
        return (HEADER + kernel(heads + "".join(f"cbr_b1 $c0, @l{level};" for level in range(depth)[::-1]))).encode()

    monkeypatch.setattr(flow, "DEPTH_LIMIT", 20)  # The real one takes seconds to reach.
    read_hsail(nest(20))
    with pytest.raises(REFUSALS, match="nested more than 20 deep"):
        read_hsail(nest(21))


def with_header(data, **fields):
    return elf.HEADER.pack(*elf.Elf(data).header._replace(**fields)) + data[elf.HEADER.size :]


def test_code_objects():
    data = code_object_samples()[0]
    with pytest.raises(REFUSALS, match="65 segments; the limit is 64"):
        read_bundle(with_header(data, segment_count=65))
    vast = elf.SEGMENT.pack(elf.LOAD_SEGMENT, 0, 0, 0, 0, 0, 2**40 + 1, 1)
    with pytest.raises(REFUSALS, match="segments span 1099511627777 bytes"):
        read_bundle(with_header(data, segment_count=1, segments_at=len(data)) + vast)


def test_a_kernel_that_preloads_more_registers_than_there_are():
    data = code_object_samples()[0]
    code = CodeObject(data)
    descriptor = code.read(code.kernel("k").address, 64)
    with pytest.raises(REFUSALS, match="preloads 127 registers"):
        read_bundle(data.replace(descriptor, descriptor[:58] + b"\x7f" + descriptor[59:]))


def test_tables_that_name_the_same_bytes_again_and_again():
    data = code_object_samples()[0]
    table = elf.SECTION.pack(0, elf.RELOCATION_SECTION, elf.ALLOCATED, 0, len(data), 2400, 0, 0, 0, 0)
    sections = b"".join(elf.SECTION.pack(*section) for section in elf.Elf(data).sections) + table * 1000
    data += struct.pack("<QIIq", 0, 13, 0, 0) * 100
    with pytest.raises(REFUSALS, match="its parts overlap"):
        read_bundle(with_header(data, sections_at=len(data), section_count=len(sections) // len(table)) + sections)


def test_bundles():
    with pytest.raises(REFUSALS, match="the limit is 4294967296"):
        read_bundle(b"CCOB" + struct.pack("<HH3Q", 3, 1, 0, 2**32 + 1, 0))
    magic, entry = bundle_samples()[0][:24], struct.pack("<3Q", 0, 2400, 0)
    with pytest.raises(REFUSALS, match="its entries overlap"):
        read_bundle(magic + struct.pack("<Q", 100) + entry * 100)
