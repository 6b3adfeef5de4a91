"""A module that has one of everything in HSAIL's text form."""

from pathlib import Path

from hsapy.compiler.hsail.load import assemble

PATH = Path(__file__).parent / "assembler" / "sample.hsail"
TEXT = PATH.read_text()
BRIG = assemble(TEXT)
