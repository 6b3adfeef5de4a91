"""Attributes of shared virtual memory. They are remembered for each page, and no page ever needs to move."""

from ...abi.amd.svm import SvmAttribute, SvmAttributePair, SvmModel
from ...abi.hsa.system import Status
from ..agents.topology import Agent, agents, host
from ..calls import Address, Size, on_shut_down, serves
from ..client import Client
from ..errors import require
from ..linux import PAGE, round_up
from .pointers import require_mapped
from .ranges import Range, RangeTable

_ACCESS_KINDS = (SvmAttribute.AGENT_ACCESSIBLE, SvmAttribute.AGENT_ACCESSIBLE_IN_PLACE, SvmAttribute.AGENT_NO_ACCESS)
_SWITCHES = (SvmAttribute.READ_ONLY, SvmAttribute.HIVE_LOCAL, SvmAttribute.READ_MOSTLY, SvmAttribute.GPU_EXEC)
_LARGEST_GRANULARITY = 18  # As a power of two, in pages.

# An attribute's number, or the agent whose access is meant.
Key = int | Agent


class Run(Range):
    """Pages on which one attribute has one value."""

    __slots__ = ("value",)

    def __init__(self, start: int, end: int, value: int) -> None:
        super().__init__(start, end - start)
        self.value = value


_runs: dict[Key, RangeTable[Run]] = {}


@serves
def hsa_amd_svm_attributes_set(client: Client, pointer: Address, size: Size, pairs: Address, count: int) -> None:
    changes = [_change(pair) for pair in client.read_structs(SvmAttributePair, pairs, count)]
    require(len(dict(changes)) == len(changes), Status.ERROR_INCOMPATIBLE_ARGUMENTS)
    pages = _pages(client, pointer, size)
    for key, value in changes:
        _set(key, pages, value)


@serves
def hsa_amd_svm_attributes_get(client: Client, pointer: Address, size: Size, pairs: Address, count: int) -> None:
    pages = _pages(client, pointer, size)
    questions = client.read_structs(SvmAttributePair, pairs, count)
    client.write(pairs, b"".join(bytes(_answer(question, pages)) for question in questions))


@serves
def hsa_amd_svm_prefetch_async(
    client: Client, pointer: Address, size: Size, agent: Agent, count: int, dependencies: int, completion: int
) -> None:
    pages = _pages(client, pointer, size)
    _signal_after(client, count, dependencies, completion)
    _set(SvmAttribute.PREFETCH_LOCATION, pages, agent.handle)


@serves
def hsa_amd_svm_discard_batch_async(
    client: Client, pointers: Address, sizes: Address, ranges: Size, count: int, dependencies: int, completion: int
) -> None:
    """Discarded contents are undefined, so they may as well stay."""
    for pointer, size in zip(client.read_words(pointers, ranges), client.read_words(sizes, ranges), strict=True):
        _pages(client, pointer, size)
    _signal_after(client, count, dependencies, completion)


@on_shut_down
def _forget_attributes(client: Client) -> None:
    _runs.clear()


def run_at(address: int) -> Run | None:
    """Pages that have been given an attribute."""
    return next(filter(None, (table.containing(address) for table in _runs.values())), None)


def _signal_after(client: Client, count: int, dependencies: int, completion: int) -> None:
    """An empty copy waits for the dependencies and then signals."""
    if completion:
        end = (client.scratch, agents()[1].handle)
        copy = client.functions["hsa_amd_memory_async_copy"]
        client.call_for_status(copy, *end, *end, 0, count, dependencies, completion)


def _pages(client: Client, pointer: int, size: int) -> Range:
    require_mapped(client, pointer, size, Status.ERROR_INVALID_ARGUMENT)
    return Range(pointer - pointer % PAGE, round_up(size + pointer % PAGE, PAGE))


def _change(pair: SvmAttributePair) -> tuple[Key, int]:
    attribute, value = pair.attribute, pair.value
    if attribute in _ACCESS_KINDS:
        return Agent.find(value), attribute
    if attribute in _SWITCHES:
        return attribute, bool(value)
    if attribute == SvmAttribute.MIGRATION_GRANULARITY:
        return attribute, min(value, _LARGEST_GRANULARITY)
    if attribute == SvmAttribute.PREFERRED_LOCATION:
        return attribute, value and Agent.find(value).handle
    require(attribute == SvmAttribute.GLOBAL_FLAG and value in (SvmModel.FINE_GRAINED, SvmModel.COARSE_GRAINED))
    return attribute, value


def _answer(question: SvmAttributePair, pages: Range) -> SvmAttributePair:
    attribute = question.attribute
    if attribute == SvmAttribute.ACCESS_QUERY:
        agent = Agent.find(question.value)
        default = SvmAttribute.AGENT_ACCESSIBLE if agent is host() else SvmAttribute.AGENT_NO_ACCESS
        return SvmAttributePair(attribute=max(_values(agent, pages, default)), value=agent.handle)
    require(attribute <= SvmAttribute.GPU_EXEC)
    values = _values(attribute, pages, 0)
    mixed = SvmModel.INDETERMINATE if attribute == SvmAttribute.GLOBAL_FLAG else 0
    return SvmAttributePair(attribute=attribute, value=values.pop() if len(values) == 1 else mixed)


def _set(key: Key, pages: Range, value: int) -> None:
    table = _runs.setdefault(key, RangeTable())
    for run in table.overlapping(pages.start, pages.end):
        table.remove(run)
        for start, end in ((run.start, pages.start), (pages.end, run.end)):
            if start < end:
                table.add(Run(start, end, run.value))
    table.add(Run(pages.start, pages.end, value))


def _values(key: Key, pages: Range, default: int) -> set[int]:
    """Every value that the attribute has on some page."""
    runs = _runs.get(key, RangeTable()).overlapping(pages.start, pages.end)
    covered = sum(min(run.end, pages.end) - max(run.start, pages.start) for run in runs)
    return {run.value for run in runs} | ({default} if covered < pages.size else set())
