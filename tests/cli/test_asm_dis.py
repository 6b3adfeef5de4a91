from amd_toolchain import assemble as assemble_machine_code
from hsail_sample import BRIG, TEXT
from hsapy_command import command

from hsapy.compiler.hsail.load import assemble


def test_asm_then_dis(tmp_path):
    source = tmp_path / "my kernel.HSAIL"
    source.write_text(TEXT)
    assert command("asm", source).returncode == 0
    assert assemble(command("dis", tmp_path / "my kernel.brig").stdout) == BRIG


def test_a_bad_source_leaves_the_output_alone(tmp_path):
    source, output = tmp_path / "bad.hsail", tmp_path / "out.brig"
    source.write_text(TEXT.replace("barrier;", "barrier 1;"))
    output.write_bytes(BRIG)
    result = command("asm", source, "-o", output)
    assert (result.returncode, output.read_bytes()) == (1, BRIG)
    assert result.stderr.startswith(f"Error: {source}:") and result.stderr.endswith("    barrier 1;\n            ^\n")


def test_asm_never_replaces_its_input(tmp_path):
    source = tmp_path / "text.brig"
    source.write_text(TEXT)
    assert (command("asm", source).returncode, source.read_text()) == (2, TEXT)


def test_dis_reads_amd_code(tmp_path):
    (tmp_path / "code").write_bytes(assemble_machine_code("v_mov_b32 v1, 7"))
    assert "v_mov_b32_e32 v1, 7" in command("dis", tmp_path / "code").stdout


def test_dis_names_what_it_cannot_read(tmp_path):
    for contents, message in ((BRIG[:200], "cut short"), (b"hello", "not BRIG, a code object")):
        (tmp_path / "bad").write_bytes(contents)
        result = command("dis", tmp_path / "bad")
        assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr
