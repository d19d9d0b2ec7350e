"""smearctl report: on made-up logs whose answers are known, and on real ones."""

import json
import math
import shutil

import numpy as np
import pytest

from support.made_up_logs import (
    autocorrelated,
    block,
    correlator_log,
    ended,
    find,
    flow,
    history,
    plaquette,
    save_logs,
    start,
    summarise,
)


@pytest.fixture
def save(tmp_path):
    return lambda *logs: save_logs(tmp_path, *logs)


@pytest.fixture
def ensembles(smearctl):
    return lambda *logs: summarise(smearctl, *logs)["ensembles"]


def test_recovers_the_error_of_an_autocorrelated_series_from_shuffled_logs(ensembles):
    count, memory = 10000, 0.8
    values = 0.6 + 0.001 * autocorrelated(count, memory, seed=1)
    shards = np.random.default_rng(2).permutation(count).reshape(4, -1)
    (ensemble,) = ensembles(*(start() + history("e", {10 * i: values[i] for i in shard}) for shard in shards))
    total = find(ensemble, "plaquette", "total")
    assert total["history"] == list(values)
    assert total["mean"] == pytest.approx(math.fsum(values) / count, abs=1e-15)
    assert total["error"] == pytest.approx(0.001 * math.sqrt(9 / count), rel=0.1)
    assert total["tau_int"] == pytest.approx(4.5, rel=0.2)
    assert not total["short"]


def test_jobs_folders_and_lattices_stay_apart(ensembles):
    found = ensembles(
        start("aaaa")
        + history("a", {1: 0.1})
        + history("b", {1: 0.2})
        + start("bbbb")
        + history("a", {1: 0.3}),
        start("aaaa", directory="/elsewhere") + history("a", {1: 0.4}),
        start("aaaa") + block("b/conf.2", plaquette(0.5), dims=(8, 8, 8, 8)),
    )
    assert [(e["directory"], e["fingerprint"], find(e, "plaquette", "total")["history"]) for e in found] == [
        ("/data/a", "aaaa", [0.1]),
        ("/data/a", "bbbb", [0.3]),
        ("/data/b", "aaaa", [0.2]),
        ("/data/b", "aaaa", [0.5]),
        ("/elsewhere/a", "aaaa", [0.4]),
    ]


def test_a_repeated_configuration_counts_once_under_any_spelling(ensembles):
    again = [history(folder, {1: 0.3}) for folder in ("./e", "/data//e", "../data/e")]
    (ensemble,) = ensembles(start() + history("e", {1: 0.1, 2: 0.2}), *(start() + log for log in again))
    assert find(ensemble, "plaquette", "total")["history"] == [0.3, 0.2]
    assert ensemble["repeated"] == ["e/conf.1"]


def test_equal_records_of_two_branches_stay_apart(ensembles):
    (ensemble,) = ensembles(start() + block("c.1", plaquette(0.1), plaquette(0.2), plaquette(0.3, "other")))
    assert [(o["label"], o.get("occurrence"), o["mean"], o["error"]) for o in ensemble["observables"]] == [
        ("", None, 0.1, None),
        ("", 2, 0.2, None),
        ("other", None, 0.3, None),
    ]


def test_failed_and_missing_configurations_are_named(smearctl, save):
    first = start() + history("e", {"010": 0.1, "020": 0.2, "050": 0.3, "900": 0.4})
    first += ended("e/conf.030", "failed", "disk hiccup") + ended("e/conf.060", "failed", "wrong\nchecksum")
    second = start() + history("e", {"030": 0.5}) + ended("e/conf.010", "skipped")
    second += ended("e/conf.020", "failed", "the output exists") + ended("e/conf.070", "skipped")
    logs = save(first, second)
    (ensemble,) = json.loads(smearctl("report", "--json", *logs).stdout)["ensembles"]
    assert ensemble["numbers"] == [10, 20, 30, 50, 900]
    assert ensemble["failed"] == [{"config": "e/conf.060", "error": "wrong\nchecksum"}]
    assert ensemble["missing"] == ["e/conf.040", "e/conf.080 to e/conf.890", "e/conf.070"]
    table = smearctl("report", *logs).stdout.splitlines()
    assert table[2].split()[:6] == ["plaquette", "-", "0", "-", "total", "0.3"]
    assert "failed: e/conf.060 (wrong?checksum)" in table
    assert "missing: " + ", ".join(ensemble["missing"]) in table


def test_a_shard_without_a_log_is_noticed(smearctl, save):
    logs = save(start(shard=0, shards=2, configurations=4) + history("e", {1: 0.1, 3: 0.2}))
    (job,) = json.loads(smearctl("report", "--json", *logs).stdout)["unfinished"]
    assert (job["listed"], job["logged"], job["missing_shards"]) == (4, 2, [1])
    assert "no log of shard 1" in smearctl("report", *logs).stdout


def test_unfinished_blocks_torn_lines_and_empty_logs_are_passed_over(smearctl, save, tmp_path):
    broken_off = block("e/conf.2", plaquette(9.0))[:-1]
    logs = save(
        start() + history("e", {1: 0.1}) + broken_off + start() + history("e", {3: 0.3}) + broken_off, []
    )
    with open(tmp_path / logs[0], "a") as log:
        log.write('{"event":"done","config":"e/conf.2","sta')
    summary = json.loads(smearctl("report", "--history", *logs).stdout)
    assert find(summary["ensembles"][0], "plaquette", "total")["history"] == [0.1, 0.3]
    assert summary["lost_lines"] == {logs[0]: 5}


