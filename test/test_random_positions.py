"""Point sources at seeded random positions, and on a grid at a random offset."""

import itertools
import os
from collections import Counter

import numpy as np
import pytest

from support import fields, lime
from support.program import parse_log, select

DIMS = (4, 6, 2, 8)
WRITTEN = '<write-source file="out/{name}.x{x}y{y}z{z}t{t}"/>'


@pytest.fixture
def conf(smearctl):
    return lime.write_gauge(smearctl.folder / "conf", fields.unit_links(DIMS))


def positions(outcome, **which):
    return [tuple(record["position"]) for record in outcome.events("source", **which)]


def copies(conf, count):
    for n in range(count):
        os.link(conf, f"{conf}.{n}")
    return [f"conf.{n}" for n in range(count)]


def test_the_log_and_the_names_say_where_each_source_is(on_device, conf):
    job = f'<source at="1 2 1 3"/><source count="5" seed="1" spins="1">{WRITTEN}</source>'
    outcome = on_device.run(job, "conf")
    assert [record["source"] for record in outcome.events("source")] == list(range(6))
    given, *drawn = positions(outcome)
    assert given == (1, 2, 1, 3) and len(os.listdir(on_device.folder / "out")) == 5
    for x, y, z, t in drawn:
        source = lime.read_fermions(on_device.folder / f"out/conf.x{x}y{y}z{z}t{t}")
        assert np.argwhere(source[0]).tolist() == [[t, z, y, x, 0, 0]]


def test_they_depend_on_the_seed_and_the_name_alone(smearctl, conf):
    def drawn(job, *arguments, **options):
        return positions(smearctl.run(job, *arguments, **options))

    four = '<source count="4" seed="9"/>'
    expected = drawn(four, conf)
    assert expected == [(0, 5, 0, 0), (2, 3, 0, 6), (1, 1, 1, 6), (3, 5, 0, 4)]  # released jobs rely on these
    assert drawn(four, "-", "--name", "conf", stdin=conf.read_bytes()) == expected
    assert drawn(four + four.replace("4", "9"), conf)[4:8] == expected
    assert drawn(four, conf, "--name", "other") != expected != drawn(four.replace("9", "10"), conf)


def test_they_are_distinct_up_to_every_site(smearctl, conf):
    everywhere = positions(smearctl.run('<source count="384" seed="2"/>', conf))
    assert sorted(everywhere) == list(itertools.product(*map(range, DIMS)))
    assert "has only 384 sites" in smearctl.run('<source count="385" seed="2"/>', conf, status=1).stderr


def test_they_are_uniform(smearctl, conf):
    counts = Counter(positions(smearctl.run('<source count="20" seed="3"/>', *copies(conf, 200))))
    mean = 200 * 20 / 384
    assert len(counts) == 384 and 280 < sum((n - mean) ** 2 / mean for n in counts.values()) < 450


def test_a_grid_is_regular_and_takes_every_offset(smearctl, conf):
    names = copies(conf, 200)
    outcome, offsets = smearctl.run('<source grid="2 2 1 4" seed="1"/>', *names), set()
    for name in names:
        found = positions(outcome, config=name)
        steps = [(2 * x, 3 * y, 0, 2 * t) for t in range(4) for y in range(2) for x in range(2)]
        assert [tuple(np.subtract(point, found[0])) for point in found] == steps
        offsets.add(found[0])
    assert offsets == set(itertools.product(range(2), range(3), range(2), range(2)))


def test_check_and_resume_know_the_paths(smearctl, conf):
    job = f'<source count="3" seed="4">{WRITTEN}</source>'
    stated = smearctl.check(job, "conf").stdout
    for _ in range(2):
        smearctl.run(job, "conf", "--log", "log", "--resume")
    log = parse_log((smearctl.folder / "log").read_text())
    assert [done["status"] for done in select(log, "done")] == ["ok", "skipped"]
    assert all(f"writes: {output['path']}\n" in stated for output in select(log, "output"))
    assert "the output exists" in smearctl.run(job, "conf", status=1).stderr
    piped = ["-", "--name", "conf", "--overwrite"]
    assert "state them in --dims" in smearctl.run(job, *piped, status=2).stderr
    smearctl.run(job, *piped, "--dims", "4,6,2,8", stdin=conf.read_bytes())
    assert len(os.listdir(smearctl.folder / "out")) == 3


@pytest.mark.parametrize(
    ("attributes", "path", "cause"),
    [
        ('count="2" seed="1"', "{name}.{t}", "put {source} in it"),
        ('count="300" seed="1"', "{x}.{y}.{z}.{t}", "put {name} in"),
        ('grid="2 1 1 2" seed="1"', "{name}.{t}", "more than once"),
        ('count="2"', "{name}.{source}", "needs the attribute seed"),
        ('at="0 0 0 0" seed="1"', "{name}", "goes with count or grid"),
        ('count="2" grid="1 1 1 1" seed="1"', "{name}.{source}", "count (random points) and grid"),
        ('grid="2 2 2" seed="1"', "{name}.{source}", "grid="),
        ('grid="2 0 2 2" seed="1"', "{name}.{source}", "each 1 or more"),
        ('grid="1e3 1e3 1e3 1" seed="1"', "{name}.{source}", "1000000 at most"),
    ],
)
def test_paths_that_could_clash_and_other_mistakes_are_refused_at_once(
    smearctl, conf, attributes, path, cause
):
    job = f'<source {attributes}><write-source file="out/{path}"/></source>'
    assert cause in smearctl.run(job, *copies(conf, 2), "--overwrite", status=2).stderr
    assert not (smearctl.folder / "out").exists()


def test_a_grid_must_divide_the_lattice(smearctl, conf):
    refused = smearctl.run('<source grid="1 4 1 1" seed="1"/>', conf, status=1)
    assert "4 points along y, which does not divide the lattice's 6 sites" in refused.stderr


@pytest.mark.parametrize("source", ['type="z2" seed="1" dilution="time"', 'grid="1 1 1 8" seed="1"'])
def test_the_real_paths_are_held_against_inputs_the_log_and_each_other(smearctl, conf, source):
    def refusal(path, *arguments):
        job = f'<source {source}><write-source file="{path}"/></source>'
        return smearctl.run(job, *arguments, "--overwrite", status=2).stderr

    copies(conf, 11)
    assert "is also the input conf.5" in refusal("conf.{t}", "conf.5")
    assert "is also the log" in refusal("out.{t}", "conf", "--log", "out.7")
    for shard in ("0/1", "0/2", "1/2"):
        assert "is also the input conf.10" in refusal("{name}{t}", "conf.1", "conf.10", "--shard", shard)


def test_given_and_random_points_can_share_a_pattern(smearctl, conf):
    sources = ['at="0 0 0 0"', 'count="2" seed="1"', 'count="2" seed="2"']
    outcome = smearctl.run("".join(f"<source {source}>{WRITTEN}</source>" for source in sources), conf)
    assert len(outcome.events("output")) == 5


def test_a_path_without_the_position_is_checked_and_resumed_too(smearctl, conf):
    job = '<source count="1" seed="1"><write-source file="{}"/></source>'
    assert "is also the input" in smearctl.run(job.format("{name}"), "conf", "--overwrite", status=2).stderr
    for _ in range(2):
        smearctl.run(job.format("out"), "conf", "--log", "log", "--resume")
        (smearctl.folder / "out").unlink()
