"""The state of one translation, which every inlined function shares."""

from collections.abc import Callable, Sequence
from typing import Any

from hsapy.abi.launch import GROUP_LIMIT, Trap
from hsapy.compiler.ir import Block, Builder, Kernel, Space, Value
from hsapy.compiler.jobs import Site
from hsapy.compiler.python.arguments import Arguments
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.language import WAVE_SIZE
from hsapy.compiler.python.signature import Piece

MEMORY_LIMITS: dict[Space, int] = {"group": GROUP_LIMIT, "private": 65536}
STEP_LIMIT = 200_000


class Emitter:
    def __init__(self, name: str, captures: Captures, checked: bool) -> None:
        self.kernel = Kernel(name, wave_size=WAVE_SIZE, form="lane")
        self.b = Builder(self.kernel)
        self.captures = captures
        self.arguments = Arguments(self.b, captures)
        self.checked = checked
        self.wrapping = False  # Whether only the low bits of the current operation's result will be used.
        self.site = Site()
        self.inlining: list[object] = []
        self.definitions: dict[object, Any] = {}
        self.memory: dict[Space, int] = {"group": 0, "private": 0}
        self.written: set[int] = set()
        self.formats: dict[tuple[Piece, ...], int] = {}
        self._steps = 0
        self._site_numbers: dict[Site, int] = {}

    def locate(self, site: Site) -> None:
        self.site = site
        if site not in self._site_numbers:
            self.b.locate(site)
            self._site_numbers[site] = self.b.site
        self.b.site = self._site_numbers[site]

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > STEP_LIMIT:
            raise Unsupported(f"the kernel has over {STEP_LIMIT} expressions once its helpers are inlined")

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back the blocks and memory added from now on."""
        blocks, memory = len(self.kernel.blocks), dict(self.memory)

        def rewind() -> None:
            del self.kernel.blocks[blocks:]
            self.memory = dict(memory)

        return rewind

    def discard(self, blocks: Sequence[Block]) -> None:
        """Take out blocks that were made since the last checkpoint, and that nothing leads to."""
        self.kernel.blocks[:] = [block for block in self.kernel.blocks if block not in blocks]

    # Exceptions

    def trap(self, kind: Trap, failed: Value, text: str, details: tuple[Value, ...] = ()) -> None:
        if failed is not self.b.false:
            site = self.site
            self.locate(site._replace(text=text))
            self.b.trap(kind, failed, details)
            self.locate(site)

    def throw(self, failed: Value, exception: type[BaseException], message: str) -> None:
        self.trap(Trap.RAISE, failed, f"{exception.__name__}: {message}")

    def check(self, failed: Value, exception: type[BaseException], message: str) -> None:
        """An exception that `checked=False` drops."""
        if self.checked:
            self.throw(failed, exception, message)

    # Memory

    def allocate(self, space: Space, size: int) -> int:
        offset = self.memory[space]
        self.memory[space] += size + -size % 16
        if self.memory[space] > MEMORY_LIMITS[space]:
            raise Unsupported(f"{space} arrays take {self.memory[space]} bytes; the limit is {MEMORY_LIMITS[space]}")
        return offset
