"""GPUs other than the one at hand: those without code in the build, and the code for later ones."""

import re
import shutil
import subprocess

import pytest

from support.batches import MEASURE
from support.program import EXECUTABLE, ROOT, environment

STAND_IN = EXECUTABLE.parent / "test/smearctl-stand-in-gpu"
NO_KERNEL_IMAGE, UNSUPPORTED_PTX, DEVICE_BUSY = 209, 222, 46


@pytest.mark.parametrize("options", [[], ["--device", "gpu", "--resume"]])
@pytest.mark.parametrize(
    ("card", "status", "advice"),
    [
        (f"7 0 {NO_KERNEL_IMAGE}", 2, "capability 7.0.*8.0 or later.*--device cpu"),
        (f"8 6 {NO_KERNEL_IMAGE}", 2, "capability 8.6.*-Dcuda-architectures=86"),
        (f"12 0 {UNSUPPORTED_PTX}", 2, "unsupported toolchain.*-Dcuda-architectures=120"),
        (f"9 0 {DEVICE_BUSY}", 75, "busy.*--resume continues"),
    ],
)
def test_only_a_fault_that_may_pass_invites_another_run(
    configuration, tmp_path, card, status, advice, options
):
    if not STAND_IN.exists():
        pytest.skip("built without CUDA or without the tests")
    command = [STAND_IN, "run", "-e", MEASURE, configuration, "--log", tmp_path / "log", *options]
    done = subprocess.run(command, env=environment({"STAND_IN_GPU": card}), capture_output=True, text=True)
    assert done.returncode == status and re.search(advice, done.stderr), done.stderr
    assert ("--resume" in done.stderr) == (status == 75)
    assert not (tmp_path / "log").exists()


def test_a_real_gpu_that_may_load_no_code(smearctl, configuration, gpu):
    barred = smearctl.on(gpu).with_env(
        CUDA_FORCE_PTX_JIT="1", CUDA_DISABLE_PTX_JIT="1", CUDA_CACHE_DISABLE="1"
    )
    assert "--device cpu" in barred.run(MEASURE, configuration, status=2).stderr


def test_bulk_copies_make_no_system_call_on_later_cards(tmp_path):
    """By the way of the default build, whose PTX for 9.0 the driver compiles."""
    nvcc = shutil.which("nvcc")
    if not nvcc or "sm_120" not in subprocess.check_output([nvcc, "--list-gpu-code"], text=True):
        pytest.skip("no nvcc that knows compute capability 12.0")
    (tmp_path / "kernel.cu").write_text("""
        #include "smear.cuh"
        #include "double_step.cuh"
        void *kernel = (void *)double_step_kernel<1, PAIR_PLAIN>;""")
    options = ["-std=c++17", "-DREAL_BYTES=4", "-DNC=2", "-I", ROOT / "src", "-I", ROOT / "cuda"]
    target = ["-gencode=arch=compute_90,code=sm_120", "-cubin", "-o", "kernel.cubin"]
    subprocess.run([nvcc, *options, *target, "kernel.cu"], cwd=tmp_path, check=True)
    code = (tmp_path / "kernel.cubin").read_bytes()
    assert b"double_step_kernel" in code and b"__cuda_syscall" not in code
