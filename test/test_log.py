"""The log in both forms, and progress."""

import csv
import os
import pty
import re
import subprocess
from xml.sax.saxutils import quoteattr

import pytest

from support import lime
from support.batches import (
    MEASURE,
    SMEAR,
    configurations,
    read_logs,
    results,
    write_configuration,
    write_ensemble,
)
from support.program import parse_log, select


def test_the_shape_of_a_log(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    out = smearctl.with_env(SLURM_JOB_ID="17").run(
        SMEAR.replace("0.5", "0.1"), *paths, "--precision", "single"
    )
    start, *records = out.log
    assert [record["event"] for record in records] == ["input", "plaquette", "output", "done"] * 2
    assert [record["config"] for record in records] == [paths[0]] * 4 + [paths[1]] * 4
    expected = {
        "log_version": 1,
        "device": "cpu",
        "precision": "single",
        "shard": 0,
        "shards": 1,
        "configurations": 2,
    }
    assert expected.items() <= start.items()
    assert start["slurm"] == {"job_id": "17"}
    assert '"alpha":0.1,' in out.stdout
    done = records[-1]
    assert (done["status"], done["error"], done["fingerprint"]) == ("ok", None, start["fingerprint"])
    assert done["seconds"] > 0
    assert "ape" in done["stages"]


def test_a_log_file_is_appended_to(smearctl, configuration, tmp_path):
    for _ in range(2):
        assert smearctl.run(MEASURE, configuration, "--log", "{A}/folder/log", "-D", "A=new").stdout == ""
    events = [record["event"] for record in read_logs(tmp_path / "new/folder/log")]
    assert events == ["start", "input", "plaquette", "done"] * 2


@pytest.mark.parametrize("log_format", ["jsonl", "tsv"])
@pytest.mark.parametrize("text", ["notes", "\n", '{"event":"start"}\n', '{"a": 1}', "config\tevent\n"])
def test_a_file_that_is_not_a_log_is_refused(smearctl, configuration, tmp_path, text, log_format):
    (tmp_path / "notes").write_text(text)
    out = smearctl.run(
        MEASURE, configuration, "--log", "notes", "--log-format", log_format, "--overwrite", status=2
    )
    assert "not a" in out.stderr
    assert (tmp_path / "notes").read_text() == text


def test_a_note_at_the_end_of_a_log_is_kept(smearctl, configuration, tmp_path):
    smearctl.run(MEASURE, configuration, "--log", "log")
    before = (tmp_path / "log").read_text() + "moved to the new cluster"
    (tmp_path / "log").write_text(before)
    smearctl.run(MEASURE, configuration, "--log", "log", "--resume")
    assert configurations(parse_log((tmp_path / "log").read_text().removeprefix(before + "\n")), "skipped")


def test_processes_share_a_log(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, range(40))
    job = smearctl.job(MEASURE * 50)
    arguments = ["run", job, *paths, "--device", "cpu", "--log", "log", "--quiet", "--shard"]
    processes = [smearctl.start(*arguments, f"{index}/4") for index in range(4)]
    assert [(process.communicate(), process.returncode) for process in processes] == [((b"", b""), 0)] * 4
    records = [record for record in read_logs(tmp_path / "log") if record["event"] != "start"]
    assert sorted(configurations(records)) == sorted(paths)
    assert [record["config"] for record in records] == [
        path for path in configurations(records) for _ in range(52)
    ]


def test_a_field_on_standard_output_moves_the_log(smearctl, configuration):
    out = smearctl.run('<write-gauge file="-"/>', "-", stdin=configuration.read_bytes())
    assert (lime.read_gauge(out.raw_stdout) == lime.read_gauge(configuration)).all()
    assert configurations(parse_log(out.stderr)) == ["-"]


def test_any_path_stays_text(smearctl, tmp_path):
    name = b'"caf\xe9\t\xc3\xa9"\n.1'
    write_configuration(tmp_path / os.fsdecode(name), 1)
    for _ in range(2):
        smearctl.run(SMEAR, name, "--log", "log", "--resume")
    log = read_logs(tmp_path / "log")
    assert configurations(log) == configurations(log, "skipped") == ['"caf\\xe9\té"\n.1']
    table = smearctl.run(MEASURE, name, "--log-format", "tsv").stdout.splitlines()
    assert {row["config"] for row in csv.DictReader(table, delimiter="\t")} == {'"caf\\xe9\\té"\\n.1'}


def test_tsv_has_the_values_of_json_lines(smearctl, configuration, tmp_path):
    stages = """<polyakov direction="x"/><wilson-loops max-r="2" max-t="1" label="w"/>
        <flow time="0.1" step="0.05"/>
        <source type="point" at="0 0 0 0; 1 1 1 1">
        <wuppertal alpha="0.2"/><radius profile="true"/></source>"""
    log = smearctl.run(stages, configuration.name).log
    smearctl.run(stages, configuration.name, "--log", "table", "--log-format", "tsv")
    lines = (tmp_path / "table").read_text().splitlines()
    assert lines[0].split()[:7] == ["config", "event", "label", "step", "source", "key", "value"]
    assert all(
        len(line.split()) == len(line.split("\t")) == len(lines[0].split())
        for line in lines
        if "checksum" not in line
    )

    rows = list(csv.DictReader(lines, delimiter="\t"))
    assert all(re.fullmatch(r"NA|[-+.\de]+", row["value"]) for row in rows)
    places = [tuple(cell for column, cell in row.items() if column not in ("value", "text")) for row in rows]
    assert len(set(places)) == len(places)
    for event, key in [("polyakov", "re"), ("wilson-loop", "value"), ("flow", "t2e"), ("profile", "density")]:
        column = [float(row["value"]) for row in select(rows, event, key=key)]
        assert column == [record[key] for record in select(results(log), event)] != []
    assert (rows[-1]["key"], rows[-1]["text"]) == ("status", "ok")


def test_a_torn_tsv_log_loses_only_its_unfinished_block(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2, 3])
    arguments = ["--log", "table", "--log-format", "tsv"]
    smearctl.run(MEASURE, *paths[:2], *arguments)
    os.truncate(tmp_path / "table", (tmp_path / "table").stat().st_size - 5)
    smearctl.run(MEASURE, paths[2], *arguments)
    script = '$2 == "plaquette" && $6 == "total" || $1 == "config" { print $1 }'
    assert subprocess.check_output(["awk", script, tmp_path / "table"], text=True).split() == [
        "config",
        *paths[::2],
    ]


LABEL_CELLS = {
    **{label: "'" + label for label in ["=1+1", "+x", "-x", "-1+2", "@SUM(1)", "'a", '="a"']},
    **{label: "'" + label for label in ["NA", "N/A", "#N/A", "nan", "NaN", "null", "None", "<NA>"]},
    **{label: label for label in ["-0.5", "+1e3", "-", "a=b", "na", "NAME", "#1", '"a"']},
}


def test_no_text_of_a_tsv_log_is_a_formula_or_missing(smearctl, tmp_path):
    write_configuration(tmp_path / "=2+2", 1)
    stages = "".join(f"<plaquette label={quoteattr(label)}/>" for label in LABEL_CELLS)
    out = smearctl.run(stages + '<write-gauge file="NA"/>', "=2+2", "--log-format", "tsv")
    rows = list(csv.DictReader(out.stdout.splitlines(), delimiter="\t"))
    assert [row["label"] for row in select(rows, "plaquette", key="total")] == list(LABEL_CELLS.values())
    assert {row["config"] for row in rows} == {"'=2+2"}
    assert [(row["label"], row["text"]) for row in rows if row["key"] == "path"] == [
        ("NA", "'=2+2"),
        ("NA", "'NA"),
    ]


@pytest.mark.parametrize("length", [1, 20])
def test_a_torn_tsv_header_is_completed(smearctl, configuration, tmp_path, length):
    header = smearctl.run(MEASURE, configuration, "--log-format", "tsv").stdout.splitlines()[0]
    (tmp_path / "table").write_text(header[:length])
    smearctl.run(MEASURE, configuration, "--log", "table", "--log-format", "tsv")
    first, *rows = (tmp_path / "table").read_text().splitlines()
    assert first == header
    assert {row.split("\t")[0] for row in rows} == {str(configuration)}


def test_progress_is_a_line_per_configuration(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    device, first, second = smearctl.run(MEASURE, *paths).stderr.splitlines()
    assert "cpu" in device
    assert re.fullmatch(r"\[1/2\] ens/conf.1: ok in [\d.]+ s, \d+:\d\d:\d\d left", first)
    assert second.startswith("[2/2] ens/conf.2: ok")
    assert smearctl.run(MEASURE, *paths, "--quiet").stderr == ""


def test_progress_is_a_bar_on_a_terminal(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    screen, terminal = pty.openpty()
    smearctl.run(MEASURE, *paths, stderr=terminal)
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"\r\[#{10} {10}\]  50% 1/2 conf.1, [\d:]+ left", shown)
