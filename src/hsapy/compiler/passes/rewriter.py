"""Rebuilds a promoted wave-form kernel value by value, applying rules, sharing equal values and emptying loops."""

from collections.abc import Callable, Iterable
from typing import Any

from hsapy.compiler.ir import Block, Builder, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.editing import incoming, new_phi, remove_dead, substitute
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.halves import Halves
from hsapy.compiler.passes.tidy import tidy

# Given a value that is about to be made, a rule builds an equal one, or declines with None.
Rule = Callable[["Rewriter", Value], Value | None]

_DEEPEST = 24  # Rules build with rules; this bounds the recursion.


class Rules(dict[Operation, list[Rule]]):
    def __init__(self, *parts: dict[Operation, list[Rule]]) -> None:
        for part in parts:
            for operation, rules in part.items():
                self.setdefault(operation, []).extend(rules)

    def on(self, *operations: Operation) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            for operation in operations:
                self.setdefault(operation, []).append(rule)
            return rule

        return register


def is_argument_load(value: Value) -> bool:
    """Such a load gives the same at any time, and is safe in any lane."""
    if value.operation is not op.LOAD or value.attribute.space != "constant":
        return False
    address = value.args[0]
    if address.operation is ar.ADD and address.args[1].operation is op.CONSTANT:
        address = address.args[0]
    return address.operation is op.LAUNCH


def _implied(flag: Value, truth: bool, depth: int = 3) -> dict[Value, bool]:
    """What the parts of a uniform flag must be."""
    known = {flag: truth}
    if depth and flag.operation is (ar.AND if truth else ar.OR):
        for part in flag.args:
            known |= _implied(part, truth, depth - 1)
    elif depth and flag.operation is ar.XOR and flag.args[1].operation is op.CONSTANT:
        known |= _implied(flag.args[0], truth != bool(flag.args[1].attribute), depth - 1)
    return known


