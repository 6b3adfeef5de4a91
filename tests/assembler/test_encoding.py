"""BRIG, held against the reference assembler and against damage."""

import struct
import subprocess

import pytest
from hsail_sample import BRIG, TEXT
from hypothesis import given, settings
from hypothesis import strategies as st
from outside_tools import need

from hsapy.compiler.hsail.brig.errors import HsailError, VersionError
from hsapy.compiler.hsail.brig.model import Comment
from hsapy.compiler.hsail.brig.reader import read_module
from hsapy.compiler.hsail.brig.writer import write_module
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.text.disassembler import disassemble

quickly = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@pytest.fixture
def reference(tmp_path):
    def run(option, contents):
        (tmp_path / "in").write_bytes(contents)
        subprocess.run([need("HSAILasm"), option, "in", "-o", "out"], cwd=tmp_path, check=True)
        return (tmp_path / "out").read_bytes()

    return run


def test_the_reference_reads_our_brig_as_it_reads_its_own(reference):
    assert reference("-disassemble", BRIG) == reference("-disassemble", reference("-brig", TEXT.encode()))


@pytest.mark.parametrize("container", ["-brig", "-bif32", "-bif64"])
def test_we_read_the_references_brig_as_we_read_our_own(reference, container):
    assert write_module(load_module(reference(container, TEXT.encode()))) == BRIG


def test_a_cut_elf_container_is_refused(reference):
    elf = reference("-bif64", TEXT.encode())
    for size in range(0, len(elf), 97):
        with pytest.raises(HsailError):
            read_module(elf[:size])


def test_a_disassembly_assembles_to_the_same_bytes():
    assert assemble(disassemble(load_module(BRIG))) == BRIG


def test_a_cut_module_is_refused():
    for size in range(len(BRIG)):
        with pytest.raises(HsailError):
            read_module(BRIG[:size])


def test_old_versions_are_refused_by_name():
    with pytest.raises(VersionError, match=r"BRIG version 0\.99 predates HSAIL 1\.0 Final"):
        load_module(BRIG[:8] + struct.pack("<II", 0, 99) + BRIG[16:])
    with pytest.raises(VersionError, match=r"1\.0 Provisional"):
        load_module("version 0:96:$full:$large;")


def test_a_comment_cannot_carry_code_or_terminal_controls_into_a_disassembly():
    module = load_module(BRIG)
    module.preamble = (Comment(text="// a\nret;\x1b[2J"),)
    assert disassemble(load_module(write_module(module))).startswith("// a ret; [2J\nmodule")


def refused_or_whole(contents):
    try:
        module = load_module(contents)
    except HsailError:
        return
    load_module(write_module(module))
    text = disassemble(module)
    assert disassemble(load_module(text)) == text


@quickly
@given(st.lists(st.tuples(st.integers(0, len(BRIG) - 1), st.integers(0, 255)), min_size=1, max_size=3))
def test_damaged_brig_is_refused_or_is_a_whole_module(changes):
    damaged = bytearray(BRIG)
    for offset, byte in changes:
        damaged[offset] = byte
    refused_or_whole(bytes(damaged))


@quickly
@given(st.integers(0, len(TEXT)), st.integers(0, 12), st.sampled_from(TEXT.split()) | st.text(max_size=3))
def test_damaged_text_is_refused_or_is_a_whole_module(start, length, replacement):
    refused_or_whole(TEXT[:start] + replacement + TEXT[start + length :])
