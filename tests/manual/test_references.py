"""What the manual names exists: pages, files, options, settings and the source that it quotes."""

import re

import click
import pytest
from manual_pages import PAGES, ROOT, blocks, commands, prose

from hsapy.cli.main import main

PACKAGE = ROOT / "src/hsapy"
SCRIPT = re.compile(r"python (?:-m (benchmarks\S*)|(tests/\S+))([^#]*)")


def spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def lines():
    return [line for page in PAGES for line in commands(page) + spans(page)]


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.stem), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{target}#{anchor}"
    for path in re.findall(r"(?<![\w/.-])(?:\w+/)+\w+\.pyi?\b", " ".join(spans(page) + commands(page))):
        assert (ROOT / path).exists() or any(PACKAGE.rglob(path)), path


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+)\.md", prose("README"))) == PAGES.keys() - {"README"}


def test_the_commands_options_are_those_that_the_manual_has():
    context, everything = click.Context(main), "".join(path.read_text() for path in PAGES.values())
    options = {
        name: options_in(" ".join(word for option in main.get_command(context, name).params for word in option.opts))
        for name in main.list_commands(context)
    }
    for name, rest in (
        found.groups() for line in lines() if (found := re.search(r"(?<!\S)hsapy ([a-z]+)([^)]*)", line))
    ):
        assert options_in(rest.partition(" -- ")[0]) <= options[name], f"hsapy {name}{rest}"
    assert set().union(*options.values()) - {"--output"} <= options_in(everything)


def test_the_settings_are_those_that_the_manual_has():
    read = (PACKAGE / "settings.py").read_text()
    named = set(re.findall(r"HSAPY_(?!TEST_)[A-Z_]+", "".join(path.read_text() for path in PAGES.values())))
    assert set(re.findall(r'"""(HSAPY_[A-Z_]+):', read)) <= named <= set(re.findall(r"HSAPY_[A-Z_]+", read))


def test_benchmarks_and_suites_have_the_options_named():
    for module, file, rest in (found.groups() for found in map(SCRIPT.search, lines()) if found):
        stem = module and module.replace(".", "/")
        [script] = [ROOT / file] if file else [*ROOT.glob(f"{stem}.py"), *ROOT.glob(f"{stem}/__main__.py")]
        assert options_in(rest.partition(" -- ")[0]) <= options_in(script.read_text()), script


def test_quoted_source_is_current():
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    for block in blocks("architecture", "python"):
        assert block in source
