"""The list of loaded code objects that debuggers and profilers find through the export `_amdgpu_r_debug`.

It has the form of the dynamic linker's: an `r_debug` that leads to a chain of `link_map`s, each named by a URI.
"""

import struct

from ...abi.hsa.system import Status
from ..client import Client
from ..errors import require

_HEAD = struct.Struct("iQQi")  # The version, the first link, the function that debuggers stop in, and the state.
_LINK = struct.Struct("QQQQQ")  # The load address, the name, an unused word, the next link and the previous one.
_NEXT, _PREVIOUS = 24, 32
_VERSION = 10
_CONSISTENT, _ADDING, _DELETING = range(3)

_links: list[int] = []


def add(client: Client, load_address: int, uri: str) -> int:
    """Append a code object, and give the address of its link."""
    name = uri.encode()
    link = client.helper("core_allocate", _LINK.size + len(name) + 1)
    require(link, Status.ERROR_OUT_OF_RESOURCES)
    _announce(client, _ADDING)
    client.write(link, _LINK.pack(load_address, link + _LINK.size, 0, 0, 0) + name)
    _links.append(link)
    _join(client, len(_links) - 1)
    _announce(client, _CONSISTENT)
    return link


def remove(client: Client, link: int) -> None:
    _announce(client, _DELETING)
    index = _links.index(link)
    del _links[index]
    _join(client, index)
    _announce(client, _CONSISTENT)
    client.helper_later("core_free", link)


def _join(client: Client, index: int) -> None:
    """Make the link at `index` and the one before it, where they exist, point to each other."""
    before = _links[index - 1] if index else 0
    after = _links[index] if index < len(_links) else 0
    if before:
        client.write_word(before + _NEXT, after)
    if after:
        client.write_word(after + _PREVIOUS, before)


def _announce(client: Client, state: int) -> None:
    head, stop = client.functions["_amdgpu_r_debug"], client.functions["core_debug_state"]
    client.write(head, _HEAD.pack(_VERSION, _links[0] if _links else 0, stop, state))
    client.helper_later("core_debug_state")
