"""A source file as people really save it works like a clean one."""

import numpy as np
import pytest
from hsapy_command import command
from outside_tools import missing
from readers import in_elf

import hsapy
from hsapy.compiler.hsail.load import assemble

SOURCES = {
    "hsail": """// A first line
module &m:1:0:$full:$large:$default;
prog kernel &fill(kernarg_u64 %out) { /* a comment
    of two lines */
    ld_kernarg_u64 $d0, [%out];
    st_global_u32 7, [$d0]; // here
    ret;
}; // The end
""",
    "cl": """// A first line
#define SEVEN \\
    7
kernel void fill(global uint *out) { /* a comment
    of two lines */
    *out = SEVEN; // here
} // The end
""",
}
FORMS = {
    "windows": lambda text: text.replace("\n", "\r\n").replace("comment", "größe 注").rstrip().encode("utf-8-sig"),
    "tabs and latin-1": lambda text: text.replace("    ", "\t").replace("here", "here, größe").encode("latin-1"),
}


def saved(folder, language, form):
    path = folder / "my files" / f"-ein kernel é.{language.upper()}"
    path.parent.mkdir()
    path.write_bytes(FORMS[form](SOURCES[language]))
    return path


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("language", SOURCES)
def test_it_runs_and_a_fault_has_its_line(language, form, tmp_path):
    try:
        fill = hsapy.load(saved(tmp_path, language, form), "gfx1100")["fill"]
    except hsapy.CompileError as error:
        assert "install" in str(error)
        missing("clang with ROCm's device libraries")
    out = np.zeros(1, "u4")
    fill(out, grid=1, agent="gfx1100")
    assert out[0] == 7
    with pytest.raises(hsapy.MemoryFault) as caught:
        fill(64, grid=1, agent="gfx1100")
    assert (caught.value.filename.endswith(f"kernel é.{language.upper()}"), caught.value.lineno) == (True, 6)


@pytest.mark.parametrize("form", FORMS)
def test_the_commands_take_it(form, tmp_path):
    path = saved(tmp_path, "hsail", form)
    assert command("asm", "-g", path).returncode == 0
    assert "st_global_u32 7, [$d0];" in command("dis", path.with_suffix(".brig")).stdout.replace("\t", " ")
    assert command("compile", path).stdout.startswith("'&fill': ")


def test_brig_in_an_elf_file(tmp_path):
    path = tmp_path / "fill.o"
    path.write_bytes(in_elf(assemble(SOURCES["hsail"])))
    assert list(hsapy.load(path)) == ["fill"]
    assert "kernel &fill(" in command("dis", path).stdout
    assert command("compile", path).stdout.startswith("'&fill': ")
