"""Lists the symbols of frozen executables.

For each kernel that it loads, HIP goes through all the symbols to add up the constants. A library has thousands.
"""

from ..abi.hsa.executables import ExecutableSymbolInfo
from ..abi.hsa.system import Status
from ..abi.records import ListedSymbol
from .bridge import ask
from .c import NULL, Inline, Raw, Struct, address, at, blank, call, free, memcpy, raw, sizeof, u32, u64, word
from .lists import Link, List, append, unlink
from .memory import core_allocate
from .threads import Lock, acquire, release


class Listing(Struct):
    """Its `ListedSymbol`s follow it, in the order of their handles."""

    link: Inline[Link]
    executable: u64
    count: int


class Listings(Struct):
    lock: Inline[Lock]
    known: Inline[List]


listings = blank(Listings)


def core_remember_symbols(executable: u64, symbols: Raw, count: int) -> None:
    listing = at(Listing, core_allocate(sizeof(Listing) + count * sizeof(ListedSymbol)))
    if listing:
        listing.executable = executable
        listing.count = count
        memcpy(symbol_in(listing, 0), symbols, count * sizeof(ListedSymbol))
        acquire(listings.lock)
        append(listings.known, listing.link, listing)
        release(listings.lock)


def core_forget_symbols(executable: u64) -> None:
    acquire(listings.lock)
    listing = find_listing(executable)
    if listing:
        unlink(listing.link)
        free(listing)
    release(listings.lock)


def symbol_in(listing: Listing, index: int) -> ListedSymbol:
    return at(ListedSymbol, raw(word(listing) + sizeof(Listing) + index * sizeof(ListedSymbol)))


def find_listing(executable: u64) -> Listing:
    link = listings.known.last
    while link and at(Listing, link.member).executable != executable:
        link = link.before
    return at(Listing, link.member) if link else NULL


def listed_handle(executable: u64, index: int) -> u64:
    """0 past the end, or if there is no listing."""
    acquire(listings.lock)
    listing = find_listing(executable)
    handle: u64 = symbol_in(listing, index).handle if listing and index < listing.count else 0
    release(listings.lock)
    return handle


def hsa_executable_iterate_symbols(executable: u64, callback: u64, data: u64) -> u32:
    handle = listed_handle(executable, 0)
    if not handle or not callback:
        return ask(b"hsa_executable_iterate_symbols", executable, callback, data)
    status: u32 = 0
    index = 0
    while handle and not status:
        status = call(callback, executable, handle, data, 0, 0, 0, 0, 0)
        index += 1
        handle = listed_handle(executable, index)
    return status


def find_listed(listing: Listing, handle: u64) -> ListedSymbol:
    low = 0
    high = listing.count
    while low < high:
        middle = (low + high) // 2
        if symbol_in(listing, middle).handle < handle:
            low = middle + 1
        else:
            high = middle
    return symbol_in(listing, low) if low < listing.count and symbol_in(listing, low).handle == handle else NULL


def recall_symbol(handle: u64, found: ListedSymbol) -> bool:
    acquire(listings.lock)
    link = listings.known.last
    while link and not found.handle:
        symbol = find_listed(at(Listing, link.member), handle)
        if symbol:
            memcpy(found, symbol, sizeof(ListedSymbol))
        link = link.before
    release(listings.lock)
    return found.handle != 0


def hsa_executable_symbol_get_info(handle: u64, attribute: u32, value: Raw) -> u32:
    found = blank(ListedSymbol)
    asks_size: bool = attribute == ExecutableSymbolInfo.VARIABLE_SIZE
    is_listed: bool = asks_size or attribute == ExecutableSymbolInfo.VARIABLE_IS_CONST
    if not value or not is_listed or not recall_symbol(handle, found):
        return ask(b"hsa_executable_symbol_get_info", handle, attribute, word(value))
    if not found.is_variable:
        return Status.ERROR_INVALID_ARGUMENT
    if asks_size:
        memcpy(value, address(found.size), 4)
    else:
        memcpy(value, address(found.is_constant), 1)
    return Status.SUCCESS
