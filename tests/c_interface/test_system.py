"""Start and end, system queries, statuses and extensions."""

import ctypes
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hsa_library import OUT, fails, out, own_runtime

from hsapy.abi.amd.system import AmdStatus
from hsapy.abi.extensions import loader
from hsapy.abi.extensions.finalizer import FinalizerStatus
from hsapy.abi.extensions.images import ImageStatus
from hsapy.abi.hsa.agents import AgentInfo
from hsapy.abi.hsa.system import Extension, MachineModel, Status, SystemInfo
from hsapy.abi.interface import FUNCTIONS

BAD_ARGUMENT = Status.ERROR_INVALID_ARGUMENT


def test_every_function_is_exported(library):
    assert [name for name in FUNCTIONS if not hasattr(library.library, name)] == []


@own_runtime()
def test_every_function_with_a_status_needs_init(library):
    for name, function in FUNCTIONS.items():
        if function.result is Status.ctype and name != "hsa_init":
            assert library.library[name]() == Status.ERROR_NOT_INITIALIZED, name  # Before it looks at its arguments.


def test_null_and_unknown_arguments_are_refused(bench):
    hsa = bench.hsa
    for call in (
        lambda: hsa.amd_register_system_event_handler(0, 0),
        lambda: hsa.amd_signal_create(0, 0, 0, 0, 0),
        lambda: hsa.amd_queue_cu_get_mask(bench.queue().address, 31, out("I")),
        lambda: hsa.executable_create(9, 0, 0, OUT),
        lambda: hsa.executable_create_alt(0, 9, 0, OUT),
        lambda: hsa.ven_amd_loader_iterate_executables(0, 0),
    ):
        with fails(BAD_ARGUMENT):
            call()


@own_runtime()
def test_shut_down_ends_handles_and_memory(library):
    with fails(Status.ERROR_NOT_INITIALIZED):
        library.iterate_agents(lambda *_: 0, 0)
    library.init()
    memory, executable = library.allocate(64), library.executable_create_alt(0, 0, 0, OUT)
    library.shut_down()
    library.init()
    with fails(Status.ERROR_INVALID_ALLOCATION):
        library.memory_free(memory)
    with fails(Status.ERROR_INVALID_EXECUTABLE):
        library.executable_destroy(executable)


@pytest.mark.parametrize(
    ("variable", "value"),
    [("HSAPY_AGENTS", "gfx9000"), ("HSAPY_TIER", "fast"), ("HSAPY_THREADS", "0"), ("HSAPY_MEMORY", "lots")],
)
def test_a_bad_setting_fails_init_by_name(library, capfd, variable, value):
    @own_runtime(**{variable: value})
    def start():
        with fails(Status.ERROR):
            library.init()

    start()
    assert f"{variable} is '{value}'" in capfd.readouterr().err


def test_system_attributes(hsa):
    assert hsa.system_get_info(SystemInfo.VERSION_MAJOR, out("H")) == 1
    assert hsa.system_get_info(SystemInfo.MACHINE_MODEL, out("I")) == MachineModel.LARGE
    assert hsa.system_get_info(SystemInfo.HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR, out("H")) == 1
    assert ctypes.string_at(hsa.system_get_info(SystemInfo.HSA_AMD_SYSTEM_INFO_BUILD_VERSION, out("Q"))) == b"hsapy"
    for attribute in SystemInfo.members().values():
        hsa.system_get_info(attribute, out("128s"))
    with fails(BAD_ARGUMENT):
        hsa.system_get_info(0x7777, out("Q"))


@pytest.mark.parametrize("pointer", [0, 8, 2**64 - 1])
def test_a_bad_pointer_is_an_error_and_the_next_call_works(hsa, pointer):
    with fails(BAD_ARGUMENT):
        hsa.system_get_info(SystemInfo.VERSION_MAJOR, pointer)
    with fails(BAD_ARGUMENT):
        hsa.isa_from_name(pointer, OUT)
    assert hsa.system_get_info(SystemInfo.VERSION_MAJOR, out("H")) == 1


def test_every_status_has_a_string_that_names_it(hsa):
    for family in (Status, AmdStatus, FinalizerStatus, ImageStatus):
        for name, status in family.constants().items():
            assert ctypes.string_at(hsa.status_string(status, OUT)).decode().startswith(f"{name}: ")
    with fails(BAD_ARGUMENT):
        hsa.status_string(-1, OUT)


def test_extension_support(hsa):
    assert ctypes.string_at(hsa.extension_get_name(Extension.AMD_PROFILER, OUT)) == b"HSA_EXTENSION_AMD_PROFILER"
    assert hsa.system_extension_supported(Extension.FINALIZER, 1, 0, OUT)
    assert not hsa.system_extension_supported(Extension.FINALIZER, 2, 0, OUT)
    assert hsa.system_major_extension_supported(Extension.AMD_LOADER, 1, OUT, OUT) == [3, True]
    assert hsa.agent_extension_supported(Extension.FINALIZER, hsa.gpu, 1, 0, OUT)
    assert not hsa.agent_extension_supported(Extension.IMAGES, hsa.gpu, 1, 0, OUT)
    assert hsa.agent_major_extension_supported(Extension.FINALIZER, hsa.host, 1, OUT, OUT) == [0, False]
    assert hsa.system_get_info(SystemInfo.EXTENSIONS, out("128s"))[0] & 1 << Extension.FINALIZER


def test_unknown_extensions(hsa):
    for call in (
        lambda: hsa.extension_get_name(99, OUT),
        lambda: hsa.system_extension_supported(99, 1, 0, OUT),
        lambda: hsa.system_major_extension_supported(99, 1, OUT, OUT),
        lambda: hsa.agent_extension_supported(99, hsa.gpu, 1, 0, OUT),
        lambda: hsa.agent_major_extension_supported(99, hsa.gpu, 1, OUT, OUT),
        lambda: hsa.system_get_extension_table(Extension.AMD_LOADER, 1, 9, out("99Q")),
        lambda: hsa.system_get_major_extension_table(Extension.AMD_LOADER, 1, 0, out("99Q")),
    ):
        with fails(BAD_ARGUMENT):
            call()


def test_the_profiler_has_a_table(hsa):
    first, *others, beyond = hsa.system_get_extension_table(Extension.AMD_PROFILER, 1, 0, out("6Q"))
    assert first == ctypes.cast(hsa.library.hsa_amd_profiling_set_profiler_enabled, ctypes.c_void_p).value
    assert all(others)
    assert not beyond


def test_a_table_holds_the_functions_and_is_no_longer_than_asked(hsa):
    addresses = [ctypes.cast(hsa.library[f.name], ctypes.c_void_p).value for f in loader.LOADER_1_03.functions]
    assert list(hsa.system_get_extension_table(Extension.AMD_LOADER, 1, 0, out("4Q"))) == [*addresses[:3], 0]
    table = hsa.system_get_major_extension_table(Extension.AMD_LOADER, 1, struct.calcsize("5Q"), out("6Q"))
    assert list(table) == [*addresses[:5], 0]


def test_callbacks_may_wait_for_each_other_in_more_threads_than_the_gate_admits(hsa):
    def visit(agent, _):
        everyone.wait(timeout=100)
        hsa.agent_get_info(agent, AgentInfo.DEVICE, out("I"))
        visited.append(agent)

    everyone, visited = threading.Barrier(40), []
    with ThreadPoolExecutor(40) as pool:
        list(pool.map(lambda _: hsa.iterate_agents(visit, 0), range(40)))
    assert sorted(visited) == sorted(40 * hsa.agents)
