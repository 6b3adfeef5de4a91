"""Code objects, readers, executables, symbols and the loader extension."""

import ctypes
import os

import pytest
from hsa_library import OUT, fails, out, own_runtime

from hsapy.abi.extensions.finalizer import ControlDirectives
from hsapy.abi.extensions.loader import CodeObjectStorageType, LoadedCodeObjectInfo, SegmentDescriptor
from hsapy.abi.hsa.agents import AgentInfo
from hsapy.abi.hsa.agents import DefaultFloatRoundingMode as Rounding
from hsapy.abi.hsa.code_objects import CodeObjectInfo, CodeSymbolInfo
from hsapy.abi.hsa.executables import ExecutableInfo, ExecutableState, SymbolKind, SymbolLinkage
from hsapy.abi.hsa.executables import ExecutableSymbolInfo as Info
from hsapy.abi.hsa.system import MachineModel, Profile, Status
from hsapy.compiler.hsail.load import assemble

BAD_ARGUMENT = Status.ERROR_INVALID_ARGUMENT
SOURCES = {
    "library": """
        prog global_u32 &shared[2] = u32[](11, 22);
        prog alloc(agent) global_u32 &own = 33;
        readonly_u64 &hidden = 44;
    """,
    "data": "prog global_u32 &shared[2] = u32[](55, 66);",
    "user": """
        decl prog global_u32 &shared[2];
        prog kernel &copy(kernarg_u64 %out) {
            group_u32 %tile[16];
            st_group_u32 1, [%tile];
            ld_kernarg_u64 $d0, [%out];
            ld_global_u32 $s0, [&shared][4];
            st_global_u32 $s0, [$d0];
            ret;
        };
    """,
    "needs_three": """
        decl prog global_u32 &a;
        decl prog alloc(agent) global_u32 &b;
        decl prog readonly_u32 &c;
        prog kernel &sum() {
            ld_global_u32 $s0, [&b];
            ld_readonly_u32 $s1, [&c];
            add_u32 $s0, $s0, $s1;
            st_global_u32 $s0, [&a];
            ret;
        };
    """,
}


@pytest.fixture(scope="module")
def brig():
    texts = {name: f"module &{name}:1:0:$full:$large:$default;\n{text}" for name, text in SOURCES.items()}
    return {name: ctypes.create_string_buffer(assemble(text)) for name, text in texts.items()}


def finalize(hsa, module):
    program = hsa.ext_program_create(MachineModel.LARGE, Profile.FULL, Rounding.NEAR, 0, OUT)
    hsa.ext_program_add_module(program, module)
    isa = hsa.agent_get_info(hsa.gpu, AgentInfo.ISA, out("Q"))
    return hsa.ext_program_finalize(program, isa, 0, ControlDirectives(), 0, 0, OUT)


def serialize(hsa, code_object):
    buffer = ctypes.create_string_buffer(2**16)

    def allocate(size, data, result):
        ctypes.c_uint64.from_address(result).value = ctypes.addressof(buffer)

    address, size = hsa.code_object_serialize(code_object, allocate, 0, 0, OUT, OUT)
    return ctypes.string_at(address, size)


def executable_of(hsa, *modules):
    executable = hsa.executable_create(Profile.FULL, ExecutableState.UNFROZEN, 0, OUT)
    for module in modules:
        hsa.executable_load_code_object(executable, hsa.gpu, finalize(hsa, module), 0)
    return executable


def address_of(hsa, executable, name, agent, attribute=Info.VARIABLE_ADDRESS):
    symbol = hsa.executable_get_symbol_by_name(executable, name, [agent] if agent else 0, OUT)
    return hsa.executable_symbol_get_info(symbol, attribute, out("Q"))


def word_at(address):
    return ctypes.c_uint32.from_address(address).value


def test_a_code_object_and_its_symbols(hsa, brig):
    code = finalize(hsa, brig["user"])
    assert hsa.code_object_get_info(code, CodeObjectInfo.PROFILE, out("I")) == Profile.FULL
    isa = hsa.agent_get_info(hsa.gpu, AgentInfo.ISA, out("Q"))
    assert hsa.code_object_get_info(code, CodeObjectInfo.ISA, out("Q")) == isa
    kernel, declared = (hsa.code_object_get_symbol(code, name, OUT) for name in ("&copy", "&shared"))
    assert set(hsa.collect("code_object_iterate_symbols", code)) == {kernel, declared}
    assert hsa.code_symbol_get_info(kernel, CodeSymbolInfo.NAME, out("6s")) == b"&copy\0"
    assert hsa.code_symbol_get_info(kernel, CodeSymbolInfo.KERNEL_GROUP_SEGMENT_SIZE, out("I")) == 64
    assert hsa.code_symbol_get_info(kernel, CodeSymbolInfo.KERNEL_KERNARG_SEGMENT_ALIGNMENT, out("I")) == 16
    assert hsa.code_symbol_get_info(kernel, CodeSymbolInfo.KERNEL_WAVEFRONT_SIZE, out("I")) == 32
    assert not hsa.code_symbol_get_info(declared, CodeSymbolInfo.IS_DEFINITION, out("?"))
    with fails(BAD_ARGUMENT):
        hsa.code_symbol_get_info(kernel, CodeSymbolInfo.VARIABLE_SIZE, out("I"))
    with fails(Status.ERROR_INVALID_SYMBOL_NAME):
        hsa.code_object_get_symbol_from_name(code, "&user", "&copy", OUT)
    hsa.code_object_destroy(code)
    with fails(Status.ERROR_INVALID_CODE_SYMBOL):
        hsa.code_symbol_get_info(kernel, CodeSymbolInfo.TYPE, out("I"))


