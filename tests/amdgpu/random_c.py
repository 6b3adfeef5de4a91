"""Seeded C programs without undefined behaviour, whose results do not depend on the machine."""

import random

INTEGERS = ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64")
PRELUDE = """
typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16; typedef short i16;
typedef unsigned u32; typedef int i32; typedef unsigned long u64; typedef long i64;
#define CALLED __attribute__((noinline)) static
static const u32 table[8] = {3, 141, 59265, 358979323, 84, 6264, 33832795, 2884197169};
CALLED u64 float_bits(double x) { union { double d; u64 u; } v = {x}; return x == x ? v.u : 1; }
CALLED u32 descend(u32 n, u32 x) { return n ? (descend(n - 1, x * 3 + n) ^ x) * 5 + 1 : x; }
CALLED void stir(u32 *p, u32 x) { p[x % 8] += x; }
"""
ENTRIES = """
#ifdef __AMDGPU__
__attribute__((amdgpu_kernel)) void test(const u64 *in, u64 *out) {
    u32 i = __builtin_amdgcn_workitem_id_x();
    out[i] = run(in[i], in[__builtin_amdgcn_workgroup_id_x()]);
}
#else
void test(const u64 *in, u64 *out, int count) { for (int i = 0; i < count; i++) out[i] = run(in[i], in[0]); }
#endif
"""


class Writer:
    """Signed overflow wraps, given -fwrapv. The first argument of a function varies by lane, and the second not."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.callees = []
        self.loops = 0

    def integer(self, depth=2):
        pick, kind = self.chance.choice, self.chance.choice(INTEGERS)
        if depth == 0:
            return pick(
                [*(f"n{index}" for index in range(6)), "same", "same", str(self.chance.getrandbits(pick([3, 8, 31])))]
            )
        a, b, bits = self.integer(depth - 1), self.integer(depth - 1), 64 if "64" in kind else 32
        return pick(
            [
                *(f"(({kind}){a} {operator} ({kind}){b})" for operator in ("+", "-", "*", "&", "|", "^", "<", "==")),
                # Without the product, LLVM 19 can take a sign-extended unsigned numerator for a small one.
                f"(({kind})({a} * 0x9e3779b97f4a7c15) {pick('/%')} (({kind})({b} & 0x7f) + 1))",
                f"((u{bits}){a} << ({b} & {bits - 1}))",
                f"(({kind}){a} >> ({b} & {bits - 1}))",
                f"({a} & 4 ? ({kind}){b} : ({kind}){self.integer(0)})",
                f"__builtin_{pick(['popcountl', 'clzl', 'ctzl', 'bswap64'])}({a} | 64)",
                f"{pick(['table', 'own'])}[{a} & 7]",
                f"({self.real(depth - 1)} {pick(['<', '>=', '!='])} {self.real(0)})",
                f"(i32)__builtin_fmin(__builtin_fmax({self.real(depth - 1)}, -1e9), 1e9)",
            ]
        )

    def real(self, depth=2):
        pick, (kind, suffix) = self.chance.choice, self.chance.choice([("float", "f"), ("double", "")])
        if depth == 0:
            return pick(
                ["f", "d", f"({kind})({pick(INTEGERS)}){self.integer(0)}", f"{self.chance.uniform(-9, 9):.3f}{suffix}"]
            )
        a, b = self.real(depth - 1), self.real(depth - 1)
        return pick(
            [
                *(f"(({kind}){a} {operator} ({kind}){b})" for operator in "+-*/"),
                f"__builtin_fma{suffix}({a}, {b}, {self.real(0)})",
                f"__builtin_{pick(['floor', 'trunc', 'rint', 'fabs'])}{suffix}({a})",
                f"__builtin_sqrt{suffix}(__builtin_fabs{suffix}({a}))",
            ]
        )

    def statement(self, depth):
        pick, target = self.chance.choice, f"n{self.chance.randrange(6)}"
        form = pick(["integer"] * 3 + ["real", "real", "array", "call"] + ["if", "loop", "switch"] * (depth > 0))
        if form == "integer":
            return f"{target} {pick(['=', '+=', '^='])} {self.integer()};"
        if form == "real":
            return f"{pick('fd')} = {self.real()};"
        if form == "array":
            return pick([f"own[{self.integer(1)} & 7] = {self.integer(1)};", f"stir(own, {self.integer(1)});"])
        if form == "call":
            calls = [f"descend({self.integer(0)} & 3, {target})", *(f"{name}({target}, same)" for name in self.callees)]
            calls += (
                [f"(n1 & 1 ? {self.callees[0]} : {self.callees[1]})({target}, same)"] if len(self.callees) > 1 else []
            )
            return f"{target} += {pick(calls)};"
        first, second = self.block(depth - 1), self.block(depth - 1)
        if form == "if":
            return f"if ({self.integer(1)} & 1) {first} else {second}"
        if form == "switch":
            return f"switch ({self.integer(1)} & 3) {{ case 0: {first} case 1: {second} break; default: {target}++; }}"
        self.loops += 1
        counter, leave = f"i{self.loops}", pick(["break", "continue", "return n0"])
        head = f"for (u32 {counter} = {self.integer(0)} & 3; {counter} < 4; {counter}++)"
        return f"{head} {{ {first} if ({self.integer(1)} % 7 == 0) {leave}; {second} }}"

    def block(self, depth, count=2):
        return "{ " + "\n".join(self.statement(depth) for _ in range(count)) + " }"

    def function(self, name, depth, count):
        numbers = "".join(f"{self.chance.choice(INTEGERS)} n{index} = x >> {7 * index}; " for index in range(6))
        total = " ^ ".join(f"(u64)n{index} * {2 * index + 3}" for index in range(6))
        text = f"""CALLED u64 {name}(u64 x, u64 same) {{
            {numbers} float f = (i16)x / 16.0f; double d = (i32)x; u32 own[8] = {{x, 1, same, 3, x >> 9, 5, 6, 7}};
            {self.block(depth, count)}
            return ({total}) + float_bits(f) * 3 + float_bits(d) + own[x & 7];
        }}"""
        self.callees.append(name)
        return text


def program(seed):
    writer = Writer(seed)
    functions = [writer.function("first", 1, 2), writer.function("second", 0, 3), writer.function("run", 2, 6)]
    return PRELUDE + "\n".join(functions) + ENTRIES
