"""Compiled kernels, by kernel object and shape, and their move from the quick tier to the optimised one."""

from collections.abc import Callable
from typing import Annotated, Final

from ..abi.records import LoadedCode
from .bridge import ask_aside
from .c import NULL, Array, Inline, Raw, Struct, address, at, atomic_swap, blank, free, munmap, nth, raw, sizeof, u32
from .c import u64, word
from .lists import Link, List, append, unlink
from .memory import core_allocate
from .signals import Signal, drop_signal, new_signal
from .threads import MILLISECOND, start_thread
from .watches import complete, lock, unlock


VARIANT_BUCKETS: Final = 4096
FORESIGHT_AFTER: Final = 2 * MILLISECOND  # The first groups, with cold caches, say little of the rest.


class Variant(Struct):
    link: Inline[Link]
    kernel_object: u64
    shape: u64
    references: int
    loading: Signal  # 1 until `status` is known.
    status: u32
    code: LoadedCode  # One of the two below. The first stays mapped, since parked groups may be in it.
    first: Inline[LoadedCode]
    better: Inline[LoadedCode]
    time_spent: u64
    ended_at: int  # Its latest dispatch on a GPU.
    groups_done: u64
    group_time: int  # In the latest chunk; 0 if unknown.


class Variants(Struct):
    buckets: Annotated[Array[Inline[List]], VARIANT_BUCKETS]


variants = blank(Variants)


def hold_variant(kernel_object: u64, shape: u64) -> Variant:
    """A new one starts loading. NULL if memory has run out."""
    bucket = nth(variants.buckets, ((kernel_object ^ shape) * 0x3779B97F >> 20) % VARIANT_BUCKETS)
    link = bucket.first
    while link:
        variant = at(Variant, link.member)
        if variant.kernel_object == kernel_object and variant.shape == shape:
            variant.references += 1
            return variant
        link = link.after
    variant = at(Variant, core_allocate(sizeof(Variant)))
    if not variant:
        return NULL
    variant.kernel_object = kernel_object
    variant.shape = shape
    variant.loading = new_signal(1)
    variant.references = 1
    if not variant.loading or not start_helper(load_variant, variant):
        drop_variant(variant)
        return NULL
    variant.references += 1
    append(bucket, variant.link, variant)
    return variant


def start_helper(main: Callable[[Raw], Raw], variant: Variant) -> bool:
    """Compiling takes long, so it has a thread of its own."""
    started = start_thread(main, variant)
    variant.references += started
    return started


def drop_variant(variant: Variant) -> None:
    variant.references -= 1
    if not variant.references:
        unmap_code(variant.first)
        unmap_code(variant.better)
        drop_signal(variant.loading)
        free(variant)


def unmap_code(code: LoadedCode) -> None:
    if code.image:
        munmap(raw(code.image), code.image_bytes)


def unlist_variant(variant: Variant) -> None:
    if variant.link.within:
        unlink(variant.link)
        drop_variant(variant)


def load_variant(argument: Raw) -> Raw:
    variant = at(Variant, argument)
    status = ask_aside(b"hsapy_load_kernel", variant.kernel_object, variant.shape, word(variant.first))
    lock()
    variant.status = status
    if status:
        unlist_variant(variant)  # The address may name a kernel later.
    else:
        variant.code = variant.first
    complete(variant.loading)
    drop_variant(variant)
    unlock()
    return NULL


def optimise_variant(argument: Raw) -> Raw:
    variant = at(Variant, argument)
    if not ask_aside(b"hsapy_optimise_kernel", variant.kernel_object, variant.shape, word(variant.better)):
        atomic_swap(address(variant.code), word(variant.better))
    lock()
    drop_variant(variant)
    unlock()
    return NULL


def note_work(variant: Variant, groups: u64, time: int, groups_left: u64) -> None:
    """Optimise once the time spent, and that foreseen, would have paid for it."""
    if groups:
        variant.group_time = time // groups + 1
    patience = variant.first.patience
    if not patience:
        return
    variant.time_spent += time
    variant.groups_done += groups
    foreseen: u64 = 0
    if variant.time_spent > FORESIGHT_AFTER:
        foreseen = min(groups_left, patience) * (variant.time_spent // max(variant.groups_done, 1))
    if variant.time_spent + foreseen > patience and start_helper(optimise_variant, variant):
        variant.first.patience = 0


def core_forget_kernels(start: u64, end: u64) -> None:
    lock()
    for index in range(VARIANT_BUCKETS):
        link = nth(variants.buckets, index).first
        while link:
            variant = at(Variant, link.member)
            link = link.after
            if start <= variant.kernel_object < end:
                unlist_variant(variant)
    unlock()