def test_scales_come_from_the_mean_curve(ensembles):
    """With t^2 E = slope * t, t0 = w0^2 = 0.3 / slope; the mean of 1 / slope would be 1% larger."""
    slopes = 0.15 * (1 + 0.1 * autocorrelated(400, 0.6, seed=3))
    times = np.linspace(0, 2.2, 12)
    log = [
        r
        for i, slope in enumerate(slopes)
        for r in block(f"c.{i}", *flow(times, slope * times), plaquette(slope))
    ]
    (ensemble,) = ensembles(start() + log)
    slope, t0, w0 = (
        find(ensemble, *name) for name in [("plaquette", "total"), ("scale", "t0"), ("scale", "w0")]
    )
    assert t0["mean"] == pytest.approx(0.3 / slopes.mean(), rel=1e-12)
    assert w0["mean"] == pytest.approx(math.sqrt(t0["mean"]), rel=1e-12)
    assert t0["error"] / t0["mean"] == pytest.approx(slope["error"] / slope["mean"], rel=1e-4)
    assert w0["error"] / w0["mean"] == pytest.approx(slope["error"] / slope["mean"] / 2, rel=1e-4)
    assert t0["count"] == 400


def test_scales_beyond_the_flow_are_null(ensembles):
    (ensemble,) = ensembles(
        start() + block("c.1", *flow([0, 1], [0, 0.1])) + block("c.2", *flow([0, 1], [0, 0.2]))
    )
    t0 = find(ensemble, "scale", "t0")
    assert (t0["mean"], t0["error"]) == (None, None)


def test_what_is_no_log_is_refused(smearctl, save, tmp_path):
    (tmp_path / "log.tsv").write_text("config\tevent\nconf.1\tplaquette\n")
    assert "log.tsv is not a JSON Lines log" in smearctl("report", "log.tsv", status=2).stderr
    assert "absent.log" in smearctl("report", "absent.log", status=2).stderr
    all_failed = smearctl("report", *save(start() + ended("conf.1", "failed", "truncated")), status=1)
    assert "failed: conf.1 (truncated)" in all_failed.stdout
    assert "nothing to average" in all_failed.stderr


def test_real_logs_give_back_their_measurements(smearctl, configuration, tmp_path):
    shutil.copy(configuration, tmp_path / "conf.2")
    (tmp_path / "conf.3").write_bytes(configuration.read_bytes()[:5000])
    stages = """<plaquette/><polyakov/><wilson-loops max-r="2" max-t="1"/><write-gauge file="out/{name}"/>
        <source type="point" at="0 0 0 0; 1 1 1 1"><wuppertal alpha="0.2"/><radius profile="true"/></source>
        <flow time="0.5" step="0.05" reference="0.002"/><topology/>"""
    run = smearctl.run(stages, "conf.1", "conf.2", "conf.3", status=1)
    (ensemble,) = json.loads(smearctl("report", "--json", "-", stdin=run.raw_stdout).stdout)["ensembles"]
    assert [failed["config"] for failed in ensemble["failed"]] == ["conf.3"]
    assert {o["key"] for o in ensemble["observables"]} == {
        *("total", "spatial", "temporal", "re", "im", "abs", "value", "rms", "rms_amplitude", "density"),
        *("plaquette", "energy", "t2e", "charge", "energy_spatial", "energy_temporal", "t0", "w0"),
    }
    for observable in ensemble["observables"]:
        indices = dict(list(observable.items())[: list(observable).index("key")])
        assert observable["mean"] == run.event(config="conf.1", **indices)[observable["key"]]
        assert (observable["error"], observable["count"]) == (0, 2)


def test_the_log_says_which_keys_are_axes(smearctl, ensembles):
    (ensemble,) = ensembles(correlator_log())
    assert [(o["dx"], o["pairs"], o["key"], o.get("index"), o["mean"]) for o in ensemble["observables"]] == [
        (dx, 6, *row)
        for dx in (1, 2)
        for row in [("t", None, 2 * dx), ("slices", 0, 2), ("slices", 1, 2 + dx)]
    ]
    assert list(ensemble["series"]) == ["correlator"]
    assert "dx=2,pairs=6,index=1  slices" in smearctl("report", "log.0").stdout


def test_lists_of_different_lengths_are_averaged_where_they_overlap(ensembles):
    series = {"values": {"axes": []}}
    lists = [[1], [3, None, 5], [5, 6]]
    log = [
        r for n, v in enumerate(lists) for r in block(f"c.{n}", {"event": "values", "v": v}, series=series)
    ]
    (ensemble,) = ensembles(start() + log)
    assert [o["history"] for o in ensemble["observables"]] == [[1, 3, 5], [None, None, 6], [None, 5, None]]


def test_the_latest_of_many_repeats_counts_in_any_order(ensembles):
    runs = {n: block("c.1", plaquette(n), began=n, input_checksum="same") for n in (1, 2, 3)}
    for logs in [runs[1] + runs[3] + runs[2]], [runs[3], runs[1] + runs[2]], [runs[2] + runs[1], runs[3]]:
        (ensemble,) = ensembles(*(start() + log for log in logs))
        assert (find(ensemble, "plaquette", "total")["history"], ensemble["repeated"]) == ([3], ["c.1"])


def test_memory_does_not_grow_with_repeats(smearctl, save):
    """Each pass has 1.6 MB of numbers. GNU time measures, since a child of pytest inherits its peak."""
    if not shutil.which("time"):
        pytest.skip("needs GNU time")
    record, series = {"event": "values", "v": [0.5] * 1000}, {"values": {"axes": []}}
    (log,) = save(start() + [r for n in range(200) for r in block(f"c.{n}", record, series=series)])
    program = smearctl.with_env(ASAN_OPTIONS="quarantine_size_mb=0")
    once, often = (
        int(program("report", "--history", *[log] * passes, launcher=["time", "-f", "%M"]).stderr)
        for passes in (2, 12)
    )
    assert often - once < 8000
