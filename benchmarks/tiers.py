"""A new AMD kernel's first result, the quick tier's rate, and what optimising in the background holds up.

python -m benchmarks.tiers
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hsapy
from hsapy.api.opencl import compile_opencl

STATE, ITEMS, STARTS = 12, 256, 3
STEPS = (
    "{a} += {b} * {n}u",
    "{a} ^= {b} >> {shift}",
    "{a} = {a} < {b} ? {c} + {n}u : {a} - {b}",
    "{a} += table[{b} & 255]",
    "{a} ^= (uint)((float)({b} & 1023) * 0.75f)",
)
ON_THE_HOST = {  # The same steps, for NumPy.
    STEPS[2]: "{a} = np.where({a} < {b}, {c} + np.uint32({n}), {a} - {b})",
    STEPS[4]: "{a} ^= ({b} & 1023) * 3 // 4",
}
TABLE = np.random.default_rng(0).integers(0, 2**32, 256, "u4")


def steps(count):
    chance = random.Random(count)
    for _ in range(count):
        a, b, c = (f"s{index}" for index in chance.sample(range(STATE), 3))
        yield (
            chance.choice(STEPS),
            {"a": a, "b": b, "c": c, "n": chance.randrange(2**20), "shift": chance.randint(1, 9)},
        )


def build(folder, count, level="-O3"):
    """Gives the file, and how many instructions it holds. All but a few are in the loop, which has no branch."""
    names = [f"s{index}" for index in range(STATE)]
    source, path = Path(folder, "mix.cl"), Path(folder, f"mix{count}{level}.hsaco")
    source.write_text(f"""
        kernel void mix(global uint *out, global const uint *table, int rounds) {{
          uint i = get_global_id(0), {", ".join(f"{name} = i * {index + 3}" for index, name in enumerate(names))};
          #pragma nounroll
          while (rounds--) {{ {"; ".join(step.format(**parts) for step, parts in steps(count))}; }}
          out[i] = {" ^ ".join(names)};
        }}""")
    path.write_bytes(compile_opencl(str(source), "gfx1100", [level]))
    listing = subprocess.check_output(["llvm-objdump-19", "-d", path], text=True)
    return path, sum(line.startswith("\t") and "s_code_end" not in line for line in listing.splitlines())


def expected(count, rounds):
    state = {f"s{index}": np.arange(ITEMS, dtype="u4") * (index + 3) for index in range(STATE)}
    program = "\n".join(ON_THE_HOST.get(step, step.replace("}u", "}")).format(**parts) for step, parts in steps(count))
    exec(f"for _ in range({rounds}):\n " + program.replace("\n", "\n "), {"np": np, "table": TABLE}, state)
    return np.bitwise_xor.reduce([state[f"s{index}"] for index in range(STATE)])


def launch_repeatedly(path, count, rounds, seconds):
    """In a process of its own. Prints the time to the first result, that of each later launch, and the clock."""
    out, wanted, times = np.zeros(ITEMS, "u4"), expected(count, rounds), []
    hsapy.agent()
    start = latest = time.monotonic()
    kernel = hsapy.load(path)["mix"]
    while not times or latest - start < times[0] + seconds:
        kernel(out, TABLE, np.int32(rounds), grid=ITEMS, group=64)
        times.append(time.monotonic() - latest)
        assert np.array_equal(out, wanted)
        latest = time.monotonic()
    print(json.dumps([times[0], times[1:], latest]))


def on_a_cold_cache(path, count, rounds=1, seconds=0, **settings):
    """Gives the first time, the later ones, and how long the process and its helpers took to end."""
    script = f"from benchmarks.tiers import launch_repeatedly as run; run{str(path), count, rounds, seconds}"
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | settings | {"HSAPY_CACHE_DIR": cache}
        said = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        ended = time.monotonic()
    if said.returncode:
        sys.exit(said.stderr)
    first, later, finished = json.loads(said.stdout)
    return first, later, ended - finished


def show(what, figure, unit):
    print(f"{what:64}{figure:10.1f} {unit}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for count in (1400, 14_000):
            path, instructions = build(folder, count)
            first = min(on_a_cold_cache(path, count)[0] for _ in range(STARTS))
            show(f"first result of {instructions:,} instructions, cold", first * 1e3, "ms")

        count, rounds = 300, 200
        path, instructions = build(folder, count)
        _, later, _ = on_a_cold_cache(path, count, rounds, 1, HSAPY_TIER="quick", HSAPY_THREADS="1")
        show("quick tier, one thread", instructions * rounds * ITEMS / 32 / min(later) / 1e6, "M wave-instructions/s")

        count, rounds = 1000, 50
        path, instructions = build(folder, count, "-O0")
        for tier in ("quick", "auto"):
            _, later, ending = on_a_cold_cache(path, count, rounds, 8, HSAPY_TIER=tier)
            print(f"{instructions:,} instructions from -O0, launched for 8 s with HSAPY_TIER={tier}")
            show("  the median launch", np.median(later) * 1e3, "ms")
            show("  the longest", max(later) * 1e3, "ms")
            show("  the last", later[-1] * 1e3, "ms")
            show("  the end of the process", ending * 1e3, "ms")


if __name__ == "__main__":
    main()
