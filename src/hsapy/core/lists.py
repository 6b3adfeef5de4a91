"""Doubly linked lists whose links lie inside their members. A zeroed list is empty."""

from .c import NULL, Raw, Struct


class Link(Struct):
    member: Raw
    within: List  # NULL while it is in no list.
    before: Link
    after: Link


class List(Struct):
    first: Link
    last: Link
    length: int


def append(members: List, link: Link, member: Raw) -> None:
    """Put `member` last, taking it out of any list that `link` is in."""
    unlink(link)
    link.member = member
    link.within = members
    link.before = members.last
    link.after = NULL
    if members.last:
        members.last.after = link
    else:
        members.first = link
    members.last = link
    members.length += 1


def unlink(link: Link) -> None:
    members = link.within
    if not members:
        return
    if link.before:
        link.before.after = link.after
    else:
        members.first = link.after
    if link.after:
        link.after.before = link.before
    else:
        members.last = link.before
    members.length -= 1
    link.within = NULL


def take(link: Link) -> Raw:
    """Unlink a member and give it. `take(members.first)` is NULL for an empty list."""
    if not link:
        return NULL
    unlink(link)
    return link.member
