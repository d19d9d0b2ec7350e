"""No result comes from a blend of two files, and no finished file is lost or taken for another."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import fields, formats, lime
from support.batches import SMEAR, contents, last_run, read_logs, statuses, wait_until, write_configuration

DIMS = (2, 2, 2, 4)
LINKS, OTHER = (fields.thermal_links(DIMS, seed=seed) for seed in (1, 2))
SHAPE, DATA, RIGHT = formats.plain_ildg(LINKS)
WRONG = formats.plain_ildg(OTHER)[2]
RESUME = ("--log", "log", "--resume")


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("records", "status"),
    [
        ([RIGHT, SHAPE, DATA], 0),
        ([SHAPE, RIGHT, DATA, RIGHT], 0),
        ([SHAPE, DATA, RIGHT, RIGHT], 0),
        ([WRONG, SHAPE, DATA], 1),
        ([SHAPE, WRONG, DATA, RIGHT], 1),
        ([SHAPE, RIGHT, DATA, WRONG], 1),
        ([SHAPE, RIGHT, WRONG, DATA], 1),
        ([SHAPE, DATA, RIGHT, WRONG], 1),
        ([SHAPE, DATA, WRONG, RIGHT], 1),
    ],
)
def test_every_checksum_counts_wherever_it_stands(smearctl, tmp_path, records, status, piped):
    path = lime.write(tmp_path / "in", records)
    outcome = smearctl.run("<plaquette/>", "-" if piped else path, stdin=path.read_bytes(), status=status)
    assert "checksum" in outcome.stderr if status else outcome.event("input")["checksum"] == "ok"


def test_checksums_before_each_of_several_fields(smearctl, tmp_path):
    kind, *rest = lime.etmc_fermion_records([fields.random_fermion(DIMS, seed=seed) for seed in (1, 2)])
    records = [kind, rest[0], rest[2], rest[1], rest[3], rest[5], rest[4]]
    lime.write(tmp_path / "in", records)
    conf = lime.write_gauge(tmp_path / "conf", LINKS)
    job = '<source type="file" file="in"><wuppertal alpha="0.2"/><write-source file="out"/></source>'
    assert smearctl.run(job, conf).event("source-file")["checksum"] == "ok"
    smearctl("info", "out")
    records[5] = records[2]
    smearctl("info", lime.write(tmp_path / "in", records), status=1)


@pytest.mark.parametrize("change", ["rewritten", "rewritten with its old time", "replaced", "made read-only"])
def test_an_input_that_changes_during_the_run(smearctl, tmp_path, change):
    """The run waits for the reader of its output, with most slabs still to be read."""
    one, other = (formats.plain_ildg(fields.random_links((8, 8, 8, 32), 3, seed=seed))[:2] for seed in (1, 2))
    path = lime.write(tmp_path / "in", one)
    before = path.stat()
    job = smearctl.job('<write-gauge file="-"/>')
    with smearctl.start("run", job, path, "--device", "cpu", "--memory", "2M") as process:
        first = process.stdout.read(9000)
        if change == "replaced":
            lime.write(tmp_path / "new", other).rename(path)
        elif change == "made read-only":
            path.chmod(0o444)
        else:
            with path.open("r+b") as file:
                file.write(lime.pack(other))
            if "time" in change:
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        output, errors = first + process.stdout.read(), process.stderr.read()
    if change.startswith("rewritten"):
        assert process.returncode == 1 and b"changed while it was being read" in errors
    else:
        assert lime.find(lime.unpack(output), "ildg-binary-data").data == one[1].data


def test_a_temporary_on_a_disk_is_open_for_writing_only(smearctl, tmp_path):
    """Otherwise an NFS client writes whole pages back, over the bytes of a rank on another node."""
    if subprocess.check_output(["stat", "-f", "-c", "%T", tmp_path]).strip() == b"tmpfs":
        pytest.skip("a file system in memory is written through a mapping")
    stream = lime.pack(lime.gauge_records(fields.unit_links((4, 4, 4, 32))))
    job = smearctl.job('<write-gauge file="out"/>')
    with smearctl.start("run", job, "-", "--device", "cpu", "--memory", "300K") as process:
        process.stdin.write(stream[: len(stream) // 2])
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_blocks for path in tmp_path.glob(".*.tmp")))
        descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
        (number,) = (link.name for link in descriptors if os.readlink(link).endswith(".tmp"))
        flags = re.search(r"flags:\s*(\d+)", Path(f"/proc/{process.pid}/fdinfo/{number}").read_text())[1]
        process.communicate(stream[len(stream) // 2 :], 60)
    assert int(flags, 8) & os.O_ACCMODE == os.O_WRONLY


def test_a_large_output_in_memory_equals_one_on_disk(on_device, tmp_path):
    """While a GPU starts, such an output is created early and its pages are reserved."""
    on_device("generate", "random", 16, 16, 16, 30, "conf")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        if shutil.disk_usage(memory).free < 2 * (tmp_path / "conf").stat().st_size:
            pytest.skip("/dev/shm is too small")
        (tmp_path / "memory").symlink_to(memory)
        job = '<ape alpha="0.5"/><write-gauge file="memory/out"/><write-gauge file="disk"/>'
        on_device.run(job, "conf", "--memory", "1K", status=1)
        assert not os.listdir(memory)
        on_device.run(job, "conf")
        on_device("diff", "memory/out", "disk", "--tolerance", 0)


@pytest.mark.parametrize("option", ["--resume", "--overwrite"])
def test_a_signal_while_replacing_outputs_removes_none(smearctl, tmp_path, option):
    conf = write_configuration(tmp_path / "conf", 1)
    job = '<source type="z2" seed="1" count="600" spins="1"><write-source file="out/{source}"/></source>'
    smearctl.run(job, conf)
    finished, first = contents(tmp_path / "out"), (tmp_path / "out/0").stat().st_ino
    with smearctl.start("run", "job.xml", conf, "--device", "cpu", "--log", "log", option) as process:
        wait_until(lambda: (tmp_path / "out/0").stat().st_ino != first)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) in (0, 75)
    assert contents(tmp_path / "out") == finished


def test_a_failure_to_rename_keeps_what_has_replaced_other_files(smearctl, tmp_path):
    stream = lime.pack(lime.gauge_records(LINKS))
    job = smearctl.job('<write-gauge file="a"/><write-gauge file="b"/>')
    for option, kept in ([], False), (["--overwrite"], True):
        with smearctl.start("run", job, "-", "--device", "cpu", *option) as process:
            process.stdin.write(stream[:9000])
            process.stdin.flush()
            wait_until(lambda: len(list(tmp_path.glob(".*.tmp"))) == 2)
            (tmp_path / "b").mkdir()
            process.communicate(stream[9000:], 60)
        assert process.returncode == 1 and (tmp_path / "a").exists() == kept
        (tmp_path / "b").rmdir()


def test_another_ensembles_output_stays_if_the_input_states_no_checksum(smearctl, tmp_path):
    for folder, links in {"one": LINKS, "other": OTHER}.items():
        lime.write(tmp_path / folder / "conf.1", formats.plain_ildg(links)[:2])
    job = '<write-gauge file="out/first"/>' + SMEAR
    smearctl.run(job, "other/conf.1")
    (tmp_path / "out/first").unlink()
    theirs = contents(tmp_path / "out")
    assert "--overwrite" in smearctl.run(job, "one/conf.1", *RESUME, status=1).stderr
    assert contents(tmp_path / "out") == theirs
    smearctl.run(job, "other/conf.1", *RESUME)


def test_another_ensembles_output_stays_if_it_appears_meanwhile(smearctl, tmp_path):
    stream, job = lime.pack(lime.gauge_records(LINKS)), smearctl.job(SMEAR)
    with smearctl.start("run", job, "-", "--name", "conf.1", "--device", "cpu", *RESUME) as process:
        process.stdin.write(stream[:9000])
        process.stdin.flush()
        wait_until(lambda: list(tmp_path.glob("out/.*.tmp")))
        smearctl.run(SMEAR, lime.write_gauge(tmp_path / "other/conf.1", OTHER))
        theirs = (tmp_path / "out/conf.1.ape").read_bytes()
        process.communicate(stream[9000:], 60)
    assert process.returncode == 1 and contents(tmp_path / "out") == {"conf.1.ape": theirs}


@pytest.mark.parametrize("name", ["ildg", "nersc", "milc", "source"])
def test_an_output_with_damaged_data_is_made_again(smearctl, tmp_path, name):
    conf = lime.write_gauge(tmp_path / "conf", LINKS, "single")
    job = "".join(f'<write-gauge file="out/{form}" format="{form}"/>' for form in ("ildg", "nersc", "milc"))
    job += '<source at="0 0 0 0"><write-source file="out/source"/></source>'
    for status in ("ok", "skipped"):
        smearctl.run(job, conf, *RESUME)
        assert statuses(last_run(read_logs(tmp_path / "log"))) == [status]
    sound = contents(tmp_path / "out")
    damaged = bytearray(sound[name])
    damaged[-2000] ^= 1
    (tmp_path / "out" / name).write_bytes(damaged)
    smearctl.run(job, conf, *RESUME)
    assert contents(tmp_path / "out") == sound
