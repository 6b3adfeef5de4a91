"""Our headers against AMD's, and against strict compilers."""

import os
import subprocess
from pathlib import Path

import cffi
import pytest
from outside_tools import missing

from hsapy.abi import headers
from hsapy.abi.amd.system import Event, GpuMemoryFaultInfo
from hsapy.abi.model import Alias, Enum, Function, Handle, Struct, Table

# The folder that holds ROCr 6.3's hsa.h.
THEIRS = os.environ.get("ROCR_INCLUDE")
NEWER_THAN_THEIRS = {
    "HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT",
    "HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_MAX",
    "HSA_EXT_POINTER_TYPE_HSA_VMEM",
    "HSA_EXT_POINTER_TYPE_RESERVED_ADDR",
    "HSA_STATUS_ERROR_NOT_SUPPORTED",
    "hsa_amd_memory_get_preferred_copy_engine",
    "hsa_amd_portable_export_dmabuf_v2",
    "hsa_amd_profiler_1_00_pfn_t",  # Ours alone.
    "hsa_amd_signal_wait_all",
    "hsa_amd_vmem_address_reserve_flag_t",
    "hsa_ext_sampler_create_v2",
    "hsa_ext_sampler_descriptor_v2_t",
}
COMPARED = [name for name in headers.HEADERS if "hsapy" not in name]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("include")
    headers.write_headers(folder)
    return folder / "hsa"


def compile_text(text, include, *options):
    command = ["gcc", "-fsyntax-only", f"-I{include}", *options, "-"]
    result = subprocess.run(command, input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr[:4000]


def facts(declaration):
    """C++ expressions that hold if a header agrees with the declaration."""
    if isinstance(declaration, Function):
        return [f"std::is_same<decltype(&{declaration.name}), {declaration.pointer.declare()}>::value"]
    if isinstance(declaration, Table):
        offsets = [f"offsetof({declaration.name}, {f.name}) == {8 * i}" for i, f in enumerate(declaration.functions)]
        return [*offsets, f"sizeof({declaration.name}) == {8 * len(offsets)}"]
    name = declaration.ctype.name
    found = [f"sizeof({name}) == {declaration.ctype.size}"] if name else []
    if issubclass(declaration, Enum):
        constants = declaration.constants().items()
        found += [
            f"int({constant}) == int({value})" for constant, value in constants if constant not in NEWER_THAN_THEIRS
        ]
    elif issubclass(declaration, Alias):
        found.append(f"std::is_same<{name}, {declaration.base.declare()}>::value")
    elif issubclass(declaration, Handle):
        found.append(f"std::is_same<decltype({name}::handle), uint64_t>::value")
    elif issubclass(declaration, Struct):
        for field in declaration.fields.values():
            spelled = field.type.declare(f"[{field.count}]" if field.count else "")
            found.append(f"offsetof({name}, {field.name}) == {field.offset}")
            found.append(f"std::is_same<decltype({name}::{field.name}), {spelled}>::value")
    return found


def name_of(declaration):
    return declaration.name if isinstance(declaration, Function | Table) else declaration.ctype.name


def assertions():
    declarations = [each for name in COMPARED for each in headers.declarations(headers.HEADERS[name])]
    claims = [fact for each in declarations if name_of(each) not in NEWER_THAN_THEIRS for fact in facts(each)]
    assert len(claims) > 1500
    lines = ["#include <type_traits>", *(f'#include "{name}"' for name in COMPARED), "using namespace ELF;"]
    return "\n".join(lines + [f"static_assert({claim});" for claim in claims])


def test_our_headers_say_what_the_model_does(ours):
    compile_text(assertions(), ours, "-xc++", "-std=c++17")


def test_every_value_size_offset_and_signature_is_amds():
    if not THEIRS:
        missing("ROCr 6.3, whose headers ROCR_INCLUDE is to name,")
    assert "hsapy" not in Path(THEIRS, "hsa.h").read_text()
    compile_text(assertions(), THEIRS, "-xc++", "-std=c++17", "-w")


@pytest.mark.parametrize("language", [("-xc", "-std=c99"), ("-xc++", "-std=c++11")], ids=["c99", "c++"])
def test_each_header_stands_alone_without_warnings(ours, language):
    for name in headers.HEADERS:
        text = f'#include "{name}"\n#include "{name}"\nint main(void) {{ return 0; }}'
        compile_text(text, ours, *language, "-pedantic", "-Wall", "-Wextra", "-Werror")


@pytest.mark.parametrize(("order", "little"), [("LITTLE", "defined"), ("BIG", "!defined")])
def test_byte_order_comes_from_the_compiler(ours, order, little):
    text = f'#include "hsa.h"\n#if !(defined {order}ENDIAN_CPU && {little} HSA_LITTLE_ENDIAN)\n#error\n#endif'
    compile_text(text, ours, "-xc", "-U__BYTE_ORDER__", f"-D__BYTE_ORDER__=__ORDER_{order}_ENDIAN__")


@pytest.mark.parametrize("language", ["-xc", "-xc++"])
def test_the_top_bit_of_a_flag_is_unsigned(ours, language):
    text = '#include "hsa_ext_amd.h"\nchar positive[HSA_AMD_MEMORY_FAULT_HANG > 0 ? 1 : -1];'
    compile_text(text, ours, language)


def test_cffi_reads_the_declarations_and_agrees_on_a_union():
    ffi = cffi.FFI()
    ffi.cdef(headers.cffi_declarations())
    data = bytes(Event(memory_fault=GpuMemoryFaultInfo(agent=7, virtual_address=2**40, fault_reason_mask=3)))
    event = ffi.from_buffer("hsa_amd_event_t *", data)
    assert (event.memory_fault.agent.handle, event.memory_error.virtual_address) == (7, 2**40)
    assert Event.unpack(data).memory_fault.fault_reason_mask == 3
