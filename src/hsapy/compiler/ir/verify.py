"""Checks that a kernel is well formed. In the blocks that can be reached:

1. A block has no target, one, or two different ones, and a one-bit condition exactly when it has two. Targets
   belong to the kernel, and the entry is none. In the wave form, conditions are uniform.
2. A value stands in one place. Phis, and nothing else, stand among the phis; constants stand nowhere.
3. A definition dominates its uses. A phi has one operand for each predecessor, used at the end of that block.
4. Operands, results and attributes are what the operation takes, and sites exist.
5. A value is marked uniform only if it is sure to be, and a uniform variable takes only uniform values.
6. Only parts use a product, and they stand after it in its block, before any other product.
"""

from collections.abc import Sequence
from typing import get_args

from hsapy.abi.launch import Launch, Service, Trap
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.ir.matrices import PRODUCTS
from hsapy.compiler.ir.model import Access, Atomic, Block, Kernel, Space, Value, Variable
from hsapy.compiler.ir.order import postorder, predecessors
from hsapy.compiler.jobs import CompileError

WIDTHS = (1, *ar.INTEGERS)
MOST_SYMBOLS = 1 << 24
Signature = tuple[Sequence[int], int]  # The widths of the operands, and of the result.


class InvalidKernel(CompileError):
    """The IR breaks one of its rules."""


class _Broken(Exception):
    """A rule, to which `verify` adds the place."""


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise _Broken(rule)


def verify(kernel: Kernel, after: str = "") -> None:
    """`after` names the pass to blame."""
    verifier = _Verifier(kernel)
    try:
        verifier.run()
    except _Broken as broken:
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
        _require(kernel.wave_size in (32, 64), "the wave size must be 32 or 64")
        _require(kernel.form in ("lane", "wave"), "the form must be lane or wave")
        _require(kernel.blocks and kernel.sites, "there must be a block and a site")
        order = postorder(kernel.blocks[0])[::-1]
        listed = set(kernel.blocks)
        _require(len(listed) == len(kernel.blocks), "a block is listed twice")
        for block in order:
            self.block = block
            self._check_exit(block, listed)
            for position, value in enumerate((*block.phis, *block.values)):
                self.value = value
                _require(value not in self.homes, "the value stands in two places")
                _require((value.operation is op.PHI) == (position < len(block.phis)), "phis come first")
                self.homes[value] = block, position
            self.value = None
        sources = predecessors(order)
        self.spans = _dominance_spans(order, sources)
        for self.block in order:
            self._check_values(self.block, sources[self.block])
            self._check_products(self.block)

    def _check_exit(self, block: Block, listed: set[Block]) -> None:
        targets, condition = block.targets, block.condition
        _require(listed.issuperset(targets), "a target is not among the kernel's blocks")
        _require(self.kernel.blocks[0] not in targets, "the entry is a target")
        _require(len(set(targets)) == len(targets) <= 2, "there can be at most two targets, which differ")
        _require((condition is not None) == (len(targets) == 2), "a condition goes with two targets")
        _require(0 <= block.site < len(self.kernel.sites), "the branch's site does not exist")
        if condition is not None:
            _require(condition.bits == 1, "the condition must have one bit")
            _require(condition.uniform or self.kernel.form == "lane", "the condition must be uniform")

    def _check_values(self, block: Block, sources: list[Block]) -> None:
        for position, value in enumerate((*block.phis, *block.values)):
            self.value = value
            _require(0 <= value.site < len(self.kernel.sites), "the site does not exist")
            if value.operation is op.PHI:
                self._check_phi(value, sources)
                continue
            _check_instruction(value, self.kernel.wave_size)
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
                _require(value.args[0] is latest, "a part must be of the block's latest product")
            else:
                _require(all(arg.operation is not op.PRODUCT for arg in value.args), "only parts may use a product")
            if value.operation is op.PRODUCT:
                _require(self.kernel.form == "wave", "a product needs the wave form")
                latest = value
        self.value = None

    def _check_phi(self, phi: Value, sources: list[Block]) -> None:
        _require(isinstance(phi.attribute, list) and len(phi.attribute) == len(phi.args), "an operand for each block")
        edges = [(block, arg) for block, arg in zip(phi.attribute, phi.args, strict=True) if block in self.spans]
        _require(len(edges) == len(sources) and dict(edges).keys() == set(sources), "a block for each predecessor")
        for block, arg in edges:
            _require(arg.bits == phi.bits, "the operands must be as wide as the phi")
            _require(arg.uniform or not phi.uniform, "the phi is marked uniform, but an operand is not")
            self._check_use(arg, block)

    def _check_use(self, value: Value, block: Block, position: int | None = None) -> None:
        """With no position, the use is at the block's end."""
        _require(value.bits in WIDTHS, "an operand has no result, or an unknown width")
        if value.operation is op.CONSTANT:
            _require(0 <= value.attribute < 1 << value.bits, "a constant does not fit its width")
        elif value.operation is not op.UNDEFINED:
            _require(value in self.homes, "an operand is defined nowhere")
            home, defined = self.homes[value]
            earlier = position is None or defined < position
            dominates = earlier if home is block else self.spans[block].start in self.spans[home]
            _require(dominates, "an operand's definition does not dominate this use")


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


