"""The launch path, which Cython compiles for Python's stable ABI. The `.pxd` files have its C types.

Nothing here decides anything: `forms` works out how to launch for given types of argument, and this repeats it
for as long as the arguments match.
"""

from typing import Any

import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.string import memcpy
from cython.cimports.native_types import (
    ArrayFields,
    Bounds,
    EndLoan,
    Launch,
    Lend,
    PyDict_GetItem,
    PyLong_AsLongLongAndOverflow,
    PyObject_CallNoArgs,
    Room,
    SignalWait,
    Wait,
)

from hsapy.abi.hsa.signals import SignalCondition, WaitState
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
KERNEL_WORD = cython.declare(cython.int, 4)
KERNARG_WORD = cython.declare(cython.int, 5)
SIGNAL_WORD = cython.declare(cython.int, 7)
LESS_THAN = cython.declare(cython.int, SignalCondition.LT)
BLOCKED = cython.declare(cython.int, WaitState.BLOCKED)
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
        self.reach: Any = None  # What arrays pass through first, for a real GPU.

    def fill(self, argument: object, kernarg: Any) -> bool:
        """Whether the argument matches."""
        place = cython.declare(cython.p_char, kernarg + self.offset)
        if self.reach is not None and self.kind <= POINTER:
            argument = self.reach(argument)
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
        self.taken = True  # By whoever made it.
        self.launch = cython.cast(Launch, cython.cast(cython.size_t, functions[0]))
        self.wait = cython.cast(Wait, cython.cast(cython.size_t, functions[1]))

    def take(self) -> bool:
        """Whether it was free. `run` frees it again, unless it fails."""
        was_free, self.taken = not self.taken, True
        return was_free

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
        self.taken = False


class Port:
    """A queue, for packets that nobody waits for at once."""

    def __init__(self, queue: int, launch: int, signal_wait: int) -> None:
        self.queue = queue
        self.launch = cython.cast(Launch, cython.cast(cython.size_t, launch))
        self.signal_wait = cython.cast(SignalWait, cython.cast(cython.size_t, signal_wait))

    def submit(self, packed: bytes, header: int, signal: int) -> None:
        """With a `header`, it is a dispatch whose arguments follow it. They are used in place, aligned to 16."""
        room, start = cython.declare(Room), cython.declare(cython.p_char, packed)
        words = cython.cast(cython.p_ulonglong, room.bytes)
        memcpy(room.bytes, start, PACKET_BYTES)
        if header:
            cython.cast(cython.p_ushort, room.bytes)[0] = header
            words[KERNARG_WORD] = cython.cast(cython.size_t, start + PACKET_BYTES)
        words[SIGNAL_WORD] = signal
        with cython.nogil:
            self.launch(self.queue, room.bytes, 0)

    def has_completed(self, signal: int, wait_ns: int) -> bool:
        handle, length = cython.declare(cython.size_t, signal), cython.declare(cython.ulonglong, wait_ns)
        value = cython.declare(cython.longlong)
        if not length:
            return bool(self.signal_wait(handle, LESS_THAN, 1, 0, BLOCKED) < 1)
        with cython.nogil:
            value = self.signal_wait(handle, LESS_THAN, 1, length, BLOCKED)
        return bool(value < 1)


class Lender:
    """Tells the checks where a launch's arrays end. `findings(kernel_object)` gives what they have to raise."""

    def __init__(self, functions: tuple[int, int], array_type: type, findings: Any) -> None:
        self.begin_loan = cython.cast(Lend, cython.cast(cython.size_t, functions[0]))
        self.end_loan = cython.cast(EndLoan, cython.cast(cython.size_t, functions[1]))
        self.array_type, self.findings = array_type, findings

    def lend(self, kernel_object: Any, arguments: Any) -> Any:
        """The arrays among them are contiguous."""
        bounds, count = cython.declare(Bounds), cython.declare(cython.size_t, 0)
        start = cython.declare(cython.size_t)
        for argument in arguments:
            if isinstance(argument, self.array_type):
                fields = cython.cast(cython.p_char, cython.cast(cython.p_void, argument)) + OBJECT_HEAD
                start = cython.cast(cython.size_t, cython.cast(cython.pointer[ArrayFields], fields).data)
                bounds.words[2 * count] = start
                bounds.words[2 * count + 1] = start + cython.cast(cython.size_t, argument.nbytes)  # type: ignore[attr-defined]
                count += 1
        loan = cython.declare(cython.size_t, self.begin_loan(kernel_object, bounds.words, count))
        if not loan:
            raise MemoryError
        return loan

    def end(self, kernel_object: Any, loan: Any) -> Any:
        return self.findings(kernel_object) if self.end_loan(loan) else None

    def run(self, channel: Channel, packet: Any, lent: tuple[Any, ...]) -> None:
        kernel_object = cython.declare(cython.ulonglong, cython.cast(cython.p_ulonglong, packet)[KERNEL_WORD])
        loan = cython.declare(cython.size_t, self.lend(kernel_object, lent))
        try:
            channel.run(packet)
        finally:
            if failure := self.end(kernel_object, loan):
                raise failure from None


