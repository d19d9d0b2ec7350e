"""The sbatch scripts under a real SLURM, which test/with-slurm starts."""

import os
import shutil
import subprocess

import pytest

from support.batches import SMEAR, configurations, contents, read_logs, results, write_ensemble
from support.program import EXECUTABLE, ROOT, environment

UNAVAILABLE = 77

# Task 1 waits at the FIFO ens/conf.3, is cancelled there, and the array is then submitted again.
CANCEL_AND_RESUME = """
submit() {
    sbatch --parsable --gres=none --array=0-1 "$CONFIGS/array.sbatch" job.xml 'ens/conf.*' --device cpu
}
first=$(submit)
until grep -qs '"event":"done"' logs/1.jsonl; do sleep 0.1; done
scancel "${first}_1"
drain
cp logs/1.jsonl cancelled.jsonl
mv late ens/conf.3
submit
drain
"""


def under_slurm(folder, script):
    prologue = "drain() { while [[ $(squeue --noheader) ]]; do sleep 0.1; done; }\n"
    variables = {"PATH": f"{EXECUTABLE.parent}:{os.environ['PATH']}", "CONFIGS": str(ROOT / "configs")}
    command = [ROOT / "test/with-slurm", "timeout", "120", "bash", "-ec", prologue + script]
    process = subprocess.run(
        command, cwd=folder, env=environment(variables), capture_output=True, text=True, check=False
    )
    if process.returncode == UNAVAILABLE:
        pytest.skip(process.stderr)
    told = "".join(path.read_text() for path in folder.glob("smear-*.out"))
    assert process.returncode == 0, process.stderr + told
    return told


@pytest.fixture
def undisturbed(smearctl, tmp_path):
    """The results and outputs of a plain run, which leaves job.xml and ens/."""
    log = smearctl.run(SMEAR, *write_ensemble(tmp_path, range(6))).log
    outputs = contents(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    return results(log), outputs


def traces(folder):
    return results(read_logs(*folder.glob("logs/*"))), contents(folder / "out")


def test_a_cancelled_array_task_is_resumed(tmp_path, undisturbed):
    (tmp_path / "ens/conf.3").rename(tmp_path / "late")
    os.mkfifo(tmp_path / "ens/conf.3")
    told = under_slurm(tmp_path, CANCEL_AND_RESUME)
    assert "stopped by signal" in told
    assert configurations(read_logs(tmp_path / "cancelled.jsonl")) == ["ens/conf.1"]
    assert traces(tmp_path) == undisturbed


def test_an_array_of_steps_with_several_tasks(tmp_path, undisturbed):
    under_slurm(
        tmp_path, """sbatch --gres=none --array=1-3:2 -n 2 "$CONFIGS/array.sbatch" job.xml ens/*; drain"""
    )
    assert len(list(tmp_path.glob("logs/*"))) == 4
    assert [record["config"] for record in traces(tmp_path)[0]] == [
        record["config"] for record in undisturbed[0]
    ]


def test_the_split_script(smearctl, tmp_path, undisturbed):
    if "mpi" not in smearctl("--version").stdout:
        pytest.skip("built without MPI")
    options = '--gres=none --nodes=1 --ntasks-per-node=2 "$CONFIGS/split.sbatch" job.xml ens/* --device cpu'
    # Open MPI keeps memory until the process ends.
    told = under_slurm(tmp_path, f"ASAN_OPTIONS=detect_leaks=0 SLURM_MPI_TYPE=pmix sbatch {options}; drain")
    assert traces(tmp_path) == undisturbed, told
    assert read_logs(tmp_path / "logs/0.jsonl")[0]["ranks"] == 2
