"""An executable: code objects placed in the client's memory, and linked to each other when it freezes."""

from ...abi.amd.kernel_code import KernelCode, KernelCodeVersion
from ...abi.hsa.agents import DefaultFloatRoundingMode
from ...abi.hsa.system import Status
from ...tuples import NamedTuple
from ..agents.topology import Agent, host
from ..answers import u64
from ..calls import on_shut_down
from ..client import Client
from ..errors import HsaError, require
from ..memory import allocations
from ..memory.allocations import Allocation
from ..resources import Resource
from . import debug_list
from .model import (
    CodeObject,
    IndirectFunction,
    Kernel,
    Place,
    Reference,
    Segment,
    Symbol,
    Variable,
    full_name,
    is_listed,
)
from .readers import Storage
from .symbols import is_definition


class LoadedKernel(NamedTuple):
    kernel: Kernel
    symbols: int  # The address of the array that `Launch.symbols` points to.
    agent: Agent


_kernels: dict[int, LoadedKernel] = {}


def find_kernel(kernel_object: int) -> LoadedKernel | None:
    """The kernel of a frozen executable that a dispatch packet names."""
    return _kernels.get(kernel_object)


@on_shut_down
def _forget_kernels(client: Client) -> None:
    for executable in Executable.live():
        executable.destroy(client)


class Definition(Resource):
    """What an `hsa_executable_symbol_t` names. One that has no agent serves them all."""

    invalid = Status.ERROR_INVALID_EXECUTABLE_SYMBOL

    def __init__(self, symbol: Symbol, address: int, agent: Agent | None, load: Load | None = None) -> None:
        super().__init__()
        self.symbol = symbol
        self.address = address
        self.agent = agent
        self.load = load  # None if the client gave the address.


