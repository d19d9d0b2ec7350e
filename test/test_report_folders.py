"""smearctl report: the folder of a block when runs share a log, folders that move, files that change."""

import shutil
from dataclasses import replace

import pytest

from support import fields, lime
from support.batches import (
    DIMS,
    MEASURE,
    SMEAR,
    last_run,
    read_logs,
    require_folder_ids,
    statuses,
    write_configuration,
    write_ensemble,
)
from support.made_up_logs import (
    as_first_release,
    block,
    ended,
    history,
    plaquette,
    plaquettes,
    report,
    save_logs,
    start,
    summarise,
    write_log,
)
from support.program import select

PATHS = [f"ens/conf.{number}" for number in (1, 2, 3)]


@pytest.fixture(params=["current", "first release"])
def age(request):
    """Leaves a real log as it is, or makes it one of smearctl 0.1.0."""
    return as_first_release if request.param == "first release" else lambda log: None


def totals(log):
    return [record["total"] for record in select(log, "plaquette")]


def run_in(smearctl, folder, stages, *arguments, **options):
    return replace(smearctl, folder=smearctl.folder / folder).run(stages, *arguments, **options)


def share_a_log(smearctl, stages):
    """Runs in the folders a and b, and logs them as if both had started before either finished a block."""
    logs = {}
    for seed, folder in enumerate("ab"):
        for index, path in enumerate(PATHS):
            write_configuration(smearctl.folder / folder / path, 10 * seed + index)
        logs[folder] = run_in(smearctl, folder, stages, *PATHS).log
    a, b = logs.values()
    turns = [r for path in PATHS for log in (b, a) for r in log[1:] if r["config"] == path]
    write_log(smearctl.folder / "log", [a[0], b[0], *turns])
    return {str(smearctl.folder / folder): totals(log) for folder, log in logs.items()}


def test_runs_that_share_a_log_keep_their_blocks(smearctl, tmp_path, age):
    expected = share_a_log(smearctl, MEASURE)
    age(tmp_path / "log")
    summary = report(smearctl, "log")
    assert plaquettes(summary) == {f"{folder}/ens": values for folder, values in expected.items()}
    assert (summary["ambiguous"], summary["unfinished"]) == ([], [])


def test_a_shared_log_is_enough_without_the_files(smearctl, tmp_path):
    expected = share_a_log(smearctl, MEASURE)
    for folder in expected:
        shutil.rmtree(folder)
    lines = (tmp_path / "log").read_text().splitlines(keepends=True)
    (tmp_path / "torn").write_text("".join([lines[0][:50] + "\n", *lines[1:]]))
    for log in ("log", "torn"):
        assert plaquettes(report(smearctl, log)) == {f"{f}/ens": values for f, values in expected.items()}


def test_runs_that_share_a_log_resume_from_their_own_blocks(smearctl, tmp_path, age):
    share_a_log(smearctl, SMEAR)
    age(tmp_path / "log")
    for folder in "ba":
        run_in(smearctl, folder, SMEAR, *PATHS, "--log", "../log", "--resume")
        assert statuses(last_run(read_logs(tmp_path / "log"))) == ["skipped"] * 3


def begin(directory, count, job="aaaa", shard=0, shards=1):
    return start(job, directory=directory, configurations=count, shard=shard, shards=shards)


def test_an_old_block_is_of_the_run_that_can_have_written_it(smearctl):
    log = begin("/a", 2) + history("e", {1: 0.1}) + begin("/b", 1) + history("e", {1: 0.3})
    log += history("e", {2: 0.2})
    assert plaquettes(summarise(smearctl, log)) == {"/a/e": [0.1, 0.2], "/b/e": [0.3]}


def test_an_old_block_is_placed_by_its_checksum_in_another_log(smearctl):
    shared = begin("/a", 1) + begin("/b", 1) + history("e", {1: 0.1}) + history("e", {1: 0.3})
    other = begin("/a", 1, "bbbb") + history("e", {1: 0.1}) + begin("/b", 1, "bbbb") + history("e", {1: 0.3})
    summary = summarise(smearctl, shared, other)
    summary["ensembles"] = [e for e in summary["ensembles"] if e["fingerprint"] == "aaaa"]
    assert plaquettes(summary) == {"/a/e": [0.1], "/b/e": [0.3]}


