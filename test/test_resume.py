"""--resume: what is skipped, and what never is."""

import os
import shutil

import pytest

from support import fields, lime
from support.batches import (
    DIMS,
    MEASURE,
    SMEAR,
    configurations,
    contents,
    last_run,
    read_logs,
    require_folder_ids,
    results,
    statuses,
    write_configuration,
    write_ensemble,
)
from support.program import select


@pytest.fixture
def resume(smearctl, tmp_path):
    """Runs with --resume, and gives the status of each configuration."""

    def run(stages, *arguments, **options):
        smearctl.run(stages, *arguments, "--log", "log", "--resume", **options)
        return statuses(last_run(read_logs(tmp_path / "log")))

    return run


@pytest.fixture
def paths(tmp_path):
    return write_ensemble(tmp_path, [1, 2])


def test_finished_work_is_skipped_however_it_is_named(resume, paths, tmp_path):
    assert resume(SMEAR, paths[0]) == ["ok"]
    assert resume(SMEAR, *paths) == ["skipped", "ok"]
    spelled = [f"./ens/../{paths[0]}", tmp_path / paths[1]]
    assert (
        resume(f"<!-- new -->{SMEAR}", *spelled, "--threads", "1", "--memory", "1G", "--overwrite")
        == ["skipped"] * 2
    )
    assert configurations(read_logs(tmp_path / "log")) == paths


def test_a_copied_folder_is_resumed(smearctl, tmp_path):
    write_ensemble(tmp_path / "old", [1])
    arguments = ["run", "-e", SMEAR, "ens/conf.1", "--device", "cpu", "--log", "log", "--resume"]
    type(smearctl)(tmp_path / "old")(*arguments)
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    type(smearctl)(tmp_path / "new")(*arguments)
    assert statuses(read_logs(tmp_path / "new/log")) == ["ok", "skipped"]


def test_equal_files_are_separate_configurations(resume, paths, tmp_path):
    shutil.copy(tmp_path / paths[0], tmp_path / paths[1])
    assert resume(MEASURE, *paths) == ["ok", "ok"]


def test_a_failure_is_tried_again(resume, paths, tmp_path):
    assert resume(SMEAR, "late.3", *paths, status=1) == ["failed", "ok", "ok"]
    write_configuration(tmp_path / "late.3", 3)
    assert resume(SMEAR, "late.3", *paths) == ["ok", "skipped", "skipped"]


def test_a_changed_job_is_not_skipped_and_replaces_nothing_unasked(resume, paths, tmp_path):
    resume(SMEAR, paths[0])
    before = contents(tmp_path / "out")
    assert resume(SMEAR, paths[0], "--precision", "single", status=1) == ["failed"]
    assert contents(tmp_path / "out") == before
    assert resume(SMEAR.replace("0.5", "0.4"), paths[0], "--overwrite") == ["ok"]
    assert resume(SMEAR, paths[0], "--overwrite") == ["ok"]
    assert contents(tmp_path / "out") == before


def test_changed_positions_are_not_skipped(resume, paths, tmp_path):
    stages = '<source type="point" positions="at.{number}"><norm/></source>'
    (tmp_path / "at.1").write_text("0 0 0 0")
    assert resume(stages, *paths, status=1) == ["ok", "failed"]
    (tmp_path / "at.2").write_text("0 0 0 0")
    assert resume(stages, *paths) == ["skipped", "ok"]
    (tmp_path / "at.1").write_text("0 0 0 1")
    assert resume(stages, *paths) == ["ok", "skipped"]


@pytest.mark.parametrize("has_checksum", [True, False])
def test_an_input_replaced_with_the_same_size_and_date_is_not_skipped(resume, tmp_path, has_checksum):
    def write(seed):
        records = lime.gauge_records(fields.thermal_links(DIMS, seed=seed))
        lime.write(
            tmp_path / "conf",
            [record for record in records if has_checksum or record.type.startswith("ildg")],
        )
        os.utime(tmp_path / "conf", (1, 1))

    for seed, status in [(1, "ok"), (1, "skipped"), (2, "ok"), (2, "skipped"), (1, "ok")]:
        write(seed)
        assert resume(SMEAR, "conf") == [status]


