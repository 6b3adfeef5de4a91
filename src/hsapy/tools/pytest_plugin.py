"""The `agent` fixture: a test that takes it runs once on each chosen agent."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from hsapy import settings

if TYPE_CHECKING:
    from hsapy.api.agents import Agent


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hsapy")
    group.addoption("--hsapy-check", action="store_true", help="check kernels, in child processes too")
    group.addoption("--hsapy-seed", type=int, metavar="N", help="the order of checked waves (default: random)")
    group.addoption("--hsapy-suppress", metavar="FILE", help="findings to leave out")
    group.addoption(
        "--hsapy-agent",
        action="append",
        metavar="NAME",
        help="an agent for the `agent` fixture; may be repeated (default: those of HSAPY_AGENTS)",
    )


def pytest_configure(config: pytest.Config) -> None:
    if names := config.getoption("hsapy_agent"):
        os.environ["HSAPY_AGENTS"] = ",".join(names)
    if config.getoption("hsapy_check"):
        from hsapy.tools.pytest_checks import Checks

        config.pluginmanager.register(Checks(config))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Every project that installs hsapy gets this plugin, and may have its own `agent`.
    definitions = metafunc._arg2fixturedefs.get("agent")
    marked = (mark.args[0] for mark in metafunc.definition.iter_markers("parametrize") if mark.args)
    taken = any("agent" in (names.replace(",", " ").split() if isinstance(names, str) else names) for names in marked)
    if definitions and definitions[-1].func.__module__ == __name__ and not taken:
        names = settings.agents()
        metafunc.parametrize("agent", range(len(names)), ids=names, indirect=True)


@pytest.fixture
def agent(request: pytest.FixtureRequest) -> Iterator[Agent]:
    """Each chosen agent in turn. Kernels that the test calls run on it."""
    from hsapy.api.agents import agents

    with [each for each in agents() if each.runs_kernels][getattr(request, "param", 0)] as chosen:
        yield chosen
