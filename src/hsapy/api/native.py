"""The launch path, which Cython compiles for Python's stable ABI. The `.pxd` files have its C types.

Nothing here decides anything: `forms` works out how to launch for given types of argument, and this repeats it
for as long as the arguments match.
"""

from typing import Any

import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.string import memcpy
from cython.cimports.native_types import ArrayFields, Launch, PyLong_AsLongLongAndOverflow, Room, Wait

from hsapy.api.agents import entered
from hsapy.compiler.python import captures

MISSING = cython.declare(object, captures.MISSING)
entered_agents = cython.declare(object, entered.get)

# What a slot takes, and what it writes.
VIEW = cython.declare(cython.int, 0)  # An array: its address, shape and strides.
POINTER = cython.declare(cython.int, 1)  # A contiguous array: its address.
BITS = cython.declare(cython.int, 2)  # A float, a complex or a NumPy scalar: its own bytes.
INTEGER = cython.declare(cython.int, 3)  # An int in a range.
SINGLE = cython.declare(cython.int, 4)  # A float, rounded to 32 bits.
KINDS = {"view": VIEW, "pointer": POINTER, "bits": BITS, "integer": INTEGER, "single": SINGLE}

PACKET_BYTES = cython.declare(cython.int, 64)
KERNARG_WORD = cython.declare(cython.int, 5)
SIGNAL_WORD = cython.declare(cython.int, 7)
STILL_RUNNING = cython.declare(cython.uint, 1)
OBJECT_HEAD = cython.declare(cython.Py_ssize_t, object.__basicsize__)
CONTIGUOUS = cython.declare(cython.int, 0x3)  # NumPy's flags for either order.
WRITEABLE = cython.declare(cython.int, 0x400)
KERNARG_LIMIT = 4096
TEMPLATES_KEPT = 256


class Slot:
    def __init__(
        self,
        kind: str,
        type_: type,
        offset: int,
        size: int = 0,
        *,
        dtype: object = None,
        dimensions: int = 0,
        contiguous: bool = False,
        written: bool = False,
        limits: tuple[int, int] = (0, 0),
    ) -> None:
        self.kind, self.type, self.offset, self.size = KINDS[kind], type_, offset, size
        self.dtype, self.dimensions, self.contiguous, self.written = dtype, dimensions, contiguous, written
        self.least, self.most = limits

    def fill(self, argument: object, kernarg: Any) -> bool:
        """Whether the argument matches."""
        place = cython.declare(cython.p_char, kernarg + self.offset)
        if type(argument) is not self.type:
            return False
        fields = cython.cast(cython.p_char, cython.cast(cython.p_void, argument)) + OBJECT_HEAD
        if self.kind == BITS:
            memcpy(place, fields, self.size)
        elif self.kind == SINGLE:
            cython.cast(cython.p_float, place)[0] = cython.cast(cython.p_double, fields)[0]
        elif self.kind == INTEGER:
            overflow = cython.declare(cython.int, 0)
            number = cython.declare(cython.longlong, PyLong_AsLongLongAndOverflow(argument, cython.address(overflow)))
            memcpy(place, cython.address(number), self.size)
            return not overflow and self.least <= number <= self.most
        else:
            return self.fill_array(cython.cast(cython.pointer[ArrayFields], fields), place)
        return True

    def fill_array(self, array: Any, place: Any) -> bool:
        if array.dtype != cython.cast(cython.p_void, self.dtype) or (self.written and not array.flags & WRITEABLE):
            return False
        memcpy(place, cython.address(array.data), 8)
        if self.kind == POINTER:
            return bool(array.flags & CONTIGUOUS)
        if array.dimensions != self.dimensions:
            return False
        memcpy(place + 8, array.shape, 8 * self.dimensions)
        memcpy(place + 8 + 8 * self.dimensions, array.strides, 8 * self.dimensions)
        return bool((self.dimensions > 0 and array.strides[self.dimensions - 1] == self.size) == self.contiguous)


class Channel:
    """A queue and a signal, for one call at a time. `owner` has `failure()` and `release()`."""

    def __init__(self, owner: Any, queue: int, signal: int, functions: tuple[int, int], slice_ns: int) -> None:
        self.owner, self.queue, self.signal, self.slice_ns = owner, queue, signal, slice_ns
        self.launch = cython.cast(Launch, cython.cast(cython.size_t, functions[0]))
        self.wait = cython.cast(Wait, cython.cast(cython.size_t, functions[1]))

    def run(self, packet: Any) -> None:
        status = cython.declare(cython.uint)
        words = cython.cast(cython.p_ulonglong, packet)
        words[KERNARG_WORD], words[SIGNAL_WORD] = cython.cast(cython.size_t, packet + PACKET_BYTES), self.signal
        with cython.nogil:
            status = self.launch(self.queue, packet, self.slice_ns)
        if status:
            try:
                while status == STILL_RUNNING:
                    PyErr_CheckSignals()
                    with cython.nogil:
                        status = self.wait(self.queue, self.signal, self.slice_ns)
                if status:
                    raise self.owner.failure()
            except BaseException:
                self.owner.release()  # The kernel must stop before its arguments go.
                raise


