"""Tokens a second of llama.cpp on its HIP back end, beside its CPU back end. Both must write the same text.

    python -m benchmarks.llama MODEL.gguf [--agent NAME] [--tokens N]

Needs `llama-completion` on the path. The first HIP run starts with an empty kernel cache.
"""

import os
import re
import subprocess
import sys
import tempfile
import time

import click

from hsapy import settings

PROMPT = (
    "A compiler turns the text of a program into instructions that a machine can run. It first reads the text, then "
    "checks its meaning, and at last writes the code. The hardest part of this work is"
)


def complete(label, command, **variables):
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, input="", capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr[-2000:])
    reading, writing = re.findall(r"eval time.* (\S+) tokens per second", done.stderr)
    click.echo(f"{label:12}{float(reading):10.1f}{float(writing):10.1f}{time.perf_counter() - start:10.1f}")
    return done.stdout


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.option("--agent", default="gfx1100", show_default=True)
@click.option("--tokens", default=64, type=click.IntRange(min=2), show_default=True)
def main(model, agent, tokens):
    llama = ["llama-completion", "-m", model, "-p", PROMPT, *f"-n {tokens} -c 512 --temp 0 -no-cnv".split()]
    hip = [sys.executable, "-m", "hsapy", "run", f"--agent={agent}", "--", *llama, "-dev", "ROCm0", "-ngl", "all"]
    click.echo(f"{'Tokens/s':12}{'prompt':>10}{'text':>10}{'seconds':>10}")
    texts = [complete("CPU", [*llama, "-dev", "none", "-t", str(settings.threads())])]
    with tempfile.TemporaryDirectory() as cache:
        texts += (complete(f"HIP, {state}", [*hip, "-t", "1"], HSAPY_CACHE_DIR=cache) for state in ("cold", "warm"))
    if len(set(texts)) > 1:
        raise click.ClickException("the texts differ:\n" + "".join(texts))
    click.echo(f"Each wrote: {texts[0].removeprefix(PROMPT).strip()}")


main()
