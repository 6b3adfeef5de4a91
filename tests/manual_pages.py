"""The README and the manual, and the blocks of code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for found, text in BLOCK.findall(PAGES[page].read_text()) if found == language]


def prose(page):
    return BLOCK.sub("", PAGES[page].read_text())


def commands(page):
    """The lines of its shell blocks, the prompts of its transcripts, and the steps of its workflows."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    prompts = re.findall(r"^\$ (.*)", "".join(blocks(page, "")), re.MULTILINE)
    return [*filter(None, lines), *prompts, *re.findall(r"- run: (.*)", "".join(blocks(page, "yaml")))]
