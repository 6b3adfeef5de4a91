import pytest
from hsail_kernels import kernel
from hsapy_command import command

from hsapy.compiler.ir.text import parse


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "my kernel.HSAIL"
    path.write_text("module &m:1:0:$full:$large:$default;\n" + kernel("mul_u32 $s1, $s0, 77;"))
    return str(path)


def test_the_ir_that_compile_prints_compiles_too(source, tmp_path):
    text = command("compile", source, "--emit", "ir", "--kernel", "main").stdout
    assert parse(text).name == "&main"
    (tmp_path / "main.ir").write_text(text)
    assert command("compile", str(tmp_path / "main.ir"), "--group", "8,8").stdout.startswith("'&main': ")


@pytest.mark.parametrize(
    ("options", "expected"), [(("--emit", "llvm"), "define i32 @entry"), (("--emit", "asm", "--cpu", "aarch64"), ".4s")]
)
def test_compile_prints_code(source, options, expected):
    assert expected in command("compile", source, *options).stdout


def test_compile_names_what_is_wrong(source, tmp_path):
    (tmp_path / "cut.hsaco").write_bytes(b"\x7fELF\2\1")
    for arguments, status, message in [
        ((source, "--kernel", "other"), 1, "it has ['&main']"),
        ((source, "--group", "0"), 2, "1 to 1024 work-items"),
        ((str(tmp_path / "cut.hsaco"),), 1, "cut.hsaco: "),
    ]:
        done = command("compile", *arguments)
        assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_cache_counts_and_clears_only_its_own_files(tmp_path):
    folder = tmp_path / "kernels"
    assert "0 kernels" in command("cache", HSAPY_CACHE_DIR=str(tmp_path)).stdout
    folder.mkdir()
    (folder / ("a" * 64)).write_bytes(bytes(2**20))
    (folder / "mine.hsail").touch()
    assert "1 kernel, 1.0 MiB of" in command("cache", HSAPY_CACHE_DIR=str(tmp_path)).stdout
    assert "removed 1 kernel" in command("cache", "clear", HSAPY_CACHE_DIR=str(tmp_path)).stdout
    assert [path.name for path in folder.iterdir()] == ["mine.hsail"]
