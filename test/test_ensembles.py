"""Which configurations a run takes, and which files it refuses to touch."""

import os
import resource
import shutil

import pytest

from support import fields, lime
from support.batches import (
    DIMS,
    MEASURE,
    SMEAR,
    configurations,
    contents,
    count_done,
    read_logs,
    results,
    statuses,
    wait_until,
    write_configuration,
    write_ensemble,
)


def test_a_pattern_is_in_natural_order(smearctl, tmp_path):
    names = ["a9.conf", "a10.conf", "conf.9", "conf.010", "conf.90", "conf.0100", "conf.1000"]
    for name in names:
        write_configuration(tmp_path / "ens" / name, 1)
    (tmp_path / "ens/folder").mkdir()
    expected = [f"ens/{name}" for name in names]
    assert configurations(smearctl.run(f'<input files="ens/*"/>{MEASURE}').log) == expected
    assert configurations(smearctl.run(MEASURE, "ens/*").log) == expected


def test_arguments_replace_the_pattern_and_keep_their_order(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [3, 2, 1])[:2]
    assert configurations(smearctl.run(f'<input files="ens/*"/>{MEASURE}', *paths).log) == paths


def test_a_pattern_without_a_match_is_a_mistake(smearctl):
    assert "absent/conf.*" in smearctl.run(f'<input files="absent/conf.*"/>{MEASURE}', status=2).stderr


def test_arguments_that_match_nothing_name_no_configuration(smearctl, configuration):
    for command in (smearctl.run, smearctl.check):
        out = command(MEASURE, "absent/conf.*", status=2)
        assert "matches absent/conf.*" in out.stderr
        assert not out.stdout
    assert statuses(smearctl.run(MEASURE, "absent/conf.*", configuration, status=1).log) == ["failed", "ok"]