def test_serialized_code_comes_back_whole_or_is_refused(hsa, brig):
    image = serialize(hsa, finalize(hsa, brig["library"]))
    assert image[:12] == b"\x89hsapy\r\n\1\0\0\0"
    assert serialize(hsa, hsa.code_object_deserialize(image, len(image), 0, OUT)) == image
    newer, flipped = image[:8] + b"\2" + image[9:], image[:-1] + bytes([image[-1] ^ 1])
    for damaged in (image[:5], image[:-1], flipped, b"\x7fELF" + image, newer):
        with fails(Status.ERROR_INVALID_CODE_OBJECT):
            hsa.code_object_deserialize(damaged, len(damaged), 0, OUT)
    with fails(Status.ERROR_OUT_OF_RESOURCES):
        hsa.code_object_serialize(finalize(hsa, brig["data"]), lambda *_: Status.ERROR_OUT_OF_RESOURCES, 0, 0, OUT, OUT)


def test_variables_are_initialised_and_appear_at_freezing(hsa, brig):
    executable = executable_of(hsa, brig["library"])
    assert address_of(hsa, executable, "&shared", None) == 0
    hsa.executable_freeze(executable, 0)
    assert hsa.executable_get_info(executable, ExecutableInfo.STATE, out("I")) == ExecutableState.FROZEN
    assert word_at(address_of(hsa, executable, "&shared", None) + 4) == 22
    assert word_at(address_of(hsa, executable, "&own", hsa.gpu)) == 33
    assert word_at(address_of(hsa, executable, "&library::&hidden", hsa.gpu)) == 44
    hidden = hsa.executable_get_symbol(executable, "&library", "&hidden", hsa.gpu, 0, OUT)
    assert hsa.executable_symbol_get_info(hidden, Info.LINKAGE, out("I")) == SymbolLinkage.MODULE
    assert hsa.executable_symbol_get_info(hidden, Info.MODULE_NAME, out("8s")) == b"&library"
    assert hsa.executable_symbol_get_info(hidden, Info.VARIABLE_SIZE, out("I")) == 8
    assert len(hsa.collect("executable_iterate_symbols", executable)) == 3
    assert len(hsa.collect("executable_iterate_program_symbols", executable)) == 1
    assert len(hsa.collect("executable_iterate_agent_symbols", executable, hsa.gpu)) == 2
    with fails(Status.ERROR_INVALID_SYMBOL_NAME):
        address_of(hsa, executable, "&own", None)
    with fails(Status.ERROR_INVALID_ALLOCATION):
        hsa.memory_free(address_of(hsa, executable, "&shared", None))
    with fails(Status.ERROR_FROZEN_EXECUTABLE):
        hsa.executable_freeze(executable, 0)
    hsa.executable_destroy(executable)
    with fails(Status.ERROR_INVALID_EXECUTABLE_SYMBOL):
        hsa.executable_symbol_get_info(hidden, Info.TYPE, out("I"))


def test_code_objects_link_in_any_order(hsa, brig):
    executable = executable_of(hsa, brig["user"])
    assert hsa.executable_validate(executable, OUT) != 0
    with fails(Status.ERROR_VARIABLE_UNDEFINED):
        hsa.executable_freeze(executable, 0)
    image = serialize(hsa, finalize(hsa, brig["data"]))
    reader = hsa.code_object_reader_create_from_memory(image, len(image), OUT)
    hsa.executable_load_program_code_object(executable, reader, 0, 0)
    with fails(Status.ERROR_VARIABLE_ALREADY_DEFINED):
        hsa.executable_load_program_code_object(executable, reader, 0, 0)
    hsa.code_object_reader_destroy(reader)
    assert hsa.executable_validate_alt(executable, 0, OUT) == 0
    hsa.executable_freeze(executable, 0)
    kernel = hsa.executable_get_symbol_by_name(executable, "&copy", [hsa.gpu], OUT)
    assert hsa.executable_symbol_get_info(kernel, Info.TYPE, out("I")) == SymbolKind.KERNEL
    assert hsa.executable_symbol_get_info(kernel, Info.KERNEL_OBJECT, out("Q"))


