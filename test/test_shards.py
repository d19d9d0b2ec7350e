"""--shard, by hand and from SLURM's environment."""

import os

import pytest

from support.batches import MEASURE, SMEAR, configurations, read_logs, write_ensemble


@pytest.fixture
def paths(tmp_path):
    return write_ensemble(tmp_path, range(7))


def array(index, least, most, count, step=1):
    values = {"ID": index, "MIN": least, "MAX": most, "COUNT": count, "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


def step(index, count):
    return {"SLURM_PROCID": str(index), "SLURM_STEP_NUM_TASKS": str(count)}


def test_shards_take_every_nth(smearctl, tmp_path, paths):
    for index in range(3):
        smearctl.run(
            '<write-gauge file="{shard}/{name}"/>', *paths, "--shard", f"{index}/3", "--log", "log.{shard}"
        )
        log = read_logs(tmp_path / f"log.{index}")
        assert (log[0]["shard"], log[0]["shards"], log[0]["configurations"]) == (index, 3, 7)
        assert configurations(log) == paths[index::3]
        assert (tmp_path / f"{index}/conf.{index}").exists()


def test_an_empty_shard_is_a_success(smearctl, paths):
    assert [record["event"] for record in smearctl.run(MEASURE, *paths, "--shard", "8/9").log] == ["start"]


@pytest.mark.parametrize("text", ["3/3", "-1/3", "0/0", "1", "1/", "/2", "1/2/3", "a/b", "slurm"])
def test_a_wrong_shard_is_refused(smearctl, text):
    assert "--shard" in smearctl.run(MEASURE, "conf", "--shard", text, status=2).stderr


@pytest.mark.parametrize(
    ("environment", "index", "count"),
    [
        (array(2, 0, 3, 4), 2, 4),
        (array(1, 1, 3, 3), 0, 3),
        (array(30, 10, 50, 3, step=20), 1, 3),
        (array(4, 0, 4, 3), 2, 3),
        (array(7, 7, 7, 1), 0, 1),
        (step(1, 2), 1, 2),
        (array(2, 1, 3, 3) | step(1, 2), 3, 6),
        # A batch script and an interactive shell are alone, whatever the allocation.
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, 0, 1),
        (array(1, 0, 1, 2) | {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, 1, 2),
        (step(0, 4) | {"SLURM_PTY_PORT": "1"}, 0, 1),
        (step(2, 4) | {"SLURM_PTY_PORT": "1"}, 2, 4),
        # A batch script that has inherited a step, where scontrol cannot tell.
        (step(0, 4) | {"SLURM_GTIDS": "0", "SLURM_STEP_TASKS_PER_NODE": "2(x2)"}, 0, 1),
        (step(0, 4) | {"SLURM_GTIDS": "0", "SLURM_STEP_TASKS_PER_NODE": "1(x4)"}, 0, 4),
    ],
)
def test_shards_from_slurm(smearctl, paths, environment, index, count):
    program = smearctl.with_env(SLURM_JOB_ID="1", **environment)
    assert configurations(program.run(MEASURE, *paths, "--shard", "slurm").log) == paths[index::count]
    assert configurations(program.run(MEASURE, *paths).log) == paths


@pytest.mark.parametrize(
    "environment",
    [
        array(6, 0, 32, 19),
        array(3, 0, 4, 3, step=2),
        array(1, 0, 4, 3),
        array(0, 0, 0, 0),
        {"SLURM_ARRAY_TASK_ID": "1"},
        step(2, 2),
    ],
)
def test_tasks_that_would_leave_work_undone_are_refused(smearctl, environment):
    assert (
        "give --shard"
        in smearctl.with_env(**environment).run(MEASURE, "c", "--shard", "slurm", status=2).stderr
    )


def test_the_variables_are_believed_without_scontrol(smearctl, tmp_path, paths):
    ids = {"SLURM_ARRAY_JOB_ID": "1", "SLURM_JOB_ID": "2", "SLURM_STEP_ID": "0", "SLURM_TASK_PID": "1"}
    program = smearctl.with_env(PATH=str(tmp_path), **ids, **array(1, 0, 1, 2), **step(0, 2))
    out = program.run(MEASURE, *paths, "--shard", "slurm", "--quiet")
    assert (configurations(out.log), out.stderr) == (paths[2::4], "")


def test_resuming_with_other_shards_or_another_list_doubles_nothing(smearctl, tmp_path, paths):
    for shard, first in [("2/3", 0), ("1/2", 0), ("0/2", 1), ("0/1", 0), ("4/5", 0)]:
        smearctl.run(SMEAR, *paths[first:], "--shard", shard, "--log", "log.{shard}", "--resume")
    assert sorted(configurations(read_logs(*tmp_path.glob("log.*")))) == paths


def test_an_inherited_array_is_not_logged(smearctl, tmp_path, paths):
    scontrol = tmp_path / "scontrol"
    ids = {"SLURM_ARRAY_JOB_ID": "1", "SLURM_JOB_ID": "2"}
    program = smearctl.with_env(PATH=str(tmp_path), **ids, **array(1, 0, 1, 2))
    for answer, own in [("JobName=x", {}), ("ArrayJobId=1", {"array_job_id": "1", "array_task_id": "1"})]:
        scontrol.write_text(f"#!/bin/sh\necho JobId=2 {answer}\n")
        scontrol.chmod(0o755)
        assert program.run(MEASURE, paths[0]).event("start")["slurm"] == {"job_id": "2", **own}


def at_positions(output, positions="{name}.pos"):
    return f'<source type="point" positions="{positions}" spins="1"><write-source file="{output}"/></source>'


def after_positions(output):
    return at_positions("{name}.src") + f'<source type="wall" t="0"><write-source file="{output}"/></source>'


@pytest.mark.parametrize("command", ["run", "check"])
def test_the_source_files_of_other_shards_are_not_opened(smearctl, tmp_path, paths, command):
    (tmp_path / "conf.0.pos").write_text("0 0 0 1\n")
    smearctl.run(at_positions("{name}.src"), paths[0])
    pipes = [tmp_path / f"conf.1.{kind}" for kind in ("pos", "src")]
    for pipe in pipes:
        os.mkfifo(pipe)
    job = at_positions("out/{name}.{t}") + '<source type="file" file="{name}.src"><norm/></source>'
    with smearctl.start(command, smearctl.job(job), *paths[:2], "--device=cpu", "--shard=0/2") as process:
        try:
            assert process.wait(60) == 0, process.stderr.read()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("job", "options", "cause"),
    [
        ('<write-gauge file="out"/>', [], "would write out"),
        ('<write-gauge file="conf.1.pos"/>' + at_positions("{name}.src"), [], "also the input conf.1.pos"),
        (at_positions("out.{source}"), [], "would write out.{source}"),
        (at_positions("out.{t}", "conf.0.pos"), [], "would write out.1"),
        (at_positions("out.{t}"), ["--overwrite"], "would write out.{t}"),
        (after_positions("out.{source}"), ["--overwrite"], "would write out.{source}"),
        (after_positions("out.{source}.{t}"), [], "would write out.{source}.{t}"),
    ],
)
def test_conflicts_between_shards_are_refused(smearctl, tmp_path, paths, job, options, cause):
    (tmp_path / "conf.0.pos").write_text("0 0 0 1\n")
    assert cause in smearctl.run(job, *paths[:2], "--shard", "0/2", *options, status=2).stderr


@pytest.mark.parametrize("own", ["{name}", "{shard}"])
def test_a_source_after_positions_may_have_outputs_of_its_own(smearctl, tmp_path, paths, own):
    for index in range(2):
        (tmp_path / f"conf.{index}.pos").write_text("0 0 0 1\n")
        smearctl.run(after_positions(own + ".{source}"), *paths[:2], "--shard", f"{index}/2")


def test_positions_that_clash_between_shards_fail_in_their_turn(smearctl, tmp_path, paths):
    for index, (time, status) in enumerate([(0, 0), (1, 0), (1, 1)]):
        (tmp_path / f"conf.{index}.pos").write_text(f"0 0 0 {time}\n")
        smearctl.run(at_positions("out.{t}"), *paths[:3], "--shard", f"{index}/3", status=status)
