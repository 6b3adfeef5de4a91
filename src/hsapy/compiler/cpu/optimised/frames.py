"""What a suspended wave keeps in its frame: the forms that it still needs and that are not yet there."""

from hsapy.compiler.cpu.optimised.forms import Form, Forms
from hsapy.compiler.ir import Block, Kernel
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.editing import rename_predecessor
from hsapy.compiler.passes.flow import Flow, members_of
from hsapy.compiler.section import Section

_LARGE = 64  # Bytes. Such a form would hardly stay in registers from a barrier to its use.


def split_at_suspensions(kernel: Kernel, waves: int) -> list[Block]:
    """End a block at each pause and barrier, and return those blocks. One wave needs no barrier."""
    suspending = []
    for block in list(kernel.blocks):
        values, block.values = block.values, []
        for value in values:
            if value.operation is op.BARRIER and waves == 1:
                continue
            block.values.append(value)
            if value.operation in (op.BARRIER, op.PAUSE):
                rest = Block()
                kernel.blocks.append(rest)
                rest.condition, rest.targets, block.condition, block.targets = (
                    block.condition,
                    block.targets,
                    None,
                    [rest],
                )
                for target in rest.targets:
                    rename_predecessor(target, block, rest)
                suspending.append(block)
                block = rest
    return suspending


class Frames:
    """Sets of forms are kept as bits. The frame's first `start` bytes are the scheduler's.

    A form reaches other blocks through its slot, which is saved and restored. That of a resident is in the frame.
    """

    def __init__(self, blocks: list[Block], flow: Flow, forms: Forms, start: int) -> None:
        self.forms = forms
        self.far = list(forms.far_uses)
        self.size = start
        self._offsets: dict[Form, int] = {}
        defined, self._live = dict.fromkeys(blocks, 0), dict.fromkeys(blocks, 0)
        for number, form in enumerate(self.far):
            defined[forms.home[form.value] or blocks[0]] |= 1 << number
            for block in forms.far_uses[form]:
                self._live[block] |= 1 << number
        self._unsaved = dict(defined)  # At a block's end.
        changed = True
        while changed:
            before = [*self._live.values(), *self._unsaved.values()]
            for block in reversed(blocks):
                for target in block.targets:
                    self._live[block] |= self._live[target] & ~defined[block]
            for block in blocks:
                if not _ends_at_barrier(block):
                    for target in block.targets:
                        self._unsaved[target] |= self._unsaved[block]
            changed = before != [*self._live.values(), *self._unsaved.values()]
        self._resident = self._find_residents(blocks, flow)

    def _find_residents(self, blocks: list[Block], flow: Flow) -> int:
        """The large forms that outlive a barrier, unless a loop without one would keep writing them."""
        outliving, loops = 0, {None, flow.loop_of[blocks[0]]}
        for block in blocks:
            if _ends_at_barrier(block):
                outliving |= self._live[block.targets[0]]
                loop = flow.loop_of[block]
                while loop:
                    loops.add(loop)
                    loop = loop.parent
        return sum(
            1 << number
            for number in members_of(outliving)
            if self.forms.bytes_of(form := self.far[number]) >= _LARGE
            and flow.loop_of[self.forms.home[form.value] or blocks[0]] in loops
        )

    def stack_slots(self) -> list[str]:
        forms = [form for number, form in enumerate(self.far) if not self._resident >> number & 1]
        return [f"{self.forms.name(form)}.slot = alloca {self.forms.type_of(form)}" for form in forms]

    def frame_slots(self) -> list[str]:
        forms = [self.far[number] for number in members_of(self._resident)]
        return [f"{self.forms.name(form)}.slot = {self._place(form)}" for form in forms]

    def save(self, code: Section, block: Block) -> None:
        for number in members_of(self._live[block.targets[0]] & self._unsaved[block] & ~self._resident):
            form = self.far[number]
            self._move(code, form, f"{self.forms.name(form)}.slot", code.let(self._place(form)))

    def restore(self, code: Section, block: Block) -> None:
        for number in members_of(self._live[block.targets[0]] & ~self._resident):
            form = self.far[number]
            self._move(code, form, code.let(self._place(form)), f"{self.forms.name(form)}.slot")

    def _move(self, code: Section, form: Form, source: str, destination: str) -> None:
        kind = self.forms.type_of(form)
        code.do(f"store {kind} {code.let(f'load {kind}, ptr {source}, align 1')}, ptr {destination}, align 1")

    def _place(self, form: Form) -> str:
        if form not in self._offsets:
            size = self.forms.bytes_of(form)
            self._offsets[form] = self.size + -self.size % min(size, 64)
            self.size = self._offsets[form] + size
        return f"getelementptr i8, ptr %frame, i64 {self._offsets[form]}"


def _ends_at_barrier(block: Block) -> bool:
    return bool(block.values) and block.values[-1].operation is op.BARRIER
