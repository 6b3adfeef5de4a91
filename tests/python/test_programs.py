"""Kernels from files."""

import inspect

import numpy as np
import pytest
from amd_toolchain import run_tool
from hsa_library import in_child
from outside_tools import missing

import hsapy
from hsapy.api import opencl
from hsapy.compiler.hsail.load import assemble

HSAIL = """module &m:1:0:$full:$large:$default;
extension "IMAGE";
prog global_u32 &calls = 5;
kernel &fill(kernarg_u64 %__global_offset_0, kernarg_u64 %out, kernarg_f32 %value, kernarg_s8 %shift) {
    workitemabsid_u64 $d0, 0;
    ld_kernarg_u64 $d1, [%__global_offset_0];
    ld_kernarg_u64 $d2, [%out];
    add_u64 $d0, $d0, $d1;
    mad_u64 $d0, $d0, 4, $d2;
    ld_kernarg_f32 $s0, [%value];
    ld_kernarg_s8 $s1, [%shift];
    cvt_f32_s32 $s1, $s1;
    add_f32 $s0, $s0, $s1;
    st_global_f32 $s0, [$d0];
    atomicnoret_add_global_rlx_agent_u32 [&calls], 1;
    ret;
};
prog kernel &sample(kernarg_roimg %image, kernarg_samp %sampler, kernarg_f32 %x, kernarg_u64 %out) {
    ld_kernarg_roimg $d0, [%image];
    ld_kernarg_samp $d1, [%sampler];
    ld_kernarg_f32 $s4, [%x];
    ld_kernarg_u64 $d2, [%out];
    rdimage_v4_1d_f32_roimg_f32 ($s0, $s1, $s2, $s3), $d0, $d1, $s4;
    st_global_f32 $s0, [$d2];
    ret;
};
"""
OPENCL = """
kernel void mirror(global const float *x, global float *y, local float *tile, float2 line) {
  size_t i = get_global_id(0), me = get_local_id(0);
  tile[me] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[i] = line.x * tile[get_local_size(0) - 1 - me] + line.y;
}
kernel void sizes(global ulong *out) {
  if (get_global_id(0) == get_global_offset(0) && get_global_id(1) == get_global_offset(1)) {
    out[0] = get_global_size(0), out[1] = get_global_size(1), out[2] = get_work_dim();
    out[3] = get_global_id(1), out[4] = get_num_groups(0) * get_local_size(0), out[5] = ANSWER;
  }
}
"""


@pytest.mark.parametrize("name", ["a b.HSAIL", "a.brig"])
def test_hsail(name, tmp_path):
    path, out = tmp_path / name, np.zeros(5, "f4")
    path.write_bytes(assemble(HSAIL) if name.endswith("brig") else HSAIL.replace("\n", "\r\n").encode("utf-8-sig"))
    with hsapy.load(path) as program:
        fill = program["fill"]
        assert (list(program), program["&fill"]) == (["fill", "sample"], fill)
        for _ in range(2):
            fill(out, 2.5, -1, grid=2)
        fill(out, 7, np.int64(1), grid=1, offset=4)
        assert (list(out), list(program.variable("&calls", "u4"))) == ([1.5, 1.5, 0, 0, 8], [10])
        for arguments, exception, words in [
            ((out, 1.0), TypeError, r"takes 3 arguments \(out, value, shift\)"),
            ((out, 1.0, 128), OverflowError, "argument shift"),
            ((out, 1.0, 1.0), TypeError, "must be an integer"),
            ((out, out, 1), TypeError, "argument value"),
            ((out[::2], 1.0, 1), ValueError, "contiguous"),
            ((b"abcd", 1.0, 1), ValueError, "read-only"),
            *[((64, 1.0, 1), hsapy.MemoryFault, "0x40")] * (not hsapy.agent().is_real),  # It would end a GPU.
        ]:
            with pytest.raises(exception, match=words):
                fill(*arguments, grid=1)
    with pytest.raises(ValueError, match="closed"):
        fill(out, 2.5, -1, grid=2)


