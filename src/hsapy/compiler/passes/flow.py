"""The shape of a kernel's control flow: order, loops and dominators."""

from collections.abc import Container, Iterator

from hsapy.compiler.ir import Block, Kernel
from hsapy.compiler.jobs import CompileError

DEPTH_LIMIT = 1024  # Finding the loops takes time in proportion to their depth.


class Loop:
    """A cycle. Its blocks, those of inner loops included, are numbered from its header's up to `end`."""

    def __init__(self, header: Block, parent: Loop | None) -> None:
        self.header = header
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 1
        self.end = 0
        if self.depth > DEPTH_LIMIT:
            raise CompileError(f"the kernel's loops are nested more than {DEPTH_LIMIT} deep")


class Flow:
    """Orders the reachable blocks so that only edges to a loop's header go backward, and drops the others."""

    def __init__(self, kernel: Kernel) -> None:
        reached = _reverse_postorder(kernel.blocks[0], None)
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in reached}
        for block in reached:
            for target in block.targets:
                self.predecessors[target].append(block)
        self.blocks: list[Block] = []
        self.loops: list[Loop] = []  # In the order of their headers.
        self.loop_of: dict[Block, Loop | None] = {}
        self._nest(reached)
        self.number = {block: number for number, block in enumerate(self.blocks)}
        self._dominators: dict[Block, Block] = {}
        self._subtree: dict[Block, range] = {}
        kernel.blocks = list(self.blocks)

    def _nest(self, reached: list[Block]) -> None:
        stack: list[tuple[Loop | None, Iterator[list[Block]]]] = [(None, self._components(reached))]
        while stack:
            loop, components = stack[-1]
            component = next(components, None)
            if component is None:
                stack.pop()
                if loop:
                    loop.end = len(self.blocks)
                continue
            first = component[0]
            if (loop and first is loop.header) or (len(component) == 1 and first not in first.targets):
                self.blocks.append(first)
                self.loop_of[first] = loop
            else:
                self.loops.append(Loop(first, loop))
                stack.append((self.loops[-1], self._components(_reverse_postorder(first, set(component)))))

    def _components(self, blocks: list[Block]) -> Iterator[list[Block]]:
        """Kosaraju's strong components in topological order, ignoring edges to the first block."""
        yield blocks[:1]
        left = set(blocks[1:])
        for root in blocks:
            if root in left:
                left.remove(root)
                component = [root]
                for member in component:
                    found = [block for block in self.predecessors[member] if block in left]
                    left.difference_update(found)
                    component += found
                yield component

    def members(self, loop: Loop) -> list[Block]:
        return self.blocks[self.number[loop.header] : loop.end]

    def contains(self, loop: Loop, block: Block) -> bool:
        return self.number[loop.header] <= self.number[block] < loop.end

    def entries(self, loop: Loop) -> list[Block]:
        """More than one makes the loop irreducible."""
        return [
            block
            for block in self.members(loop)
            if not all(self.contains(loop, predecessor) for predecessor in self.predecessors[block])
        ]

    def loops_left(self, source: Block, target: Block) -> Iterator[Loop]:
        """The loops that an edge leaves, inner first."""
        loop = self.loop_of[source]
        while loop and not self.contains(loop, target):
            yield loop
            loop = loop.parent

    def dominator(self, block: Block) -> Block:
        """The nearest one; the entry's is itself."""
        if not self._dominators:
            self._find_dominators()
        return self._dominators[block]

    def dominates(self, above: Block, below: Block) -> bool:
        if not self._dominators:
            self._find_dominators()
        return self._subtree[below].start in self._subtree[above]

    def _find_dominators(self) -> None:
        """Cooper, Harvey and Kennedy's iteration; then ranges that nest as the tree does."""
        entry, number, parent = self.blocks[0], self.number, self._dominators
        parent[entry] = entry
        changed = True
        while changed:
            changed = False
            for block in self.blocks[1:]:
                # The latest first, so that `common` climbs a long chain of them once.
                common, *others = (known for known in reversed(self.predecessors[block]) if known in parent)
                for other in others:
                    while other is not common:
                        if number[other] > number[common]:
                            other = parent[other]
                        else:
                            common = parent[common]
                changed |= parent.get(block) is not common
                parent[block] = common
        size = dict.fromkeys(self.blocks, 1)
        for block in reversed(self.blocks[1:]):
            size[parent[block]] += size[block]
        free = {entry: 0}
        for block in self.blocks:
            start = free[parent[block]]
            free[parent[block]] += size[block]
            free[block] = start + 1
            self._subtree[block] = range(start, start + size[block])


def _reverse_postorder(entry: Block, within: Container[Block] | None) -> list[Block]:
    order, seen = [], {entry}
    stack = [(entry, reversed(entry.targets))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen and (within is None or target in within):
                seen.add(target)
                stack.append((target, reversed(target.targets)))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def members_of(bits: int) -> Iterator[int]:
    """The numbers in a set that is kept as bits, rising."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
