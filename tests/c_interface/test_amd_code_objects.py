"""Loading AMD code objects that LLVM built."""

import ctypes
import random
import struct

import pytest
from amd_toolchain import compile_c, run_tool
from hsa_library import OUT, Failure, fails, out

from hsapy.abi.hsa.executables import ExecutableSymbolInfo as Info
from hsapy.abi.hsa.system import Profile, Status

PROGRAM = """
int table[4] = {10, 11, 12, 13};
int *third = &table[2];
char zeros[1 << 20];
const int seven = 7;
__attribute__((visibility("default"))) extern int outside;
int *to_outside = &outside + 1;
__attribute__((amdgpu_kernel)) void swap(long *a, int n) {
  static __attribute__((address_space(3), loader_uninitialized)) volatile long tile[32];
  tile[n] = a[0], a[1] = tile[1];
}
"""
OUTSIDE = 0x1234_0000


def load(hsa, image):
    executable, buffer = hsa.executable_create_alt(Profile.FULL, 0, 0, OUT), ctypes.create_string_buffer(image)
    hsa.executable_agent_global_variable_define(executable, hsa.gpu, "outside", OUTSIDE)
    reader = hsa.code_object_reader_create_from_memory(buffer, len(image), OUT)
    hsa.executable_load_agent_code_object(executable, hsa.gpu, reader, 0, 0)
    hsa.executable_freeze(executable, 0)
    return executable


def ask(hsa, executable, name, attribute, layout="I"):
    symbol = hsa.executable_get_symbol_by_name(executable, name, [hsa.gpu], OUT)
    return hsa.executable_symbol_get_info(symbol, attribute, out(layout))


def peek(address, layout):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def bundle(folder, processors, *options):
    inputs = ["--input=/dev/null", "--targets=host-x86_64-unknown-linux-gnu"]
    for processor in processors:
        (folder / processor).write_bytes(compile_c(PROGRAM.replace("= 7", f"= {processor[3:]}"), processor=processor))
        inputs += [f"--input={folder / processor}", f"--targets=hipv4-amdgcn-amd-amdhsa--{processor}"]
    run_tool("clang-offload-bundler", "--type=o", *inputs, *options, f"--output={folder / 'bundle'}")
    return (folder / "bundle").read_bytes()


@pytest.mark.parametrize("version", [4, 5, 6])
def test_variables_are_filled_and_relocated(hsa, version):
    executable = load(hsa, compile_c(PROGRAM, "-O2", f"-mcode-object-version={version}", "-w"))
    table, third, zeros, to_outside = (
        ask(hsa, executable, name, Info.VARIABLE_ADDRESS, "Q") for name in ("table", "third", "zeros", "to_outside")
    )
    assert peek(table, "4i") == (10, 11, 12, 13)
    assert peek(third, "Q") + peek(to_outside, "Q") == (table + 8, OUTSIDE + 4)
    assert ctypes.string_at(zeros, 1 << 20) == bytes(1 << 20)
    assert ask(hsa, executable, "table", Info.VARIABLE_SIZE) == 16
    assert [ask(hsa, executable, name, Info.VARIABLE_IS_CONST, "?") for name in ("table", "seven")] == [False, True]


def test_a_kernel_object_is_the_address_of_its_descriptor(hsa):
    executable = load(hsa, compile_c(PROGRAM, "-O2"))
    assert ask(hsa, executable, "swap.kd", Info.KERNEL_GROUP_SEGMENT_SIZE) == 256
    assert ask(hsa, executable, "swap.kd", Info.KERNEL_KERNARG_SEGMENT_SIZE) == 12
    assert peek(ask(hsa, executable, "swap.kd", Info.KERNEL_OBJECT, "Q"), "3I") == (256, 0, 12)


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_bundle_gives_the_agents_own_code(hsa, tmp_path, options):
    executable = load(hsa, bundle(tmp_path, ["gfx1030", "gfx1100", "gfx906"], *options))
    assert peek(ask(hsa, executable, "seven", Info.VARIABLE_ADDRESS, "Q"), "i") == (1100,)


