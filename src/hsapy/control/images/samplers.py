"""Making and destroying samplers."""

import itertools

from ...abi.extensions.images import ImageStatus, SamplerDescriptor, SamplerDescriptorV2
from ...compiler.hsail.brig import names
from ...compiler.images.handles import sampler_handle
from ..agents.topology import Agent
from ..calls import Address, on_shut_down, serves
from ..client import Client
from ..errors import require

# Kernels read what these handles hold, so they cannot be those of a `Resource`.
_samplers: set[tuple[Agent, int]] = set()
_sampler_serials = itertools.count()


@on_shut_down
def _forget_samplers(client: Client) -> None:
    _samplers.clear()


def _create_sampler(client: Client, agent: Agent, coord: int, filter_: int, addressing: list[int], result: int) -> None:
    require(coord < len(names.SAMPLER_COORDS) and filter_ < len(names.SAMPLER_FILTERS))
    require(max(addressing) < len(names.SAMPLER_ADDRESSINGS))
    wraps = any(names.SAMPLER_ADDRESSINGS[mode].endswith("repeat") for mode in addressing)
    supported = agent.has_images and (names.SAMPLER_COORDS[coord] == "normalized" or not wraps)
    require(supported, ImageStatus.SAMPLER_DESCRIPTOR_UNSUPPORTED)
    handle = sampler_handle(coord, filter_, addressing, serial=1 + next(_sampler_serials) % (2**32 - 1))
    _samplers.add((agent, handle))
    client.write_word(result, handle)


@serves
def hsa_ext_sampler_create(client: Client, agent: Agent, descriptor: Address, sampler: Address) -> None:
    (given,) = client.read_structs(SamplerDescriptor, descriptor, 1)
    _create_sampler(client, agent, given.coordinate_mode, given.filter_mode, [given.address_mode] * 3, sampler)


@serves
def hsa_ext_sampler_create_v2(client: Client, agent: Agent, descriptor: Address, sampler: Address) -> None:
    (given,) = client.read_structs(SamplerDescriptorV2, descriptor, 1)
    _create_sampler(client, agent, given.coordinate_mode, given.filter_mode, list(given.address_modes), sampler)


@serves
def hsa_ext_sampler_destroy(client: Client, agent: Agent, sampler: int) -> None:
    require((agent, sampler) in _samplers)
    _samplers.remove((agent, sampler))
