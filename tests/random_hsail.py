"""Random HSAIL programs with divergent loops, calls, recursion and barriers.

Each statement is made as a pair: its text, and a Python generator function that does the same for one work-item.
A generator yields the value that it hands to its neighbour at a barrier.
"""

import operator
import random

GROUP = 40
REGISTERS = 4
FUNCTIONS = 4
OPERATIONS = {"add_u32": operator.add, "sub_u32": operator.sub, "mul_u32": operator.mul, "xor_b32": operator.xor}


class Return(Exception):
    pass


class Generator:
    """A function takes a value in $s0 and its remaining depth in $s9, and gives $s1.

    Even-numbered functions hold barriers, so they are called only where the whole group is together.
    """

    def __init__(self, seed, recursive):
        self.random = random.Random(seed)
        self.labels = 0
        self.recursive = recursive
        self.bodies = []
        for self.current in range(FUNCTIONS):
            self.bodies.append(self.block(2, together=self.current % 2 == 0))

    def text(self):
        """Defines &f0 and what it needs."""
        header = "function &f{}(arg_u32 %result)(arg_u32 %value, arg_u32 %depth)"
        start = "ld_arg_u32 $s0, [%value]; ld_arg_u32 $s9, [%depth];"
        start += "".join(f"add_u32 $s{n}, $s0, {n};" for n in range(1, REGISTERS))
        lines = [f"group_u32 &ring[{GROUP}];", *(f"decl {header.format(n)};" for n in range(FUNCTIONS))]
        for number, (text, _) in enumerate(self.bodies):
            lines.append(f"{header.format(number)} {{ {start}\n{text} @end: st_arg_u32 $s1, [%result]; ret; }};")
        return "\n".join(lines)

    def expected(self, values, depth):
        """What &f0 gives to each work-item of a group."""
        items, received = [self.invoke(0, value, depth) for value in values], [None] * GROUP
        while True:
            sent, finished = [], []
            for item, value in zip(items, received, strict=True):
                try:
                    sent.append(item.send(value))
                except StopIteration as stop:
                    finished.append(stop.value)
            if finished:
                return finished
            received = sent[1:] + sent[:1]

    def invoke(self, number, value, depth):
        registers = {n: (value + n) % 2**32 for n in range(REGISTERS)} | {"depth": depth}
        try:  # noqa: SIM105
            yield from self.bodies[number][1](registers)
        except Return:
            pass
        return registers[1]

    def block(self, nesting, together):
        kinds = [self.arithmetic, self.arithmetic, self.call, self.exchange if together else self.early_return]
        kinds += [self.choice, self.loop] if nesting else []
        parts = [self.random.choice(kinds)(nesting, together) for _ in range(self.random.randint(2, 4))]

        def run(registers):
            for _, part in parts:
                yield from part(registers)

        return "\n".join(text for text, _ in parts), run

    def register(self):
        return self.random.randrange(REGISTERS)

    def label(self):
        self.labels += 1
        return f"@l{self.labels}"

    def condition(self, label):
        """Branches if a bit of a register is set."""
        source, bit = self.register(), 1 << self.random.randrange(3)
        text = f"and_b32 $s8, $s{source}, {bit}; cvt_b1_u32 $c0, $s8; cbr_b1 $c0, {label};"
        return text, lambda registers: registers[source] & bit

    def arithmetic(self, nesting, together):
        name, extra = self.random.choice(list(OPERATIONS)), self.random.randrange(99)
        target, first, second = self.register(), self.register(), self.register()

        def run(registers):
            registers[target] = (OPERATIONS[name](registers[first], registers[second]) + extra) % 2**32
            yield from ()

        return f"{name} $s{target}, $s{first}, $s{second}; add_u32 $s{target}, $s{target}, {extra};", run

    def choice(self, nesting, together):
        taken, after = self.label(), self.label()
        (test, holds), (yes, run_yes), (no, run_no) = (
            self.condition(taken),
            *(self.block(nesting - 1, False) for _ in "yn"),
        )
        return f"{test} {no} br {after}; {taken}: {yes} {after}:", lambda r: (run_yes if holds(r) else run_no)(r)

    def loop(self, nesting, together):
        """Some lanes enter at the test and others at the body, so the flow is irreducible."""
        top, test, source, counter = self.label(), self.label(), self.register(), f"$s{10 + nesting}"
        (enter, skips), (body, run_body) = self.condition(test), self.block(nesting - 1, False)

        def run(registers):
            for _ in range((registers[source] & 1) + (not skips(registers))):
                yield from run_body(registers)

        again = f"sub_u32 {counter}, {counter}, 1; cmp_ge_b1_s32 $c0, {counter}, 0; cbr_b1 $c0, {top};"
        return f"and_b32 {counter}, $s{source}, 1; {enter} {top}: {body} {test}: {again}", run

    def early_return(self, nesting, together):
        if self.current % 2 == 0:
            return self.arithmetic(nesting, together)
        text, holds = self.condition("@end")

        def run(registers):
            if holds(registers):
                raise Return
            yield from ()

        return text, run

    def call(self, nesting, together):
        allowed = [n for n in range(0 if self.recursive else self.current + 1, FUNCTIONS) if together or n % 2]
        if not allowed:
            return self.arithmetic(nesting, together)
        callees = [self.random.choice(allowed)]
        target, source, after = self.register(), self.register(), self.label()
        instruction = f"call &f{callees[0]} (%r)(%v, %d)"
        if callees[0] % 2:
            callees.append(self.random.choice([n for n in allowed if n % 2]))
            instruction = f"scall_u32 $s7 (%r)(%v, %d) [&f{callees[0]}, &f{callees[1]}]"

        def run(registers):
            if registers["depth"]:
                callee = callees[registers[target] % len(callees)]
                registers[target] = yield from self.invoke(callee, registers[source], registers["depth"] - 1)

        text = f"""cmp_eq_b1_u32 $c0, $s9, 0; cbr_b1 $c0, {after}; sub_u32 $s8, $s9, 1; and_b32 $s7, $s{target}, 1;
            {{ arg_u32 %r; arg_u32 %v; arg_u32 %d; st_arg_u32 $s{source}, [%v]; st_arg_u32 $s8, [%d];
            {instruction}; ld_arg_u32 $s{target}, [%r]; }} {after}:"""
        return text, run

    def exchange(self, nesting, together):
        target, source = self.register(), self.register()

        def run(registers):
            registers[target] = yield registers[source]

        text = f"""workitemid_u32 $s8, 0; shl_u32 $s8, $s8, 2; st_group_u32 $s{source}, [&ring][$s8]; barrier;
            add_u32 $s8, $s8, 4; rem_u32 $s8, $s8, {4 * GROUP}; ld_group_u32 $s{target}, [&ring][$s8]; barrier;"""
        return text, run