class Load(Resource):
    """One code object in memory. After its own segments comes one for descriptors and tables of addresses."""

    invalid = Status.ERROR_INVALID_ARGUMENT

    def __init__(self, executable: Executable, code: CodeObject, agent: Agent | None, storage: Storage) -> None:
        super().__init__()
        self.executable = executable
        self.code = code
        self.agent = agent
        self.storage = storage
        self.blocks: list[Allocation] = []
        self.kernels: dict[Place, Kernel] = {}  # By their descriptors.
        self.tables: dict[tuple[Reference, ...], Place] = {}
        self._debug_link = 0
        self._extra = bytearray()
        for symbol in code.symbols:
            if isinstance(symbol, Kernel):
                self.kernels[symbol.place or self._add(_descriptor(symbol))] = symbol
        for kernel in self.kernels.values():
            if kernel.symbols not in self.tables:
                self.tables[kernel.symbols] = self._add(bytes(8 * len(kernel.symbols)))
        self.callers = {place: kernel for place, kernel in self.kernels.items() if kernel.calls_indirectly}
        self.indirect_function = next((each for each in code.symbols if isinstance(each, IndirectFunction)), None)

    def place(self, client: Client) -> None:
        for segment in (*self.code.segments, Segment(len(self._extra), bytes(self._extra))):
            self._allocate(client, segment)

    def address(self, place: Place) -> int:
        return self.blocks[place.segment].start + place.offset

    def definitions(self) -> list[tuple[Symbol, int]]:
        others = [(each.place, each) for each in self.code.symbols if not isinstance(each, Kernel)]
        return [(symbol, self.address(place)) for place, symbol in (*self.kernels.items(), *others) if place]

    def references(self) -> list[Reference]:
        in_tables = [reference for table in self.tables for reference in table]
        return in_tables + [relocation.target for relocation in self.code.relocations]

    def link(self, client: Client) -> None:
        for relocation in self.code.relocations:
            value = self._resolve(relocation.target) + relocation.addend >> relocation.shift
            client.write(self.address(relocation.place), u64(value % 2**64)[: relocation.size])
        for table, place in self.tables.items():
            client.write(self.address(place), u64(*map(self._resolve, table)))
        self._debug_link = debug_list.add(client, self.blocks[0].start, self.storage.uri(client.syscall("getpid")))
        if self.agent:
            for place, kernel in self.kernels.items():
                table_address = self.address(self.tables[kernel.symbols])
                _kernels[self.address(place)] = LoadedKernel(kernel, table_address, self.agent)

    def admit(self, client: Client, guests: list[Load]) -> None:
        """Let the kernels call the guests' indirect functions. The IR has no calls, so they are compiled together."""
        from ...compiler.hsail.link.serialized import with_guests

        assert self.agent
        functions = [(guest, guest.indirect_function) for guest in guests if guest.indirect_function]
        theirs = [guest._resolve(reference) for guest, function in functions for reference in function.symbols]
        for place, kernel in self.callers.items():
            table = u64(*map(self._resolve, kernel.symbols), *theirs)
            source = with_guests(kernel.source, [function.code for _, function in functions])
            start = self._allocate(client, Segment(len(table), table))
            _kernels[self.address(place)] = LoadedKernel(kernel._replace(source=source), start, self.agent)
            client.call(client.functions["core_forget_kernels"], self.address(place), self.address(place) + 1)

    def unload(self, client: Client) -> None:
        self.retire()
        if self._debug_link:
            debug_list.remove(client, self._debug_link)
        for index, block in enumerate(self.blocks):
            if kernel_objects := [block.start + place.offset for place in self.kernels if place.segment == index]:
                for kernel_object in kernel_objects:
                    _kernels.pop(kernel_object, None)
                client.call(client.functions["core_forget_kernels"], block.start, block.end)
        for block in self.blocks:
            allocations.free(client, block)

    def _allocate(self, client: Client, segment: Segment) -> int:
        block = allocations.allocate(client, (self.agent or host()).shared_pool, segment.size or 1, segment.alignment)
        block.holder = self
        self.blocks.append(block)
        client.write(block.start, segment.contents)
        for offset, contents in segment.parts:
            client.write(block.start + offset, contents)
        return block.start

    def _add(self, data: bytes) -> Place:
        self._extra += data
        return Place(len(self.code.segments), len(self._extra) - len(data))

    def _resolve(self, reference: Reference) -> int:
        if isinstance(reference, Place):
            return self.address(reference)
        definition = self.executable.look_up(reference, self.agent)
        assert definition, "freezing checks for undefined symbols first"
        return definition.address