def test_an_hsail_kernel_calls_a_service():
    source = b"""module &m:1:0:$full:$large:$default;
    kernel &ask(kernarg_u64 %queue, kernarg_sig64 %done, kernarg_u64 %out) {
        ld_kernarg_u64 $d0, [%queue];
        ld_kernarg_sig64 $d1, [%done];
        ld_kernarg_u64 $d2, [%out];
        addqueuewriteindex_global_rlx_u64 $d3, [$d0], 1;
        ld_global_u64 $d4, [$d0 + 8];
        ld_global_sig64 $d5, [$d0 + 16];
        mad_u64 $d4, $d3, 64, $d4;
        st_global_u64 $d2, [$d4 + 8];
        st_global_u64 12, [$d4 + 16];
        st_global_sig64 $d1, [$d4 + 56];
        atomicnoret_st_global_screl_system_b32 [$d4], 4;
        signalnoret_st_screl_b64_sig64 $d5, $d3;
    @again:
        signal_wait_eq_scacq_s64_sig64 $d6, $d1, 0;
        cmp_ne_b1_s64 $c0, $d6, 0;
        cbr_b1 $c0, @again;
        ret;
    };"""

    @hsapy.service
    def square(n: int) -> int:
        return n * n

    out = np.zeros(1, "i8")
    with square.serve() as queue:
        hsapy.load(source)["ask"](queue, hsapy.Signal(1), out, grid=1)
    assert out[0] == 144


def test_bad_files():
    with pytest.raises(hsapy.CompileError, match=r"<bytes>:1:"):
        hsapy.load(b"nonsense")
    with pytest.raises(hsapy.CompileError):
        hsapy.load(b"\x7fELF and no more")
    with pytest.raises(KeyError, match="it has fill, sample"):
        hsapy.load(HSAIL.encode())["other"]


def test_images():
    def check():
        out = np.zeros(1, "f4")
        with hsapy.Image(np.array([0, 255], "u1"), normalised=True) as image, hsapy.Sampler("linear") as sampler:
            hsapy.load(HSAIL.encode())["sample"](image, sampler, 0.75, out, grid=1)
        assert out[0] == pytest.approx(0.25, abs=0.01)
        pixels = np.arange(24, dtype="f4").reshape(2, 3, 4)
        np.testing.assert_array_equal(hsapy.Image(pixels, "rgba").read(), pixels)

    assert in_child(check, HSAPY_AGENTS="hsail") == 0


def test_opencl(tmp_path):
    path = tmp_path / "two kernels.CL"
    path.write_text(OPENCL)
    try:
        program = hsapy.load(path, options=["-DANSWER=42"])
    except hsapy.CompileError as error:
        assert "install" in str(error)
        missing("clang with ROCm's device libraries")
    x, y, out = np.arange(8, dtype="f4"), np.zeros(8, "f4"), np.zeros(6, "u8")
    x.flags.writeable = False
    program["mirror"](x, y, hsapy.GroupMemory(16), (2, 1), grid=8, group=4)
    assert list(y) == [7, 5, 3, 1, 15, 13, 11, 9]
    program["sizes"](out, grid=(300, 7), offset=(1, 2))
    assert list(out) == [300, 7, 2, 2, 300, 42]
    with pytest.raises(TypeError, match="array of float32, not of float64"):
        program["mirror"](np.zeros(8), y, hsapy.GroupMemory(16), (2, 1), grid=8, group=4)
    with pytest.raises(hsapy.CompileError, match="ANSWER"):
        hsapy.load(path)


def test_without_clang_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(opencl.shutil, "which", lambda _: None)
    (tmp_path / "a.cl").write_text(OPENCL)
    with pytest.raises(hsapy.CompileError, match="apt install clang"):
        hsapy.load(tmp_path / "a.cl")


def test_a_hip_kernels_types_come_from_its_name(tmp_path):
    source = """__attribute__((global)) void scale(float a, const float *x, const float *y, float *out) {
      int i = __builtin_amdgcn_workitem_id_x();
      out[i] = a * x[i] + y[i];
    }"""
    options = "-x", "hip", "--offload-device-only", "--offload-arch=gfx1100", "-nogpulib", "-nogpuinc", "-O1"
    run_tool("clang", *options, "-", "-o", tmp_path / "scale.hsaco", stdin=source.encode())
    scale, x, out = hsapy.load(tmp_path / "scale.hsaco")["scale"], np.arange(4, dtype="f4"), np.zeros(4, "f4")
    scale(2, x, x, out, grid=4)
    assert list(out) == [0, 3, 6, 9]
    with pytest.raises(TypeError, match="array of float32"):
        scale(2, x, np.arange(4.0), out, grid=4)


def test_the_public_signatures_can_be_inspected():
    public = [getattr(hsapy, name) for name in dir(hsapy) if not name.startswith("_")]
    methods = [member for each in public if inspect.isclass(each) for member in vars(each).values()]
    signatures = {each: inspect.signature(each) for each in public + methods if inspect.isfunction(each)}
    assert "priority" in signatures[hsapy.Agent.queue].parameters