def test_an_input_damaged_since_is_not_skipped(resume, paths, tmp_path):
    resume(MEASURE, *paths)
    data = bytearray((tmp_path / paths[0]).read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / paths[0]).write_bytes(data)
    assert resume(MEASURE, *paths, status=1) == ["failed", "skipped"]


@pytest.mark.parametrize("output_format", ["ildg", "nersc", "milc"])
def test_missing_cut_and_unlogged_outputs_are_made_again(resume, paths, tmp_path, output_format):
    stages = SMEAR.replace("file=", f'format="{output_format}" precision="single" file=')
    resume(stages, *paths)
    before = contents(tmp_path / "out")
    assert resume(stages, *paths) == ["skipped", "skipped"]
    (tmp_path / "out/conf.1.ape").unlink()
    assert resume(stages, *paths) == ["ok", "skipped"]
    os.truncate(tmp_path / "out/conf.2.ape", len(before["conf.2.ape"]) // 2)
    assert resume(stages, *paths) == ["skipped", "ok"]
    (tmp_path / "log").unlink()
    assert resume(stages, *paths) == ["ok", "ok"]
    assert contents(tmp_path / "out") == before


def test_outputs_are_made_again_without_a_second_measurement(smearctl, resume, paths, tmp_path):
    resume(SMEAR, *paths)
    measured = select(read_logs(tmp_path / "log"), "plaquette")
    report = smearctl("report", "--json", "log").stdout
    for _ in range(2):
        (tmp_path / "out/conf.1.ape").unlink()
        assert resume(SMEAR, *paths) == ["ok", "skipped"]
    assert resume(SMEAR, *paths) == ["skipped", "skipped"]
    log = read_logs(tmp_path / "log")
    assert select(log, "plaquette") == measured
    assert len(select(log, "output", config=paths[0])) == 3
    assert smearctl("report", "--json", "log").stdout == report


def test_the_output_of_another_input_is_not_taken_for_ours(resume, paths, tmp_path):
    resume(SMEAR, *paths)
    ours = contents(tmp_path / "out")
    shutil.copy(tmp_path / "out/conf.2.ape", tmp_path / "out/conf.1.ape")
    theirs = contents(tmp_path / "out")
    assert resume(SMEAR, *paths, status=1) == ["failed", "skipped"]
    assert contents(tmp_path / "out") == theirs
    assert resume(SMEAR, *paths, "--overwrite") == ["ok", "skipped"]
    assert contents(tmp_path / "out") == ours


def test_outputs_that_swap_their_paths_are_made_again(resume, paths, tmp_path):
    stage = '<stout rho="0.1"/><plaquette/><write-gauge file="out/{}"/>'
    resume(stage.format("a") + stage.format("b"), paths[0])
    before = contents(tmp_path / "out")
    for status in ("ok", "skipped"):
        assert resume(stage.format("b") + stage.format("a"), paths[0]) == [status]
    assert contents(tmp_path / "out") == {"a": before["b"], "b": before["a"]}
    assert len(select(read_logs(tmp_path / "log"), "plaquette")) == 2


def test_the_file_of_one_field_is_not_taken_for_that_of_all(resume, paths):
    stages = '<source type="point" at="0 0 0 0" spins="1"><write-source file="{}"/></source>'
    assert [resume(stages.format(path), paths[0]) for path in ("s.{field}", "s.0")] == [["ok"], ["ok"]]


def test_other_files_are_not_replaced(resume, paths, tmp_path):
    resume(SMEAR, *paths)
    (tmp_path / "out/conf.2.ape").write_text("precious")
    write_configuration(tmp_path / "other/conf.1", 7)
    before = contents(tmp_path / "out")
    assert resume(SMEAR, "other/conf.1", paths[1], status=1) == ["failed", "failed"]
    assert contents(tmp_path / "out") == before


def test_an_unlogged_output_of_another_ensemble_is_not_replaced(smearctl, resume, paths, tmp_path):
    smearctl.run(SMEAR, write_configuration(tmp_path / "other/conf.1", 7))
    assert resume(SMEAR, *paths, status=1) == ["failed", "ok"]


@pytest.mark.parametrize("change", ["renamed", "linked", "no checksum", "output cut"])
def test_a_path_that_leads_to_another_ensemble_replaces_nothing(resume, tmp_path, change):
    for seed, folder in enumerate("AB"):
        records = lime.gauge_records(fields.thermal_links(DIMS, seed=seed))
        (tmp_path / folder).mkdir()
        kept = [record for record in records if change != "no checksum" or record.type.startswith("ildg")]
        lime.write(tmp_path / folder / "c.1", kept)
    ens = tmp_path / "ens"
    lead_to = ens.symlink_to if change == "linked" else lambda folder: folder.rename(ens)
    lead_to(tmp_path / "A")
    resume(SMEAR, "ens/c.1")
    require_folder_ids(tmp_path / "log")
    ens.rename(tmp_path / "old")
    lead_to(tmp_path / "B")
    if change == "output cut":
        os.truncate(tmp_path / "out/c.1.ape", (tmp_path / "out/c.1.ape").stat().st_size // 2)
    before = contents(tmp_path / "out")
    for _ in range(2):
        assert resume(SMEAR, "ens/c.1", status=1) == ["failed"]
    error = read_logs(tmp_path / "log")[-1]["error"]
    assert "--overwrite" in error and (change == "no checksum" or "another folder" in error)
    assert contents(tmp_path / "out") == before
    assert resume(SMEAR, "ens/c.1", "--overwrite") == ["ok"]
    assert resume(SMEAR, "ens/c.1") == ["skipped"]


def test_an_ensemble_that_is_staged_anew_resumes_and_can_be_repaired(resume, paths, tmp_path):
    resume(SMEAR, *paths)
    before = contents(tmp_path / "out")
    shutil.copytree((tmp_path / "ens").rename(tmp_path / "old"), tmp_path / "ens")
    os.truncate(tmp_path / "out/conf.2.ape", len(before["conf.2.ape"]) // 2)
    assert resume(SMEAR, *paths) == ["skipped", "ok"]
    assert contents(tmp_path / "out") == before
    write_configuration(tmp_path / paths[0], 7)
    assert resume(SMEAR, *paths) == ["ok", "skipped"]


def test_a_log_torn_anywhere(resume, paths, tmp_path):
    resume(SMEAR, *paths)
    whole, expected = (tmp_path / "log").read_bytes(), results(read_logs(tmp_path / "log"))
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    torn = [whole[:cut] for cut in [0, 5, *(end + shift for end in ends for shift in (-9, 0, 1))]]
    for text in [*torn, whole[: ends[2] + 1] + bytes(100)]:
        (tmp_path / "log").write_bytes(text)
        resume(SMEAR, *paths)
        assert results(read_logs(tmp_path / "log")) == expected, text


def test_a_pipe_is_logged_once(resume, paths, tmp_path):
    first, second = ((tmp_path / path).read_bytes() for path in paths)
    for name, data, status in [
        ("a", first, "ok"),
        ("b", first, "ok"),
        ("a", first, "skipped"),
        ("a", second, "ok"),
    ]:
        assert resume(SMEAR, "-", "--name", name, stdin=data) == [status]


def test_a_task_and_its_living_predecessors_log_everything_once(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, range(200))
    arguments = ["run", "-e", SMEAR, *paths, "--device", "cpu", "--log", "log", "--resume", "--quiet"]
    processes = [smearctl.start(*arguments) for _ in range(4)]
    assert [(process.communicate(), process.returncode) for process in processes] == [((b"", b""), 0)] * 4
    written = contents(tmp_path / "out")
    assert results(read_logs(tmp_path / "log")) == results(smearctl.run(SMEAR, *paths, "--overwrite").log)
    assert written == contents(tmp_path / "out")
