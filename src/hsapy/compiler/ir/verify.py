"""Checks that a kernel is well formed. In the blocks that can be reached:

1. A block has no target, one, or two different ones, and a one-bit condition exactly when it has two. Targets
   belong to the kernel, and the entry is none. In the wave form, conditions are uniform.
2. A value stands in one place. Phis, and nothing else, stand among the phis; constants stand nowhere.
3. A definition dominates its uses. A phi has one operand for each predecessor, used at the end of that block.
4. Operands, results and attributes are what the operation takes, and sites exist.
5. A value is marked uniform only if it is sure to be, and a uniform variable takes only uniform values.
6. Only parts use a product, and they stand after it in its block, before any other product.
"""

from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.model import Block, Kernel, Value
from hsapy.compiler.ir.order import postorder, predecessors
from hsapy.compiler.ir.signatures import WIDTHS, Broken, check_instruction, require
from hsapy.compiler.jobs import CompileError


class InvalidKernel(CompileError):
    """The IR breaks one of its rules."""


def verify(kernel: Kernel, after: str = "") -> None:
    """`after` names the pass to blame."""
    verifier = _Verifier(kernel)
    try:
        verifier.run()
    except Broken as broken:
        blame = f" after {after}" if after else ""
        raise InvalidKernel(f"invalid IR{blame} in kernel {kernel.name!r}{verifier.place()}: {broken}") from None


class _Verifier:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.block: Block | None = None
        self.value: Value | None = None
        self.homes: dict[Value, tuple[Block, int]] = {}
        self.spans: dict[Block, range] = {}

    def place(self) -> str:
        if self.block not in self.kernel.blocks:
            return ""
        place = f", block b{self.kernel.blocks.index(self.block)}"
        if self.value is None:
            return place
        text = self.kernel.sites[self.value.site].text if 0 < self.value.site < len(self.kernel.sites) else ""
        return f"{place}, {self.value!r} of {list(self.value.args)}" + (f" from {text!r}" if text else "")

    def run(self) -> None:
        kernel = self.kernel
        require(kernel.wave_size in (32, 64), "the wave size must be 32 or 64")
        require(kernel.form in ("lane", "wave"), "the form must be lane or wave")
        require(kernel.blocks and kernel.sites, "there must be a block and a site")
        order = postorder(kernel.blocks[0])[::-1]
        listed = set(kernel.blocks)
        require(len(listed) == len(kernel.blocks), "a block is listed twice")
        for block in order:
            self.block = block
            self._check_exit(block, listed)
            for position, value in enumerate((*block.phis, *block.values)):
                self.value = value
                require(value not in self.homes, "the value stands in two places")
                require((value.operation is op.PHI) == (position < len(block.phis)), "phis come first")
                self.homes[value] = block, position
            self.value = None
        sources = predecessors(order)
        self.spans = _dominance_spans(order, sources)
        for self.block in order:
            self._check_values(self.block, sources[self.block])
            self._check_products(self.block)

    def _check_exit(self, block: Block, listed: set[Block]) -> None:
        targets, condition = block.targets, block.condition
        require(listed.issuperset(targets), "a target is not among the kernel's blocks")
        require(self.kernel.blocks[0] not in targets, "the entry is a target")
        require(len(set(targets)) == len(targets) <= 2, "there can be at most two targets, which differ")
        require((condition is not None) == (len(targets) == 2), "a condition goes with two targets")
        require(0 <= block.site < len(self.kernel.sites), "the branch's site does not exist")
        if condition is not None:
            require(condition.bits == 1, "the condition must have one bit")
            require(condition.uniform or self.kernel.form == "lane", "the condition must be uniform")

    def _check_values(self, block: Block, sources: list[Block]) -> None:
        for position, value in enumerate((*block.phis, *block.values)):
            self.value = value
            require(0 <= value.site < len(self.kernel.sites), "the site does not exist")
            if value.operation is op.PHI:
                self._check_phi(value, sources)
                continue
            check_instruction(value, self.kernel.wave_size)
            for arg in value.args:
                self._check_use(arg, block, position)
        self.value = None
        if block.condition is not None:
            self._check_use(block.condition, block)

    def _check_products(self, block: Block) -> None:
        latest = None
        for value in (*block.phis, *block.values):
            self.value = value
            if value.operation is op.PART:
                require(value.args[0] is latest, "a part must be of the block's latest product")
            else:
                require(all(arg.operation is not op.PRODUCT for arg in value.args), "only parts may use a product")
            if value.operation is op.PRODUCT:
                require(self.kernel.form == "wave", "a product needs the wave form")
                latest = value
        self.value = None

    def _check_phi(self, phi: Value, sources: list[Block]) -> None:
        require(isinstance(phi.attribute, list) and len(phi.attribute) == len(phi.args), "an operand for each block")
        edges = [(block, arg) for block, arg in zip(phi.attribute, phi.args, strict=True) if block in self.spans]
        require(len(edges) == len(sources) and dict(edges).keys() == set(sources), "a block for each predecessor")
        for block, arg in edges:
            require(arg.bits == phi.bits, "the operands must be as wide as the phi")
            require(arg.uniform or not phi.uniform, "the phi is marked uniform, but an operand is not")
            self._check_use(arg, block)

    def _check_use(self, value: Value, block: Block, position: int | None = None) -> None:
        """With no position, the use is at the block's end."""
        require(value.bits in WIDTHS, "an operand has no result, or an unknown width")
        if value.operation is op.CONSTANT:
            require(0 <= value.attribute < 1 << value.bits, "a constant does not fit its width")
        elif value.operation is not op.UNDEFINED:
            require(value in self.homes, "an operand is defined nowhere")
            home, defined = self.homes[value]
            earlier = position is None or defined < position
            dominates = earlier if home is block else self.spans[block].start in self.spans[home]
            require(dominates, "an operand's definition does not dominate this use")


def _dominance_spans(order: list[Block], sources: dict[Block, list[Block]]) -> dict[Block, range]:
    """Number the dominator tree so that a block's span holds the start of each block that it dominates."""
    rank = {block: index for index, block in enumerate(order)}
    parents = {0: 0}
    changed = True
    while changed:
        changed = False
        for index in range(1, len(order)):
            parent, *others = sorted((rank[s] for s in sources[order[index]] if rank[s] in parents), reverse=True)
            for other in others:
                while parent != other:
                    parent, other = (parents[parent], other) if parent > other else (parent, parents[other])
            changed |= parents.get(index) != parent
            parents[index] = parent
    sizes = [1] * len(order)
    for index in range(len(order) - 1, 0, -1):
        sizes[parents[index]] += sizes[index]
    starts, free = [0], [1]
    for index in range(1, len(order)):
        starts.append(free[parents[index]])
        free.append(starts[index] + 1)
        free[parents[index]] += sizes[index]
    return {block: range(start, start + size) for block, start, size in zip(order, starts, sizes, strict=True)}