def _check_instruction(value: Value, wave_size: int) -> None:
    operation = value.operation
    _require(operation not in (op.CONSTANT, op.UNDEFINED), "a constant belongs to no block")
    _require(operation.kind != "tile", f"{operation.name} is a back end's own")
    _require(operation.arity in (len(value.args), -1), f"{operation.name} takes {operation.arity} operands")
    operands, result = _signature(value, wave_size)
    _require([arg.bits for arg in value.args] == list(operands), f"the operands must have {list(operands)} bits")
    _require(value.bits == result, f"the result must have {result} bits")
    if operation is op.SET:
        _require(value.args[0].uniform or not value.attribute.uniform, "a uniform variable takes a varying value")
    elif value.uniform and value.bits:
        sure = value.attribute.uniform if operation is op.GET else is_uniform(value)
        _require(sure, "the value is marked uniform, but may vary")
    for index in {op.LANE_BIT: (0,), op.READ_LANE: (1,), op.WRITE_LANE: (1, 2)}.get(operation, ()):
        _require(value.args[index].uniform, f"operand {index + 1} must be uniform")


def _signature(value: Value, wave_size: int) -> Signature:
    """Checks the attribute too."""
    operation, attribute, bits = value.operation, value.attribute, value.bits
    match operation:
        case op.GET | op.SET:
            _require(isinstance(attribute, Variable) and attribute.bits in WIDTHS, "the attribute must be a variable")
            return ((), attribute.bits) if operation is op.GET else ((attribute.bits,), 0)
        case op.LOAD | op.STORE | op.ATOMIC | op.COMPARE_SWAP:
            return _memory_signature(value)
        case op.PRODUCT:
            _require(attribute in PRODUCTS.values() and attribute.lanes == wave_size, "there is no such product")
            return (attribute.bits,) * (2 * attribute.factors + attribute.totals), attribute.bits
        case op.PART:
            whole = value.args[0]
            _require(whole.operation is op.PRODUCT and whole.attribute in PRODUCTS.values(), "it takes a product")
            _require(attribute in range(whole.attribute.totals), "the product has no such part")
            return (whole.bits,), whole.bits
        case op.LAUNCH:
            return (), _launch_width(attribute)
        case op.SYMBOL:
            _require(isinstance(attribute, int) and 0 <= attribute < MOST_SYMBOLS, "the index is out of range")
            return (), 64
        case op.GROUP_ID | op.LOCAL_ID:
            _require(attribute in (0, 1, 2), "the dimension must be 0, 1 or 2")
            return (), 32
        case op.FENCE:
            _require(attribute in ("wave", "group", "agent", "system"), "the scope is unknown")
            return (), 0
        case op.PAUSE:
            return (), 0
        case op.TRAP | op.SERVICE:
            _require(isinstance(attribute, Trap if operation is op.TRAP else Service), "the kind is unknown")
            return (64, 64, 1), 0 if operation is op.TRAP else 64
    _require(attribute is None, f"{operation.name} takes no attribute")
    if operation.kind == "pure":
        width = value.args[-1].bits
        _require((width, bits) in operation.widths, f"there is no {operation.name} from {width} to {bits} bits")
        return ((1, width, width) if operation is ar.SELECT else (width,) * operation.arity), bits
    return {
        op.WAVE_ID: ((), 32),
        op.LANE_ID: ((), 32),
        op.UNIT: ((), 32),
        op.ACTIVE: ((), 1),
        op.BALLOT: ((1,), wave_size),
        op.LANE_BIT: ((wave_size,), 1),
        op.ANY: ((1,), 1),
        op.OCCUPIED: ((1,), 1),
        op.FIRST_LANE: ((bits, 1), bits),
        op.READ_LANE: ((bits, 32), bits),
        op.WRITE_LANE: ((bits, 32, bits), bits),
        op.PERMUTE: ((bits, 32), bits),
        op.BARRIER: ((), 0),
    }[operation]


def _launch_width(attribute: object) -> int:
    for name, kind, *_ in Launch._fields_:
        count = getattr(kind, "_length_", 1)
        if attribute in [(name, index) for index in range(count)]:
            return 8 * int(getattr(Launch, name).size) // count
    raise _Broken("Launch has no such field")


def _memory_signature(value: Value) -> Signature:
    operation, access = value.operation, value.attribute
    _require(isinstance(access, Access) and access.space in get_args(Space), "the attribute must be an access")
    _require(operation is op.LOAD or access.space != "constant", "constant memory is only read")
    _require(access.atomic in (get_args(Atomic) if operation is op.ATOMIC else (None,)), "the atomic kind is wrong")
    bits = value.args[1].bits if operation is op.STORE else value.bits
    widths: tuple[int, ...] = ar.INTEGERS
    if operation in (op.ATOMIC, op.COMPARE_SWAP):
        _require(access.coherent and access.space != "private", "an atomic is coherent, and not private")
        widths = (32,) if access.atomic in ("fadd2", "bfadd2") else (32, 64)
    _require(bits in widths, f"the width must be one of {widths}")
    address = 64 if access.space in ("global", "constant") else 32
    return (address, *[bits] * (operation.arity - 2), 1), 0 if operation is op.STORE else bits
