"""What `hsapy run --trace` and `--profile` do before and after the program."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from .. import settings
from ..abi.trace import EVENT_LIMIT
from ..tools.profile import profile_table
from ..tools.recordings import read_recordings
from ..tools.timeline import write_trace
from ._output import writing


def run_recorded(run: Callable[[], int], trace: Path | None, profile: bool) -> int:
    """Gives the exit status. What was recorded is shown however the program ends."""
    with tempfile.TemporaryDirectory(prefix="hsapy-trace-", ignore_cleanup_errors=True) as folder:
        settings.enable_recording(folder, calls=trace is not None, counts=profile)
        try:
            return run()
        finally:
            _show(folder, trace, profile)


def _show(folder: str, trace: Path | None, profile: bool) -> None:
    recordings = read_recordings(folder)
    if lost := sum(recording.lost for recording in recordings):
        click.echo(f"hsapy: a process records {EVENT_LIMIT} events at most; {lost} later ones are left out", err=True)
    if profile:
        click.echo(profile_table(recordings), err=True)
    if trace:
        with writing(trace, "w") as file:
            write_trace(recordings, file)