class Form:
    """One way to launch: a kernel's code on an agent, for arguments that match the slots.

    It holds while each (dictionary or object, name, value) in `watches` does. `template(grid, group)` gives the
    packet and the hidden arguments. `captured` go in the slots after the arguments.
    """

    def __init__(
        self, slots: list[Slot], captured: tuple[Any, ...], watches: list[Any], template: Any, idle: list[Channel]
    ) -> None:
        self.slots, self.captured, self.watches, self.template, self.idle = slots, captured, watches, template, idle
        self.templates: dict[Any, bytes] = {}

    def holds(self) -> bool:
        for holder, name, value in self.watches:
            if type(holder) is dict:
                if cython.cast(dict, holder).get(name, MISSING) is not value:
                    return False
            elif captures.peek(holder, name) is not value:
                return False
        return True

    def fill(self, arguments: tuple[Any, ...], template: bytes, packet: Any) -> bool:
        slot = cython.declare(Slot)
        count = cython.declare(cython.Py_ssize_t, len(arguments))
        if count + len(self.captured) != len(self.slots):
            return False
        memcpy(packet, cython.cast(cython.p_char, template), len(template))
        index = cython.declare(cython.Py_ssize_t, 0)
        for slot in self.slots:
            argument = arguments[index] if index < count else self.captured[index - count]
            if not slot.fill(argument, packet + PACKET_BYTES):
                return False
            index += 1
        return True

    def pack(self, arguments: tuple[Any, ...], template: bytes) -> bytes | None:
        """The packet and then the kernel arguments, or None if these do not match."""
        room = cython.declare(Room)
        return room.bytes[: len(template)] if self.fill(arguments, template, room.bytes) else None


def run(channel: Channel, packed: bytes) -> None:
    room = cython.declare(Room)
    memcpy(room.bytes, cython.cast(cython.p_char, packed), len(packed))
    cython.cast(Channel, channel).run(room.bytes)


class Launcher:
    """Calls go by a recent form if one matches, and otherwise to `_call`, which subclasses define."""

    def __cinit__(self) -> None:
        self._recent: list[Any] = []

    def _call(self, arguments: tuple[Any, ...], grid: Any, group: Any, named: Any, context: Any, options: Any) -> None:
        raise NotImplementedError

    def find(self, arguments: tuple[Any, ...], grid: Any, group: Any, context: Any, packet: Any) -> Any:
        """The recent form that matches, having written the packet and its arguments; or None."""
        form = cython.declare(Form)
        if not is_extent(grid) or (group is not None and not is_extent(group)):
            return None
        for chosen, form in self._recent:
            if (chosen is context or chosen == context) and form.holds():
                template = form.templates.get((grid, group))
                if template is None:
                    if len(form.templates) >= TEMPLATES_KEPT:
                        form.templates.clear()
                    template = form.templates[grid, group] = form.template(grid, group)
                if template and form.fill(arguments, template, packet):
                    return form
        return None

    def _repeat(self, arguments: tuple[Any, ...], grid: Any, group: Any, context: Any) -> tuple[Form, bytes] | None:
        room = cython.declare(Room)
        form = cython.declare(Form, self.find(arguments, grid, group, context, room.bytes))
        return None if form is None else (form, room.bytes[: len(form.templates[grid, group])])

    def __call__(self, *arguments: Any, grid: Any, group: Any = None, agent: Any = None, **options: Any) -> None:
        room, channel = cython.declare(Room), cython.declare(Channel)
        context = entered_agents() if agent is None else agent
        form = cython.declare(Form, None if options else self.find(arguments, grid, group, context, room.bytes))
        if form is not None and form.idle:
            channel = form.idle.pop()
            channel.run(room.bytes)
            form.idle.append(channel)
        else:
            self._call(arguments, grid, group, agent, context, options)


def is_extent(given: object) -> bool:
    """Whether this is a plain int or a tuple of them; a float would find an equal int's template."""
    if type(given) is tuple:
        for size in cython.cast(tuple, given):  # noqa: SIM110 - a generator would be slow.
            if type(size) is not int:
                return False
        return True
    return type(given) is int