def test_old_blocks_that_either_run_may_have_written_are_named(smearctl, tmp_path):
    log = begin("/a", 2) + history("e", {1: 0.1}) + begin("/b", 2) + history("e", {1: 0.3})
    log += history("e", {2: 0.2}) + history("e", {2: 0.4}) + begin("/c", 1) + history("e", {2: 0.5})
    summary = summarise(smearctl, log)
    assert plaquettes(summary) == {"/a/e": [0.1], "/b/e": [0.3], "/c/e": [0.5]}
    named = [(entry["config"], entry["directories"]) for entry in summary["ambiguous"]]
    assert named == [("e/conf.2", ["/a/e", "/b/e"])] * 2
    assert summary["unfinished"] == []
    table = smearctl("report", *save_logs(tmp_path, log)).stdout
    assert "ambiguous, and left out: e/conf.2 (ok) in log.0 is of one of /a/e, /b/e" in table


def test_old_runs_that_are_over_cause_no_doubt(smearctl):
    killed = begin("/a", 3) + history("e", {1: 0.1})
    resumed = begin("/a", 3) + ended("e/conf.1", "skipped") + history("e", {2: 0.2, 3: 0.3})
    summary = summarise(smearctl, killed + resumed + begin("/b", 2) + history("e", {2: 0.4, 3: 0.5}))
    assert plaquettes(summary) == {"/a/e": [0.1, 0.2, 0.3], "/b/e": [0.4, 0.5]}
    assert summary["ambiguous"] == []


def test_old_absolute_paths_need_no_run(smearctl):
    summary = summarise(smearctl, begin("/a", 1) + begin("/b", 1) + history("/e", {1: 0.1, 2: 0.2}))
    assert (plaquettes(summary), summary["ambiguous"]) == ({"/e": [0.1, 0.2]}, [])


@pytest.mark.parametrize("move", ["rename", "copy"])
@pytest.mark.parametrize("resume", [["--resume"], []], ids=["resumed", "repeated"])
def test_an_ensemble_stays_one_when_its_folder_moves(smearctl, tmp_path, age, move, resume):
    paths = write_ensemble(tmp_path / "old", [1, 2, 3, 4])
    expected = totals(run_in(smearctl, "old", MEASURE, *paths).log)
    run_in(smearctl, "old", MEASURE, *paths[:3], "--log", "log")
    (shutil.move if move == "rename" else shutil.copytree)(tmp_path / "old", tmp_path / "new")
    run_in(smearctl, "new", MEASURE, *paths[1:], "--log", "log", *resume)
    age(tmp_path / "new/log")
    summary = report(smearctl, "new/log")
    assert plaquettes(summary) == {f"{tmp_path}/new/ens": expected}
    (ensemble,) = summary["ensembles"]
    assert (ensemble["missing"], summary["unfinished"]) == ([], [])
    assert ensemble["chains"][0]["other_directories"] == [f"{tmp_path}/old/ens"]


def test_a_renamed_or_linked_folder_is_known_without_a_file_in_common(smearctl, tmp_path):
    write_ensemble(tmp_path, [1, 2, 3])
    smearctl.run(MEASURE, "ens/conf.1", "--log", "log")
    require_folder_ids(tmp_path / "log")
    (tmp_path / "ens").rename(tmp_path / "renamed")
    (tmp_path / "link").symlink_to("renamed")
    for path in ("renamed/conf.2", "link/conf.3"):
        smearctl.run(MEASURE, path, "--log", "log")
    assert [ensemble["numbers"] for ensemble in report(smearctl, "log")["ensembles"]] == [[1, 2, 3]]


def stage(smearctl, seeds, *options, log="log"):
    """Measures ens/conf.N, made from seeds[N], in a new folder `ens`."""
    ens = smearctl.folder / "ens"
    if ens.exists():
        ens.rename(smearctl.folder / f"gone.{ens.stat().st_ino}")
    for number, seed in seeds.items():
        write_configuration(ens / f"conf.{number}", seed)
    smearctl.run(MEASURE, "ens/*", "--log", log, *options)
    require_folder_ids(smearctl.folder / log.format(shard=0))


def numbers(summary):
    return sorted(ensemble["numbers"] for ensemble in summary["ensembles"])


@pytest.mark.parametrize("resume", [["--resume"], []], ids=["resumed", "repeated"])
@pytest.mark.parametrize(
    "other", [{3: 7, 4: 8}, {1: 7, 2: 8}, {1: 1, 3: 8}], ids=["other numbers", "same names", "cold start"]
)
def test_ensembles_that_had_one_path_stay_apart(smearctl, other, resume):
    for seeds in ({1: 1, 2: 2}, other):
        stage(smearctl, seeds, *resume)
    summary = report(smearctl, "log")
    assert [1, 2] in numbers(summary)
    assert [e["chains"][0]["shares_path"] for e in summary["ensembles"]] == [True, True]
    assert summary["unfinished"] == []
    assert "--replicas 'ens/conf.*'" in smearctl("report", "log").stdout


