"""What `hsapy run --trace` and `--profile` do before and after the program."""

import tempfile
from collections.abc import Callable
from typing import TextIO

import click

from .. import settings
from ..abi.trace import EVENT_LIMIT
from ..tools.profile import profile_table
from ..tools.recordings import read_recordings
from ..tools.timeline import write_trace


def run_recorded(run: Callable[[], int], trace: TextIO | None, profile: bool) -> int:
    """Gives the exit status. What was recorded is shown however the program ends."""
    with tempfile.TemporaryDirectory(prefix="hsapy-trace-", ignore_cleanup_errors=True) as folder:
        settings.enable_recording(folder, calls=trace is not None, counts=profile)
        try:
            return run()
        finally:
            _show(folder, trace, profile)


def _show(folder: str, trace: TextIO | None, profile: bool) -> None:
    recordings = read_recordings(folder)
    if lost := sum(recording.lost for recording in recordings):
        click.echo(f"hsapy: a process records {EVENT_LIMIT} events at most; {lost} later ones are left out", err=True)
    if profile:
        click.echo(profile_table(recordings), err=True)
    if trace:
        try:
            write_trace(recordings, trace)
            trace.flush()
        except OSError as error:
            raise click.ClickException(f"cannot write {trace.name!r}: {error.strerror}") from error
