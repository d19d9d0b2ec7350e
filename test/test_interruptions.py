"""Signals, kills, closed pipes and full disks."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest

from support.batches import (
    MEASURE,
    SMEAR,
    contents,
    count_done,
    read_logs,
    results,
    wait_until,
    write_ensemble,
)

STAGES = (
    SMEAR
    + '<source type="point" at="0 0 0 0; 1 1 1 1"><norm/><write-source file="out/{name}.{source}"/></source>'
)
STOPPED = 75


@pytest.fixture
def batch(smearctl, tmp_path):
    """A command with --resume, and the means to compare what it left with an undisturbed run."""
    paths = write_ensemble(tmp_path, range(4), (4, 4, 4, 4))
    arguments = ["run", smearctl.job(STAGES), *paths, "--device", "cpu", "--log", "log", "--resume"]

    def take_traces():
        traces = results(read_logs(tmp_path / "log")), contents(tmp_path / "out")
        (tmp_path / "log").unlink()
        shutil.rmtree(tmp_path / "out")
        return traces

    smearctl(*arguments)
    seconds = max(record.get("seconds", 0) for record in read_logs(tmp_path / "log"))
    expected = take_traces()

    def finishes():
        smearctl(*arguments)
        return take_traces() == expected

    return SimpleNamespace(arguments=arguments, finishes=finishes, seconds=seconds, outputs=expected[1])


def test_a_batch_killed_at_50_moments(smearctl, tmp_path, batch):
    moments, log, killed = random.Random(8), tmp_path / "log", 0
    while killed < 50:
        finished = moments.randrange(-1, 4)
        with smearctl.start(*batch.arguments) as process:
            wait_until(
                lambda finished=finished: finished < 0 or (log.exists() and count_done(log) >= finished)
            )
            time.sleep(moments.random() * batch.seconds)
            process.kill()
        killed += process.returncode == -signal.SIGKILL
        assert process.returncode in (0, -signal.SIGKILL)
        visible = {
            name: data for name, data in contents(tmp_path / "out").items() if not name.startswith(".")
        }
        assert visible.items() <= batch.outputs.items()
        assert batch.finishes()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
@pytest.mark.parametrize(
    "state", ["computing", "smearing a source", "reading", "opening", "writing", "logging"]
)
def test_a_signal_stops_the_run(smearctl, configuration, tmp_path, number, state):
    os.mkfifo(tmp_path / "fifo")
    output = '<write-gauge file="out/field"/>'
    stages, path = {
        "computing": (f'<ape alpha="0.5" steps="100000"/>{output}', configuration),
        "smearing a source": (
            '<source type="z2" seed="1"><wuppertal alpha="0.25" steps="1000000"/>'
            '<write-source file="out/field"/></source>',
            configuration,
        ),
        "reading": (output, "-"),
        "opening": (output, "fifo"),
        "writing": ('<write-gauge file="-"/>', write_ensemble(tmp_path, [1], (8, 8, 8, 8))[0]),
        "logging": (MEASURE * 2000, configuration),
    }[state]
    with smearctl.start("run", "-e", stages, path, "--device", "cpu") as process:
        try:
            if state == "reading":
                process.stdin.write(configuration.read_bytes()[:20000])
                process.stdin.flush()
            assert process.stdout.read(1)
            time.sleep(0.2 if state == "logging" else 0.05)
            process.send_signal(number)
            assert process.wait(60) == STOPPED
        finally:
            process.kill()
        assert b"signal" in process.stderr.read()
    assert contents(tmp_path / "out") == {}


@pytest.mark.parametrize("stages", [SMEAR, '<write-gauge file="-"/><write-gauge file="out/field"/>'])
def test_a_closed_pipe_ends_the_run_as_sigpipe_does(smearctl, configuration, tmp_path, stages):
    reader, writer = os.pipe()
    os.close(reader)
    out = smearctl.run(stages, configuration, "--quiet", stdout=writer, status=-signal.SIGPIPE)
    os.close(writer)
    assert "smearctl:" not in out.stderr
    assert contents(tmp_path / "out") == {}


def test_a_closed_log_pipe_also_ends_the_next_configuration(smearctl, configuration):
    with smearctl.start("run", "-e", MEASURE * 2000, configuration, "-", "--device", "cpu") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE


def size_limit(limit):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}


@pytest.mark.parametrize("limit", [0, 100, 5000, 200000])
def test_a_limit_on_file_size(smearctl, tmp_path, batch, limit):
    assert "--resume" in smearctl(*batch.arguments, status=STOPPED, **size_limit(limit)).stderr
    assert contents(tmp_path / "out") == {}
    assert results(read_logs(tmp_path / "log")) == []
    assert batch.finishes()


def test_a_log_that_cannot_grow_keeps_whole_blocks(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, range(9))
    smearctl.run(MEASURE, *paths, "--log", "log", status=STOPPED, **size_limit(2500))
    assert read_logs(tmp_path / "log")[-1]["event"] == "done"
    smearctl.run(MEASURE, *paths, "--log", "log", "--resume")
    assert results(read_logs(tmp_path / "log")) == results(smearctl.run(MEASURE, *paths).log)


def test_a_log_on_a_full_device(smearctl, configuration):
    with open("/dev/full", "wb") as full:
        assert "No space" in smearctl.run(MEASURE, configuration, stdout=full, status=STOPPED).stderr


@pytest.fixture
def small_file_system(tmp_path):
    """A launcher, under which out/ is 1 MiB of memory. What the command leaves there is copied to kept/."""
    private = ["unshare", "--map-root-user", "--mount"]
    mount = "mkdir -p out && mount -t tmpfs -o size=1m small out"
    if subprocess.run([*private, "sh", "-c", mount], cwd=tmp_path, check=False).returncode != 0:
        pytest.skip("cannot mount a small file system")
    script = f'{mount} && {{ "$@"; status=$?; cp -r out kept; exit $status; }}'
    return [*private, "sh", "-c", script, "sh"]


def test_a_full_file_system(smearctl, tmp_path, batch, small_file_system):
    out = smearctl(*batch.arguments, launcher=small_file_system, status=STOPPED)
    assert "No space" in out.stderr
    (tmp_path / "kept").replace(tmp_path / "out")
    assert {}.items() < contents(tmp_path / "out").items() < batch.outputs.items()
    assert batch.finishes()


def test_large_pieces_in_a_full_memory_file_system(smearctl, tmp_path, small_file_system):
    """They go through a mapping, where a want of room would be a SIGBUS."""
    paths = write_ensemble(tmp_path, [1, 2], (6, 6, 6, 7))
    assert "No space" in smearctl.run(SMEAR, *paths, launcher=small_file_system, status=STOPPED).stderr
    smearctl.run(SMEAR, paths[0])
    assert contents(tmp_path / "kept") == contents(tmp_path / "out")
