"""Reading code objects and bundles, with pyelftools and LLVM's tools as witnesses."""

import contextlib
import io
import random
import re

import pytest
from amd_toolchain import compile_c, run_tool, translated
from elftools.elf.elffile import ELFFile

from hsapy.compiler.amdgpu.disassemble import disassemble
from hsapy.compiler.amdgpu.objects.bundles import code_objects, code_objects_for
from hsapy.compiler.amdgpu.objects.code_object import CodeObject, CodeObjectError
from hsapy.compiler.amdgpu.objects.stacks import source_stack
from hsapy.compiler.amdgpu.translate import translate
from hsapy.compiler.jobs import CompileError, Source

SOURCE = """
int counter = 7, zeros[100], *pointer = &counter;
__attribute__((visibility("default"))) extern int elsewhere;
__attribute__((noinline)) static int helper(int x) { return x * *pointer + elsewhere; }
__attribute__((amdgpu_kernel)) void scale(int *out, char flag) {
    static __attribute__((address_space(3), loader_uninitialized)) volatile int shared[10];
    shared[flag] = 1;
    for (int i = 0; i < *out; i++) zeros[i] = helper(shared[i]);
}
"""


def built(*options, processor="gfx1100"):
    return compile_c(SOURCE, "-O2", *options, processor=processor)


@pytest.mark.parametrize("version", [4, 5, 6])
def test_the_parts_of_each_version(version):
    data = built(f"-mcode-object-version={version}")
    code, witness = CodeObject(data), ELFFile(io.BytesIO(data))
    assert (code.version, str(code.target)) == (version, "gfx1100")
    loads = [segment for segment in witness.iter_segments() if segment["p_type"] == "PT_LOAD"]
    assert [(each.address, bytes(code.contents(each))) for each in code.segments] == [
        (s["p_vaddr"], s.data()) for s in loads
    ]
    places = {
        each.name: (each["st_value"], each["st_size"]) for each in witness.get_section_by_name(".dynsym").iter_symbols()
    }
    assert {name: (each.address, each.size) for name, each in code.symbols.items()} | {"": (0, 0)} == places
    assert [code.symbols[name].kind for name in ("scale.kd", "scale", "zeros")] == ["kernel", "function", "variable"]
    assert not code.symbols["elsewhere"].defined
    assert code.read(code.symbols["counter"].address, 4) == b"\7\0\0\0"
    assert code.pointers[code.symbols["pointer"].address] == code.symbols["counter"].address
    assert [each.patch(0x1234) for each in code.relocations if each.symbol] == [(0x1234).to_bytes(8, "little")]

    descriptor, metadata = code.descriptor(code.kernel("scale")), code.kernel_metadata["scale.kd"]
    assert (descriptor.group_bytes, descriptor.wave_lanes) == (40, 32)
    assert descriptor.kernarg_bytes == metadata[".kernarg_segment_size"]
    assert list(code.kernel_entries) == [code.symbols["scale"].address]


def test_version_3_has_one_bit_for_each_feature():
    data = bytearray(built(processor="gfx90a"))
    data[8], data[49] = 1, 1
    assert (CodeObject(bytes(data)).version, str(CodeObject(bytes(data)).target)) == (3, "gfx90a:xnack+")


@pytest.mark.parametrize(
    "target", ["gfx803", "gfx90a:sramecc+:xnack-", "gfx942", "gfx1030", "gfx1151", "gfx1201", "gfx11-generic"]
)
def test_targets(target):
    assert str(CodeObject(built("-mcode-object-version=6", processor=target)).target) == target


@pytest.mark.parametrize("options", [[], ["-compress"]])
def test_bundles(tmp_path, options):
    inputs = {"host-x86_64-unknown-linux-gnu": b""}
    inputs |= {f"hipv4-amdgcn-amd-amdhsa--{name}": built(processor=name) for name in ("gfx1030", "gfx1100")}
    for name, data in inputs.items():
        (tmp_path / name).write_bytes(data)
    files = [f"-input={tmp_path / name}" for name in inputs]
    run_tool(
        "clang-offload-bundler", "-type=o", f"-targets={','.join(inputs)}", *files, f"-output={tmp_path}/out", *options
    )
    bundle = (tmp_path / "out").read_bytes()

    program = b"a host program" + bundle + b"and more of it"
    assert [code.data for code in code_objects_for(program, "gfx1100")] == [built(processor="gfx1100")]
    with pytest.raises(CodeObjectError, match=r"gfx1030, gfx1100, but the agent is gfx942.*--offload-arch=gfx942"):
        code_objects_for(bundle, "gfx942")
    with pytest.raises(CodeObjectError):
        code_objects(bundle[:-1000])


def test_damage_gives_a_clear_error():
    chance, good = random.Random(1), built()
    for attempt in range(100):
        data = bytearray(good[: chance.randrange(len(good))] if attempt % 10 == 0 else good)
        for _ in range(8):
            data[
                chance.choice(
                    [
                        chance.randrange(min(600, len(data))),
                        chance.randrange(len(data)),
                        -chance.randrange(min(900, len(data))),
                    ]
                )
            ] = chance.getrandbits(8)
        with contextlib.suppress(CodeObjectError):
            assert isinstance(CodeObject(bytes(data)).kernel_metadata, dict)
        with contextlib.suppress(CodeObjectError):
            list(disassemble(bytes(data)))
        with contextlib.suppress(CompileError):
            translate(Source("amdgpu", bytes(data), b"", "scale", "gfx1100"))


def test_the_listing_agrees_with_llvm(tmp_path):
    (tmp_path / "code").write_bytes(built("-mwavefrontsize64"))
    theirs = run_tool("llvm-objdump", "-d", "--mattr=+wavefrontsize64", tmp_path / "code").decode()
    ours = "\n".join(disassemble(built("-mwavefrontsize64")))

    def rows(listing):
        found = re.findall(r"^\s+(\w+)(.*?)\s*// ([0-9A-F]+): ([0-9A-F ]*[0-9A-F])", listing, re.MULTILINE)
        return [
            (name, rest * name.startswith("v_"), int(at, 16), data)
            for name, rest, at, data in found
            if name != "s_code_end"
        ]

    assert rows(ours) == rows(theirs) != []
    assert "\nhelper:\n" in ours and "\nscale:  // kernel: wave64, 40 group bytes" in ours


@pytest.mark.parametrize("version", [4, 5])
def test_a_site_is_traced_to_its_source_line(version):
    text = """#line 40 "folder/fill.c"
        __attribute__((amdgpu_kernel)) void fill(int *out) {
            *out = 1;
        }"""
    code, plain = compile_c(text, "-O2", f"-gdwarf-{version}"), compile_c(text, "-O2")
    (store,) = (site for site in translated(code, "fill").sites if "_store_" in site.text)
    assert source_stack(code, store)[0][2:5] == ("folder/fill.c", 41, 18)
    assert source_stack(plain, store) == [store]
