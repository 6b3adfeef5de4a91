"""What `hsapy run --check` does before and after the program."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click

from .. import settings
from ..control.checks import ledger
from ._output import writing


def run_checked(run: Callable[[], int], seed: int | None, suppressions: str | None, output: Path | None) -> int:
    """Gives the exit status. Each process shows its own findings, unless another has shown them already."""
    settings.enable_checks(seed, suppressions)
    ledger.read_suppressions()
    click.echo(f"hsapy: checking, with --seed {settings.seed()}", err=True)
    with tempfile.TemporaryDirectory(prefix="hsapy-findings-", ignore_cleanup_errors=True) as folder:
        os.environ[settings.FINDINGS_VARIABLE] = folder
        try:
            status = run()
        finally:
            findings = ledger.collect(folder)
            if output:
                with writing(output, "w") as file:
                    json.dump({"seed": settings.seed(), "findings": findings}, file, indent=1)
            kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(each["kind"] for each in findings).items())
            click.echo(f"hsapy: found {kinds or 'nothing'}", err=True)
    return 1 if findings else status
