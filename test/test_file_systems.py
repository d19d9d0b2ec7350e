"""Outputs and shared logs on file systems that lack what a local one has (stand_ins/file_system.c)."""

import csv
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.batches import (
    MEASURE,
    SMEAR,
    configurations,
    contents,
    read_logs,
    results,
    wait_until,
    write_configuration,
    write_ensemble,
)
from support.program import ROOT, environment


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    library = tmp_path_factory.mktemp("stand-in") / "file_system.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, ROOT / "test/stand_ins/file_system.c"], check=True
    )
    return library


@pytest.fixture
def on_cluster(smearctl, stand_in):
    asan_options = environment()["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    return smearctl.with_env(LD_PRELOAD=str(stand_in), ASAN_OPTIONS=asan_options)


def test_outputs_need_neither_rename_flags_nor_links(smearctl, on_cluster, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    on_cluster.run(SMEAR, *paths)
    written = contents(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    smearctl.run(SMEAR, *paths)
    assert written == contents(tmp_path / "out")


def start_held_run(program):
    """A run that has made its temporary for out/field, and waits for the rest of its input."""
    data = write_configuration(program.folder / "conf", 1).read_bytes()
    process = program.start("run", "-e", '<write-gauge file="out/field"/>', "-", "--device", "cpu")
    process.stdin.write(data[:-1000])
    process.stdin.flush()
    wait_until(lambda: list(program.folder.glob("out/.smearctl-*")))
    return process, data[-1000:]


def test_a_file_that_appears_meanwhile_is_kept(on_cluster, tmp_path):
    process, rest = start_held_run(on_cluster)
    (tmp_path / "out/field").write_text("another's")
    assert b"already exists" in process.communicate(rest)[1]
    assert (process.returncode, contents(tmp_path / "out")) == (1, {"field": b"another's"})


def test_the_lock_file_of_a_killed_run_is_removed(on_cluster, tmp_path):
    process, rest = start_held_run(on_cluster)
    output_hash = next(tmp_path.glob("out/.smearctl-*")).name.split("-")[1]
    lock = tmp_path / f"out/.smearctl-{output_hash}-lock.tmp"
    lock.touch()
    os.utime(lock, (0, 0))
    process.communicate(rest)
    assert (process.returncode, os.listdir(tmp_path / "out")) == (0, ["field"])


def test_a_writer_waits_for_a_lock_that_reaches_all_nodes(smearctl, configuration, tmp_path):
    smearctl.run(MEASURE, configuration, "--log", "log")
    with open(tmp_path / "log", "r+b") as log:
        fcntl.lockf(log, fcntl.LOCK_EX)
        before = log.read()
        with smearctl.start(
            "run", "-e", MEASURE, configuration, "--device", "cpu", "--log", "log"
        ) as process:

            def has_slept_often():
                status = Path(f"/proc/{process.pid}/status").read_text()
                return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1]) > 200

            wait_until(lambda: process.poll() is not None or has_slept_often())
            process.send_signal(signal.SIGTERM)
            process.communicate()
        assert process.returncode == 75
        assert (tmp_path / "log").read_bytes() == before


def finished(log, log_format):
    """The configurations with a plaquette and with a `done`, as a strict reader finds them."""
    if log_format == "jsonl":
        records = read_logs(log)
        return [r["config"] for r in records if r["event"] == "plaquette"], configurations(records)
    rows = list(csv.DictReader(log.read_text().splitlines(), delimiter="\t"))
    assert all(len(row) == 14 and None not in row.values() for row in rows)
    return tuple([row["config"] for row in rows if row["key"] == key] for key in ("total", "status"))


@pytest.mark.parametrize("log_format", ["jsonl", "tsv"])
@pytest.mark.parametrize("missing", [1, 30, "last line"])
def test_a_block_on_its_way_from_another_node_is_kept(smearctl, on_cluster, tmp_path, log_format, missing):
    paths, log = write_ensemble(tmp_path, [1, 2, 3]), tmp_path / "log"
    options = "--log", "log", "--log-format", log_format
    smearctl.run(MEASURE, *paths[:2], *options)
    whole = log.read_text()
    cut = len(whole) - missing if missing != "last line" else whole.rindex("\n", 0, -1) + 1
    log.write_text(whole[:cut])
    on_cluster.with_env(OTHER_NODE_LOG="log", OTHER_NODE_TEXT=whole[cut:]).run(MEASURE, paths[2], *options)
    assert finished(log, log_format) == (paths, paths)


def test_a_block_behind_a_torn_one_is_kept(smearctl, on_cluster, tmp_path):
    """Two nodes find the same torn block, and the other appends first."""
    paths, log = write_ensemble(tmp_path, [1, 2, 3]), tmp_path / "log"
    smearctl.run(MEASURE, paths[0], "--log", "log")
    os.truncate(log, log.stat().st_size - 30)
    other = "\n" + smearctl.run(MEASURE, paths[1]).stdout
    on_cluster.with_env(OTHER_NODE_LOG="log", OTHER_NODE_TEXT=other).run(MEASURE, paths[2], "--log", "log")
    assert other.strip() in log.read_text()
    smearctl.run(MEASURE, *paths, "--log", "log", "--resume")
    skipped = [json.loads(line)["config"] for line in log.read_text().splitlines() if '"skipped"' in line]
    assert skipped == paths[1:]


def test_a_repaired_log_is_read_without_loss(smearctl, on_cluster, tmp_path):
    paths, log = write_ensemble(tmp_path, [1, 2, 3]), tmp_path / "log"
    smearctl.run(MEASURE, *paths, "--log", "log")
    expected = results(read_logs(log))
    os.truncate(log, log.stat().st_size - 30)
    on_cluster.run(MEASURE, *paths, "--log", "log", "--resume")
    assert results(read_logs(log)) == expected
    assert json.loads(smearctl("report", "log", "--json").stdout)["lost_lines"] == {}