def test_the_client_defines_variables(hsa, brig):
    executable = executable_of(hsa, brig["needs_three"])
    a, b, c = (hsa.allocate(4) for _ in range(3))
    hsa.executable_global_variable_define(executable, "&a", a)
    hsa.executable_agent_global_variable_define(executable, hsa.gpu, "&b", b)
    hsa.executable_readonly_variable_define(executable, hsa.gpu, "&c", c)
    with fails(Status.ERROR_VARIABLE_ALREADY_DEFINED):
        hsa.executable_global_variable_define(executable, "&a", b)
    hsa.executable_freeze(executable, 0)
    assert [address_of(hsa, executable, name, hsa.gpu) for name in ("&a", "&b", "&c")] == [a, b, c]
    with fails(Status.ERROR_FROZEN_EXECUTABLE):
        hsa.executable_readonly_variable_define(executable, hsa.gpu, "&d", c)


@own_runtime(HSAPY_AGENTS="gfx1100,gfx1100,hsail")
def test_agents_share_only_program_variables(library, brig):
    library.init()
    _, first, second, other = library.agents
    executable, code = executable_of(library), finalize(library, brig["library"])
    for agent in (first, second):
        library.executable_load_code_object(executable, agent, code, 0)
    with fails(Status.ERROR_INCOMPATIBLE_ARGUMENTS):
        library.executable_load_code_object(executable, other, code, 0)
    library.executable_freeze(executable, 0)
    assert address_of(library, executable, "&shared", first) == address_of(library, executable, "&shared", second)
    assert address_of(library, executable, "&own", first) != address_of(library, executable, "&own", second)


@pytest.mark.parametrize(("profile", "rounding"), [(Profile.BASE, Rounding.NEAR), (Profile.FULL, Rounding.ZERO)])
def test_an_executable_takes_only_its_own_kind_of_code(hsa, brig, profile, rounding):
    executable = hsa.executable_create_alt(profile, rounding, 0, OUT)
    with fails(Status.ERROR_INCOMPATIBLE_ARGUMENTS):
        hsa.executable_load_code_object(executable, hsa.gpu, finalize(hsa, brig["data"]), 0)


def test_the_loader_tells_where_code_came_from_and_lies(hsa, brig, tmp_path):
    image, path = serialize(hsa, finalize(hsa, brig["library"])), tmp_path / "a b.co"
    path.write_bytes(b"junk" + image)
    with path.open("rb") as file:
        read_part = hsa.ven_amd_loader_code_object_reader_create_from_file_with_offset_size
        reader = read_part(file.fileno(), 4, len(image), OUT)
        with fails(Status.ERROR_INVALID_CODE_OBJECT):
            read_part(file.fileno(), 5, len(image), OUT)
    executable = executable_of(hsa)
    loaded = hsa.executable_load_agent_code_object(executable, hsa.gpu, reader, 0, OUT)
    hsa.executable_freeze(executable, 0)
    assert executable in hsa.collect("ven_amd_loader_iterate_executables")
    assert hsa.collect("ven_amd_loader_executable_iterate_loaded_code_objects", executable) == [loaded]
    ask = hsa.ven_amd_loader_loaded_code_object_get_info
    uri = ask(loaded, LoadedCodeObjectInfo.URI, out(f"{ask(loaded, LoadedCodeObjectInfo.URI_LENGTH, out('I'))}s"))
    assert uri.decode() == f"{path.as_uri()}#offset=4&size={len(image)}"
    assert ask(loaded, LoadedCodeObjectInfo.CODE_OBJECT_STORAGE_TYPE, out("I")) == CodeObjectStorageType.FILE
    variable = address_of(hsa, executable, "&own", hsa.gpu)
    assert hsa.ven_amd_loader_query_executable(variable, OUT) == executable
    assert hsa.ven_amd_loader_query_host_address(variable, OUT) == variable

    count, size = hsa.ven_amd_loader_query_segment_descriptors(0, OUT), SegmentDescriptor.ctype.size
    data = hsa.ven_amd_loader_query_segment_descriptors(out(f"{count * size}s"), [count])
    segments = [SegmentDescriptor.unpack(data, index * size) for index in range(count)]
    assert [s.executable for s in segments if 0 <= variable - s.segment_base < s.segment_size] == [executable]
    with fails(Status.ERROR_INCOMPATIBLE_ARGUMENTS):
        hsa.ven_amd_loader_query_segment_descriptors(out(f"{count * size + size}s"), [count + 1])
    hsa.executable_destroy(executable)
    for query in (hsa.ven_amd_loader_query_executable, hsa.ven_amd_loader_query_host_address):
        with fails(BAD_ARGUMENT):
            query(variable, OUT)


def test_a_reader_takes_a_whole_file_and_leaves_its_position(hsa, brig, tmp_path):
    (tmp_path / "code").write_bytes(serialize(hsa, finalize(hsa, brig["data"])))
    with (tmp_path / "code").open("rb", buffering=0) as file:
        file.seek(3)
        reader = hsa.code_object_reader_create_from_file(file.fileno(), OUT)
        assert file.tell() == 3
    hsa.executable_load_program_code_object(executable_of(hsa), reader, 0, 0)
    pipe = os.pipe()
    for descriptor in (-1, pipe[0]):
        with fails(Status.ERROR_INVALID_FILE):
            hsa.code_object_reader_create_from_file(descriptor, OUT)
    for end in pipe:
        os.close(end)
    with fails(BAD_ARGUMENT):
        hsa.code_object_reader_create_from_memory(hsa.allocate(8), 2**60, OUT)