class Watch:
    """A key of a dictionary or an attribute of anything else, and what it must still be."""

    def __init__(self, holder: object, name: str, value: object) -> None:
        self.holder, self.name, self.value, self.is_key = holder, name, value, isinstance(holder, dict)

    def holds(self) -> bool:
        if self.is_key:
            return item(self.holder, self.name, MISSING) is self.value
        try:
            return getattr(self.holder, self.name) is self.value
        except AttributeError, ValueError:
            return self.value is MISSING


class Form:
    """One way to launch: a kernel's code on an agent, for arguments that match the slots.

    It holds while its watches do. `template(grid, group)` gives the
    packet and the hidden arguments. `captured` go in the slots after the arguments. There is a `lender` if kernels are
    checked; it needs the arguments only if the kernel gets bare pointers.
    """

    def __init__(
        self,
        slots: list[Slot],
        captured: tuple[Any, ...],
        watches: list[Watch],
        template: Any,
        channels: list[Channel],
        lender: Any,
    ) -> None:
        self.slots, self.captured, self.watches = slots, captured, watches
        self.template, self.channels, self.lender = template, channels, lender
        self.lends = POINTER in [cython.cast(Slot, slot).kind for slot in slots]
        self.context: object = None
        self.last_grid = self.last_group = self.last_template = MISSING
        self.templates: dict[Any, bytes] = {}

    def within(self, context: object) -> Form:
        """A copy, for the calls whose agent was decided by `context`."""
        form = cython.declare(Form)
        form = Form(self.slots, self.captured, self.watches, self.template, self.channels, self.lender)
        form.context = context
        return form

    def holds(self) -> bool:
        watch = cython.declare(Watch)
        for watch in self.watches:  # noqa: SIM110 - a generator would be slow.
            if not watch.holds():
                return False
        return True

    def template_for(self, grid: Any, group: Any) -> Any:
        """None unless the sizes are plain ints; a float would find an equal int's template."""
        if grid is not self.last_grid or group is not self.last_group:
            if not is_extent(grid) or (group is not None and not is_extent(group)):
                return None
            template = item(self.templates, (grid, group), None)
            if template is None:
                if len(self.templates) >= TEMPLATES_KEPT:
                    self.templates.clear()
                template = self.templates[grid, group] = self.template(grid, group)
            self.last_grid, self.last_group, self.last_template = grid, group, template
        return self.last_template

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

    def _call(self, arguments: tuple[Any, ...], context: object, /, **options: Any) -> None:
        raise NotImplementedError

    def find(self, arguments: tuple[Any, ...], grid: Any, group: Any, context: Any, packet: Any) -> Any:
        """The recent form that matches, having written the packet and its arguments; or None."""
        form = cython.declare(Form)
        for form in self._recent:
            if (form.context is context or form.context == context) and form.holds():
                template = form.template_for(grid, group)
                if template and form.fill(arguments, template, packet):
                    return form
        return None

    def _repeat(self, arguments: tuple[Any, ...], grid: Any, group: Any, context: Any) -> tuple[Form, bytes] | None:
        room = cython.declare(Room)
        form = cython.declare(Form, self.find(arguments, grid, group, context, room.bytes))
        return None if form is None else (form, room.bytes[: len(form.last_template)])

    def __call__(self, *arguments: Any, **options: Any) -> None:
        # Naming the options as parameters would cost more than all the rest of a launch.
        room, channel = cython.declare(Room), cython.declare(Channel)
        grid, group, agent = item(options, "grid", None), item(options, "group", None), item(options, "agent", None)
        context = PyObject_CallNoArgs(entered_agents) if agent is None else agent
        if len(options) == 1 + (group is not None) + (agent is not None):
            form = cython.declare(Form, self.find(arguments, grid, group, context, room.bytes))
            if form is not None:
                for channel in form.channels:
                    if channel.take():
                        if form.lender is None:
                            channel.run(room.bytes)
                        else:
                            form.lender.run(channel, room.bytes, arguments if form.lends else ())
                        return
        self._call(arguments, context, **options)


def item(mapping: Any, key: object, default: object) -> Any:
    found = cython.declare(cython.p_void, PyDict_GetItem(mapping, key))
    return cython.cast(object, found) if found else default


def is_extent(given: object) -> bool:
    if type(given) is tuple:
        for size in cython.cast(tuple, given):  # noqa: SIM110 - a generator would be slow.
            if type(size) is not int:
                return False
        return True
    return type(given) is int