def test_a_generic_target_fits(hsa):
    executable = load(hsa, compile_c(PROGRAM, "-mcode-object-version=6", "-w", processor="gfx11-generic"))
    assert ask(hsa, executable, "swap.kd", Info.KERNEL_OBJECT, "Q")


def test_another_target_is_refused(hsa):
    with fails(Status.ERROR_INCOMPATIBLE_ARGUMENTS):
        load(hsa, compile_c(PROGRAM, processor="gfx1030"))


def test_a_damaged_object_loads_or_is_refused_as_such(hsa):
    image, generator = compile_c(PROGRAM, "-O2"), random.Random(0)
    expected = {"INVALID_CODE_OBJECT", "INCOMPATIBLE_ARGUMENTS", "VARIABLE_UNDEFINED", "VARIABLE_ALREADY_DEFINED"}
    statuses = {getattr(Status, f"ERROR_{name}") for name in (*expected, "INVALID_ALLOCATION")}
    for _ in range(200):
        damaged = bytearray(image[: generator.choice([len(image), len(image), generator.randrange(1, len(image))])])
        for _ in range(8):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        try:
            hsa.executable_destroy(load(hsa, bytes(damaged)))
        except Failure as failure:
            assert failure.status in statuses


def test_debuggers_see_what_is_loaded(hsa):
    def listed():
        (link,) = peek(ctypes.addressof(ctypes.c_char.in_dll(hsa.library, "_amdgpu_r_debug")), "8xQ")
        while link:
            address, name, link = peek(link, "QQ8xQ")
            assert ctypes.string_at(name).startswith(b"memory://") and ctypes.string_at(address, 4) == b"\x7fELF"
            yield address

    executables = [load(hsa, compile_c(PROGRAM, "-O2")) for _ in range(3)]
    first, _, last = listed()
    for index, rest in [(1, [first, last]), (0, [last]), (2, [])]:
        hsa.executable_destroy(executables[index])
        assert list(listed()) == rest


def test_each_of_many_symbols_is_listed(hsa):
    sizes = {f"array_{size}".encode(): size for size in range(1, 300)}
    executable = load(hsa, compile_c("".join(f"char {name.decode()}[{size}];" for name, size in sizes.items())))
    for _ in range(2):
        symbols, ask_about = hsa.collect("executable_iterate_symbols", executable), hsa.executable_symbol_get_info
        names = [ask_about(symbol, Info.NAME, out("9s")).rstrip(b"\0") for symbol in symbols]
        found = [ask_about(symbol, Info.VARIABLE_SIZE, out("I")) for symbol in symbols]
        assert dict(zip(names, found, strict=True)) == sizes | {b"outside": 0}


def test_symbols_are_listed_alike_each_time_until_they_are_gone(hsa):
    """The first listing comes from the control process, and later ones from the core."""
    executable, other = (load(hsa, compile_c(PROGRAM, "-O2")) for _ in range(2))
    symbols, others = (hsa.collect("executable_iterate_symbols", each) for each in (executable, other))
    assert hsa.collect("executable_iterate_symbols", executable) == symbols
    assert not set(symbols) & set(others)
    for name, size, constant in [("table", 16, False), ("zeros", 1 << 20, False), ("seven", 4, True)]:
        assert ask(hsa, executable, name, Info.VARIABLE_SIZE) == size
        assert ask(hsa, executable, name, Info.VARIABLE_IS_CONST, "?") == constant
    with fails(Status.ERROR_INVALID_ARGUMENT):
        ask(hsa, executable, "swap.kd", Info.VARIABLE_IS_CONST, "?")
    hsa.executable_destroy(executable)
    with fails(Status.ERROR_INVALID_EXECUTABLE):
        hsa.collect("executable_iterate_symbols", executable)
    with fails(Status.ERROR_INVALID_EXECUTABLE_SYMBOL):
        hsa.executable_symbol_get_info(symbols[0], Info.VARIABLE_SIZE, out("I"))
    assert hsa.collect("executable_iterate_symbols", other) == others
