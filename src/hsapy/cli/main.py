"""Finds the subcommand, and imports only that one."""

import importlib
import pkgutil
import sys
from pathlib import Path

import click

from ..settings import SettingError


class Subcommands(click.Group):
    """Every other module of this package whose name has no leading underscore."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        return sorted(module.name for module in modules if module.name != "main" and module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f".{cmd_name}", __package__).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except (SettingError, OSError) as error:
            sys.stdout = None  # If it is what failed, Python would try again as it ends, and change the status.
            raise click.ClickException(str(error)) from error
        except MemoryError:
            raise click.ClickException("out of memory") from None


@click.group(cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hsapy")
def main() -> None:
    """Run HSA, HIP and OpenMP programs without an AMD GPU."""
