"""Help, mistakes in the arguments, and `check`."""

import re

import pytest

from support.batches import MEASURE, SMEAR, contents, write_configuration, write_ensemble

COMMANDS = ["run", "check", "info", "diff", "convert", "generate", "report", "bench"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(smearctl, command):
    assert f"\n  {command} " in smearctl("--help").stdout
    usage, example = smearctl(command, "--help").stdout.split("Example:")
    assert usage.startswith(f"Usage: smearctl {command}")
    assert f"smearctl {command}" in example


def test_version_names_the_features(smearctl):
    assert re.fullmatch(
        r"smearctl [\d.]+\nfeatures: cpu( cuda)?( mpi)?( c-lime)?\n", smearctl("--version").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "Commands:"),
        (["chek"], "'check'"),
        (["run"], "no job"),
        (["run", "-e", MEASURE], "no configuration"),
        (["run", "--overwite"], "--overwrite"),
        (["run", "--log"], "needs a value"),
        (["run", "--quiet=yes"], "takes no value"),
        (["run", "-e", MEASURE, "-e", MEASURE], "twice"),
        (["run", "--threads", "0"], "whole number"),
        (["run", "--threads", "100000"], "whole number"),
        (["run", "--threads", "2x"], "whole number"),
        (["run", "--memory", "1,5G"], "512M"),
        (["run", "--memory", "-1"], "512M"),
        (["run", "--dims", "4,4,4"], "four extents"),
        (["run", "--dims", "4,4,4,4,4"], "four extents"),
        (["run", "--device", "tpu"], "gpu:N"),
        (["run", "--device", "gpu:N"], "whole number"),
        (["run", "--precision", "half"], "single or double"),
        (["run", "--input-format", "hdf5"], "nersc"),
        (["run", "--log-format", "csv"], "jsonl or tsv"),
    ],
)
def test_a_mistake_is_status_2_with_advice(smearctl, arguments, advice):
    out = smearctl(*arguments, status=2)
    assert advice in out.stderr
    assert out.stdout == ""


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("stages", "arguments", "advice"),
    [
        ('<write-gauge file="-"/>', ["a", "b"], "one configuration"),
        ('<write-gauge file="-"/>', ["a", "--resume", "--log", "log"], "--resume"),
        ('<write-gauge file="-"/>', ["a", "--log", "-"], "both"),
        (SMEAR, ["-"], "--name"),
        (MEASURE, ["-", "-"], "once"),
        (MEASURE, ["a", "b", "--name", "c"], "--name"),
        (MEASURE, ["a", "--resume"], "--log"),
        (MEASURE, ["a", "--resume", "--log", "log", "--log-format", "tsv"], "JSON Lines"),
        (MEASURE, ["a", "--list", "absent"], "absent"),
        (MEASURE, ["a", "--log", "{name}"], "shard"),
        (MEASURE, ["a", "--log", "new/"], "cannot create"),
        ('<write-gauge file="{name}"/><write-gauge file="./{name}"/>', [], "twice"),
        ('<input files="e/conf.*"/><write-gauge file="e/{name}.ape"/>', [], "next run"),
    ],
)
def test_run_and_check_refuse_the_same(smearctl, tmp_path, command, stages, arguments, advice):
    assert advice in smearctl(command, "-e", stages, *arguments, status=2).stderr
    assert contents(tmp_path) == {}


def test_an_unusable_device_leaves_nothing(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    out = smearctl("run", "-e", SMEAR, *paths, "--device", "gpu:999", "--log", "logs/log", status=2)
    assert out.stderr.count("\n") == 1
    assert "gpu" in out.stderr.lower()
    assert [path.name for path in tmp_path.iterdir()] == ["ens"]


def test_check_needs_no_configuration(smearctl):
    out = smearctl.check('<repeat times="2"><ape alpha="0.5" steps="25"/></repeat>')
    assert re.search(r"repeat .*\n +ape .*alpha=0.5\b", out.stdout)
    assert "staple-weight=0.25" in out.stdout


def test_check_foretells_the_disk_and_writes_nothing(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    write_configuration(tmp_path / "large.3", 3, (8, 8, 8, 8))
    stages = SMEAR + '<source type="point" at="0 0 0 1"><write-source file="out/{name}.src"/></source>'
    out = smearctl.check(stages, *paths, "large.3", "--log", "log")
    assert {path.name for path in tmp_path.iterdir()} == {"ens", "large.3", "job.xml"}
    assert "ens/conf.1, and each of 1 more:\n  lattice: 2x2x2x4" in out.stdout
    assert "memory: " in out.stdout

    apparent, allocated = map(int, re.findall(r"\((\d+) bytes\)", out.stdout.splitlines()[-1]))
    smearctl.run(stages, *paths, "large.3")
    assert apparent == sum(map(len, contents(tmp_path / "out").values()))
    assert allocated < apparent / 2
    assert "--overwrite" in smearctl.check(stages, *paths, status=1).stderr


def test_check_names_what_would_fail(smearctl, configuration):
    out = smearctl.check(MEASURE, configuration, "absent", status=1)
    assert "absent" in out.stderr
    assert "3x4x5x6" in out.stdout