def test_mistakes_in_outputs_are_found_before_anything_runs(smearctl, configuration):
    assert "folder" in smearctl.run('<write-gauge file="out/"/>', configuration, status=2).stderr
    assert "named twice" in smearctl.run(SMEAR, configuration, configuration, status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it(smearctl, tmp_path, encoding):
    names = ["z é.1", "a[1].2", "#3/conf"]
    for name in names:
        write_configuration(tmp_path / name, 1)
    text = f'# ensemble\r\n  {names[0]} \r\n\r\n{names[1]}\r\n"{names[2]}"'
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert configurations(smearctl.run(MEASURE, "--list", "list").log) == names
    assert configurations(smearctl.run(f'<input list="list"/>{MEASURE}').log) == names


def test_bad_configurations_do_not_stop_the_others(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, range(5))
    (tmp_path / paths[1]).unlink()
    os.truncate(tmp_path / paths[3], 4000)
    out = smearctl.run(SMEAR, *paths, "--quiet", status=1)
    assert statuses(out.log) == ["ok", "failed", "ok", "failed", "ok"]
    assert {record["config"] for record in results(out.log)} == set(paths[::2])
    assert sorted(contents(tmp_path / "out")) == ["conf.0.ape", "conf.2.ape", "conf.4.ape"]
    heading, *failures = out.stderr.splitlines()
    assert "2 of 5" in heading
    assert [line.split(":")[0].strip() for line in failures] == paths[1::2]


def test_results_are_the_same_alone_and_among_other_sizes(smearctl, tmp_path):
    shapes = [((4, 4, 4, 6), 3), ((2, 3, 2, 2), 2), ((6, 4, 4, 8), 3), ((2, 2, 2, 2), 3)]
    paths = [
        lime.write_gauge(tmp_path / f"c{i}", fields.thermal_links(*shape)) for i, shape in enumerate(shapes)
    ]
    stages = SMEAR + '<source type="z4" seed="1" count="1"><wuppertal alpha="0.2"/><norm/></source>'
    together, written = results(smearctl.run(stages, *paths).log), contents(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert [record for path in paths for record in results(smearctl.run(stages, path).log)] == together
    assert contents(tmp_path / "out") == written


def test_an_existing_output_fails_its_configuration_alone(smearctl, tmp_path):
    paths = write_ensemble(tmp_path, [1, 2])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/conf.1.ape").write_text("precious")
    out = smearctl.run(SMEAR, *paths, status=1)
    assert statuses(out.log) == ["failed", "ok"]
    assert "--overwrite" in out.stderr
    assert (tmp_path / "out/conf.1.ape").read_text() == "precious"
    assert statuses(smearctl.run(SMEAR, *paths, "--overwrite").log) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("output", "arguments"),
    [
        ("ens/conf.1", []),
        ("./ens//conf.1", []),
        ("new/../ens/conf.1", []),
        ("folder-link/conf.1", []),
        ("link", []),
        ("hard-link", []),
        ("job.xml", []),
        ("positions", []),
        ("list", ["--list", "list"]),
        ("logs/../log", ["--log", "log"]),
        ("future", ["--log", "dangling-link"]),
        ("log.1", ["--log", "log.{shard}", "--shard", "0/2", "hard-link"]),
        ("out", ["--log", "hard-link"]),
        ("out", ["--log", "job.xml"]),
    ],
)
def test_nothing_that_is_read_is_overwritten(smearctl, tmp_path, output, arguments):
    (path,) = write_ensemble(tmp_path, [1])
    (tmp_path / "link").symlink_to(path)
    (tmp_path / "dangling-link").symlink_to("future")
    (tmp_path / "folder-link").symlink_to("ens")
    os.link(tmp_path / path, tmp_path / "hard-link")
    (tmp_path / "positions").write_text("0 0 0 0\n")
    (tmp_path / "list").write_text("# empty\n")
    job = smearctl.job(
        f'<write-gauge file="{output}"/><source type="point" positions="positions"><norm/></source>'
    )
    before = contents(tmp_path)
    assert "never overwritten" in smearctl("run", job, path, "--overwrite", *arguments, status=2).stderr
    assert contents(tmp_path) == before


def test_redirected_streams_are_protected_too(smearctl, configuration):
    before = configuration.read_bytes()
    with configuration.open("ab") as appended:
        smearctl.run(MEASURE, configuration, stdout=appended, status=2)
    with configuration.open("rb") as source:
        process = smearctl.start(
            "run", "-e", '<write-gauge file="conf.1"/>', "-", "--overwrite", stdin=source
        )
        process.communicate()
    assert process.returncode == 2
    assert configuration.read_bytes() == before


@pytest.mark.parametrize(
    ("stages", "arguments", "advice"),
    [
        ('<write-gauge file="out"/>', ["a/c.1", "a/c.2"], "{name}"),
        ('<write-gauge file="out"/>', ["a/c.1", "a/c.2", "--shard", "1/2"], "{name}"),
        ('<write-gauge file="out/{name}"/>', ["a/c.1", "b/c.1"], "one name"),
        ('<write-gauge file="out"/><write-gauge file="new/../out"/>', ["a/c.1"], "twice"),
        ('<input files="a/c.*"/><write-gauge file="./a/{name}.ape"/>', [], "next run"),
        ('<input files="*/c.*"/><write-gauge file="b/../out/{name}"/>', ["a/c.1"], "next run"),
        ('<input files="a/*"/><plaquette/>', ["--log", "a/log"], "next run"),
        ('<source type="z2" seed="1" count="1"><norm/></source>', ["a/c.1", "b/c.1"], "same noise"),
    ],
)
def test_conflicts_are_found_before_anything_runs(smearctl, tmp_path, stages, arguments, advice):
    for path in ("a/c.1", "a/c.2", "b/c.1"):
        write_configuration(tmp_path / path, 1)
    out = smearctl.run(stages, *arguments, status=2)
    assert advice in out.stderr
    assert out.stdout == ""
    assert {path.name for path in tmp_path.iterdir()} == {"a", "b", "job.xml"}


def test_a_thousand_configurations_leak_nothing(smearctl, tmp_path):
    first = write_configuration(tmp_path / "first", 1)
    # The run waits at each FIFO, where it can be looked at. By the first, AddressSanitizer's allocator has
    # filled its caches, which take about a megabyte.
    pauses = {400: tmp_path / "conf.400", 1400: tmp_path / "conf.1400"}
    for number in range(1401):
        os.mkfifo(pauses[number]) if number in pauses else os.link(first, tmp_path / f"conf.{number}")
    # AddressSanitizer would hold back what is freed, and keep a stack trace of each allocation.
    program = smearctl.with_env(
        ASAN_OPTIONS="quarantine_size_mb=0:thread_local_quarantine_size_kb=0:malloc_context_size=0"
    )
    seen = []
    with program.start("run", "-e", SMEAR, "conf.*", "--device", "cpu", "--log", "log", "--quiet") as process:
        try:
            for number, fifo in pauses.items():
                with fifo.open("wb") as pipe:
                    wait_until(lambda number=number: count_done(tmp_path / "log") == number)
                    with open(f"/proc/{process.pid}/statm") as sizes:
                        resident = int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
                    seen.append((resident, len(os.listdir(f"/proc/{process.pid}/fd"))))
                    pipe.write(first.read_bytes())
            assert process.wait() == 0
        finally:
            process.kill()
    (early_bytes, early_descriptors), (late_bytes, late_descriptors) = seen
    assert late_bytes - early_bytes < 1 << 20
    assert late_descriptors <= early_descriptors + 1  # the FIFO may be open in one look only
    assert statuses(read_logs(tmp_path / "log")) == ["ok"] * 1401


def test_more_stored_sources_than_the_soft_limit_on_descriptors(smearctl, tmp_path):
    lime.write_fermions(tmp_path / "psi", [fields.random_fermion(DIMS)])
    limits = (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    out = smearctl.run(
        '<source type="file" file="psi"><norm/></source>' * 100,
        *write_ensemble(tmp_path, [1, 2]),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits),
    )
    assert len(out.events("norm")) == 200
