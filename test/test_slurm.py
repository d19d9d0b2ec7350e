"""The sbatch scripts, --shard slurm and --split under a real SLURM, which test/with-slurm starts."""

import os
import shutil
import subprocess
import sys

import pytest

from support.batches import MEASURE, SMEAR, configurations, contents, read_logs, results, write_ensemble
from support.program import EXECUTABLE, ROOT, environment, select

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
    variables = {
        "PATH": f"{folder}:{EXECUTABLE.parent}:{os.environ['PATH']}",
        "CONFIGS": str(ROOT / "configs"),
        "PYTHON": sys.executable,
    }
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


# Each case starts `work NAME`, and expects that many shards. The cases run side by side.
CASES = {
    "list": ("sbatch --array=0,2,4 --wrap 'work list'", 3),
    "from-array": ("sbatch --array=0-3 --wrap 'on_array_task 1 sbatch --wrap \"work from-array\"'", 1),
    "from-last": ("sbatch --array=0-3 --wrap 'on_array_task 3 sbatch --wrap \"work from-last\"'", 1),
    "array-from-array": (
        "sbatch --array=0-3 --wrap 'on_array_task 1 sbatch --array=5-6 --wrap \"work array-from-array\"'",
        2,
    ),
    "step-from-array": (
        "sbatch --array=0-3 --wrap 'on_array_task 1 sbatch -n 2 --wrap \"srun work step-from-array\"'",
        2,
    ),
    "from-step": ("srun -n 4 on_task 1 sbatch --wrap 'work from-step'", 1),
    "array-from-step": ("srun -n 4 on_task 0 sbatch --array=0-1 --wrap 'work array-from-step'", 2),
    "step-from-step": ("srun -n 4 on_task 0 sbatch -n 2 --wrap 'srun work step-from-step'", 2),
    # What a step with one task on each of four nodes hands down.
    "from-nodes": (
        "srun -n 4 on_task 0 env 'SLURM_STEP_TASKS_PER_NODE=1(x4)' sbatch --wrap 'work from-nodes'",
        1,
    ),
    "typed": ("type_in 'work typed'", 1),
    "detached": ("type_in 'setsid --wait work detached'", 1),
    "step-in-shell": ("type_in 'srun --overlap -n 4 work step-in-shell'", 4),
    "script-in-shell": ("type_in 'srun --overlap -n 3 bash -c \"work script-in-shell; true\"'", 3),
    "batch-in-shell": ("type_in 'sbatch --wrap \"work batch-in-shell\"'", 1),
    "direct": ("at_terminal srun -n 4 --pty work direct < /dev/null", 4),
}
COMMANDS = {
    "work": """exec smearctl run job.xml ens/* --device cpu --shard slurm --log "$1/{shard}" --quiet""",
    "on_task": """[ "$SLURM_PROCID" != "$1" ] || { shift; "$@"; }""",
    "on_array_task": """[ "$SLURM_ARRAY_TASK_ID" != "$1" ] || { shift; "$@"; }""",
    "at_terminal": """exec "$PYTHON" -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" """,
    # Of the four shells only the first reads the terminal.
    "type_in": """at_terminal srun -n 4 --pty bash -c 'read line < /dev/tty && eval "$line"; :' <<< "$1" """,
}


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """The folder in which all cases have run, and the configurations."""
    folder = tmp_path_factory.mktemp("sharded")
    paths = write_ensemble(folder, range(8))
    (folder / "job.xml").write_text(f"<job>{MEASURE}</job>")
    for name, script in COMMANDS.items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    starts = "".join(f"{command} &\n" for command, _ in CASES.values())
    under_slurm(folder, f"{starts}wait; drain")
    return folder, paths


@pytest.mark.parametrize("case", CASES)
def test_each_configuration_is_done_once_wherever_a_job_starts(sharded, case):
    folder, paths = sharded
    log = read_logs(*folder.glob(f"{case}/*"))
    count = CASES[case][1]
    assert sorted(configurations(log)) == paths
    assert sorted((start["shard"], start["shards"]) for start in select(log, "start")) == [
        (index, count) for index in range(count)
    ]


def test_tasks_that_mpi_does_not_connect_are_refused(smearctl, tmp_path):
    """MPICH makes single ranks of them by itself. Open MPI does if SLURM_NODELIST is unset."""
    if "mpi" not in smearctl("--version").stdout:
        pytest.skip("built without MPI")
    paths = write_ensemble(tmp_path, [1])
    script = f"""
        export ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_ess_singleton_isolated=1
        run='env -u SLURM_NODELIST smearctl run {smearctl.job(MEASURE)} {paths[0]} --device cpu --split --log'
        srun --mpi=none -n 4 $run four 2> refusal || echo $? > status
        srun --mpi=none -n 1 $run one
        srun -n 4 bash -c "((SLURM_PROCID)) || sbatch --wrap '$run batch'"
        drain
    """
    under_slurm(tmp_path, script)
    assert not (tmp_path / "four").exists()
    assert (tmp_path / "status").read_text() == "2\n"
    assert "--mpi=pmi2" in (tmp_path / "refusal").read_text()
    assert configurations(read_logs(tmp_path / "one", tmp_path / "batch")) == paths * 2
