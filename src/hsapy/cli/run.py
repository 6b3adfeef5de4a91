"""`hsapy run`"""

import functools
import os
from pathlib import Path

import click

from .. import settings
from ..control.agents import topology
from ..control.agents.targets import TARGETS
from ..locations import LIBRARY
from ._output import output_path
from ._running import become, prepare
from ._supervising import supervise


def _agent_name(name: str) -> str:
    if not topology.is_agent_name(name.lower()):
        raise ValueError(f"{name!r} is not one of {', '.join(TARGETS)}, with features that it has.")
    return name.lower()


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=_agent_name,
    metavar="NAME",
    help=f"A kernel agent; repeat it for several. One of {', '.join(TARGETS)}, with any features as in "
    "gfx90a:xnack+.  [default: gfx1100, or what the program was built for]",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 2**31, min_open=True),
    metavar="SECONDS",
    help="After this long, say who waits for what, and stop the program and its children.",
)
@click.option(
    "--dispatch-timeout",
    type=click.FloatRange(0.001, 2**31),
    metavar="SECONDS",
    help="When one dispatch has run this long, say who waits for what, and fail its queue.",
)
@click.option("--check", is_flag=True, help="Look for bad accesses, races and divergent barriers in kernels.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="Check with this order of waves.  [default: random]")
@click.option(
    "--suppress", type=click.Path(exists=True, dir_okay=False), help="Check, but not for what this file lists."
)
@click.option(
    "--json", "findings", type=output_path, metavar="FILE", help="Check, and write the findings to this file."
)
@click.option("--trace", type=output_path, metavar="FILE", help="Write a timeline for Perfetto to this file.")
@click.option("--profile", is_flag=True, help="At the end, show each kernel's calls, time and work.")
@click.argument("program", nargs=-1, required=True, type=click.UNPROCESSED, metavar="PROGRAM [ARG]...")
def command(
    agents: tuple[str, ...],
    timeout: float | None,
    dispatch_timeout: float | None,
    check: bool,
    seed: int | None,
    suppress: str | None,
    findings: Path | None,
    trace: Path | None,
    profile: bool,
    program: tuple[str, ...],
) -> None:
    """Run PROGRAM with hsapy as its HSA runtime."""
    if not os.path.exists(LIBRARY):
        raise click.ClickException(f"{LIBRARY} has not been built; install the package with pip")
    if dispatch_timeout:
        os.environ[settings.DISPATCH_TIMEOUT_VARIABLE] = f"{dispatch_timeout:f}"
    prepare(program[0], agents)
    checking = check or seed is not None or suppress or findings or settings.checking()
    run = functools.partial(supervise, program, timeout)
    if trace or profile:
        from ._recording import run_recorded

        run = functools.partial(run_recorded, run, trace, profile)
    try:
        if checking:
            from ._checking import run_checked

            raise SystemExit(run_checked(run, seed, suppress, findings))
        if timeout or trace or profile:
            raise SystemExit(run())
        become(program)
    except OSError as error:
        raise click.ClickException(f"cannot run {program[0]!r}: {error.strerror}") from error