def test_a_link_that_is_changed_leads_to_another_ensemble(smearctl, tmp_path):
    for folder, own in [("A", [1, 2]), ("B", [3, 4])]:
        write_ensemble(tmp_path / folder, own)
        (tmp_path / "cur").unlink(missing_ok=True)
        (tmp_path / "cur").symlink_to(f"{folder}/ens")
        smearctl.run(MEASURE, "cur/*", "--log", "log")
    require_folder_ids(tmp_path / "log")
    write_ensemble(tmp_path / "A", [5])
    smearctl.run(MEASURE, "A/ens/conf.5", "--log", "log")
    assert numbers(report(smearctl, "log")) == [[1, 2, 5], [3, 4]]


@pytest.mark.parametrize(("first", "options"), [([1], ["--resume"]), ([1, 2], [])])
def test_folders_of_one_path_with_equal_data_are_one(smearctl, first, options):
    for part in (first, [1, 2, 3]):
        stage(smearctl, {number: number for number in part}, *options)
    assert numbers(report(smearctl, "log")) == [[1, 2, 3]]
    assert "kept apart" not in smearctl("report", "log").stdout


def test_an_ensemble_that_is_staged_anew_may_be_resumed_with_other_shards(smearctl):
    seeds = {number: number for number in range(1, 5)}
    stage(smearctl, seeds, "--shard", "0/2", log="log.{shard}")
    stage(smearctl, {0: 0} | seeds, "--shard", "1/2", "--resume", log="log.{shard}")
    (ensemble,) = report(smearctl, "log.0", "log.1")["ensembles"]
    assert (ensemble["numbers"], ensemble["missing"]) == ([1, 3], [])


def test_an_ensemble_that_was_staged_in_parts_is_one_chain_when_the_user_says_so(smearctl):
    for part in ([1, 3], [2, 3], [5]):
        stage(smearctl, {number: number for number in part})
    assert numbers(report(smearctl, "log")) == [[1, 3], [2, 3], [5]]
    (ensemble,) = report(smearctl, "--replicas", "ens/conf.*", "log")["ensembles"]
    assert (ensemble["numbers"], ensemble["missing"]) == ([1, 2, 3, 5], ["ens/conf.4"])
    assert [chain["shares_path"] for chain in ensemble["chains"]] == [False]


def test_old_blocks_go_with_the_first_folder_of_their_path(smearctl, tmp_path):
    for number in (1, 2, 3):
        stage(smearctl, {number: number}, log=f"log.{number}")
    as_first_release(tmp_path / "log.1")
    assert numbers(report(smearctl, "log.3", "log.2", "log.1")) == [[1, 2], [3]]


def test_an_old_run_that_was_killed_moved_and_resumed_is_whole(smearctl):
    log = begin("/old", 3) + history("e", {1: 0.1})
    log += begin("/new", 3) + ended("e/conf.1", "skipped") + history("e", {2: 0.2, 3: 0.3})
    summary = summarise(smearctl, log)
    assert plaquettes(summary) == {"/new/e": [0.1, 0.2, 0.3]}
    assert (summary["ambiguous"], summary["unfinished"]) == ([], [])


def test_a_moved_ensemble_may_be_resumed_with_other_shards(smearctl, tmp_path):
    paths = write_ensemble(tmp_path / "old", [1, 2, 3, 4])
    run_in(smearctl, "old", MEASURE, *paths, "--shard", "1/2", "--log", "log.{shard}")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    run_in(smearctl, "new", MEASURE, *paths, "--log", "log.{shard}", "--resume")
    summary = report(smearctl, "new/log.0", "new/log.1")
    assert ([e["numbers"] for e in summary["ensembles"]], summary["unfinished"]) == ([[1, 2, 3, 4]], [])


@pytest.mark.parametrize(
    "other",
    [
        history("e", {0: 1.0, 15: 0.4}),
        history("e", {0: 1.0, 10: 0.1, 20: 0.4}),
        ended("e/conf.0", "skipped") + history("e", {10: 0.3, 20: 0.4}),
    ],
    ids=["cold start", "branched off", "skipped cold start"],
)
def test_ensembles_with_files_in_common_stay_apart(smearctl, other):
    log = start(directory="/a") + history("e", {0: 1.0, 10: 0.1, 20: 0.2}) + start(directory="/b") + other
    found = plaquettes(summarise(smearctl, log))
    assert (found["/a/e"], found["/b/e"][-1]) == ([1.0, 0.1, 0.2], 0.4)