class Rewriter(Builder):
    def __init__(self, kernel: Kernel, rules: Rules, group_size: tuple[int, int, int] | None) -> None:
        super().__init__(kernel)
        self.rules = rules
        self.facts = Facts(kernel.wave_size, group_size)
        self.halves = Halves()
        self.flow = Flow(kernel)
        self.home = {phi: block for block in kernel.blocks for phi in block.phis}
        self._rank = {phi: rank for rank, phi in enumerate(self.home)}
        self._reducible = {loop for loop in self.flow.loops if len(self.flow.entries(loop)) == 1}
        self._new: dict[Value, Value] = {}
        self._available: dict[object, list[tuple[Block, Value]]] = {}
        self._derived_phis: dict[object, Value] = {}
        self._unfilled: list[tuple[Value, tuple[Value, ...], Callable[..., Value]]] = []
        self._late: dict[Value, Value] = {}
        self._depth = 0

    def run(self) -> None:
        original = {block: list(block.phis) for block in self.flow.blocks}
        for block in self.flow.blocks:
            self.block = block
            self._note_condition(block)
            for phi in original[block]:
                self._enter(phi)
            values, block.values = block.values, []
            for value in values:
                self.site = value.site
                self._new[value] = self.emit(value.operation, value.bits, self._read_all(value.args), value.attribute)
            if block.condition:
                self._branch(block, self.read(block.condition))
        for block, phis in original.items():
            for phi in phis:
                phi.args = tuple(
                    [self._on_edge(arg, source, block) for source, arg in zip(phi.attribute, phi.args, strict=True)]
                )
        self._fill_phis()
        substitute(self.kernel, self._late)
        remove_dead(self.kernel)
        tidy(self.kernel)

    def _renamed(self, value: Value) -> Value:
        if value.operation is op.CONSTANT:
            return self.constant(value.bits, value.attribute)
        return self.undefined(value.bits) if value.operation is op.UNDEFINED else self._new.get(value, value)

    def _on_edge(self, value: Value, source: Block, target: Block) -> Value:
        self.block = source
        value = self.read(value)
        known = _implied(source.condition, source.targets[0] is target) if source.condition else {}
        match value:
            case Value(ar.SELECT, (condition, a, b)) if condition in known:
                return a if known[condition] else b
            case Value(ar.AND | ar.OR as logic, (a, b)) if value not in known:
                neutral = logic is ar.AND
                return a if known.get(b) is neutral else b if known.get(a) is neutral else value
        return self.constant(1, known[value]) if value in known else value

    def read(self, value: Value) -> Value:
        """What stands for a value of the kernel as it was, such as a phi's operand."""
        value = self._renamed(value)
        return self.truth(value) if value.bits == 1 else value

    def _read_all(self, values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple([self.read(value) for value in values])

    def truth(self, condition: Value) -> Value:
        """A constant, if a branch or trap that leads here has decided the condition."""
        return self._look_up(condition) or condition

    def has_lanes(self, mask: Value) -> bool:
        """Whether a branch that leads here has shown it."""
        test = self._look_up((op.OCCUPIED, 1, (mask,), None))
        return mask.operation is op.ACTIVE or (test is not None and self.truth(test) is self.true)

    def _note_condition(self, block: Block) -> None:
        source, *others = self.flow.predecessors[block] or [block]
        if not others and source is not block and source.condition:
            self._available.setdefault(source.condition, []).append(
                (block, self.constant(1, source.targets[0] is block))
            )

    def _enter(self, phi: Value) -> None:
        here = self.flow.number[self.block]
        if all(self.flow.number[source] < here for source in phi.attribute):
            phi.args = tuple([self._renamed(arg) for arg in phi.args])
            if len(set(phi.args)) == 1:
                self._new[phi] = self._late[phi] = phi.args[0]
            self.facts.learn(phi)

    def _branch(self, block: Block, condition: Value) -> None:
        if condition.operation is ar.XOR and condition.args[1] is self.true:
            condition = condition.args[0]
            block.targets.reverse()
        block.condition = condition

    def pure(self, operation: Operation, bits: int, args: tuple[Value, ...]) -> Value:
        return self.emit(operation, bits, args)

    def emit(self, operation: Operation, bits: int, args: tuple[Value, ...] = (), attribute: Any = None) -> Value:
        if operation.kind == "pure":
            if all(arg.operation is op.CONSTANT for arg in args):
                return self.constant(bits, operation.evaluate(args[-1].bits, bits, *[arg.attribute for arg in args]))
            if operation.commutative and self._order(args[0]) > self._order(args[1]):
                args = args[::-1]
        key = (operation, bits, args, attribute)
        if found := self._look_up(key):
            return self.truth(found) if bits == 1 else found
        value = Value(operation, bits, args, attribute, False, self.site)
        value.uniform = is_uniform(value)
        repeatable = operation.kind in ("pure", "fixed", "wave") or is_argument_load(value)
        result, block = self._apply_rules(value), self.block
        if result is None:
            result = value
            block = self._outermost_place(args) if repeatable else block
            self._place(value, block)
        if result.operation is op.TRAP and args[-1].operation is not op.CONSTANT:  # If we go on, no lane was in it.
            self._available.setdefault(args[-1], []).append((block, self.false))
        if repeatable or (operation is op.LOAD and attribute.space == "constant"):
            self._available.setdefault(key, []).append((block, result))
        return result

    def _order(self, value: Value) -> tuple[bool, bool, int]:
        """Of two operands that commute, a constant comes second, or else a uniform one."""
        return value.operation is op.CONSTANT, value.uniform, self._rank.get(value, 0)

    def _look_up(self, key: object) -> Value | None:
        for block, value in self._available.get(key, ())[-4:]:
            if block is self.block or self.flow.dominates(block, self.block):
                return value
        return None

    def _apply_rules(self, value: Value) -> Value | None:
        result = None
        if self._depth < _DEEPEST:
            self._depth += 1
            for rule in self.rules.get(value.operation, ()):
                if result := rule(self, value):
                    break
            self._depth -= 1
        return result

    def _outermost_place(self, args: tuple[Value, ...]) -> Block:
        flow, block = self.flow, self.block
        while (loop := flow.loop_of[block]) and loop in self._reducible:
            if any(arg in self.home and flow.contains(loop, self.home[arg]) for arg in args):
                break
            block = flow.dominator(loop.header)
        return block

    def _place(self, value: Value, block: Block) -> None:
        block.values.append(value)
        self.home[value] = block
        self._rank[value] = len(self._rank)
        self.facts.learn(value)
        self.halves.learn(value)

    def through_phis(
        self, key: object, phis: tuple[Value, ...], bits: int, uniform: bool, build: Callable[..., Value]
    ) -> Value:
        """A phi of what `build` makes of the phis' operands, on each edge. The phis are in one block."""
        if (key, phis) not in self._derived_phis:
            block = self.home[phis[0]]
            phi = self._derived_phis[key, phis] = new_phi(block, bits, phis[0].attribute, uniform)
            self.home[phi] = block
            self._rank[phi] = len(self._rank)
            self._unfilled.append((phi, phis, build))
        return self._derived_phis[key, phis]

    def replace_later(self, phi: Value, build: Callable[[], Value]) -> None:
        """When the sweep ends, replace a phi by what `build` makes of other phis of its block."""
        block = self.home[phi]
        if phi not in self._late:
            value = build()
            block.values.insert(0, value)
            self._late[phi] = value

    def _fill_phis(self) -> None:
        for phi, originals, build in self._unfilled:  # Building may add to the list.
            args = []
            for source in phi.attribute:
                self.block = source
                args.append(build(*[incoming(original, source) for original in originals]))
            phi.args = tuple(args)
