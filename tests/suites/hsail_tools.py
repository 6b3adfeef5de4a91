"""Runs the assembler tests of HSAFoundation/HSAIL-Tools against hsapy.

    python tests/suites/hsail_tools.py VALID INVALID

VALID is the suite's tests/1.0 folder. INVALID is the folder that its testgen.pl filled. HSAILasm must be on the path.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.text.disassembler import disassemble


def reference(action, contents):
    """What HSAILasm makes of a file's contents."""
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "given"), Path(folder, "made")
        given.write_bytes(contents)
        done = subprocess.run(["HSAILasm", action, given, "-o", made], capture_output=True, text=True)
        if done.returncode:
            raise HsailError(f"HSAILasm {action}: {done.stdout}{done.stderr}")
        return made.read_bytes()


def problem_with_valid(path):
    source = path.read_bytes()
    try:
        ours, theirs = assemble(source, path.name), reference("-assemble", source)
        if reference("-disassemble", ours) != reference("-disassemble", theirs):
            return "HSAILasm disassembles our BRIG differently from its own"
        if assemble(disassemble(load_module(theirs, path.name))) != ours:
            return "our disassembly of HSAILasm's BRIG assembles to another module"
    except HsailError as error:
        return str(error)
    return None


def problem_with_invalid(path):
    try:
        load_module(path.read_bytes(), path.name)
    except HsailError:
        return None
    return "accepted"


def run(title, paths, problem_with):
    """Whether there were files, and all passed."""
    problems = {path: problem for path in sorted(paths) if (problem := problem_with(path))}
    for path, problem in problems.items():
        print(f"FAILED {path.name}: {problem}")
    print(f"{title}: {len(paths) - len(problems)} of {len(paths)} passed")
    return bool(paths) and not problems


@click.command()
@click.argument("valid", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("invalid", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(valid, invalid):
    results = [
        run("valid files", list(valid.glob("*/*.hsail")), problem_with_valid),
        run("invalid cases", list(invalid.glob("*.hsail")), problem_with_invalid),
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