def test_a_skip_takes_nothing_from_an_unrelated_log(smearctl, tmp_path):
    write_log(tmp_path / "a.log", start(directory="/a") + history("e", {1: 0.1, 2: 0.2}))
    skips = ended("e/conf.1", "skipped") + ended("e/conf.2", "skipped")
    write_log(tmp_path / "b.log", start(directory="/b") + skips + history("e", {3: 0.3}))
    assert plaquettes(report(smearctl, "a.log", "b.log")) == {"/a/e": [0.1, 0.2], "/b/e": [0.3]}


def test_a_replaced_configuration_counts_as_it_is_now(smearctl, tmp_path, age):
    paths = write_ensemble(tmp_path, [1, 2])
    smearctl.run(MEASURE, *paths, "--log", "old")
    write_configuration(tmp_path / paths[1], 7)
    smearctl.run(MEASURE, paths[1], "--log", "new")
    expected = {f"{tmp_path}/ens": totals(smearctl.run(MEASURE, *paths).log)}
    for log in ("old", "new"):
        age(tmp_path / log)
    for logs in (["new", "old"], ["old", "new"]):
        summary = report(smearctl, *logs)
        assert plaquettes(summary) == expected
        assert summary["ensembles"][0]["replaced"] == [paths[1]]
    piped = smearctl("report", "-", stdin=(tmp_path / "new").read_bytes() + (tmp_path / "old").read_bytes())
    assert piped.stdout == smearctl("report", "new", "old").stdout


def test_a_configuration_that_was_put_back_counts_as_it_first_was(smearctl, tmp_path):
    for seed, log in [(1, "first"), (2, "second"), (1, "first")]:
        write_configuration(tmp_path / "conf.1", seed)
        smearctl.run(MEASURE, "conf.1", "--log", log, "--resume")
    first = read_logs(tmp_path / "first")
    assert statuses(first) == ["ok", "skipped"]
    assert plaquettes(report(smearctl, "first", "second")) == {str(tmp_path): totals(first)}


def test_a_measurement_of_other_data_does_not_stand_in_for_a_lost_one(smearctl):
    old = (
        start() + block("c.1", plaquette(0.1), input_checksum="old", input_changed=1) + history(".", {2: 0.2})
    )
    new = start() + block("c.1", input_checksum="new", input_changed=2, measured_before=True)
    found = summarise(smearctl, new, old)["ensembles"]
    assert [(e["configurations"], e["missing"]) for e in found] == [([], ["c.1"]), (["./conf.2"], [])]


def test_a_failure_undoes_a_measurement_only_if_the_file_has_changed(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    smearctl.run(SMEAR, *paths, "--log", "log")
    write_configuration(tmp_path / paths[1], 7)
    smearctl.run(SMEAR, *paths, "--log", "log", status=1)
    (ensemble,) = report(smearctl, "log")["ensembles"]
    assert (ensemble["configurations"], [f["config"] for f in ensemble["failed"]]) == (paths[:1], paths[1:])
    smearctl.run(SMEAR, *paths, "--log", "log", "--resume")
    assert report(smearctl, "log")["ensembles"][0]["configurations"] == paths


def test_inputs_whose_checksum_was_ignored_are_named(smearctl, tmp_path, age):
    paths = write_ensemble(tmp_path, [1, 2])
    lime.write_fermions(tmp_path / "psi", [fields.random_fermion(DIMS)])
    stages = '<source type="file" file="psi"><norm/></source>'
    for path in (tmp_path / paths[1], tmp_path / "psi"):
        data = bytearray(path.read_bytes())
        digit = data.index(b"<suma>") + len(b"<suma>")
        data[digit] = ord("2" if data[digit] == ord("1") else "1")
        path.write_bytes(data)
    smearctl.run(stages, *paths, "--ignore-checksum", "--log", "log")
    age(tmp_path / "log")
    (ensemble,) = report(smearctl, "log")["ensembles"]
    assert (ensemble["configurations"], ensemble["checksum_ignored"]) == (paths, ["psi", paths[1]])
    assert "checksum ignored, and counted: psi, ens/conf.2" in smearctl("report", "log").stdout
    write_ensemble(tmp_path, [2])
    smearctl.run(stages, *paths, "--ignore-checksum", "--log", "log")
    assert report(smearctl, "log")["ensembles"][0]["checksum_ignored"] == ["psi"]