class Executable(Resource):
    invalid = Status.ERROR_INVALID_EXECUTABLE

    def __init__(self, profile: int, rounding: int = DefaultFloatRoundingMode.DEFAULT, frozen: bool = False) -> None:
        super().__init__()
        self.profile = profile
        self.rounding = rounding
        self.frozen = frozen
        self.loads: list[Load] = []
        self.definitions: dict[tuple[str, Agent | None], Definition] = {}
        self.listed: list[Definition] = []  # Those that the client is told of.

    def look_up(self, name: str, agent: Agent | None) -> Definition | None:
        return self.definitions.get((name, agent)) or self.definitions.get((name, None))

    def define(self, variable: Variable, address: int, agent: Agent | None) -> None:
        """Take the client's definition of a variable."""
        self._require_unfrozen()
        require((variable.name, agent) not in self.definitions, Status.ERROR_VARIABLE_ALREADY_DEFINED)
        self._add(variable.name, Definition(variable, address, agent))

    def load(self, client: Client, code: CodeObject, agent: Agent | None, storage: Storage) -> Load:
        self._require_unfrozen()
        self._check_compatible(code, agent)
        self._check_new_names(code, agent)
        load = Load(self, code, agent, storage)
        try:
            load.place(client)
        except HsaError, OSError:
            load.unload(client)
            raise
        self.loads.append(load)
        for symbol, address in load.definitions():
            key = _key(symbol, agent)
            if key not in self.definitions:
                self._add(key[0], Definition(symbol, address, key[1], load))
        return load

    def undefined_names(self) -> list[str]:
        names = (
            reference
            for load in self.loads
            for reference in load.references()
            if isinstance(reference, str) and not self.look_up(reference, load.agent)
        )
        return sorted(set(names))

    def freeze(self, client: Client) -> None:
        self._require_unfrozen()
        if undefined := self.undefined_names():
            raise HsaError(Status.ERROR_VARIABLE_UNDEFINED, f"nothing defines {', '.join(undefined)}")
        for load in self.loads:
            load.link(client)
        self.frozen = True
        if any(load.callers or load.indirect_function for load in self.loads):
            self._link_indirect_calls(client)

    def destroy(self, client: Client) -> None:
        for resource in (self, *self.definitions.values()):
            resource.retire()
        client.helper_later("core_forget_answers")
        for load in self.loads:
            load.unload(client)

    def _add(self, name: str, definition: Definition) -> None:
        self.definitions[name, definition.agent] = definition
        if is_listed(definition.symbol):
            self.listed.append(definition)

    def _link_indirect_calls(self, client: Client) -> None:
        """A kernel may call any indirect function that is loaded for its agent, in whichever executable."""
        loads = [load for executable in Executable.live() if executable.frozen for load in executable.loads]
        for load in filter(lambda load: load.callers, loads):
            guests = [each for each in loads if each.indirect_function and each.agent is load.agent and each != load]
            if guests and any(each.executable is self for each in (load, *guests)):
                load.admit(client, guests)

    def _require_unfrozen(self) -> None:
        require(not self.frozen, Status.ERROR_FROZEN_EXECUTABLE)

    def _check_compatible(self, code: CodeObject, agent: Agent | None) -> None:
        roundings = {code.rounding, self.rounding} - {DefaultFloatRoundingMode.DEFAULT}
        if agent and code.isa != agent.target.isa:
            cause = f"the code object is for {code.isa}, but the agent is {agent.target.name}; see HSAPY_AGENTS"
        elif not agent and not all(isinstance(symbol, Variable) for symbol in code.symbols):
            cause = "the code object holds code, so it must be loaded for an agent"
        elif code.profile not in (None, self.profile):
            cause = "the code object and the executable have different profiles"
        elif len(roundings) > 1:
            cause = "the code object and the executable have different default rounding modes"
        else:
            return
        raise HsaError(Status.ERROR_INCOMPATIBLE_ARGUMENTS, cause)

    def _check_new_names(self, code: CodeObject, agent: Agent | None) -> None:
        for symbol in filter(is_definition, code.symbols):
            key = _key(symbol, agent)
            earlier = self.definitions.get(key)
            # A program is loaded once for each agent, and each load brings its program-allocation variables along.
            if earlier and (earlier.load is None or earlier.load.agent is agent):
                raise HsaError(Status.ERROR_VARIABLE_ALREADY_DEFINED, f"{key[0]} is defined twice")


def _key(symbol: Symbol, agent: Agent | None) -> tuple[str, Agent | None]:
    shared = isinstance(symbol, Variable) and symbol.program_allocation
    return full_name(symbol.name, symbol.module), None if shared else agent


def _descriptor(kernel: Kernel) -> bytes:
    """Some clients read a kernel's sizes from behind its kernel object."""
    return bytes(
        KernelCode(
            amd_kernel_code_version_major=KernelCodeVersion.MAJOR,
            amd_kernel_code_version_minor=KernelCodeVersion.MINOR,
            workitem_private_segment_byte_size=kernel.private_bytes,
            workgroup_group_segment_byte_size=kernel.group_bytes,
            kernarg_segment_byte_size=kernel.kernarg_bytes,
            wavefront_size=kernel.wavefront_size.bit_length() - 1,
        )
    )
